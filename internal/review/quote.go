package review

import (
	"regexp"
	"strings"

	"skillmcp/internal/text"
)

// The lengths of a quote and its parts, in bytes.
const (
	maxQuoteLength = 240
	// shortLineLength is the length up to which a line is quoted in full.
	shortLineLength = 110
	leadingContext  = 20
	trailingContext = 40
	// redactionContext is the amount of text around a quote that is searched for secrets that overlap the quote.
	redactionContext = 300
)

// quoteSpan returns match and its context as one line without secrets. An ellipsis marks omitted text.
func (s *scanner) quoteSpan(match span) string {
	lines := s.expandToLines(match, 0, 0)
	quoted := lines
	if lines.end-lines.start > shortLineLength {
		quoted = span{max(lines.start, match.start-leadingContext), min(lines.end, match.end+trailingContext)}
	}
	if quoted.end-quoted.start <= maxQuoteLength {
		return s.formatExcerpt(quoted, lines)
	}
	// Both ends are quoted, because the end of a long command shows what runs it.
	head := s.formatExcerpt(span{quoted.start, quoted.start + maxQuoteLength*2/3}, lines)
	tail := s.formatExcerpt(span{quoted.end - maxQuoteLength/3, quoted.end}, lines)
	return head + strings.TrimPrefix(tail, "…")
}

// formatExcerpt returns the text of excerpt, which is part of lines, with secrets redacted and whitespace collapsed.
func (s *scanner) formatExcerpt(excerpt, lines span) string {
	start, end := text.FindRuneStart(s.content, excerpt.start), text.FindRuneStart(s.content, excerpt.end)
	contextStart := max(lines.start, start-redactionContext)
	masked := maskSecrets(s.content[contextStart:min(lines.end, end+redactionContext)])
	quote := joinLines(replaceMasks(masked[start-contextStart : end-contextStart]))
	if start > lines.start {
		quote = "…" + quote
	}
	if end < lines.end-1 {
		quote += "…"
	}
	return quote
}

// formatQuote returns the start of content as one line without secrets.
func formatQuote(content string) string {
	content = Redact(text.Truncate(strings.TrimSpace(content), maxQuoteLength+redactionContext))
	return text.Truncate(joinLines(content), maxQuoteLength)
}

// quoteDifference returns current as one line without secrets. If it is long, the quote starts shortly before its first difference
// from previous.
func quoteDifference(current, previous string) string {
	start := measureCommonPrefix(current, previous) - trailingContext
	if len(current) <= shortLineLength || start <= 0 {
		return formatQuote(current)
	}
	s := &scanner{content: current}
	return s.formatExcerpt(span{start, min(len(current), start+maxQuoteLength/2)}, span{0, len(current)})
}

func measureCommonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// joinLines returns s with its whitespace collapsed, and with a symbol for each line break.
func joinLines(s string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(s), "\n", " ↵ ")), " ")
}

