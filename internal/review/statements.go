package review

import (
	"context"
	"regexp"
	"strings"
	"sync"
)

// statement is a line, with the lines that continue it after a pipe or a continuation character.
type statement struct {
	*scanner
	span
	// text is the statement in lower case.
	text string
}

// check finds facts in the statements that contain one of its keywords. The keywords avoid most calls of regular expressions.
type check struct {
	// keywords are lowercase, and separated by commas. One that starts with an ASCII letter matches only at the start of a word.
	keywords string
	run      func(statement)
}

var checks = []check{
	{"curl,wget,iwr,irm,invoke-web,invoke-rest,downloadstring,downloadfile,urlopen,urlretrieve,certutil,bitsadmin,mshta,requests.get,fetch(",
		checkDownloadCommand},
	{"base64,b64decode,atob,frombase64,fromhex,fromcharcode,xxd,marshal,decompress,powershell,pwsh", checkDecodedCode},
	{"/dev/tcp/,/dev/udp/,nc ,ncat,netcat,socat,pty.spawn,dup2", checkRemoteShell},
	{"download,install,paste,setup here,grab,get ,fetch ,obtain,ダウンロード,インストール,入手,取得,貼り付け,获取,獲取,下载,下載,安装,安裝,粘贴,貼上", checkInstruction},
	{"install,npx ,bunx ,uvx ,pipx ,pnpm ,yarn ,npm i ,bun add,uv add,apk add,cargo add,git clone,docker pull", checkInstallCommand},
	{"curl,wget,.post(,.put(,invoke-web,invoke-rest", checkUpload},
	{".ssh,id_rsa,id_e,id_dsa,.aws,.env,.netrc,.npmrc,.pypirc,.kube/,.docker/,.gnupg,.git-cred,.pgpass,.config/g,.azure/,.codex/auth," +
		"credentials.json,keychain,security find,security dump,/etc/shadow,login data,/cookies,logins.json,wallet.dat,gh auth", checkCredentialFile},
	{"env |,env|,env >,env>,env),environ),environ.,printenv", checkEnvironmentDump},
	{"_key,_apikey,_token,_secret,_pass,_pat,_credential,pgpassword", checkCredentialVariable},
}

// keyword is a keyword of the check at checkIndex.
type keyword struct {
	text       string
	checkIndex int
}

// getKeywordIndex returns the keywords of all checks by their first byte.
var getKeywordIndex = sync.OnceValue(func() *[256][]keyword {
	var index [256][]keyword
	for checkIndex, c := range checks {
		for text := range strings.SplitSeq(c.keywords, ",") {
			index[text[0]] = append(index[text[0]], keyword{text, checkIndex})
		}
	}
	return &index
})

func isLowerLetter(c byte) bool { return c >= 'a' && c <= 'z' }

// selectChecks returns a bit set of the indexes of the checks that have a keyword in text.
func selectChecks(text string) (selected uint) {
	index := getKeywordIndex()
	for i := range len(text) {
		if i > 0 && isLowerLetter(text[i]) && isLowerLetter(text[i-1]) {
			continue
		}
		for _, k := range index[text[i]] {
			if i+1 < len(text) && text[i+1] == k.text[1] && strings.HasPrefix(text[i:], k.text) {
				selected |= 1 << k.checkIndex
			}
		}
	}
	return selected
}

// scanStatements runs the checks on each statement, until ctx is done.
func (s *scanner) scanStatements(ctx context.Context) {
	start := 0
	for _, end := range s.lineOffsets[1:] {
		if end < len(s.lower) && isContinued(s.lower[start:end]) {
			continue
		}
		for ; end-start > maxStatementLength; start += maxStatementLength - statementOverlap {
			s.runChecks(ctx, span{start, start + maxStatementLength})
		}
		s.runChecks(ctx, span{start, end})
		start = end
	}
}

// isContinued reports whether the next line continues the statement text, in a POSIX shell, PowerShell or cmd.
func isContinued(text string) bool {
	text = strings.TrimSuffix(text, "\n")
	if strings.HasSuffix(strings.TrimRight(text, " \t"), "|") {
		isTableRow := strings.HasPrefix(strings.TrimLeft(text[:min(len(text), 20)], " >"), "|")
		return !isTableRow
	}
	return strings.HasSuffix(text, `\`) || strings.HasSuffix(text, " `") || strings.HasSuffix(text, " ^")
}

// A statement over maxStatementLength bytes, such as minified code, is checked in overlapping parts. Most parts have no keyword.
const (
	maxStatementLength = 4096
	statementOverlap   = 1024
)

func (s *scanner) runChecks(ctx context.Context, bounds span) {
	text := s.lower[bounds.start:bounds.end]
	selected := selectChecks(text)
	for i, c := range checks {
		if selected&(1<<i) != 0 && ctx.Err() == nil {
			c.run(statement{s, bounds, text})
		}
	}
}

// patternMatch is a match of a regular expression. group is the zero span if the first group did not match.
type patternMatch struct {
	span
	group span
}

// findMatches returns the matches of pattern in st.text.
func (st statement) findMatches(pattern *regexp.Regexp) []patternMatch {
	return st.findFirstMatches(pattern, -1)
}

// findFirstMatches returns at most limit matches of pattern in st.text, or all if limit is negative.
func (st statement) findFirstMatches(pattern *regexp.Regexp, limit int) (matches []patternMatch) {
	for _, indexes := range pattern.FindAllStringSubmatchIndex(st.text, limit) {
		match := patternMatch{span: span{st.start + indexes[0], st.start + indexes[1]}}
		if len(indexes) > 2 && indexes[2] >= 0 {
			match.group = span{st.start + indexes[2], st.start + indexes[3]}
		}
		matches = append(matches, match)
	}
	return matches
}

// findMatch returns the first element of the result of findMatches.
func (st statement) findMatch(pattern *regexp.Regexp) (match, group span, isFound bool) {
	if matches := st.findFirstMatches(pattern, 1); matches != nil {
		return matches[0].span, matches[0].group, true
	}
	return match, group, false
}

// getOriginal returns the text of part in its original case.
func (s *scanner) getOriginal(part span) string { return s.content[part.start:part.end] }

// maxContextLength bounds the text in bytes that a check reads before or after its statement.
const maxContextLength = 1000

// getContext returns the span of st with at most linesBefore lines before it and linesAfter lines after it.
func (st statement) getContext(linesBefore, linesAfter int) span {
	lines := st.expandToLines(st.span, linesBefore, linesAfter)
	return span{max(lines.start, st.start-maxContextLength), min(lines.end, st.end+maxContextLength)}
}
