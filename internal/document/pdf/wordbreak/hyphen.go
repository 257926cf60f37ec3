// Package wordbreak decides whether the end of a line, a column or a page divides a word, a number or a URL.
package wordbreak

import (
	"strings"
	"unicode"
)

// Vocabulary is a set of lowercase words and hyphenated pairs of words.
type Vocabulary map[string]bool

// AddLine adds the words of line, except those that may be the parts of a divided word.
func (words Vocabulary) AddLine(line string) {
	isFirst := true
	for word := range strings.FieldsFuncSeq(strings.ToLower(line), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }) {
		previous, rest, hasHyphen := strings.Cut(word, "-")
		if !hasHyphen && !isFirst {
			words[word] = true
		}
		for next := range strings.SplitSeq(rest, "-") {
			if next != "" {
				words[previous+"-"+next] = true
			}
			previous = next
		}
		isFirst = false
	}
}

// IsSuspendedHyphen reports whether the hyphen between head and tail is followed by a space, as in "pre- and post-war".
func (words Vocabulary) IsSuspendedHyphen(head, tail string) bool {
	return containsWord("and or und oder", tail) && !words[strings.ToLower(head+tail)]
}

// IsDividedWord reports whether head and tail are the parts of one word. A spelling in words takes precedence.
// isInCompound is true if another hyphen adjoins them.
func (words Vocabulary) IsDividedWord(head, tail string, isInCompound bool) bool {
	isUppercase := strings.ToUpper(head+tail) == head+tail
	hasCaseChange := unicode.IsUpper([]rune(tail)[0]) != (strings.ToUpper(head) == head && len(head) > 1)
	head, tail = strings.ToLower(head), strings.ToLower(tail)
	switch {
	case words[head+"-"+tail]:
		return false
	case words[head+tail]:
		return true
	case len(head) < 2 || len(tail) < 2 || hasCaseChange || isUppercase && len(head) < 4:
		return false
	case containsWord(suffixes, tail), strings.HasPrefix(tail, "iz"), strings.HasPrefix(tail, "ist"), strings.HasPrefix(tail, "abilit"):
		return true
	case containsWord(compoundHeads, head):
		return containsWord(closedCompounds, strings.TrimSuffix(head+tail, "s"))
	case containsWord(compoundTails, tail):
		return containsWord(prefixes, head)
	}
	isWord := func(word string) bool { return words[word] && len(word) > 3 && !containsWord(prefixes, word) }
	if isWord(head) {
		isParticiple := len(tail) > 5 && (strings.HasSuffix(tail, "ed") || strings.HasSuffix(tail, "ing"))
		return !isWord(tail) && !isInCompound && !isParticiple
	}
	return !isInCompound || !containsWord("of the to by on up a", head)
}

// containsWord reports whether list, whose words are separated by single spaces, contains word.
func containsWord(list, word string) bool {
	return strings.Contains(list, " "+word+" ") || strings.HasPrefix(list, word+" ") || strings.HasSuffix(list, " "+word)
}

// These constants are lists of English words and parts of words.
const (
	suffixes = "ing ings ed er ers est es ly less ness ment ments able ably ible ful fully ship ships hood wise ward wards ity ities " +
		"tion tions sion sions ation ations al ally ance ances ence ences ive ize ized ise ised ism ist ists age ages ous ure ures ary ern en ual ier iest"
	prefixes = "un re de in im dis mis pre pro con com sub inter intra over under out super trans fore counter there where with " +
		"some any every other through up down be en ex for per mini micro"
	// compoundHeads are words that usually start a hyphenated compound when a line ends after them.
	compoundHeads = "self well non cross half quasi high low long short full part real large small medium big first second third " +
		"fourth one two three four five six seven eight nine twenty thirty forty fifty sixty seventy eighty ninety single double " +
		"price cost time year month week day hour state world user data open closed free fixed right left bottom front end " +
		"decision risk tax value market profit interest income energy fuel water health life work family company government " +
		"customer client server employee employer product service quality policy problem case task goal rule law fact evidence " +
		"fast slow hard soft deep old new best better worst lower higher upper early late near far wide fine much " +
		"follow built check sign start set read write peer face word line point level scale age gender labor labour capital cash " +
		"credit debt loan rate wage sales trade stock asset land home school job power heat light air oil gas carbon climate " +
		"computer machine web cloud software network object type domain heavy student parent language context knowledge performance security safety"
	// compoundTails are words that usually end a hyphenated compound when a line starts with them.
	compoundTails = "based related specific oriented driven dependent independent free friendly term scale level time wide like " +
		"making owned known defined aware sensitive intensive effective efficient quality speed range party year month day old " +
		"called determining bearing sharing saving solving looking facing resistant compliant enabled only style type"
	// closedCompounds are the words without a hyphen that start with one of compoundHeads.
	closedCompounds = "database dataset timeline timeout timestamp timetable timeframe worldwide username workflow workplace workforce " +
		"workshop workspace workload workstation worksheet worker lifetime lifestyle lifecycle healthcare highlight highlighted highway " +
		"shortcut shortcoming shortfall weekend weekday statement statewide taxpayer taxation marketplace software hardware " +
		"freedom freelance partner partnership partial partially particle participant participate partition " +
		"agency agenda agent website webpage homework homepage homeowner landscape landlord landmark airport aircraft airline " +
		"lawsuit lawyer factor factory setup settle settlement " +
		"stockholder trademark tradeoff checklist checkout checkpoint signature signal signify significant " +
		"hardship ratepayer nonetheless nonsense nonprofit nonzero nonlinear " +
		"gasoline newspaper newsletter farmer farther"
)
