// Package browser loads a local page in a Chromium browser, finds its problems and takes screenshots. Start at [Connect].
//
// The browser reads no file by itself. Every request is intercepted, and only a file that [Options.ReadFile] returns is served.
package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/runclock"
)

// ShellCode runs the browser in $0 with its DevTools pipes, the file descriptors 3 and 4, on standard input and output.
const ShellCode = `exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`

// loadTimeout limits the time to load and inspect a page.
const loadTimeout = 20 * time.Second

var errUnresponsive = fmt.Errorf("the page did not finish loading in %.0f s; look for a script with an endless loop", loadTimeout.Seconds())

var (
	//go:embed layout.js
	layoutScript string
	//go:embed overflow.js
	overflowScript string
)

// BuildArgs returns the arguments of a browser that keeps its files in dir.
func BuildArgs(dir string) []string {
	return append(strings.Fields(`--headless --remote-debugging-pipe --no-startup-window --no-first-run --disable-gpu --mute-audio
		--disable-background-networking --disable-component-update --disable-extensions --disable-sync --disable-breakpad
		--disable-component-extensions-with-background-pages --disable-default-apps --disable-dev-shm-usage
		--use-mock-keychain --password-store=basic --hide-scrollbars --force-color-profile=srgb --block-new-web-contents
		--no-proxy-server --webrtc-ip-handling-policy=disable_non_proxied_udp --force-webrtc-ip-handling-policy=disable_non_proxied_udp`),
		// This rule also matches IP addresses. It blocks the connections that are not intercepted, such as those of a WebSocket.
		"--host-resolver-rules=MAP * ~NOTFOUND",
		// These features start renderer processes that a preview does not use.
		"--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,"+
			"WebUIReloadButton,SpareRendererForSitePerProcess",
		"--user-data-dir="+filepath.Join(dir, "profile"))
}

// Options specifies the page to load.
type Options struct {
	Path     string // absolute
	MIMEType string
	// Width and Height are the size of the viewport in CSS pixels.
	Width, Height int
	// ReadFile returns the content of a file that the page requests, including Path.
	ReadFile func(path string) ([]byte, error)
}

// Browser is a connection to a browser that shows one page.
type Browser struct {
	*connection
	options Options
	// loaded is closed when the main frame has stopped loading, and crashed when its process has ended.
	loaded, crashed         chan struct{}
	markLoaded, markCrashed func()

	mu                 sync.Mutex // guards the fields below
	sessionID, frameID string
	// hasMainRequest is true after the request for the page, and hasCommitted after the main frame has navigated to it.
	hasMainRequest, hasCommitted bool
	// replacedBy is the URL of the document that replaced the page, or "".
	replacedBy string
	problems   []Problem
}

// Connect waits until the browser that reads output and writes input has started, and enables the interception of its requests.
func Connect(ctx context.Context, input io.Reader, output io.Writer, options Options) (*Browser, error) {
	b := &Browser{connection: newConnection(output), options: options, loaded: make(chan struct{}), crashed: make(chan struct{})}
	b.markLoaded = sync.OnceFunc(func() { close(b.loaded) })
	b.markCrashed = sync.OnceFunc(func() { close(b.crashed) })
	go b.receiveMessages(input, b.handleEvent)
	// On the browser target, interception covers all frames, workers and windows.
	return b, b.callCommand(ctx, "", "Fetch.enable", nil, nil)
}

// Layout describes how a page is divided into images.
type Layout struct {
	// IsDeck is true if the images are slides, and false if they are consecutive parts of the page.
	IsDeck bool
	Count  int
	// Description states the size of the page or of its slides.
	Description string
}

// LoadPage loads the page, waits for its fonts and images, and adds its overflow to the problems.
func (b *Browser) LoadPage(ctx context.Context) (Layout, error) {
	ctx, cancel := runclock.WithTimeoutCause(ctx, loadTimeout, errUnresponsive)
	defer cancel()
	if err := b.openPage(ctx); err != nil {
		return Layout{}, err
	}
	select {
	case <-ctx.Done():
		return Layout{}, context.Cause(ctx)
	case <-b.closed:
		return Layout{}, b.err
	case <-b.crashed:
		return Layout{}, errCrashed
	case <-b.loaded:
	}
	var report struct {
		Layout
		Problems     []Problem
		BrokenImages []string
	}
	err := b.evaluateScript(ctx, layoutScript+overflowScript+pageAPI+".inspectPage()", &report)
	for _, problem := range report.Problems {
		b.addProblem(problem.Kind, problem.Text)
	}
	for _, url := range report.BrokenImages {
		b.addBrokenImage(url)
	}
	return report.Layout, err
}

