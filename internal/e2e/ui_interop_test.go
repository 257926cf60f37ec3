//go:build interop

package e2e

import (
	"os"
	"strings"
	"testing"
)

const meetingMinutesSkill = `---
name: meeting-minutes
description: 会議のメモや文字起こしから議事録を作る。「議事録にして」と頼まれたときに使う。
argument-hint: "[メモのファイル]"
---
# 議事録の作成

$ARGUMENTS を読み、次の手順で議事録にまとめてください。

1. 決定事項、宿題、保留を分ける。宿題には担当者と期限を書く。
2. 書式は [ひな形](references/template.md) に、表記は [用語集](references/glosary.md) に合わせる。
3. メモにないことは補わず、「要確認」と書く。
`

// uiFixture is a running "skillmcp ui" whose project has the skill meeting-minutes, and the tab that shows it.
type uiFixture struct {
	*browser
	server    *httpServer
	skillsDir string
}

// TestClientBrowserUI runs each scenario in the same browser tab, with its own server.
func TestClientBrowserUI(t *testing.T) {
	shared := newTestEnv(t, nil).startBrowser()
	for _, scenario := range []struct {
		name string
		run  func(*uiFixture)
	}{
		{"render and follow edits", checkRenderingAndEdits},
		{"startup context", checkStartupContext},
		{"trigger tests", checkTriggerTests},
		{"list scroll", checkListScroll},
		{"frontmatter errors", checkFrontmatterErrors},
		{"name conflict", checkNameConflict},
		{"keyboard", checkKeyboard},
		{"phone", checkPhoneLayout},
		{"file previews", checkFilePreviews},
		{"break and rename", checkBreakAndRename},
		{"error causes", checkErrorCauses},
		{"inputs", checkInputs},
		{"many windows", checkManyWindows},
		{"server restart", checkServerRestart},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			e := newTestEnv(t, nil)
			f := &uiFixture{skillsDir: e.project + "/skills"}
			e.writeFiles(f.skillsDir, files{
				"meeting-minutes/SKILL.md":               meetingMinutesSkill,
				"meeting-minutes/references/template.md": "# ひな形",
				"meeting-minutes/references/glossary.md": "",
				"expense-report/SKILL.md": "---\nname: expense-report\ndescription: 領収書の写真や PDF から経費精算書を作る。交通費や出張の精算に使う。\n---\n" +
					injectedMarkup,
			})
			f.server = e.startUI()
			f.browser = new(*shared)
			f.testEnv = e
			f.setViewport(1200, 680)
			f.openPage("")
			scenario.run(f)
			f.assertNoErrorsOrForeignRequests()
		})
	}
}

// assertNoErrorsOrForeignRequests checks the events of the window for script errors, CSP violations and requests to other hosts.
func (f *uiFixture) assertNoErrorsOrForeignRequests() {
	for _, event := range f.events {
		params := parseJSON[struct {
			Request struct{ URL string }
			Entry   struct{ Source string }
		}](f, event.Params)
		url := params.Request.URL
		isForeign := url != "" && !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "data:")
		if isForeign || event.Method == "Runtime.exceptionThrown" || event.Method == "Log.entryAdded" && params.Entry.Source != "network" {
			f.Errorf("%s %.500s", event.Method, event.Params)
		}
	}
}

// openPage loads the page for query.
func (f *uiFixture) openPage(query string) {
	f.Helper()
	f.loadDocument("Page.navigate", object{"url": f.server.url + "?" + query})
}

// loadDocument sends the navigation command method, and waits for the new document.
func (f *uiFixture) loadDocument(method string, params object) {
	f.Helper()
	f.evaluateExpression("window.isOldDocument = true")
	f.sendCommand(method, params)
	f.waitForExpression("!window.isOldDocument")
}

// saveMinutes replaces meeting-minutes/SKILL.md with meetingMinutesSkill, after the replacements in oldAndNew.
func (f *uiFixture) saveMinutes(oldAndNew ...string) {
	f.writeFileAtomically(f.skillsDir+"/meeting-minutes/SKILL.md", strings.NewReplacer(oldAndNew...).Replace(meetingMinutesSkill))
}

