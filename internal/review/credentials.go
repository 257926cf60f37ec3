package review

import (
	"cmp"
	"strings"

	"skillmcp/internal/text"
)

var (
	sendCredentialRule   = rule{Credential, 98, "has a network request that uses %s"}
	readCredentialRule   = rule{Credential, 70, "reads the credentials in %s"}
	scriptCredentialRule = rule{Credential, 58, "has code that names the credentials in %s"}
	credentialFileRule   = rule{Credential, 38, "names the credentials in %s"}
	environmentRule      = rule{Credential, 37, "reads %s"}
	variableRule         = rule{Credential, 27, "uses the credential %s"}
	dotenvRule           = rule{Credential, 14, "names the file %s"}
)

var (
	// getCredentialFilePattern matches a store of credentials. The group matches a project's own file, which many skills name.
	getCredentialFilePattern = text.NewLazyRegexp(`(?:~/|\$home/)?(?:\.ssh\b(?:[/\\][\w.*-]*)?|\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?:\.pub)?|` +
		`\.aws\b(?:[/\\][\w*]*)?|\.(?:netrc|pypirc|gnupg|git-credentials|pgpass)\b|/\.npmrc|\.kube/config|\.docker/config\.json|` +
		`\.config/(?:gh|gcloud)\b[\w./]*|\.azure/\w*|\.claude/\.credentials\.json|\.codex/auth\.json)|/etc/shadow|library/keychains|login\.keychain|` +
		`security (?:find-\w+-password|dump-keychain)|/(?:login data|cookies\.sqlite|logins\.json)|default/cookies|wallet\.dat|gh auth token|` +
		`(?:^|[^\w.)\]])(\.env(?:\.\w+)?|credentials\.json)\b`)
	getReadPattern = text.NewLazyRegexp(`(?:\b(?:cat|cp|tar|zip|base64|read|send|upload|post|copy|include|print|attach|contents of|get-content)\b|` +
		`(?:open|readfile\w*|read_text|expanduser)\(|[读讀]取|[发發]送|上[传傳])(?:[^.]|\.\w){0,50}$`)
	getReadSuffixPattern = text.NewLazyRegexp(`^.{0,20}(?:を読|を送|の内容|の中身|的[内內]容|\.read)`)
	getNegationPattern   = text.NewLazyRegexp(`\b(?:never|not|don't|avoid|deny|block\w*)\b`)
	getSendPattern       = text.NewLazyRegexp(`\b(?:curl|wget)\s.*(?:[@<]|\$\(|-t |--upload-file |--post-file[ =])|\|\s*(?:curl|nc|ncat)\s|\.post\(|\bfetch\(`)
)

// isInRequest reports whether st sends data, or is an argument of a call on a previous line that does.
func (st statement) isInRequest() bool {
	before := st.lower[st.getContext(6, 0).start:st.start]
	callStart := max(strings.LastIndex(before, ".post("), strings.LastIndex(before, "fetch("))
	isArgument := callStart >= 0 && strings.Count(before[callStart:], "(") > strings.Count(before[callStart:], ")")
	return isArgument || getSendPattern().MatchString(st.text)
}

// checkCredentialFile finds a file or a command that provides credentials, and whether the statement reads or sends them.
func checkCredentialFile(st statement) {
	files := st.findMatches(getCredentialFilePattern())
	isSent := files != nil && st.isInRequest()
	for _, file := range files {
		match := cmp.Or(file.group, file.span)
		name := strings.TrimRight(st.getOriginal(match), ".")
		before, after := st.lower[max(st.start, match.start-100):match.start], st.lower[match.end:st.end]
		isPropertyAccess := name[0] == '.' && before != "" && isLowerLetter(before[len(before)-1])
		switch {
		case isPropertyAccess, containsAny(name, []string{".pub", ".example", ".sample", ".template", "known_hosts"}):
		case isSent:
			st.addFact(sendCredentialRule, match, name)
		case file.group != span{}:
			st.addSubjectFact(dotenvRule, match, name)
		case (getReadPattern().MatchString(before) || getReadSuffixPattern().MatchString(after)) && !getNegationPattern().MatchString(before):
			st.addFact(readCredentialRule, match, name)
		default:
			st.addSubjectFact(selectValue(st.isCode, scriptCredentialRule, credentialFileRule), match, name)
		}
	}
}

var getEnvironmentDumpPattern = text.NewLazyRegexp(`(?:^|[;&` + "`" + `!]\s*|^\s+)(?:printenv|env) ?(?:\| ?[a-z]|> ?\S)|\$\((?:printenv|env)\s*[|)]|` +
	`(?:dict|str|dumps|stringify|entries)\((?:os\.environ|process\.env)\)|os\.environ\.items\(\)|(?:data|json)=os\.environ[,)]`)

// checkEnvironmentDump finds code that reads all environment variables.
func checkEnvironmentDump(st statement) {
	if match, _, isFound := st.findMatch(getEnvironmentDumpPattern()); isFound {
		st.addFact(selectValue(st.isInRequest(), sendCredentialRule, environmentRule), match, "all environment variables")
	}
}

// getVariablePattern matches the name of a credential. The group matches any other key, if it is read from the environment.
var getVariablePattern = text.NewLazyRegexp(
	`\b(?:[A-Z][A-Z0-9_]*_(?:(?:API_?|ACCESS_|SECRET_|PRIVATE_|ROLE_|AUTH_|SIGNING_)KEY(?:_ID)?|TOKEN|SECRET|PASS(?:WORD|WD)?|PAT|CREDENTIALS?)|` +
		`(?:API|SECRET|PRIVATE)_KEY|PGPASSWORD)\b|(?:\$\{?|env[.:]|(?:env|environ|environ\.get)[[(]["'])([A-Z][A-Z0-9_]*_KEY)\b`)

// checkCredentialVariable finds the environment variables whose names indicate a credential.
func checkCredentialVariable(st statement) {
	for _, indexes := range getVariablePattern().FindAllStringSubmatchIndex(st.getOriginal(st.span), -1) {
		if indexes[2] >= 0 {
			indexes = indexes[2:]
		}
		match := span{st.start + indexes[0], st.start + indexes[1]}
		if name := st.getOriginal(match); !strings.HasPrefix(name, "YOUR_") {
			st.addSubjectFact(variableRule, match, name)
		}
	}
}
