//go:build !darwin

package safefs

// queryStoredPath returns false, because only macOS has this optimization.
func queryStoredPath(string) (stored string, isKnown bool) { return "", false }
