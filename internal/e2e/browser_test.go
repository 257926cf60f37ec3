package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// browser controls one Chromium tab through the DevTools protocol over a pipe.
type browser struct {
	*testEnv
	in      *os.File
	out     *bufio.Reader
	session string
	lastID  int
	events  []message
	pid     int
}

func (e *testEnv) startBrowser(flags ...string) *browser {
	cmd := exec.Command(requireProgram(e, "chromium"),
		strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --remote-debugging-pipe --user-data-dir=browser`)...)
	cmd.Args = append(cmd.Args, flags...)
	if os.Geteuid() == 0 { // Chromium does not start as root with its sandbox enabled
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	browserIn, in, err := os.Pipe()
	requireNoError(e, err)
	out, browserOut, err := os.Pipe()
	requireNoError(e, err)
	cmd.Dir = e.root
	cmd.Env = []string{"HOME=" + e.home, "LANG=C.UTF-8"} // Without UTF-8, a download cannot have a Japanese name.
	cmd.ExtraFiles = []*os.File{browserIn, browserOut}
	requireNoError(e, cmd.Start())
	requireNoError(e, browserOut.Close())
	requireNoError(e, out.SetReadDeadline(time.Now().Add(serverTimeout)))
	watchdog := time.AfterFunc(serverTimeout, func() { _ = cmd.Process.Kill() })
	e.Cleanup(func() {
		defer watchdog.Stop()
		_ = in.Close() // Chromium exits when the pipe closes
		_ = cmd.Wait()
	})
	b := &browser{testEnv: e, in: in, out: bufio.NewReader(out), pid: cmd.Process.Pid}
	b.attachToNewTab(object{"url": "about:blank"})
	return b
}

// openWindow returns a controller for a new window of b's browser, which shows url and is closed at the end of the test of e.
// The controllers of one browser must not be used concurrently.
func (b *browser) openWindow(e *testEnv, url string) *browser {
	window := &browser{testEnv: e, in: b.in, out: b.out, pid: b.pid}
	targetID := window.attachToNewTab(object{"url": "about:blank", "newWindow": true})
	e.Cleanup(func() {
		window.session = ""
		window.tryCommand("Target.closeTarget", object{"targetId": targetID})
	})
	window.setViewport(1200, 680)
	window.sendCommand("Page.navigate", object{"url": url})
	window.waitForExpression("location.protocol == 'http:'")
	return window
}

// attachToNewTab creates a tab with the parameters of Target.createTarget, and makes b control it.
func (b *browser) attachToNewTab(params object) (targetID string) {
	tab := parseJSON[struct{ TargetID string }](b, b.sendCommand("Target.createTarget", params))
	b.session = parseJSON[struct{ SessionID string }](b,
		b.sendCommand("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true})).SessionID
	for _, domain := range []string{"Network", "Log", "Runtime"} {
		b.sendCommand(domain+".enable", object{})
	}
	return tab.TargetID
}

func (b *browser) tryCommand(method string, params object) message {
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	line, err := json.Marshal(request)
	requireNoError(b, err)
	_, err = b.in.Write(append(line, 0))
	requireNoError(b, err)
	for {
		line, err := b.out.ReadBytes(0)
		requireNoError(b, err)
		m := parseJSON[message](b, line[:len(line)-1])
		if m.ID != nil {
			return m
		}
		if parseJSON[struct{ SessionID string }](b, line[:len(line)-1]).SessionID == b.session { // Other windows share the pipe.
			b.events = append(b.events, m)
		}
	}
}

func (b *browser) sendCommand(method string, params object) []byte {
	b.Helper()
	reply := b.tryCommand(method, params)
	if reply.Error != nil {
		b.Fatalf("%s: %+v", method, *reply.Error)
	}
	return reply.Result
}

// waitForExpression polls until the JavaScript expression is true. It ignores errors, which occur while a page loads.
func (b *browser) waitForExpression(expression string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if reply := b.tryCommand("Runtime.evaluate", object{
			"expression": "document.readyState == 'complete' && Boolean(" + expression + ")",
		}); strings.Contains(string(reply.Result), `"value":true`) {
			return
		}
	}
	b.Fatalf("timed out waiting for %s; the page text is: %.3000s", expression,
		b.sendCommand("Runtime.evaluate", object{"expression": "document.body.innerText"}))
}

func (b *browser) waitForText(selector, text string) {
	b.Helper()
	b.waitForExpression(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
}

// callElementMethod calls method on the first element that matches selector.
func (b *browser) callElementMethod(selector, method string) {
	b.Helper()
	b.waitForExpression(fmt.Sprintf("document.querySelector(%q).%s() ?? true", selector, method))
}

// evaluateExpression returns the JSON value of the JavaScript expression. It awaits a promise.
func (b *browser) evaluateExpression(expression string) []byte {
	b.Helper()
	reply := parseJSON[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}](b, b.sendCommand("Runtime.evaluate", object{"expression": expression, "awaitPromise": true, "returnByValue": true}))
	if reply.ExceptionDetails != nil {
		b.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// typeText focuses the field that matches selector, and inserts text at the cursor.
func (b *browser) typeText(selector, text string) {
	b.Helper()
	b.callElementMethod(selector, "focus")
	b.sendCommand("Input.insertText", object{"text": text})
}

// pressKeys presses and releases each of keys in the focused element.
func (b *browser) pressKeys(keys ...string) {
	b.Helper()
	for _, key := range keys {
		keyCode := map[string]int{"Tab": 9, "Enter": 13, "ArrowRight": 39, "ArrowDown": 40}[key]
		text := map[string]string{"Enter": "\r"}[key]
		b.sendCommand("Input.dispatchKeyEvent", object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCode, "text": text})
		b.sendCommand("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCode})
	}
}

func (b *browser) setViewport(width, height int) {
	b.sendCommand("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// assertLayout sets the viewport to width by height, and checks that the page applies the color scheme and has no horizontal
// overflow. It passes name to saveScreenshot.
func (b *browser) assertLayout(name, scheme string, width, height int) {
	b.Helper()
	b.setViewport(width, height)
	b.sendCommand("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
	b.waitForExpression(fmt.Sprintf("innerWidth == %d && [...document.querySelectorAll('html, main, #list')].every(e => e.scrollWidth <= e.clientWidth)", width))
	b.waitForExpression(fmt.Sprintf("(getComputedStyle(document.body).backgroundColor == 'rgb(255, 255, 255)') == %t", scheme == "light"))
	b.saveScreenshot(name)
}

// saveScreenshot saves a screenshot as <name>.png in the directory SKILLMCP_TEST_SCREENSHOTS, if that is set.
func (b *browser) saveScreenshot(name string) {
	b.Helper()
	if dir := os.Getenv("SKILLMCP_TEST_SCREENSHOTS"); dir != "" {
		requireNoError(b, os.WriteFile(filepath.Join(dir, name+".png"),
			parseJSON[struct{ Data []byte }](b, b.sendCommand("Page.captureScreenshot", object{})).Data, 0o644))
	}
}
