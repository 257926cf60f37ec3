package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

// connectToMock returns a connection to a mock browser. It answers each command, and sends events after Page.navigate.
func connectToMock(t *testing.T, events ...string) *Browser {
	commandReader, commandWriter := io.Pipe()
	responseReader, responseWriter := io.Pipe()
	t.Cleanup(func() { _ = errors.Join(commandWriter.Close(), responseWriter.Close()) })
	go func() {
		scanner := bufio.NewScanner(commandReader)
		scanner.Split(newMessageSplitter())
		for scanner.Scan() {
			var command message
			_ = json.Unmarshal(scanner.Bytes(), &command)
			output := fmt.Sprintf(`{"id": %d, "result": {"targetId": "main"}}`+"\x00", command.ID)
			if command.Method == "Page.navigate" {
				output += strings.Join(append(events, ""), "\x00")
			}
			go func() { _, _ = io.WriteString(responseWriter, output) }()
		}
	}()
	b, err := Connect(t.Context(), responseReader, commandWriter, Options{Path: "/a.html", ReadFile: func(string) ([]byte, error) { return nil, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestLoadPageFailsWithCause(t *testing.T) {
	const (
		request = `{"method": "Fetch.requestPaused", "params": {"frameId": "main", "resourceType": "Document", "request": {"url": "file:///a.html"}}}`
		commit  = `{"method": "Page.frameNavigated", "params": {"frame": {"id": "main", "url": "about:blank"}}}`
		stop    = `{"method": "Page.frameStoppedLoading", "params": {"frameId": "main"}}`
	)
	for expected, events := range map[string][]string{
		"did not finish loading in 20 s": {request, commit},
		"crashed the browser":            {request, commit, `{"method": "Inspector.targetCrashed"}`},
		"navigated to about:blank":       {request, commit, commit, stop},
		"invalid message":                {request, "text"},
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := connectToMock(t, events...).LoadPage(t.Context()); !strings.Contains(fmt.Sprint(err), expected) {
				t.Errorf("LoadPage returned %v, expected %q", err, expected)
			}
		})
	}
}

func TestParseFileURLAcceptsOnlyLocalFiles(t *testing.T) {
	for address, expected := range map[string]string{
		"file:///a/100%.png?v=1#top": "/a/100%.png", "file:///%E5%9B%B3%20%231": "/図 #1", "file://host/a": "", "https://example.invalid/a": "",
	} {
		if actual := parseFileURL(address); actual != expected {
			t.Errorf("parseFileURL(%q) = %q, expected %q", address, actual, expected)
		}
	}
}

func FuzzFileURLRoundTrip(f *testing.F) {
	f.Add("発表 #1?/100%25.html")
	f.Fuzz(func(t *testing.T, name string) {
		if actual := parseFileURL(formatFileURL("/a" + name)); actual != "/a"+name {
			t.Errorf("%q became %q", "/a"+name, actual)
		}
	})
}
