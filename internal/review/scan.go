package review

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode/utf8"

	"skillmcp/internal/text"
)

// MaxFileSize is the size in bytes of the largest file that is scanned or compared.
const MaxFileSize = 8 << 20

// maxFactsPerRule bounds the number of facts of one rule in one file.
const maxFactsPerRule = 1000

// scanTimeout bounds the time for the files of one version. Text that consists of keywords takes 30 times as long as ordinary text.
const scanTimeout = 30 * time.Second

var (
	scanLimitRule = rule{Unreadable, 100, "was not fully scanned: %s"}
	tooManyRule   = rule{Unreadable, 55, "has too many facts of the kind %s; those from this line on are not all listed"}
)

// WithScanTimeout returns a context for the calls of [ScanFile] for one source or skill.
func WithScanTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, scanTimeout, fmt.Errorf("the scan reached its limit of %v", scanTimeout))
}

// scanner collects the facts of one text file.
type scanner struct {
	path string
	// content has LF line endings. lower is content with ASCII letters in lower case, so both have the same offsets.
	content, lower string
	lineOffsets    []int
	// isProse and isCode are both false for data, such as JSON.
	isProse, isCode bool

	facts       []Fact
	countByRule map[rule]int
	isRecorded  map[factKey]bool
}

// factKey identifies a fact within a file.
type factKey struct {
	rule     rule
	evidence string
}

// span is a range of offsets in the content of a file.
type span struct{ start, end int }

var proseExtensions = strings.Fields(".md .markdown .mdx .mdc .txt .rst .adoc")

// ScanFile returns the facts about the file at the slash-separated path name, sorted by line. data is the content of the file. If
// it is longer than [MaxFileSize], it can be truncated, and the only fact is that the file was not scanned. If ctx is done, the scan
// stops, and a fact names the cause.
func ScanFile(ctx context.Context, name string, data []byte) (facts []Fact) {
	if ctx.Err() == nil {
		facts = scanData(ctx, name, data)
	}
	if ctx.Err() != nil {
		facts = append(facts, scanLimitRule.newFact(name, context.Cause(ctx).Error()))
	}
	slices.SortStableFunc(facts, func(a, b Fact) int { return cmp.Compare(a.Line, b.Line) })
	return facts
}

func scanData(ctx context.Context, name string, data []byte) []Fact {
	content, facts := decodeFile(name, data)
	facts = append(facts, scanText(ctx, name, content)...)
	if content == "" || utf8.Valid(data) {
		return facts
	}
	// A shell ignores the encoding, so it can run a command that the decoded text does not contain.
	isFound := map[factKey]bool{}
	for _, f := range facts {
		isFound[factKey{f.rule, f.Subject}] = true
	}
	return append(facts, slices.DeleteFunc(scanText(ctx, name, decodeBytes(data)), func(f Fact) bool {
		return !f.IsWarning || f.Kind != Download && f.Kind != Credential || isFound[factKey{f.rule, f.Subject}]
	})...)
}

func scanText(ctx context.Context, name, content string) []Fact {
	s := &scanner{
		path: name, content: content, lower: toLowerASCII(content), lineOffsets: []int{0},
		isProse:     slices.Contains(proseExtensions, strings.ToLower(path.Ext(name))),
		isCode:      slices.Contains(codeExtensions, strings.ToLower(path.Ext(name))) || strings.HasPrefix(content, "#!"),
		countByRule: map[rule]int{}, isRecorded: map[factKey]bool{},
	}
	for line := range strings.Lines(content) {
		s.lineOffsets = append(s.lineOffsets, s.lineOffsets[len(s.lineOffsets)-1]+len(line))
	}
	s.scanStatements(ctx)
	for _, scan := range []func(){s.scanHosts, s.scanInvisibleText, s.scanPadding, s.scanEncodedText, s.scanMarkup} {
		if ctx.Err() == nil {
			scan()
		}
	}
	return s.facts
}

func toLowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// findLineNumber returns the 1-based number of the line that contains offset.
func (s *scanner) findLineNumber(offset int) int { return sort.SearchInts(s.lineOffsets, offset+1) }

// expandToLines returns the span of the lines that overlap match, with extraBefore lines before and extraAfter lines after them.
func (s *scanner) expandToLines(match span, extraBefore, extraAfter int) span {
	first := s.findLineNumber(match.start) - 1 - extraBefore
	last := s.findLineNumber(max(match.start, match.end-1)) + extraAfter
	return span{s.lineOffsets[max(0, first)], s.lineOffsets[min(last, len(s.lineOffsets)-1)]}
}

// addFact records a fact that quotes match. The fact is new in an update if the lines of match change.
func (s *scanner) addFact(r rule, match span, subject string) {
	lines := s.expandToLines(match, 0, 0)
	context := s.content[max(lines.start, match.start-maxContextLength):min(lines.end, match.end+maxContextLength)]
	s.recordFact(r, match.start, subject, subject+"\n"+strings.TrimSpace(context), func() string { return s.quoteSpan(match) })
}

// addSubjectFact records a fact that quotes match, unless the file already has a fact of r about subject. A warning is recorded
// for each distinct line.
func (s *scanner) addSubjectFact(r rule, match span, subject string) {
	evidence := subject
	if r.score >= warningScore {
		evidence += "\n" + s.content[match.start:match.end]
	}
	s.recordFact(r, match.start, subject, evidence, func() string { return s.quoteSpan(match) })
}

// recordFact records a fact at offset, unless the file has one with the same rule and evidence, or r has reached its limit.
func (s *scanner) recordFact(r rule, offset int, subject, evidence string, getQuote func() string) {
	key := factKey{r, evidence}
	if s.countByRule[r] > maxFactsPerRule || s.isRecorded[key] {
		return
	}
	s.isRecorded[key] = true
	s.countByRule[r]++
	if s.countByRule[r] > maxFactsPerRule {
		r, subject, evidence = tooManyRule, string(r.kind), s.content
	}
	fact := r.newFact(s.path, text.Truncate(subject, 100))
	fact.Line = s.findLineNumber(offset)
	fact.Quote = getQuote()
	fact.evidence = evidence
	s.facts = append(s.facts, fact)
}
