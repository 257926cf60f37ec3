package omission

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// A name such as "db-backup" can belong to a backup or to an independent skill. An affix therefore marks a backup only if the
// original is in the same directory, and an ambiguous affix marks one only if both files define the same skill.

// The patterns match lower-case text.
var (
	// backupName matches the names that mark a backup even if no original exists.
	backupName = text.NewLazyRegexp(
		`(~|.\.(bak|backup|old|orig)([-_. ]?\d[\dtz:._-]*)?)$|^\.(.*[^a-z])?(bak|backup|old|orig)([^a-z]|$)`)
	backupAffix = text.NewLazyRegexp(
		`(^|[^a-z])(bak|bkp?|old|orig|kopie|copie|copia)([^a-z]|$)|[. (](copy|backup|save)([^a-z]|$)|^copy |` +
			`cópia|копия|コピー|バックアップ|旧|副本|拷贝|복사본|conflict|~|[(（]\d+[)）]`)
	ambiguousAffix = text.NewLazyRegexp(`copy|backup|\d{4}-?\d\d-?\d\d|^[. ]\d+$|^[._]$|save|^\.[a-z]|disabled`)
)

// ClassifyBackupName returns an omission if name marks a backup even without an original, such as "tea.bak".
func ClassifyBackupName(name string) *Omission {
	if !strings.ContainsAny(name, ".~") || !backupName().MatchString(strings.ToLower(name)) {
		return nil
	}
	return &Omission{Kind: diagnostic.Backup, Cause: fmt.Sprintf("%q is the name of a backup", name), Fix: "rename it to serve it"}
}

// NewCopyOmission returns the omission of the file or directory called name, which is a backup of originalPath. extension is the
// file extension, which name does not include, or "" for a directory.
func NewCopyOmission(name, extension, originalPath string) *Omission {
	return &Omission{
		Kind:         diagnostic.Backup,
		Cause:        fmt.Sprintf("%q is a backup of %s", name+extension, text.FormatPath(originalPath)),
		Fix:          "give it another name to serve it",
		OriginalName: strings.TrimSuffix(filepath.Base(originalPath), extension),
	}
}

// CopyName is one possible decomposition of a name into an original name and an affix.
type CopyName struct {
	Original string
	// IsUnambiguous is set if the affix is not a common word in skill names.
	IsUnambiguous bool
	// IsJoined is set if a hyphen or an underscore joins the affix to Original, as in an identifier.
	IsJoined bool
}

// ParseCopyNames returns each decomposition of name into an original name and an affix that marks a copy. declaredName, if not
// empty, is also tested as the original name.
func ParseCopyNames(name, declaredName string) (copyNames []CopyName) {
	name = norm.NFC.String(name)
	lowerName := strings.ToLower(name)
	addOriginal := func(original string) {
		before, after, isFound := strings.Cut(lowerName, original)
		affix := before + after
		// A number that is too short for a date is a version, as in "tea-2".
		isVersion := len(affix) < len("20261001") && strings.Trim(affix, "0123456789-") == ""
		if !isFound || original == "" || isVersion {
			return
		}
		isUnambiguous := backupAffix().MatchString(affix)
		if !isUnambiguous && !ambiguousAffix().MatchString(affix) {
			return
		}
		// Restore the letter case if the conversion to lower case preserved the byte offsets.
		if len(name) == len(lowerName) {
			original = name[len(before):][:len(original)]
		}
		isJoined := strings.IndexAny(after, "-_") == 0 || after == "" && strings.TrimRight(before, "-_") != before
		copyNames = append(copyNames, CopyName{original, isUnambiguous, isJoined})
	}
	addOriginal(strings.ToLower(declaredName))
	for original := range safefs.IterateOriginalNames(name) {
		addOriginal(original)
	}
	return copyNames
}

// ListOriginalNames returns the skill names of which name, such as "pay.bak" or "pay copy", is a backup. A suffix after a hyphen or
// an underscore marks a backup only if name starts with a dot, because "db-backup" is an independent skill.
func ListOriginalNames(name string) (originals []string) {
	const suffixStarts = ". ~(（の"
	if !strings.ContainsAny(name, suffixStarts) {
		return nil
	}
	for original := range safefs.IterateOriginalNames(name) {
		suffix := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "."), original)
		if strings.IndexAny(suffix, suffixStarts) == 0 || name[0] == '.' {
			originals = append(originals, original)
		}
	}
	return originals
}
