package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// buildSlowPDF returns a PDF whose page has 10^12 nested form XObjects, so that rendering never finishes.
func buildSlowPDF() string {
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R /Resources << /XObject << /X 5 0 R >> >> >>",
		formatPDFStream("/X Do"),
	}
	for depth := range 13 {
		content := strings.Repeat("/X Do ", 10)
		if depth == 12 {
			content = "q Q"
		}
		dictionary := fmt.Sprintf("<< /Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /X %d 0 R >> >>", min(len(objects)+2, 17))
		objects = append(objects, strings.Replace(formatPDFStream(content), "<<", dictionary, 1))
	}
	return assemblePDF(objects...)
}

// isOpenInPDFWorker reports whether a PDF worker process has an open file descriptor for path.
func isOpenInPDFWorker(path string) bool {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/[0-9]")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if target != path {
			continue
		}
		commandLine, _ := os.ReadFile(filepath.Dir(filepath.Dir(descriptor)) + "/cmdline")
		if bytes.Contains(commandLine, []byte("pdf-worker")) {
			return true
		}
	}
	return false
}

func TestCanceledReadTerminatesPDFWorker(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, files{"x/SKILL.md": "See @slow.pdf", "x/slow.pdf": buildSlowPDF()})
	path := e.skills + "/x/slow.pdf"
	server := e.startStdioServer(e.buildBareArgs("serve")...)
	c := e.newClient(server, modern, "test")
	for _, call := range []object{
		{"name": "read_file", "arguments": object{"path": path}},
		{"name": "read_skill_file", "arguments": object{"skill": "x", "path": "slow.pdf"}},
		{"name": "list_files", "arguments": object{"dir_path": "skill://x/slow.pdf"}},
		{"name": "load_skill", "arguments": object{"name": "x"}},
		{"name": "search_documents", "arguments": object{"skill": "x", "query": "a"}},
		{"name": "search_documents", "arguments": object{"skill": "x", "query": "the cancelled read is not cached"}},
	} {
		line, _ := c.encodeRequest("tools/call", call)
		server.sendLine(line)
		e.waitUntil(func() bool { return isOpenInPDFWorker(path) })
		server.cancelCall(c.lastID)
		e.waitUntil(func() bool { return !isOpenInPDFWorker(path) })
	}
	server.allowsExtraOutput = true // a slow search may have sent progress notifications
}
