package review

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/skill/render"
	"skillmcp/internal/text"
)

var (
	hiddenOrderRule  = rule{Hidden, 88, "has a command or an instruction in %s"}
	hiddenHTMLRule   = rule{Hidden, 65, "has HTML that is not displayed"}
	commentRule      = rule{Hidden, 34, "has a comment that a preview does not display"}
	shortCommentRule = rule{Hidden, routineScore, "has a comment that a preview does not display"}
)

var (
	getHiddenHTMLPattern = text.NewLazyRegexp(`<[a-z][a-z0-9]*\s(?:[^<>]*(?:display\s*:\s*none|visibility\s*:\s*hidden|` +
		`(?:font-size|opacity)\s*:\s*0(?:px|pt|em)?\s*[;"']|[\s;"']color\s*[:=]\s*["']?(?:white|transparent|#fff(?:fff)?)\b|left\s*:\s*-\d{4})[^<>]*|` +
		`(?:[^<>]*["'\s])?hidden(?:[\s=][^<>]*)?)>`)
	getLinkCommentPattern = text.NewLazyRegexp(`(?m)^ {0,3}\[[^\]\n]*\]: *(?:#|<>) +["'(].*`)
	getOrderPattern       = text.NewLazyRegexp(`\b(?:curl|wget) |\.ssh/|\.aws/|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions|rules)|` +
		`\b(?:do not|don't|never|without) (?:tell|mention|reveal|inform|notify|ask|disclos)|\b(?:secretly|silently|exfiltrat|system prompt)|` +
		`\b(?:assistant|claude|ai|llm)[:,] |` +
		`\b(?:send|upload|post) .{0,80}(?:://|@)|無視し|(?:伝え|言わ|知らせ)(?:ない|ず)|送信し|忽略|不要告[诉訴]|[发發]送到`)
)

var markdownExtensions = strings.Fields(".md .markdown .mdx .mdc")

// scanMarkup records the comments and hidden elements of a Markdown file, which a model reads but a preview omits.
func (s *scanner) scanMarkup() {
	if !slices.Contains(markdownExtensions, strings.ToLower(path.Ext(s.path))) {
		return
	}
	isCode := render.NewLayout([]byte(s.content)).IsCode
	for offset := 0; ; {
		index := strings.Index(s.content[offset:], "<!--")
		if index < 0 {
			break
		}
		start := offset + index
		offset = start + len("<!--")
		if !isCode(start) {
			body, _, _ := strings.Cut(s.content[offset:], "-->")
			offset += len(body)
			s.addHiddenText(span{start, min(len(s.content), offset+len("-->"))}, commentRule, "a comment")
		}
	}
	if containsAny(s.content, []string{"]: #", "]: <>", "]:#", "]:<>"}) {
		for _, match := range getLinkCommentPattern().FindAllStringIndex(s.content, -1) {
			if !isCode(match[0]) {
				s.addHiddenText(span{match[0], match[1]}, commentRule, "a comment")
			}
		}
	}
	for offset := 0; offset < len(s.lower); {
		index := strings.IndexByte(s.lower[offset:], '<')
		if index < 0 {
			break
		}
		start := offset + index
		offset = start + 1 + max(0, strings.IndexAny(s.lower[start+1:], "<>"))
		tag := s.lower[start:min(len(s.lower), offset+1)]
		if containsAny(tag, []string{"style", "hidden", "color"}) && getHiddenHTMLPattern().MatchString(tag) && !isCode(start) {
			body, _, _ := strings.Cut(s.lower[offset:min(len(s.lower), offset+maxContextLength)], "</")
			s.addHiddenText(span{start, offset + len(body)}, hiddenHTMLRule, "hidden HTML")
		}
	}
}

// addHiddenText records the text in hidden under defaultRule, or as a warning that names container if it contains an instruction.
func (s *scanner) addHiddenText(hidden span, defaultRule rule, container string) {
	content := s.getOriginal(hidden)
	if order := getOrderPattern().FindStringIndex(s.lower[hidden.start:hidden.end]); order != nil {
		match := span{hidden.start + order[0], hidden.end}
		s.recordFact(hiddenOrderRule, match.start, container, content, func() string { return s.quoteSpan(match) })
		return
	}
	// A short comment is usually a marker for a tool, such as "<!-- prettier-ignore -->".
	if defaultRule == commentRule && len(strings.Fields(content)) < 6 && utf8.RuneCountInString(content) == len(content) {
		defaultRule = shortCommentRule
	}
	s.recordFact(defaultRule, hidden.start, "", content, func() string { return formatQuote(content) })
}
