package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/text"
)

const (
	// maxTitleBytes is the length above which a line is not the title of a usage section.
	maxTitleBytes = 100
	// labelLevel is the heading level of a label such as "**When to use:**", which is below that of every heading.
	labelLevel = 7
)

// A title is compared in the form that [normalizeWords] returns.
var (
	usageTitlePrefixes = []string{
		"when to use", "when to invoke", "when to activate", "when to apply", "when to trigger", "when should", "when this skill",
		"use when", "use this when", "use this skill when", "use this skill for", "use it when",
		"いつ使", "いつ利用", "いつ有効", "どんなときに使", "どんな時に使", "こんなときに使", "こんな時に使", "何时使用", "何时激活", "何时启用", "何時使用",
	}
	usageTitles = []string{
		"使用場面", "使用する場面", "利用場面", "利用する場面", "適用場面", "使う場面", "使用すべき場合", "使用する場合", "使うとき", "使う時", "使いどころ", "利用シーン",
		"使用タイミング", "使用するタイミング", "利用タイミング", "使うタイミング", "起動タイミング", "発動タイミング", "アクティベートするタイミング", "発動条件",
		"起動条件", "トリガーフレーズ", "アクティブ化するとき", "触发条件",
		"使用時期", "使用時機", "使用时机", "使用场景", "适用场景", "사용 시점", "사용 시기", "활성화 시점",
	}
	// exclusionMarkers occur in text that says when a skill does not apply. A space at either end matches a word boundary.
	exclusionMarkers = []string{
		" not to use ", " not use ", " don t use ", " shouldn t use ", " never use ", " not for ", " not to invoke ", " not to activate ",
		" not apply ", " not suitable ", " out of scope ", " avoid when ", " avoid for ", " skip when ", " skip this ", " instead ",
		" something else ", " alternatives ",
		"使わない", "使いません", "使用しない", "使用しません", "しないでください", "べきでない", "べきではない", "向いていない", "対象外", "不使用", "不适用",
	}
)

// ExtractUsageSections returns the text of the sections of the Markdown body that say when to use a skill. It omits their titles,
// code blocks, and the subsections, sentences, lists and table columns that say when not to use it. body must have LF line endings.
func ExtractUsageSections(body []byte) (usage []byte) {
	var fence codeFence
	var section usageSection
	for len(body) > 0 {
		var line []byte
		line, body, _ = bytes.Cut(body, []byte("\n"))
		indent := len(line) - len(bytes.TrimLeft(line, " \t"))
		line = bytes.TrimSpace(line)
		if fence.scanLine(line) {
			continue
		}
		level, title, content := parseTitle(line, body)
		if level > 0 && section.scanTitle(level, title) {
			line = content
		}
		if section.level > 0 {
			usage = section.appendLine(usage, line, indent)
		}
	}
	return usage
}

// usageSection is the state of [ExtractUsageSections] between lines.
type usageSection struct {
	level         int  // the level of the section's title, or 0 outside a usage section
	excludedLevel int  // the level of the title of the current subsection if it is an exclusion, or 0
	columnCount   int  // the number of leading cells to keep in each row of the current table, or 0 outside a table
	hasText       bool // whether a line has been appended since the section's title
	isAfterBlank  bool
	exclusion     *excludedBlock // the current block, if it says when not to use the skill
}

// excludedBlock is a list item with its nested lines, or a paragraph with the list after it.
type excludedBlock struct {
	isListItem bool
	indent     int
}

// scanTitle updates s for a title of the given level, and reports whether the title starts a usage section.
func (s *usageSection) scanTitle(level int, title []byte) bool {
	s.exclusion = nil
	if level <= s.level {
		s.level = 0
	}
	if level <= s.excludedLevel {
		s.excludedLevel = 0
	}
	switch {
	case s.level == 0 && isUsageTitle(title):
		*s = usageSection{level: level}
		return true
	case s.level > 0 && s.excludedLevel == 0 && isExclusion(title):
		s.excludedLevel = level
	}
	return false
}