// openPage creates a tab and starts to load the page in it.
func (b *Browser) openPage(ctx context.Context) error {
	var target struct{ TargetID, SessionID string }
	b.sendCommand("", "Browser.setDownloadBehavior", object{"behavior": "deny"})
	err := b.callCommand(ctx, "", "Target.createTarget", object{"url": "about:blank"}, &target)
	if err == nil {
		err = b.callCommand(ctx, "", "Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}, &target)
	}
	if err != nil {
		return err
	}
	b.mu.Lock()
	b.sessionID = target.SessionID
	b.frameID = target.TargetID
	b.mu.Unlock()
	for _, domain := range []string{"Inspector", "Page", "Runtime", "Log"} {
		b.sendCommand(b.sessionID, domain+".enable", nil)
	}
	metrics := object{"width": b.options.Width, "height": b.options.Height, "deviceScaleFactor": 1, "mobile": false}
	if err := b.callPageCommand(ctx, "Emulation.setDeviceMetricsOverride", metrics, nil); err != nil {
		return err
	}
	var navigation struct{ ErrorText string }
	err = b.callPageCommand(ctx, "Page.navigate", object{"url": formatFileURL(b.options.Path)}, &navigation)
	if err == nil && navigation.ErrorText != "" {
		return errors.New("the browser could not load the page: " + navigation.ErrorText)
	}
	return err
}

// Rect is a rectangle of the page in CSS pixels.
type Rect struct{ X, Y, Width, Height float64 }

// ShowPart makes the slide or part with number visible, and returns its position. The first number is 1.
func (b *Browser) ShowPart(ctx context.Context, number int) (rect Rect, err error) {
	err = b.evaluateScript(ctx, fmt.Sprintf("%s.showPart(%d)", pageAPI, number-1), &rect)
	return rect, err
}

// CaptureRect returns a JPEG screenshot of rect, with scale pixels for each CSS pixel.
func (b *Browser) CaptureRect(ctx context.Context, rect Rect, scale float64) ([]byte, error) {
	var isInViewport bool
	expression := fmt.Sprintf("%s.isInViewport(%f, %f, %f, %f)", pageAPI, rect.X, rect.Y, rect.Width, rect.Height)
	if err := b.evaluateScript(ctx, expression, &isInViewport); err != nil {
		return nil, err
	}
	var screenshot struct{ Data []byte }
	err := b.callPageCommand(ctx, "Page.captureScreenshot", object{
		"format": "jpeg", "quality": 85, "captureBeyondViewport": !isInViewport,
		"clip": object{"x": rect.X, "y": rect.Y, "width": rect.Width, "height": rect.Height, "scale": scale},
	}, &screenshot)
	return screenshot.Data, err
}

// ListProblems returns the distinct problems that have been found so far.
func (b *Browser) ListProblems() []Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.problems)
}

// pageAPI is the JavaScript expression of the object that the embedded scripts define.
const pageAPI = `globalThis[Symbol.for("skillmcp")]`

var errCrashed = errors.New("the page crashed the browser, possibly because it used too much memory")

// callPageCommand calls a command on the page. It fails if the page crashes or has been replaced.
func (b *Browser) callPageCommand(ctx context.Context, method string, params object, result any) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-b.crashed:
			cancel(errCrashed)
		case <-ctx.Done():
		}
	}()
	err := b.callCommand(ctx, b.sessionID, method, params, result)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.replacedBy != "" {
		return fmt.Errorf("the page navigated to %s; remove the navigation to preview the page", b.formatURL(b.replacedBy))
	}
	return err
}

// evaluateScript runs the JavaScript code in the page, waits for its value, and decodes that into value.
func (b *Browser) evaluateScript(ctx context.Context, code string, value any) error {
	var response struct {
		Result           struct{ Value any }
		ExceptionDetails *exception
	}
	response.Result.Value = value
	params := object{"expression": code, "awaitPromise": true, "returnByValue": true}
	if err := b.callPageCommand(ctx, "Runtime.evaluate", params, &response); err != nil {
		return err
	}
	if response.ExceptionDetails != nil {
		return errors.New("the page could not be inspected: " + response.ExceptionDetails.formatMessage())
	}
	return nil
}