// secretPatterns match a secret in their first group. A pattern is tried only on text that contains one of its lowercase keywords.
var secretPatterns = []struct {
	keywords   []string
	getPattern func() *regexp.Regexp
	isSecret   func(value string) bool
}{
	{[]string{"@"}, text.NewLazyRegexp(`://[^\s/:@]*:([^\s/@]+|\d*[^\s/@\d][^\s/@]*/[^\s/@]+)@`), isLiteral},
	{[]string{"@"}, text.NewLazyRegexp(`://([\w-]{16,})[:@]`), isLiteral},
	{[]string{" -u", "--user"}, text.NewLazyRegexp(`\s(?:-u ?|--user[ =])["']?[\w.@-]*:([^\s"'\x60|;&]+)`), isLiteral},
	{[]string{"hook", "/bot"}, text.NewLazyRegexp(`(?:hooks\.slack\.com/services/|/api/webhooks/|telegram\.org/bot)([\w:/-]{20,})`), isLiteral},
	{[]string{"akia", "asia", "aiza", "sk-", "sk_", "gh", "github_pat_", "glpat-", "xox", "npm_", "hf_"}, text.NewLazyRegexp(
		`\b(A[KS]IA[A-Z0-9]{16}|(?:AIza|sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|npm_|hf_)[\w-]{20,})`), isOpaque},
	{[]string{"bearer", "basic", "token"}, text.NewLazyRegexp(`(?i)\b(?:bearer|basic|token) +([\w.~+/=-]{8,})`), isOpaque},
	{[]string{"key", "token", "secret", "pass", "pwd", "auth", "sig", "credential", "_pat", "session"}, text.NewLazyRegexp(
		`(?i)(?:(?:key(?:_id)?|token|secret|pass(?:word|wd|phrase)?|pwd|auth|sig(?:nature)?|credentials?|_pat|session(?:_?id)?)` +
			`(?:["'\]\\]* *(?:: str(?:ing)? =|:=|=>|[:=]) *|>)|--[\w-]*(?:key|token|secret|password) +)` +
			`\\?["']?([\w~+/=!@#%^*-][\w.~+/=!@#%^*-]{5,})`), isOpaque},
	{[]string{"pass", "secret"}, text.NewLazyRegexp(
		`(?i)(?:passw(?:or)?d|passphrase|secret)(?:["'\]\\]* *[:=] *\\?["']|=)([\w.~+/=!@#%^*-]{4,})(?:["'\s&\\]|$)`), isLiteral},
	{[]string{"パスワード", "トークン", "キー"}, text.NewLazyRegexp(`(?:パスワード|トークン|キー) *[:：=] *([\w~+=!@#%^*-]{6,})`), isOpaque},
	{[]string{"mysql"}, text.NewLazyRegexp(`\bmysql\w* (?:[^|;&]* )?-p["']?([^\s"'\x60|;&]+)`), isLiteral},
	{[]string{"passw"}, text.NewLazyRegexp(`(?im)passw(?:or)?d: +([^\s"'(]{6,})$`), isLiteral},
	{[]string{""}, text.NewLazyRegexp(`(?m)^[-+ \t]*([A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]{8,}=+)$`), isRandom},
	{[]string{"private key"}, text.NewLazyRegexp(`PRIVATE KEY-----((?:\\n|[\w+/=]){20,})`), isLiteral},
	{[]string{""}, text.NewLazyRegexp(`([A-Za-z0-9+]{28,}=*)`), isRandom},
}

// isLiteral reports whether value is not a variable, a placeholder or a command substitution.
func isLiteral(value string) bool {
	return !strings.ContainsAny(value[:1], "$<{%") && !containsAny(value, []string{"$(", "`"})
}

// isOpaque reports whether value is more likely a generated value than a word, an identifier or a path.
func isOpaque(value string) bool {
	isIdentifier := strings.Contains(value, "_") && (value == strings.ToUpper(value) || value == strings.ToLower(value))
	return !strings.HasPrefix(value, "~/") && strings.ContainsAny(value, "0123456789!@#%^*") ||
		len(value) >= 20 && !isIdentifier && !strings.ContainsAny(value, "./")
}

// isRandom reports whether the ASCII text value alternates between lowercase letters, uppercase letters and other characters more
// often than an identifier or a path does.
func isRandom(value string) bool {
	changeCount := 0
	for i := 1; i < len(value); i++ {
		if value[i]>>5 != value[i-1]>>5 { // these classes differ in the upper three bits
			changeCount++
		}
	}
	return changeCount*10 >= len(value)*4 && value != strings.ToLower(value) // a hash in hexadecimal is not a secret
}

// maskByte replaces each byte of a secret. It does not occur in valid UTF-8.
const maskByte = "\xff"

// maskSecrets returns s with each byte of a secret replaced by maskByte, so offsets do not change.
func maskSecrets(s string) string {
	masked := []byte(s)
	lower := toLowerASCII(s)
	for _, format := range secretPatterns {
		if !containsAny(lower, format.keywords) {
			continue
		}
		for _, match := range format.getPattern().FindAllStringSubmatchIndex(s, -1) {
			isCall := strings.HasPrefix(s[match[3]:], "(") && strings.Contains(s[match[2]:match[3]], ".")
			if value := s[match[2]:match[3]]; !isCall && format.isSecret(value) {
				copy(masked[match[2]:], strings.Repeat(maskByte, len(value)))
			}
		}
	}
	return string(masked)
}

func replaceMasks(masked string) string {
	var result strings.Builder
	for {
		before, after, isFound := strings.Cut(masked, maskByte)
		result.WriteString(before)
		if !isFound {
			return result.String()
		}
		result.WriteString("[redacted]")
		for strings.HasPrefix(after, maskByte) {
			after = after[1:]
		}
		masked = after
	}
}

// Redact returns s with "[redacted]" instead of each value that has the form of a key, a token or a password.
func Redact(s string) string { return replaceMasks(maskSecrets(strings.ToValidUTF8(s, "\uFFFD"))) }

func containsAny(s string, substrings []string) bool {
	for _, substring := range substrings {
		if strings.Contains(s, substring) {
			return true
		}
	}
	return false
}
