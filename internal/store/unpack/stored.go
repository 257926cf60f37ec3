package unpack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const isWindows = runtime.GOOS == "windows"

// HashLinkTarget returns the [File.Hash] of a symlink to the slash-separated path target.
func HashLinkTarget(target string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(target))) }

// PlanStoredFiles maps each path that this system stores for files to the name in files that provides its content. It omits the names
// that the system cannot store, and lists the copies that replace each symlink with a CopiedTarget. notes describes those symlinks.
func PlanStoredFiles(files map[string]File) (sourceByName map[string]string, notes []string, err error) {
	var entries []Entry
	for name, file := range files {
		entries = append(entries, NewTextEntry(name, file.Kind, file.CopiedTarget))
	}
	unstorable := findUnstorableNames(entries)
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return unstorable[entry.Name] != nil })
	copier := &linkCopier{tree: NewEntryTree(entries)}
	sourceByName = map[string]string{}
	var copiedLinks []string
	for _, entry := range entries {
		if files[entry.Name].CopiedTarget == "" {
			sourceByName[entry.Name] = entry.Name
			continue
		}
		switch err := copier.copyTarget(entry.Name, entry.Name, nil); {
		case err == nil:
			copiedLinks = append(copiedLinks, text.Quote(entry.Name))
		case errors.Is(err, ErrUnresolved):
			notes = append(notes, fmt.Sprintf("The symlink %s was skipped because %v.", text.Quote(entry.Name), err))
		default:
			return nil, nil, err
		}
	}
	for i, entry := range copier.copies {
		sourceByName[entry.Name] = copier.sourcePaths[i]
	}
	if copiedLinks != nil {
		notes = append(notes, "Windows did not create the symlinks, so each is a copy of its target: "+
			text.Truncate(strings.Join(copiedLinks, ", "), 300)+".")
	}
	return sourceByName, append(notes, copier.notes...), nil
}

// findUnstorableNames returns the cause for each name in entries that this system cannot store.
func findUnstorableNames(entries []Entry) map[string]error {
	if !isWindows {
		return nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return findUnstorableWindowsNames(names)
}

// getShortNamePattern matches the 8.3 alias that Windows can give to a longer name.
var getShortNamePattern = text.NewLazyRegexp(`^[^.]{1,6}~\d{1,6}(\.[^.]{1,3})?$`)

// findUnstorableWindowsNames returns the cause for each slash-separated path in names that Windows cannot store.
// Of the names that differ only in case, it accepts the first in sorted order, so SKILL.md has precedence over skill.md.
func findUnstorableWindowsNames(names []string) map[string]error {
	spellings := map[string]string{} // by the uppercase path of a file or directory
	checkPath := func(name string) error {
		prefix := ""
		for segment := range strings.SplitSeq(name, "/") {
			prefix = path.Join(prefix, segment)
			if err := safefs.CheckWindowsName(segment); err != nil {
				return err
			}
			if strings.Contains(segment, "~") && getShortNamePattern().MatchString(segment) {
				return fmt.Errorf("%s can be the short name of another file on Windows", text.Quote(segment))
			}
			if other := spellings[strings.ToUpper(prefix)]; other != "" && other != prefix {
				return fmt.Errorf("Windows does not distinguish %s from %s", text.Quote(prefix), text.Quote(other)) //nolint:staticcheck // proper noun
			}
		}
		return nil
	}
	causes := map[string]error{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if err := checkPath(name); err != nil {
			causes[name] = err
			continue
		}
		for prefix := name; prefix != "."; prefix = path.Dir(prefix) {
			spellings[strings.ToUpper(prefix)] = prefix
		}
	}
	return causes
}