func checkRenderingAndEdits(f *uiFixture) {
	f.callElementMethod("#list a[href*=meeting]", "click")
	f.typeText("#args", "定例会議-0412.md")
	f.waitForText("#view", "定例会議-0412.md を読み")
	f.assertLayout("light", "light", 1200, 680)
	f.assertLayout("dark", "dark", 1200, 680)
	f.saveMinutes("補わず", "推測せず")
	f.waitForText("#view", "推測せず")
	f.waitForExpression("document.activeElement.value == '定例会議-0412.md'")

	f.callElementMethod("#tab-lint", "click")
	f.waitForText("#content", "write references/glossary.md")
	f.assertLayout("lint", "dark", 1200, 680)
	f.callElementMethod("#content a", "click")
	f.waitForText(".source [aria-current]", "用語集")

	f.callElementMethod("#tab-files", "click")
	f.writeFiles(f.skillsDir, files{"meeting-minutes/references/a/b/c/new.txt": "first"})
	f.callElementMethod("#content a[href*='new.txt']", "click")
	f.waitForText("#source", "first")
	f.writeFiles(f.skillsDir, files{"meeting-minutes/references/a/b/c/new.txt": "second"})
	f.waitForText("#source", "second")

	f.writeFiles(f.skillsDir, files{"meeting-minutes/references/glosary.md": ""})
	f.waitForExpression("!document.querySelector('#errors')")

	f.typeText("#q", "経費を精算したい")
	f.waitForText("#list li", "expense-report")
	f.callElementMethod("#list li a", "click")
	f.waitForText("#view", injectedMarkup)
	f.waitForExpression("document.title == 'expense-report · skillmcp' && !document.querySelector('img')")
	requireNoError(f, os.RemoveAll(f.skillsDir+"/expense-report"))
	f.waitForText("main", "not found")
}

func checkStartupContext(f *uiFixture) {
	f.writeFiles(f.skillsDir, files{
		"deploy/SKILL.md":   formatSkill("deploy", "Deploy.", "disable-model-invocation: true"),
		"go-style/SKILL.md": formatSkill("go-style", "Style.", `paths: "*.go"`),
		"empty/SKILL.md":    "",
	})
	f.waitForText("#coverage-user-only", "deploy")
	f.waitForText("#coverage-paths", "go-style")
	f.waitForText("#coverage-unserved", "empty/SKILL.md")
	f.waitForText("#index", "- meeting-minutes: 会議のメモ")
	f.waitForText("#instructions", "call load_skill before you start")
	f.waitForText("#total", f.formatInspectTotal())
	f.assertLayout("index", "light", 1200, 1300)
	f.callElementMethod("#tool-search_skills summary", "click")
	f.saveMinutes("会議のメモ", "打ち合わせの長いメモ")
	f.waitForText("#total", f.formatInspectTotal())
	f.waitForText("#tool-search_skills", `"query"`)
	f.assertLayout("index-phone", "dark", 360, 1300)
}

func checkTriggerTests(f *uiFixture) {
	f.openPage("skill=meeting-minutes&view=triggers")
	f.waitForText("#trigger-set", "No trigger queries")
	f.waitForText("#disclaimer", "not a model's choice")
	f.writeFiles(f.skillsDir, files{"meeting-minutes/evals/trigger-evals.json": `[
		{"query": "summarize the standup transcript", "should_trigger": true},
		{"query": "会議のメモを議事録にして", "should_trigger": true},
		{"query": "領収書から経費精算書を作って", "should_trigger": false}]`})
	f.waitForText("#summary", "2 of 3")
	f.waitForExpression(`/Not in the skill\s+summarize standup transcript/.test(results.children[0].innerText)`)
	f.waitForExpression(`/Winner\s+expense-report .*領収書/s.test(results.children[2].innerText)`)
	f.typeText("#try", "<b>standup</b> notes")
	f.waitForText("#trial", "no match")

	const addition = "Summarize a standup transcript. "
	f.typeText("#draft", addition)
	f.waitForText("#summary", "3 of 3 queries pass (saved: 2)")
	f.waitForText("#trial", "rank 1 (saved: no match)")
	f.assertLayout("triggers", "light", 1200, 1000)
	f.assertLayout("triggers-phone", "dark", 360, 1600)
	assertEqual(f, f.readFile(f.skillsDir+"/meeting-minutes/SKILL.md"), meetingMinutesSkill)
	f.evaluateExpression("window.listScores = () => [...document.querySelectorAll('dl')].map(e => e.innerText).join(); window.draftScores = listScores()")

	// After the draft is saved, the results are the same and the field follows the file again.
	f.saveMinutes("description: ", "description: "+addition)
	f.waitForExpression("summary.innerText == '3 of 3 queries pass' && listScores() == draftScores")
	f.saveMinutes()
	f.waitForExpression("summary.innerText == '2 of 3 queries pass' && draft.value.startsWith('会議')")

	f.callElementMethod("#draft", "select")
	f.typeText("#draft", " ")
	f.waitForText("#trigger-set .error", "blank")
	f.callElementMethod("#draft-form button", "click")
	f.waitForExpression("summary.innerText == '2 of 3 queries pass' && draft.value.startsWith('会議')")
}

