//go:build !windows

package run

// decodeConsoleOutput returns output, because programs write UTF-8 on this system.
func decodeConsoleOutput(output string) string { return output }
