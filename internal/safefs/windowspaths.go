package safefs

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// ErrNetworkPath is the error for a path that [CheckVolume] rejects.
var ErrNetworkPath = errors.New("the path names a network share or a device that the user has not configured")

// IsNetworkPath reports whether path is a UNC or device path on this system. Even a stat call on such a path can send the
// user's credentials to the host that it names.
func IsNetworkPath(path string) bool { return runtime.GOOS == "windows" && hasNetworkPrefix(path) }

// hasNetworkPrefix reports whether path starts with two slashes or with \??\. Windows accepts both kinds of slash.
func hasNetworkPrefix(path string) bool {
	prefix := strings.ReplaceAll(path[:min(len(path), len(`\??\`))], "/", `\`)
	return strings.HasPrefix(prefix, `\\`) || prefix == `\??\`
}

// CheckVolume returns [ErrNetworkPath] if the untrusted path is a UNC or device path, unless one of trustedPaths is on the same share.
// It does not access the file system.
func CheckVolume(path string, trustedPaths ...string) error {
	if !IsNetworkPath(path) {
		return nil
	}
	volume := filepath.VolumeName(path)
	// Unicode folding would equate names that resolve to different hosts.
	isOnVolume := func(trusted string) bool {
		trustedVolume := filepath.VolumeName(trusted)
		return len(trustedVolume) == len(volume) && strings.EqualFold(trustedVolume, volume)
	}
	if volume == "" || !slices.ContainsFunc(trustedPaths, isOnVolume) {
		return ErrNetworkPath
	}
	return nil
}

// CheckWindowsName returns an error if Windows cannot store a file or directory called name.
func CheckWindowsName(name string) error {
	isForbidden := func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"/\|?*`, r) }
	if index := strings.IndexFunc(name, isForbidden); index >= 0 {
		return fmt.Errorf("a name on Windows cannot contain %s", text.Quote(name[index:index+1]))
	}
	if strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		return errors.New("a name on Windows cannot end with a dot or a space")
	}
	stem, _, _ := strings.Cut(name, ".")
	if stem = strings.ToUpper(strings.TrimRight(stem, " ")); isDeviceName(stem) {
		return fmt.Errorf("%s is the name of a device on Windows, with any extension", stem)
	}
	return nil
}

// isDeviceName reports whether Windows reserves the uppercase name stem.
func isDeviceName(stem string) bool {
	if strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT") {
		number := []rune(stem[len("COM"):])
		return len(number) == 1 && strings.ContainsRune("123456789¹²³", number[0])
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}

// CheckWritableNames returns an error if this system cannot store an element of path under that exact name.
func CheckWritableNames(path string) error {
	return checkNames(path, func(string) bool { return true })
}

// CheckReadableNames returns an error if this system interprets an element of path as a device or an alternate data stream.
func CheckReadableNames(path string) error {
	return checkNames(path, func(name string) bool { return !filepath.IsLocal(name) })
}

// checkNames applies [CheckWindowsName] on Windows to the elements of path for which needsCheck is true.
func checkNames(path string, needsCheck func(name string) bool) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	if filepath.IsAbs(path) {
		path = path[len(filepath.VolumeName(path)):]
	}
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if name == "" || name == "." || name == ".." || !needsCheck(name) {
			continue
		}
		if err := CheckWindowsName(name); err != nil {
			return fmt.Errorf("the name %s is invalid, because %w", text.Quote(name), err)
		}
	}
	return nil
}
