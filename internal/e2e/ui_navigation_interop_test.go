//go:build interop

package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
)

func checkListScroll(f *uiFixture) {
	f.writeFiles(f.skillsDir, generateSkills(60))
	f.typeText("#q", "about skill")
	f.waitForText("#list", "1–50 of 6")
	const waitForScroll = "list.scrollTop == %d && q.value == %q"
	f.evaluateExpression("list.scrollTop = 900")
	f.typeText("#q", " 00007")
	f.waitForText("#list li", "skill-00007")
	f.waitForExpression(fmt.Sprintf(waitForScroll, 0, "about skill 00007"))
	f.evaluateExpression("history.back()")
	f.waitForExpression(fmt.Sprintf(waitForScroll, 900, "about skill"))

	f.callElementMethod("#list li:nth-child(18) a", "click")
	f.waitForText("#view", "Test arguments")
	f.waitForExpression(fmt.Sprintf(waitForScroll, 900, "about skill"))
	f.callElementMethod("#next-hits", "click")
	f.waitForText("#list", "51–6")
	f.evaluateExpression("history.back()")
	f.waitForExpression(fmt.Sprintf(waitForScroll, 900, "about skill"))
	f.loadDocument("Page.reload", object{})
	f.waitForExpression(fmt.Sprintf(waitForScroll, 900, "about skill"))
}

func checkKeyboard(f *uiFixture) {
	f.writeFiles(f.skillsDir, generateSkills(60))
	f.pressKeys("/")
	f.sendCommand("Input.insertText", object{"text": "meeting-minutes about skill"})
	f.waitForText("#list", "1–50 of")
	f.pressKeys("ArrowDown")
	f.waitForExpression("document.activeElement.id == 'hit-meeting-minutes'")
	f.pressKeys("Enter")
	f.waitForExpression("document.activeElement.innerText == 'meeting-minutes'")
	f.pressKeys("Tab")
	f.saveMinutes("補わず", "推測せず")
	f.waitForText("#view", "推測せず")
	f.pressKeys("Tab")
	f.waitForExpression("document.activeElement.id == 'args'")
	f.callElementMethod("#tab-rendered", "focus")
	f.pressKeys("ArrowRight")
	f.waitForExpression("document.activeElement.id == 'tab-triggers' && document.querySelector('#draft')")

	f.pressKeys("/")
	f.sendCommand("Input.insertText", object{"text": "経費"})
	f.pressKeys("Enter")
	f.waitForExpression("document.activeElement.innerText == 'expense-report'")
}

func checkPhoneLayout(f *uiFixture) {
	f.setViewport(360, 640)
	const isInView = "(top => top >= -1 && top < innerHeight / 2)(document.querySelector(%q).getBoundingClientRect().top)"
	f.callElementMethod("#hit-meeting-minutes", "click")
	f.waitForExpression(fmt.Sprintf(isInView, "#head"))
	f.assertLayout("phone", "light", 360, 640)
	for tab, content := range map[string]string{"#tab-files": ".files", "#tab-source": "#source", "#tab-lint": ".findings"} {
		f.callElementMethod(tab, "click")
		f.waitForExpression(fmt.Sprintf(isInView, content))
	}
	f.assertLayout("phone-tab", "dark", 360, 640)
}

func checkInputs(f *uiFixture) {
	f.writeFiles(f.skillsDir, files{
		"release/SKILL.md": "---\ndescription: Publishes the signed packages to production.\ndisable-model-invocation: true\n---\n<$ARGUMENTS>",
	})
	f.typeText("#q", "publish a package to production")
	f.waitForText("#list li", "release")
	f.callElementMethod("#list li a", "click")
	f.typeText("#args", "first\nsecond")
	f.waitForText("#rendered", "<first\nsecond>")

	// An update during a composition must neither send nor discard the uncommitted text.
	f.sendCommand("Input.imeSetComposition", object{"text": "かいぎ", "selectionStart": 3, "selectionEnd": 3})
	f.writeFiles(f.skillsDir, files{"release/notes.md": ""})
	f.waitForText("#rendered", "notes.md")
	f.waitForExpression(`args.value == "first\nsecondかいぎ" && !rendered.innerText.includes("かいぎ")`)
	f.sendCommand("Input.insertText", object{"text": "会議"})
	f.waitForText("#rendered", "<first\nsecond会議>")
}

// checkManyWindows opens more visible windows than a browser opens connections to one host.
func checkManyWindows(f *uiFixture) {
	var windows []*browser
	for range 6 {
		windows = append(windows, f.openWindow(f.testEnv, f.server.url+"?skill=meeting-minutes"))
	}
	for _, marker := range []string{"one stream", "another stream"} {
		f.saveMinutes("補わず", marker)
		for _, window := range windows {
			window.waitForText("#view", marker)
		}
		f.sendCommand("Page.navigate", object{"url": "about:blank"}) // The first window has held the stream.
	}
}

func checkServerRestart(f *uiFixture) {
	f.openPage("skill=meeting-minutes")
	f.typeText("#args", "retained")
	f.waitForText("#rendered", "retained")
	port := strings.Split(f.server.getAddress(), ":")[1]
	requireNoError(f, f.server.cmd.Process.Signal(os.Interrupt))
	_, err := io.Copy(io.Discard, f.server.log)
	requireNoError(f, err)
	f.waitForText("#status", "does not respond")
	f.assertLayout("stopped", "light", 1200, 680)
	restarted := f.startUI("--port", port)
	f.waitForText("#status", "has restarted")
	f.openWindow(f.testEnv, restarted.url)
	f.saveMinutes("補わず", "推測せず")
	f.waitForText("#rendered", "推測せず")
	f.waitForExpression("args.value == 'retained' && !document.getElementById('status').textContent")
}
