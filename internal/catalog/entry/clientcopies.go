package entry

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/catalog/diagnostic"
)

const (
	// minCopySimilarity separates a copy that was adapted to a client from an independent skill on the same subject.
	minCopySimilarity = 0.6
	// maxComparedEntries is the size of a group above which a copy must have an equal name and description, to bound the cost.
	maxComparedEntries = 100
)

// GetClientDir returns the path of the client's directory that contains e, such as ".cursor" for ".cursor/skills/tea".
// It returns "" if there is no such directory, or if the source of e is not added.
func (e *Entry) GetClientDir() string {
	if !e.Source.IsAdded || !strings.Contains(e.ParentDir, ".") {
		return ""
	}
	segments := strings.Split(e.ParentDir, "/")
	for i, segment := range segments[:len(segments)-1] {
		if strings.HasPrefix(segment, ".") && slices.Contains([]string{"skills", "skill", "commands"}, segments[i+1]) {
			return strings.Join(segments[:i+1], "/")
		}
	}
	return ""
}

// compareClientDirs orders a skill outside any client's directory first, and then those in .agents and .claude, whose
// formats the server supports fully.
func compareClientDirs(a, b *Entry) int {
	dirA, dirB := a.GetClientDir(), b.GetClientDir()
	isOtherClient := func(dir string) bool { return !strings.HasSuffix(dir, ".agents") && !strings.HasSuffix(dir, ".claude") }
	return cmp.Or(CompareBools(dirA != "", dirB != ""), CompareBools(isOtherClient(dirA), isOtherClient(dirB)))
}

// findCopiedSkills maps each element of group that is a copy for another client to the skill that it copies. group contains the
// entries with one GroupKey, by decreasing precedence. A skill that follows its own copy is moved to the index of that copy, so that
// their name never passes to an unrelated skill.
func findCopiedSkills(group []*Entry) map[*Entry]*Entry {
	if len(group) == 1 {
		return nil
	}
	copiedSkills := map[*Entry]*Entry{}
	finder := copyFinder{group: group, wordSets: map[*Entry]map[string]bool{}}
	for i := range group {
		for j := 0; j < len(group) && group[i].Omission == nil && group[i].GetClientDir() != ""; j++ {
			e, other := group[i], group[j]
			isReplaced := other.Omission != nil && other.Omission.Kind == diagnostic.Replaced
			isPreferred := isReplaced || other.Omission == nil && (j < i || compareClientDirs(other, e) < 0)
			if !isPreferred || !finder.isCopy(e, other) {
				continue
			}
			if j < i || isReplaced {
				copiedSkills[e] = other
				break
			}
			group[i], group[j] = other, e
		}
	}
	return copiedSkills
}

// copyFinder compares the entries of one group.
type copyFinder struct {
	group    []*Entry
	wordSets map[*Entry]map[string]bool
}

// isCopy reports whether e, which is in a client's directory, is a copy of original, and whether its name would then load original.
func (f copyFinder) isCopy(e, original *Entry) bool {
	if original.Source != e.Source || original.IsCommand != e.IsCommand || !isCopyLocation(e, original) {
		return false
	}
	// A name without a prefix also loads the skill of a plugin, unless another skill has that name.
	competesForName := func(other *Entry) bool {
		isSiblingCopy := other.Source == e.Source && other.GetPreferredName() == e.GetPreferredName() && other.GetClientDir() != ""
		return other.Omission == nil && other.GetPreferredName() != original.GetPreferredName() && !isSiblingCopy
	}
	isLargeGroup := len(f.group) > maxComparedEntries
	name := e.GetPreferredName()
	if name != original.GetPreferredName() && (name != e.Base || isLargeGroup || slices.ContainsFunc(f.group, competesForName)) {
		return false
	}
	return e.Description == original.Description || !isLargeGroup && f.hasSimilarText(e, original)
}

// hasSimilarText reports whether the Dice coefficient of the words of a and b is at least minCopySimilarity.
func (f copyFinder) hasSimilarText(a, b *Entry) bool {
	wordsA, wordsB := f.getWordSet(a), f.getWordSet(b)
	sharedCount := 0
	for word := range wordsA {
		if wordsB[word] {
			sharedCount++
		}
	}
	return float64(2*sharedCount) >= minCopySimilarity*float64(len(wordsA)+len(wordsB))
}

// getWordSet returns the words in the description and the body of e. In a script without spaces, such as Japanese, a word is a clause.
func (f copyFinder) getWordSet(e *Entry) map[string]bool {
	if f.wordSets[e] == nil {
		content := e.Description
		if document, err := e.LoadDocument(); err == nil { // a load reports the error
			content += " " + string(document.Body)
		}
		f.wordSets[e] = map[string]bool{}
		for word := range strings.FieldsFuncSeq(content, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }) {
			f.wordSets[e][word] = true
		}
	}
	return f.wordSets[e]
}

// isCopyLocation reports whether e, which is in a client's directory, can be a copy of original because of their paths. Unrelated
// subprojects often have commands and client directories with equal names, so those must be in the same parent directory.
func isCopyLocation(e, original *Entry) bool {
	clientDir, originalClientDir := e.GetClientDir(), original.GetClientDir()
	switch {
	case clientDir == originalClientDir:
		return false
	case e.IsCommand:
		return e.removeClientDir() == original.removeClientDir()
	}
	return originalClientDir == "" || path.Dir(clientDir) == path.Dir(originalClientDir)
}

// removeClientDir returns e.ParentDir without the segment of the client's directory.
func (e *Entry) removeClientDir() string {
	clientDir := e.GetClientDir()
	return path.Join(path.Dir(clientDir), strings.TrimPrefix(e.ParentDir, clientDir))
}
