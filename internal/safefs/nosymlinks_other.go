//go:build !linux

package safefs

import "os"

// openWithoutSymlinks returns nil, because only Linux has this optimization.
func openWithoutSymlinks(string) *os.File { return nil }

// isKnownResolved returns false, because only Linux has this optimization.
func isKnownResolved(string) bool { return false }
