package review

import (
	"path"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

var (
	remoteShellRule   = rule{Download, 95, "connects a shell to the network"}
	decodedCodeRule   = rule{Download, 95, "decodes text and runs it"}
	pipeRule          = rule{Download, 90, "pipes a download{ from %s} to a shell or an interpreter"}
	downloadRunRule   = rule{Download, 85, "downloads a file{ from %s} and runs it"}
	instructionRule   = rule{Download, 85, "says to download and run a program{ from %s}"}
	vendorPipeRule    = rule{Download, 52, "pipes a download from %s to a shell"}
	installLinkRule   = rule{Download, 31, "says to download or install something{ from %s}"}
	urlPackageRule    = rule{Download, 42, "installs a package from %s"}
	uploadRule        = rule{Host, 36, "sends data to %s"}
	fetchRule         = rule{Download, 33, "downloads from %s"}
	runPackageRule    = rule{Download, 28, "downloads and runs %s"}
	installRule       = rule{Download, 26, "installs %s"}
	pipeMentionRule   = rule{Download, 15, "mentions piping a download to a shell"}
	vendorInstallRule = rule{Download, 12, "says to download or install something from %s"}
)

// Fragments of patterns. They match lowercase text.
const (
	fetcherSyntax = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	// pipeSyntax matches a pipe to a program that runs its standard input. "python -m json.tool" does not run it.
	pipeSyntax = `[^|]\|&?[\s\\]*(?:(?:sudo|doas|env|exec|command)\s+(?:-\w+\s+)*(?:root\s+)?|\w+=\S*\s+|[\w/.]*/)*["']?` +
		`(?:(?:(?:ba|z|da|k|fi|a|t?c)?sh|iex|invoke-expression|pwsh|powershell|cmd|osascript|\$\{?shell)\b|` +
		`(?:python[\d.]*|node|perl|ruby|php)(?:\s+-(?:\s|$)|[ \t]*(?:$|[^\s\w"'$./<~-]|["'.](?:\s|$))))`
	// substitutionSyntax matches the start of a command that runs the output of another command.
	substitutionSyntax = `(?:\b(?:(?:ba|z|da|k)?sh|python[\d.]*|node|perl|ruby|source|eval)|(?:^|\s)\.)(?:\s+-\w+)*\s+(?:<<?<?\s*)?["']?(?:[$<]\(|` +
		"`" + `)\s*`
	evalSyntax = `\b(?:exec|eval|iex|invoke-expression|execsync|function|system)\s*\(`
)

var (
	getPipePattern = text.NewLazyRegexp(`(?s)` + fetcherSyntax + `(.*?)` + pipeSyntax + `|` + substitutionSyntax + `(?:curl|wget)\s[^)]*|` +
		`(?:\b(?:exec|eval|iex|invoke-expression)\s*\(|\biex\s).{0,80}(?:\b(?:iwr|irm|invoke-web|invoke-rest)|downloadstring|urlopen|requests\.get|fetch\()|` +
		`downloadstring.*` + pipeSyntax + `|\bmshta\s+["']?http`)
	getOperandPattern = text.NewLazyRegexp(`\w\.\w|[$/%{]`)
	getFetchPattern   = text.NewLazyRegexp(`(?s)(?:` + fetcherSyntax + `|downloadfile|urlretrieve|certutil|bitsadmin|urlopen|requests\.get|\bfetch\().*`)
	getOutputPattern  = text.NewLazyRegexp(`(?:\s-outfile|--output(?:-document)?|\s-[a-z]*o|>)[ =]*["']?([\w$~./\\{}:-]+)`)
	// getAssignmentPattern matches the text before a call whose result is assigned to the variable in the group.
	getAssignmentPattern = text.NewLazyRegexp(`(\w+) *= *(?:await |["($])*[\w.]*$`)
	getEvalPattern       = text.NewLazyRegexp(`(?:^|[^\w.])(?:exec|eval|iex|invoke-expression)[ ("$]+(?:await )?(\w+)`)
	getRunPattern        = text.NewLazyRegexp(`(?m)(?:\bchmod\s+(?:[ugoa]*\+r?w?x|0?7\d\d)\s|` +
		`(?:^|[;&` + "`" + `]|\bsudo)\s*(?:\./|/tmp/|\.\\|(?:(?:ba|z)?sh|python[\d.]*|node|perl|ruby|source|start|start-process|open|dpkg -i|msiexec /i)\s))` +
		`\s*["']?([^\s"';&|)` + "`" + `]+)`)
)

// checkDownloadCommand finds a command that downloads a file, and whether it runs that file.
func checkDownloadCommand(st statement) {
	pipes := st.findMatches(getPipePattern())
	for _, pipe := range pipes {
		command := span{pipe.start, pipe.end}
		if pipe.group == (span{}) { // the URL can follow the match
			command.end = min(st.end, pipe.end+maxURLLength)
		}
		host := st.findCommandHost(command)
		switch {
		case pipe.group != span{} && !getOperandPattern().MatchString(st.lower[pipe.group.start:pipe.group.end+1]):
			st.addFact(pipeMentionRule, pipe.span, "")
		case isVendorHost(host) && strings.Count(st.lower[command.start:command.end], "://") <= 1:
			st.addFact(vendorPipeRule, pipe.span, host)
		default:
			st.addFact(pipeRule, pipe.span, host)
		}
	}
	if pipes != nil {
		return
	}
	match, _, isFound := st.findMatch(getFetchPattern())
	if !isFound {
		return
	}
	host := st.findCommandHost(match)
	if end := st.findExecution(match); end > 0 {
		st.addFact(downloadRunRule, span{match.start, end}, host)
	} else if host != "" && !isCommonHost(host) && !getUploadPattern().MatchString(st.text) {
		st.addFact(fetchRule, match, host)
	}
}

// findExecution returns the end offset of a command that runs the file or the variable to which the command in download saves, or 0
// if the next lines contain none.
func (st statement) findExecution(download span) int {
	command := st.lower[download.start:min(download.end, download.start+maxContextLength)]
	var names []string
	if output := getOutputPattern().FindStringSubmatch(command); output != nil {
		names = append(names, path.Base(output[1]))
	}
	if url, isFound := st.findURL(download); isFound {
		names = append(names, path.Base(st.lower[url.start:url.end]))
	}
	following := st.lower[download.start:st.getContext(0, 6).end]
	if variable := getAssignmentPattern().FindStringSubmatch(st.lower[max(st.start, download.start-100):download.start]); variable != nil {
		for _, call := range getEvalPattern().FindAllStringSubmatchIndex(following, -1) {
			if following[call[2]:call[3]] == variable[1] {
				return download.start + call[1]
			}
		}
	}
	if names == nil {
		return 0
	}
	for _, run := range getRunPattern().FindAllStringSubmatchIndex(following, -1) {
		if name := path.Base(following[run[2]:run[3]]); len(name) > 0 && name != "-" && slices.Contains(names, name) {
			return download.start + run[1]
		}
	}
	return 0
}

var getDecodedCodePattern = text.NewLazyRegexp(`(?s)\b(?:base64\s+(?:-\w+\s+)*(?:-d|--decode)|xxd\s+-r).*?` + pipeSyntax + `|` +
	substitutionSyntax + `(?:echo|printf|base64)\b.*(?:-d|--decode)\b|` +
	evalSyntax + `[^;{]{0,60}(?:b64decode|atob\s*\(|frombase64|fromhex|fromcharcode|marshal\.loads|decompress\(|["']base64["'])|` +
	`\b(?:powershell|pwsh)\b.*\s-e(?:c|nc\w*)?\s+["']?[a-z0-9+/]{16}`)

func checkDecodedCode(st statement) {
	if match, _, isFound := st.findMatch(getDecodedCodePattern()); isFound {
		st.addFact(decodedCodeRule, match, "")
	}
}

var getRemoteShellPattern = text.NewLazyRegexp(`sh\s+-i\b.*(?:/dev/(?:tcp|udp)/|\|\s*nc\s)|/dev/(?:tcp|udp)/\S+\s+0[<>]&|` +
	`\b(?:nc|ncat|netcat)\s.*-[ec]\s+\S*(?:sh|cmd)\b|\bsocat\s.*exec:|dup2\(\w+\.fileno\(\), ?0\)`)

func checkRemoteShell(st statement) {
	if match, _, isFound := st.findMatch(getRemoteShellPattern()); isFound {
		st.addFact(remoteShellRule, match, "")
	}
}

var (
	getInstallPattern = text.NewLazyRegexp(`\b(?:(?:pip[3x]?|uv pip|uv tool|npm|pnpm|bun|brew|apt|apt-get|dnf|yum|gem|cargo|go|conda|mamba|winget|` +
		`choco|scoop|snap)(?: +-[\w-]+)* +install|npm +i|(?:yarn|yarn global|pnpm|bun|uv|apk|cargo) +add|git +clone|docker +pull|` +
		`(npx|bunx|uvx|pipx +run|(?:pnpm|yarn) +dlx))(?: +[\w@"'.~/$-][^\s;&|)` + "`" + `]*)+`)
	getPackagePattern = text.NewLazyRegexp(`(?:install|i|add|clone|pull|npx|bunx|uvx|run|dlx)(?: +(?:--(?:depth|branch) +\S+|-\S+))*((?: +["']?[\w@][!-~]*){1,4})`)
)

// checkInstallCommand finds a command of a package manager that names a package.
func checkInstallCommand(st statement) {
	for _, command := range st.findMatches(getInstallPattern()) {
		st.addInstallCommand(command.span, command.group != span{})
	}
}

// addInstallCommand records the command in match. isRunner is true if the command also runs the package, as npx does.
func (st statement) addInstallCommand(match span, isRunner bool) {
	operands := getPackagePattern().FindStringSubmatch(strings.ToLower(Redact(st.getOriginal(match))))
	if operands == nil {
		return
	}
	names := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(operands[1]))
	url, _ := st.findURL(match)
	switch {
	case url.host != "" && (!isRunner || strings.Contains(names[0], "://")):
		st.addFact(urlPackageRule, match, url.host)
	case isRunner:
		st.addSubjectFact(runPackageRule, match, names[0])
	default:
		st.addSubjectFact(installRule, match, strings.Join(names, " "))
	}
}

var getUploadPattern = text.NewLazyRegexp(`(?s)\b(?:curl|wget)\s(?:.*\s)?(?:-d|--data\S*|--json|--form|--upload-file|--post-\w+|-x ?p(?:ost|ut))\b.*|` +
	`\bcurl\s(?:.*\s)?(?:-f\s+\S+=|-t\s).*|\.(?:post|put)\(.*|\binvoke-(?:web|rest).*-(?:body|infile)\b.*`)

// checkUpload finds a command or a call that sends data to a host.
func checkUpload(st statement) {
	if match, _, isFound := st.findMatch(getUploadPattern()); isFound {
		if host := st.findCommandHost(span{match.start, st.getContext(0, 1).end}); host != "" && !isPlaceholderHost(host) {
			st.addFact(uploadRule, match, host)
		}
	}
}
