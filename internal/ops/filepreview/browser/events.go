package browser

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Problem is a fault of a page.
type Problem struct{ Kind, Text string }

// The values of [Problem.Kind] that do not come from overflow.js.
const (
	missingFile    = "Missing file"
	unreadableFile = "Unreadable file"
	blockedRequest = "Blocked network request"
	scriptError    = "Script error"
)

// MaxProblemCount limits the number of stored problems of each kind, because a script can cause any number.
const MaxProblemCount = 1000

// addProblem stores a problem, unless it is a duplicate.
func (b *Browser) addProblem(kind, description string) {
	problem := Problem{kind, text.Truncate(text.CollapseWhitespace(description), 400)}
	b.mu.Lock()
	defer b.mu.Unlock()
	count := 0
	for _, other := range b.problems {
		if other == problem {
			return
		}
		if other.Kind == kind {
			count++
		}
	}
	if count < MaxProblemCount {
		b.problems = append(b.problems, problem)
	}
}

// addBrokenImage reports that the image at address has no content, unless its request has been reported.
func (b *Browser) addBrokenImage(address string) {
	name := b.formatURL(address)
	isReported := func(problem Problem) bool {
		return problem.Kind != scriptError && strings.HasPrefix(problem.Text, name)
	}
	if !slices.ContainsFunc(b.ListProblems(), isReported) {
		b.addProblem(unreadableFile, name+": the content is not an image that the browser can show")
	}
}

// position is a position in a script. Its lines are numbered from 0.
type position struct {
	URL        string
	LineNumber int
}

// remoteObject is a JavaScript value.
type remoteObject struct {
	Description string
	Value       any
}

func (o remoteObject) formatFirstLine() string {
	line, _, _ := strings.Cut(cmp.Or(o.Description, fmt.Sprint(o.Value)), "\n")
	return line
}

// exception is an uncaught JavaScript exception.
type exception struct {
	position
	Text       string
	Exception  *remoteObject
	StackTrace struct{ CallFrames []position }
}

func (e *exception) formatMessage() string {
	if e.Exception == nil {
		return e.Text
	}
	return e.Exception.formatFirstLine()
}

// event contains the parameters of all events that handleEvent uses.
type event struct {
	RequestID, FrameID, ResourceType string
	Request                          struct {
		URL     string
		Headers struct{ Origin string }
	}
	Frame            struct{ ID, URL string }
	Type, Message    string
	Args             []remoteObject
	StackTrace       struct{ CallFrames []position }
	ExceptionDetails exception
	Entry            struct {
		position
		Level, Text string
	}
}

// handleEvent answers the requests and dialogs of the page, and records its errors and its state.
func (b *Browser) handleEvent(method string, params json.RawMessage) {
	var e event
	_ = json.Unmarshal(params, &e) // An event that is not used below can have a field of another type.
	b.mu.Lock()
	sessionID, frameID, hasMainRequest := b.sessionID, b.frameID, b.hasMainRequest
	isMainRequest := method == "Fetch.requestPaused" && e.FrameID == frameID && e.ResourceType == "Document"
	b.hasMainRequest = hasMainRequest || isMainRequest
	if method == "Page.frameNavigated" && e.Frame.ID == frameID && b.hasCommitted {
		b.replacedBy = e.Frame.URL
	}
	b.hasCommitted = b.hasCommitted || method == "Page.frameNavigated" && hasMainRequest
	hasCommitted := b.hasCommitted
	b.mu.Unlock()

	switch method {
	case "Fetch.requestPaused":
		if isMainRequest && hasMainRequest {
			b.addProblem("Blocked navigation", b.formatURL(e.Request.URL))
			b.sendCommand("", "Fetch.failRequest", object{"requestId": e.RequestID, "errorReason": "Aborted"})
		} else {
			b.answerRequest(&e, isMainRequest)
		}
	case "Page.frameStoppedLoading":
		if e.FrameID == frameID && hasCommitted {
			b.markLoaded()
		}
	case "Inspector.targetCrashed":
		b.markCrashed()
	case "Page.javascriptDialogOpening":
		b.addProblem("Dismissed dialog", e.Type+" "+text.Quote(e.Message))
		b.sendCommand(sessionID, "Page.handleJavaScriptDialog", object{"accept": false})
	case "Runtime.exceptionThrown":
		details := &e.ExceptionDetails
		b.addProblem(scriptError, b.formatPosition(append(details.StackTrace.CallFrames, details.position))+details.formatMessage())
	case "Runtime.consoleAPICalled":
		if e.Type == "error" {
			words := []string{b.formatPosition(e.StackTrace.CallFrames) + "console.error:"}
			for _, arg := range e.Args {
				words = append(words, arg.formatFirstLine())
			}
			b.addProblem(scriptError, strings.Join(words, " "))
		}
	case "Log.entryAdded":
		// answerRequest reports a failed request with its cause.
		if e.Entry.Level == "error" && !strings.HasPrefix(e.Entry.Text, "Failed to load resource") {
			b.addProblem("Browser error", e.Entry.Text)
		}
	}
}

