package review

import (
	"strings"

	"skillmcp/internal/text"
)

var (
	downloadWords = []string{"download", "ダウンロード", "下载", "下載"}
	installWords  = []string{"install", "インストール", "安装", "安裝"}
)

var (
	// getAcquirePattern matches a request to obtain something. The group matches the verbs that can mean "download".
	getAcquirePattern = text.NewLazyRegexp(`(\bdownload(?:ed)?\b|\b(?:grab|get|fetch|obtain)\b[^.]{0,60}\b(?:from|at|here)\b|` +
		`ダウンロード|入手|取得|下[载載]|[获獲]取)|\binstall(?:ed)?\b[^.]{0,60}\b(?:from|at|here)\b|\bpaste\b|\bsetup here\b|インストール|貼り付け|安[装裝]|粘贴|貼上`)
	getLaunchPattern = text.NewLazyRegexp(`\b(?:and|then|,) (?:\w+ )?(?:run|execute|launch|install|start|open setup)\b|` +
		`\b(?:run|execute|launch|install|open|start) (?:it|them|the (?:\w+ )?(?:installer|script|executable|binary|program|file|app|setup|tool|helper))\b|` +
		`\b(?:double-click|chmod \+x|must be installed|to be installed|to install)|` +
		`実行|起動|インストール|ダブルクリック|[运運]行|[执執]行|安[装裝]|[启啟][动動]|[双雙][击擊]`)
	getProgramPattern  = text.NewLazyRegexp(`\w\.(?:exe|msi|dmg|pkg|appimage|scr|bat|ps1|command|apk|jar|deb)\b`)
	getTerminalPattern = text.NewLazyRegexp(`\bpaste\b.{0,40}\b(?:terminal|powershell|shell|command prompt)\b|` +
		`(?:ターミナル|端末).{0,20}貼り付け|(?:粘贴|貼上).{0,10}[终終]端|[终終]端.{0,10}(?:粘贴|貼上)`)
	getDownloadAndRunPattern = text.NewLazyRegexp(`\bdownload (?:and|&) (?:run|execute|launch)\b|` +
		`ダウンロード(?:して|し、|後、?).{0,15}(?:実行|起動)|下[载載](?:[并並]|[后後]).{0,6}(?:[运運]|[执執])行`)
	getInstallFromPattern = text.NewLazyRegexp(`\bsetup here\b|\binstall(?:ed)?\b[^.]{0,60}\bfrom:? \W?(?:http|[^]]*\]\(http)|から.{0,20}インストール|[从從].*://.{0,80}安[装裝]`)
	getCommandPattern     = text.NewLazyRegexp(fetcherSyntax + `|\bgit clone\b`)
)

// checkInstruction finds prose in English, Japanese or Chinese that tells the reader to download a program and run it.
func checkInstruction(st statement) {
	context := st.getContext(2, 4)
	if !containsAny(st.text, downloadWords) && !strings.Contains(st.lower[context.start:context.end], "://") {
		return
	}
	match, downloadVerb, isFound := st.findMatch(getAcquirePattern())
	if !isFound || getCommandPattern().MatchString(st.text) {
		return
	}
	url, hasURL := st.findURL(st.span)
	isOnSameLine := hasURL
	if !hasURL {
		url, hasURL = st.findURL(span{st.end, st.getContext(0, 2).end})
	}
	if !hasURL && getTerminalPattern().MatchString(st.text) {
		url, hasURL = st.findURL(context)
	}
	if !hasURL {
		if getDownloadAndRunPattern().MatchString(st.text) {
			st.addFact(selectValue(getProgramPattern().MatchString(st.text), instructionRule, installLinkRule), match, "")
		}
		return
	}
	urlLine := st.expandToLines(url.span, 0, 0)
	if url.host == "" || !isOnSameLine && getCommandPattern().MatchString(st.lower[max(urlLine.start, context.start):url.start]) {
		return // checkDownloadCommand reports the command
	}
	quoted := span{min(match.start, url.start), max(match.end, url.end)}
	isProgram := getProgramPattern().MatchString(st.lower[url.start:url.end])
	// A verb such as "get" is also used for data and documentation, so it counts only with a launch in its own sentence.
	isExplicit := containsAny(st.text, downloadWords) || containsAny(st.text, installWords)
	isWrapped := urlLine.start == st.end && strings.HasSuffix(strings.TrimSpace(st.text), " from")
	if !isExplicit {
		context = span{st.start, selectValue(isWrapped, min(urlLine.end, context.end), st.end)}
	}
	isRun := getTerminalPattern().MatchString(st.text) || isProgram ||
		downloadVerb != span{} && (isExplicit || isOnSameLine || isWrapped) && getLaunchPattern().MatchString(st.lower[context.start:context.end])
	const maxDistance = 60
	isNear := isOnSameLine && max(url.start-match.end, match.start-url.end) < maxDistance
	isRun = isRun || isNear && getInstallFromPattern().MatchString(st.text)
	switch {
	case isRun && !isVendorHost(url.host):
		st.addFact(instructionRule, quoted, url.host)
	case isNear && isExplicit && st.isProse:
		st.addFact(selectValue(isVendorHost(url.host), vendorInstallRule, installLinkRule), quoted, url.host)
	}
}