func checkFrontmatterErrors(f *uiFixture) {
	f.openPage("skill=meeting-minutes")
	const typo, correction = "glosary", "glossary"
	f.saveMinutes("]\"\n---\n", "]\"\n", "references/"+typo, "../missing")
	f.waitForText("#errors", "add a line with ---")
	f.waitForExpression(`new Set([...document.querySelectorAll("#tab-lint :is(.error, .warning)")].map(e => getComputedStyle(e).backgroundColor)).size == 2`)
	f.assertLayout("error", "light", 1200, 680)
	for replacement, expectedFix := range map[string]string{"description ": "write description: 会議", "  description: ": "remove the whitespace"} {
		f.saveMinutes("description: ", replacement, typo, correction)
		f.waitForText("#errors", expectedFix)
		f.waitForExpression("errors.children.length == 1 && errors.querySelector('a').text == 'SKILL.md:3'")
	}
	f.saveMinutes(typo, correction)
	f.waitForExpression("!document.querySelector('#errors')")
}

func checkNameConflict(f *uiFixture) {
	f.writeFiles(f.skillsDir, files{"old/SKILL.md": formatSkill("expense-report", "The old body."), "legacy/SKILL.md": "\x97\xcc"})
	f.callElementMethod("#top a[href*=problems]", "click")
	f.waitForText("#problems", "not UTF-8")
	f.waitForText("#problems", "shadowed")
	f.assertLayout("problems", "light", 1200, 680)
	f.callElementMethod("#problems a[href*=legacy]", "click")
	f.waitForText("#unserved", "not UTF-8")
	f.evaluateExpression("history.back()")
	f.callElementMethod("#problems a[href*=expense]", "click")
	f.waitForText("#head", "Another skill has the name expense-report")
	f.waitForText("#content", "give one of the skills another name")
	f.assertLayout("shadowed", "dark", 1200, 680)
	f.callElementMethod("#head .banner a", "click")
	f.waitForText("#head", "経費精算書")
	f.waitForText("#head", "lost their name to this one")
}

func checkBreakAndRename(f *uiFixture) {
	f.openPage("skill=meeting-minutes&args=メモ")
	f.saveMinutes("議事録の作成", "\x97\xcc")
	f.waitForText("#unserved", "not UTF-8")
	f.assertLayout("unserved", "light", 1200, 680)
	f.loadDocument("Page.reload", object{})
	f.saveMinutes("[メモのファイル]", "[録音]")
	f.waitForExpression("args.placeholder == '[録音]' && args.value == 'メモ' && document.title == 'meeting-minutes · skillmcp'")
	f.saveMinutes("name: meeting-minutes", "name: minutes")
	f.waitForExpression("document.title == 'minutes · skillmcp' && new URLSearchParams(location.search).get('skill') == 'minutes'")
	f.saveMinutes("name: meeting-minutes", "name: notes")
	f.waitForExpression("title.innerText == 'notes' && args.placeholder == '[メモのファイル]'")
}

func checkErrorCauses(f *uiFixture) {
	f.openPage("skill=meeting-minutes")
	f.writeConfig("deny: [")
	f.waitForText("#config-error", "config.yaml:1")
	f.waitForText("#list", "A config file has an error")
	f.assertLayout("config", "light", 1200, 680)
	f.writeConfig("deny: []")
	f.waitForText("#view", "議事録の作成")

	f.writeFiles(f.skillsDir, files{"meeting-minutes/SKILL.md": ""})
	f.waitForText("#unserved", "empty")
	f.waitForExpression("!main.innerText.includes('the user')")
	f.saveMinutes()

	f.typeText("#args", strings.Repeat("あ", 20_000))
	const hasLongArgument = "rendered.innerText.includes('あ'.repeat(20000)) && args.value.length == 20000"
	f.waitForExpression(hasLongArgument)
	f.loadDocument("Page.reload", object{})
	f.waitForExpression(hasLongArgument)
	f.evaluateExpression("args.value = 'x'.repeat(5e6); args.dispatchEvent(new Event('input', {bubbles: true})); args.value = ''")
	f.waitForText("#status", "over the limit")
}