// answerRequest serves the request in e if that is for a readable file, and otherwise fails it and reports the cause.
func (b *Browser) answerRequest(e *event, isMainRequest bool) {
	requestID, address := e.RequestID, e.Request.URL
	path := parseFileURL(address)
	var data []byte
	var err error
	if path != "" {
		data, err = b.options.ReadFile(path)
	}
	switch {
	case path == "":
		b.addProblem(blockedRequest, b.formatURL(address))
	case errors.Is(err, fs.ErrNotExist):
		b.addProblem(missingFile, b.formatURL(address))
	case err != nil:
		b.addProblem(unreadableFile, b.formatURL(address)+": "+err.Error())
	default:
		if e.ResourceType == "XHR" || e.ResourceType == "Fetch" || e.ResourceType == "Script" && e.Request.Headers.Origin != "" {
			b.addProblem("Needs a web server", b.formatURL(address)+": a page that is opened as a file cannot import or fetch it")
		}
		// The type has no charset, so that the browser detects the encoding as it does for a file.
		mimeType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
		if isMainRequest {
			mimeType = b.options.MIMEType
		}
		headers := []object{{"name": "Content-Type", "value": cmp.Or(mimeType, "text/plain")}}
		b.sendCommand("", "Fetch.fulfillRequest", object{"requestId": requestID, "responseCode": 200, "responseHeaders": headers, "body": data})
		return
	}
	b.sendCommand("", "Fetch.failRequest", object{"requestId": requestID, "errorReason": "Failed"})
}

func formatFileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// parseFileURL returns the path in address, or "" if address is not the URL of a local file.
func parseFileURL(address string) string {
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	path, isFile := strings.CutPrefix(address, "file:///")
	if !isFile {
		return ""
	}
	// A browser treats a percent sign without two hexadecimal digits as a literal character.
	return "/" + getEscapePattern().ReplaceAllStringFunc(path, func(escape string) string {
		unescaped, _ := url.PathUnescape(escape)
		return unescaped
	})
}

var getEscapePattern = text.NewLazyRegexp(`%[0-9A-Fa-f]{2}`)

// formatURL returns a short form of address. The path of a file in the directory of the page is relative to that directory.
func (b *Browser) formatURL(address string) string {
	if path := parseFileURL(address); path != "" {
		return text.FormatPath(strings.TrimPrefix(path, filepath.Dir(b.options.Path)+"/"))
	}
	return text.Truncate(address, 200)
}

// formatPosition returns "FILE:LINE: " for the first of positions that has a URL, or "".
func (b *Browser) formatPosition(positions []position) string {
	for _, p := range positions {
		if p.URL != "" {
			return fmt.Sprintf("%s:%d: ", b.formatURL(p.URL), p.LineNumber+1)
		}
	}
	return ""
}
