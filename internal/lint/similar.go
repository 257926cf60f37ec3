package lint

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillmcp/internal/catalog"
	"skillmcp/internal/parallel"
	"skillmcp/internal/search"
	"skillmcp/internal/skill"
)

const (
	// minSharedPercent is the minimum share of each description's terms that two similar descriptions have in common.
	minSharedPercent = 80
	// maxCandidatesPerTerm keeps the cost linear if thousands of descriptions follow one template.
	// Descriptions with equal terms have a candidate list of their own, so they are always found.
	maxCandidatesPerTerm = 100
)

// descriptionCache stores the sorted search terms of the descriptions in the last request.
type descriptionCache struct {
	mu             sync.Mutex
	termsBySummary map[string][]uint64
}

// describedSkill is a skill that a model selects by its description.
type describedSkill struct {
	*catalog.Entry
	terms []uint64
}

// listSkills returns those of entries that a model selects by a description that the author wrote.
func (c *descriptionCache) listSkills(entries []*catalog.Entry) []describedSkill {
	c.mu.Lock()
	defer c.mu.Unlock()
	getSummary := func(entry *catalog.Entry) string { return entry.Description + "\n" + entry.WhenToUse }
	skills := parallel.Map(entries, func(entry *catalog.Entry) describedSkill {
		if entry.UserOnly || entry.IsCommand || strings.HasPrefix(entry.Description, PlaceholderDescription) {
			return describedSkill{}
		}
		terms, isCached := c.termsBySummary[getSummary(entry)]
		if !isCached {
			terms = search.ListContentTerms(getSummary(entry))
		}
		return describedSkill{entry, terms}
	})
	skills = slices.DeleteFunc(skills, func(s describedSkill) bool { return len(s.terms) == 0 })
	c.termsBySummary = make(map[string][]uint64, len(skills))
	for _, s := range skills {
		c.termsBySummary[getSummary(s.Entry)] = s.terms
	}
	return skills
}

// checkSimilarDescriptions reports each of entries whose description is indistinguishable from that of another skill in allEntries.
func (l *Linter) checkSimilarDescriptions(entries, allEntries []*catalog.Entry) []Finding {
	skills := l.descriptions.listSkills(allEntries)
	isChecked := make(map[string]bool, len(entries))
	for _, entry := range entries {
		isChecked[entry.Path] = true
	}
	checkedSkills := slices.DeleteFunc(slices.Clone(skills), func(s describedSkill) bool { return !isChecked[s.Path] })
	index := newDescriptionIndex(skills, checkedSkills)
	return slices.Concat(parallel.Map(checkedSkills, func(s describedSkill) []Finding {
		other := index.findSimilarSkill(s)
		if other == nil {
			return nil
		}
		degree := "nearly the same"
		if slices.Equal(s.terms, other.terms) {
			degree = "the same"
		}
		return []Finding{{
			Path: s.Path, Line: findDescriptionLine(s.Entry), Level: Warning, Rule: "similar",
			Message: fmt.Sprintf("the description has %s words as that of %s, so a model cannot choose between the skills", degree, other.Name),
			Fix:     "say what only this skill does and when to use it instead of " + other.Name + ", or merge the two skills",
		}}
	})...)
}

// findDescriptionLine returns the line number of the description key of entry, or 1.
func findDescriptionLine(entry *catalog.Entry) int {
	c := &checker{}
	if data, err := entry.ReadFile(skill.MainFile, skill.MaxFileSize); err == nil {
		if _, err := skill.Parse(data); err == nil {
			_, c.keys = skill.ParseOutline(data)
		}
	}
	return c.findKey("description").Line
}

// descriptionIndex is an inverted index of descriptions.
type descriptionIndex struct {
	skillsByTerm    map[uint64][]*describedSkill
	skillsByTermSet map[string][]*describedSkill
}

// newDescriptionIndex indexes skills under the terms that occur in checkedSkills.
func newDescriptionIndex(skills, checkedSkills []describedSkill) *descriptionIndex {
	index := &descriptionIndex{map[uint64][]*describedSkill{}, map[string][]*describedSkill{}}
	for _, s := range checkedSkills {
		index.skillsByTermSet[encodeTerms(s.terms)] = nil
		for _, term := range s.terms {
			index.skillsByTerm[term] = nil
		}
	}
	for i, s := range skills {
		appendIfPresent(index.skillsByTermSet, encodeTerms(s.terms), &skills[i])
		for _, term := range s.terms {
			appendIfPresent(index.skillsByTerm, term, &skills[i])
		}
	}
	return index
}

func appendIfPresent[Key comparable](lists map[Key][]*describedSkill, key Key, s *describedSkill) {
	if list, isPresent := lists[key]; isPresent {
		lists[key] = append(list, s)
	}
}

func encodeTerms(terms []uint64) string {
	data, _ := binary.Append(nil, binary.LittleEndian, terms) // A slice of integers always encodes.
	return string(data)
}

// findSimilarSkill returns a skill from which the description of s does not distinguish s, or nil.
func (index *descriptionIndex) findSimilarSkill(s describedSkill) *describedSkill {
	// A similar description lacks at most one term of s, so it has one of the two rarest.
	termsByRarity := slices.SortedStableFunc(slices.Values(s.terms), func(a, b uint64) int {
		return cmp.Compare(len(index.skillsByTerm[a]), len(index.skillsByTerm[b]))
	})
	candidateLists := [][]*describedSkill{index.skillsByTermSet[encodeTerms(s.terms)]}
	for _, term := range termsByRarity[:min(2, len(termsByRarity))] {
		candidateLists = append(candidateLists, index.skillsByTerm[term])
	}
	nameTerms := search.ListContentTerms(s.Base)
	for _, candidates := range candidateLists {
		for _, other := range candidates[:min(len(candidates), maxCandidatesPerTerm)] {
			// Copies and versions of one skill have the same name, and the rule "name" reports those that differ.
			isCopy := other.Base == s.Base && (other.ContentHash == s.ContentHash || other.GetPreferredName() == s.GetPreferredName())
			if !isCopy && isIndistinguishable(s, nameTerms, other) {
				return other
			}
		}
	}
	return nil
}

// isIndistinguishable reports whether s has at most one term that other lacks, and both share most of their terms.
// A differing term that is in its skill's name, such as "mysql" in mysql-patterns, is the subject and distinguishes the two.
func isIndistinguishable(s describedSkill, nameTerms []uint64, other *describedSkill) bool {
	ownTermCount := 0
	for _, term := range s.terms {
		if !hasTerm(other.terms, term) {
			ownTermCount++
			if ownTermCount > 1 || hasTerm(nameTerms, term) {
				return false
			}
		}
	}
	if 100*(len(s.terms)-ownTermCount) < minSharedPercent*max(len(s.terms), len(other.terms)) {
		return false
	}
	otherNameTerms := search.ListContentTerms(other.Base)
	if len(nameTerms) > 1 && slices.Equal(nameTerms, otherNameTerms) && s.Description != other.Description {
		return false // Only the word order distinguishes pdf-to-word from word-to-pdf.
	}
	return !slices.ContainsFunc(otherNameTerms, func(term uint64) bool {
		return hasTerm(other.terms, term) && !hasTerm(s.terms, term)
	})
}

func hasTerm(sortedTerms []uint64, term uint64) bool {
	_, isFound := slices.BinarySearch(sortedTerms, term)
	return isFound
}