// appendLine appends the part of line that belongs to the section to usage. indent is the width of the whitespace that preceded line.
func (s *usageSection) appendLine(usage, line []byte, indent int) []byte {
	isAfterBlank := s.isAfterBlank
	s.isAfterBlank = len(line) == 0
	isTableRow := bytes.HasPrefix(line, []byte("|"))
	if !isTableRow {
		s.columnCount = 0
	}
	if len(line) == 0 || s.excludedLevel > 0 {
		return usage
	}
	isListItem := bytes.ContainsAny(line[:1], "-*+123456789") || bytes.HasPrefix(line, []byte("・"))
	startsParagraph := isAfterBlank && !isListItem && !isTableRow
	if block := s.exclusion; block != nil && (block.isListItem && indent > block.indent || !block.isListItem && !startsParagraph) {
		return usage
	}
	s.exclusion = nil
	switch {
	case s.level == labelLevel && s.hasText && startsParagraph:
		s.level = 0 // A label covers one paragraph and the list after it.
		return usage
	case isTableRow:
		cells := bytes.SplitAfter(line, []byte("|"))
		if s.columnCount == 0 {
			s.columnCount = 1 + slices.IndexFunc(append(cells[1:], []byte(exclusionMarkers[0])), isExclusion)
			return usage
		}
		line = bytes.Join(cells[:min(len(cells), s.columnCount)], nil)
	case isExclusion(line):
		s.exclusion = &excludedBlock{isListItem, indent}
		if line = trimExclusion(line); len(line) == 0 {
			return usage
		}
	}
	s.hasText = true
	return append(append(usage, line...), '\n')
}

// trimExclusion returns the sentences of line that precede its first exclusion.
func trimExclusion(line []byte) []byte {
	length := 0
	for _, match := range getSentenceEndPattern().FindAllIndex(line, -1) {
		if isExclusion(line[length:match[1]]) {
			break
		}
		length = match[1]
	}
	return bytes.TrimSpace(line[:length])
}

// getSentenceEndPattern does not match the number of a list item.
var getSentenceEndPattern = text.NewLazyRegexp(`\D\. |。`)

// parseTitle returns the level and the text of the heading or label in line, or level 0. content is the text after a label.
// following is the text after line.
func parseTitle(line, following []byte) (level int, title, content []byte) {
	if len(line) == 0 {
		return 0, nil, nil
	}
	switch unmarked := bytes.TrimLeft(line, "#"); {
	case len(unmarked) < len(line):
		return min(len(line)-len(unmarked), labelLevel-1), unmarked, nil
	case bytes.HasPrefix(following, []byte("===")):
		return 1, line, nil
	case bytes.HasPrefix(following, []byte("---")) && line[0] != '-':
		return 2, line, nil
	case bytes.HasPrefix(line, []byte("**")) || bytes.HasPrefix(line, []byte("__")):
		title, content, _ = bytes.Cut(line[2:], line[:2])
		return labelLevel, title, content
	case bytes.HasPrefix(line, []byte("【")):
		title, content, _ = bytes.Cut(line, []byte("】"))
		return labelLevel, title, content
	case bytes.HasPrefix(line, []byte("■")):
		return labelLevel, line, nil
	}
	for _, colon := range []string{":", "："} {
		title, content, hasColon := bytes.Cut(line, []byte(colon))
		// A list item such as "- Use when: ..." describes one of several options, not the skill.
		if hasColon && isUsageTitle(title) && (len(content) == 0 || line[0] != '-') {
			return labelLevel, title, content
		}
	}
	return 0, nil, nil
}

// normalizeWords returns line in lowercase, with one space between its runs of letters.
func normalizeWords(line []byte) string {
	return strings.Join(strings.FieldsFunc(text.Fold(string(line)), func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

func isUsageTitle(title []byte) bool {
	// Every English title contains one of these, so most titles are rejected without an allocation.
	mayMatch := slices.ContainsFunc(title, func(b byte) bool { return b > unicode.MaxASCII }) ||
		bytes.Contains(title, []byte("hen")) || bytes.Contains(title, []byte("HEN")) || bytes.Contains(title, []byte("kill"))
	if len(title) > maxTitleBytes || !mayMatch {
		return false
	}
	normalized := strings.TrimLeft(strings.TrimPrefix(normalizeWords(title), "このスキル"), "をのは")
	firstWord, _, _ := strings.Cut(normalized, " ")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(normalized, prefix) }
	isListed := slices.Contains(usageTitles, normalized) || slices.Contains(usageTitles, firstWord)
	// "When to use (and when not to)" is a usage title, but "When should you not use it" is not.
	lead, _, _ := strings.Cut(normalized, " when not")
	return (isListed || slices.ContainsFunc(usageTitlePrefixes, hasPrefix)) && !isExclusion([]byte(lead))
}

func isExclusion(line []byte) bool {
	folded := strings.ReplaceAll(" "+normalizeWords(line)+" ", " instead of ", " ")
	return slices.ContainsFunc(exclusionMarkers, func(marker string) bool { return strings.Contains(folded, marker) })
}
