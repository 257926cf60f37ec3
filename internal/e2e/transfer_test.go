package e2e

import (
	"bufio"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"skillmcp/internal/platformtest"
)

// startFileServer starts a shared server with file tools and the further settings, and authenticates as the caller dev.
func (e *testEnv) startFileServer(settings string, flags ...string) *httpServer {
	flags = append(flags, "--workspace", e.root+"/workspaces")
	return e.startSharedServer(formatTeamConfig("files: true\nrate: 1000\n"+settings), flags...).cloneWithToken(formatToken("dev"))
}

// forEachFileServer marks t as parallel, and runs test on a personal and a shared server. dir is the workspace, which exists.
func forEachFileServer(t *testing.T, test func(t *testing.T, s *httpServer, dir string)) {
	t.Parallel()
	t.Run("personal", func(t *testing.T) {
		e := newTestEnv(t, oneSkill)
		s := e.startHTTPServer(e.buildBareArgs("serve")...)
		test(t, s, s.createWorkspace())
	})
	t.Run("shared", func(t *testing.T) {
		s := newTestEnv(t, oneSkill).startFileServer("")
		test(t, s, s.createWorkspace())
	})
}

// createWorkspace creates the workspace of the caller of s, and returns its path.
func (s *httpServer) createWorkspace() string {
	result := s.newClient(s.clone(), modern, "test").callExpectingSuccess("write_file", object{"path": "first", "content": ""})
	_, file, _ := strings.Cut(result, " to ")
	requireNoError(s, os.Remove(file))
	return filepath.Dir(file)
}

func (s *httpServer) getFileURL(name string) string {
	return strings.TrimSuffix(s.url, "/mcp") + (&url.URL{Path: "/files/" + name}).EscapedPath()
}

// sendToURL sends a request to url with the headers of s, and with headerPairs, which alternates names and values.
func (s *httpServer) sendToURL(method, url, body string, headerPairs ...string) httpResponse {
	s.Helper()
	other := s.clone()
	other.url = url
	for i := 0; i < len(headerPairs); i += 2 {
		other.header.Set(headerPairs[i], headerPairs[i+1])
	}
	return other.sendHTTPRequest(method, []byte(body), nil)
}

// requestFile sends a request for /files/name, and checks that the response has expectedStatus.
func (s *httpServer) requestFile(expectedStatus int, method, name, body string, headerPairs ...string) httpResponse {
	s.Helper()
	response := s.sendToURL(method, s.getFileURL(name), body, headerPairs...)
	if response.status != expectedStatus {
		s.Errorf("%s %.100q %q: status %d, expected %d: %.300s", method, name, headerPairs, response.status, expectedStatus, response.body)
	}
	return response
}

// rawUpload is a PUT request whose body the test writes itself.
type rawUpload struct {
	testing.TB
	net.Conn
	reader *bufio.Reader
}

// startUpload sends the header of a PUT request for /files/name with Expect: 100-continue, and checks that the first response has
// expectedStatus. The body has size bytes, or is chunked if size is negative.
func (s *httpServer) startUpload(expectedStatus int, name string, size int, extraHeaders ...string) rawUpload {
	s.Helper()
	connection, err := net.Dial("tcp", s.getAddress())
	requireNoError(s, err)
	s.Cleanup(func() { _ = connection.Close() })
	requireNoError(s, connection.SetDeadline(time.Now().Add(time.Minute)))
	framing := fmt.Sprint("Content-Length: ", size)
	if size < 0 {
		framing = "Transfer-Encoding: chunked"
	}
	fmt.Fprintf(connection, "PUT /files/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nExpect: 100-continue\r\n%s\r\n\r\n",
		name, s.header.Get("Authorization"), strings.Join(append(extraHeaders, framing), "\r\n"))
	upload := rawUpload{s.TB, connection, bufio.NewReader(connection)}
	upload.assertStatus(expectedStatus)
	return upload
}

func (u rawUpload) assertStatus(expected int) {
	u.Helper()
	response, err := http.ReadResponse(u.reader, nil)
	requireNoError(u, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != expected {
		u.Fatalf("the upload has status %d, expected %d: %s", response.StatusCode, expected, body)
	}
}

func (u rawUpload) sendBytes(size int) { fmt.Fprint(u.Conn, strings.Repeat("n", size)) }

func (u rawUpload) sendChunk(size int) {
	fmt.Fprintf(u.Conn, "%x\r\n%s\r\n", size, strings.Repeat("n", size))
}

func TestFilesRoundTripWithExactNames(t *testing.T) {
	forEachFileServer(t, func(t *testing.T, s *httpServer, dir string) {
		for _, name := range []string{
			"a.txt", "報告/がぎ 1.pdf", "報告/か\u3099き\u3099 1.pdf", "100%.txt", "%41.txt", "a+b&c=d?e#f;g.txt", `"quoted"`, " padded ",
			"~", "$TMPDIR/a", "line\r\nbreak", `back\slash`, "skillmcp-out/nested.txt", "\x8b\x8b.txt", strings.Repeat("あ", 85),
		} {
			if platformtest.IsWindows && !utf8.ValidString(name) { // Windows stores names as UTF-16.
				continue
			}
			if platformtest.IsWindows && (strings.ContainsAny(name, "?\"\r\\") || name == " padded ") {
				s.requestFile(400, "PUT", name, "")
				continue
			}
			content := "\x00\xff" + name
			s.requestFile(201, "PUT", name, content)
			assertEqual(t, s.readFile(dir+"/"+name), content)
			response := s.requestFile(200, "GET", name, "")
			assertEqual(t, response.body, content)
			disposition, params, err := mime.ParseMediaType(response.header.Get("Content-Disposition"))
			requireNoError(t, err)
			assertEqual(t, disposition+" "+params["filename"], "attachment "+strings.ToValidUTF8(path.Base(name), "_"))
			s.requestFile(204, "DELETE", name, "")
			s.requestFile(404, "GET", name, "")
		}
		s.requestFile(201, "PUT", "が/Page.html", "<script>alert(1)</script>")
		header := s.requestFile(200, "HEAD", "が/Page.html", "").header
		assertContains(t, fmt.Sprint(header), "Content-Length:[25]", "Content-Type:[text/html]", "Content-Security-Policy:[sandbox;", "nosniff", "no-store")
		if runtime.GOOS == "linux" { // The file systems of other systems accept other spellings.
			s.requestFile(404, "GET", "が/page.html", "")
			s.requestFile(404, "GET", "か\u3099/Page.html", "")
			s.requestFile(404, "DELETE", "か\u3099/Page.html", "")
		}
		for _, method := range []string{"GET", "PUT", "DELETE"} {
			s.requestFile(409, method, "が", "")
			for _, name := range []string{"", "が/", "../a", "a/../b", "./a", "/a", "a//b", "a\x00", strings.Repeat("a", 256), strings.Repeat("a/", 3000) + "a"} {
				s.requestFile(400, method, name, "")
			}
			s.cloneWithToken("wrong").requestFile(401, method, "が/Page.html", "")
		}
		s.requestFile(409, "PUT", "が/Page.html/a", "")
		s.requestFile(404, "DELETE", "が/Page.html/a", "")
		if !platformtest.IsWindows {
			s.createSymlink("loop", dir+"/loop")
			s.requestFile(409, "GET", "loop", "")
		}
		s.requestFile(405, "POST", "a", "")
		s.requestFile(400, "PUT", "a", "a", "Content-Range", "bytes 0-0/2")
		s.requestFile(415, "PUT", "a", "a", "Content-Encoding", "gzip")
		s.requestFile(415, "PUT", "a", "a", "Content-Type", "multipart/form-data; boundary=a")
		s.requestFile(204, "DELETE", "報告", "")
		s.startUpload(413, "a", 4<<30+1)
	})
}

func TestFilesSupportRangesAndConditions(t *testing.T) {
	forEachFileServer(t, func(t *testing.T, s *httpServer, dir string) {
		content := strings.Repeat("0123456789", 60_000)
		s.requestFile(412, "PUT", "a", "", "If-Match", "*")
		etag := s.requestFile(201, "PUT", "a", content, "If-None-Match", "*").header.Get("ETag")
		assertEqual(t, s.requestFile(200, "GET", "a", "").body == content, true)
		assertEqual(t, s.requestFile(206, "GET", "a", "", "Range", "bytes=3-", "If-Range", etag).body == content[3:], true)
		assertContains(t, s.requestFile(206, "GET", "a", "", "Range", "bytes=1-2,-3").body, "\r\n12\r\n", "\r\n789\r\n")
		s.requestFile(416, "GET", "a", "", "Range", "bytes=600000-")
		s.requestFile(304, "GET", "a", "", "If-None-Match", etag)
		for _, method := range []string{"PUT", "DELETE"} {
			s.requestFile(412, method, "a", "", "If-None-Match", "*")
			s.requestFile(412, method, "a", "", "If-Match", "W/"+etag)
			s.requestFile(412, method, "a", "", "If-Unmodified-Since", "Sat, 01 Jan 2000 00:00:00 GMT")
		}

		// A condition is checked again when the upload ends.
		slower := s.startUpload(100, "a", 1, "If-Match: "+etag)
		requireNoError(t, os.Chmod(dir+"/a", 0o750))
		s.requestFile(204, "PUT", "a", "new", "If-Match", `"other", `+s.requestFile(200, "HEAD", "a", "").header.Get("ETag"))
		slower.sendBytes(1)
		slower.assertStatus(412)
		assertEqual(t, s.requestFile(200, "GET", "a", "", "Range", "bytes=1-", "If-Range", etag).body, "new")
		info, err := os.Stat(dir + "/a")
		requireNoError(t, err)
		assertEqual(t, info.Mode().Perm(), selectByOS[os.FileMode](0o750, 0o750, 0o666))
	})
}

func TestFilesStayInWorkspace(t *testing.T) {
	forEachFileServer(t, func(t *testing.T, s *httpServer, dir string) {
		outside := s.skills + "/outside"
		s.writeFiles(outside, files{"a.txt": "CANARY"})
		s.writeFiles(dir, files{"inside.txt": "CONTROL", ".env": "CANARY", "CLAUDE.md": "old", ".git/config": "CANARY"})
		for name, target := range map[string]string{
			"file": outside + "/a.txt", "dir": outside, "dangling": outside + "/new.txt", "up": "..", "secret": ".env", "alias": "inside.txt",
		} {
			s.createSymlink(target, dir+"/"+name)
		}
		requireNoError(t, os.Link(outside+"/a.txt", dir+"/hard"))
		c := s.newClient(s.clone(), modern, "test")
		for _, name := range []string{"file", "dir/a.txt", "dir/new/a.txt", "dangling", "up/.link-key", "secret", ".env", ".git/config", "hard"} {
			assertNotContains(t, s.requestFile(403, "GET", name, "").body, "CANARY", outside)
			c.callExpectingInvalidParams("resources/read", object{"uri": "workspace:///" + name})
			c.callExpectingError("create_file_link", object{"path": name})
			if name != "hard" {
				s.requestFile(403, "PUT", name, "changed")
				c.callExpectingError("create_file_link", object{"path": name, "upload": true})
			}
		}
		for _, name := range []string{"CLAUDE.md", ".git/config", ".env", ".claude/settings.json", "dir/a.txt"} {
			s.requestFile(403, "PUT", name, "changed")
			s.requestFile(403, "DELETE", name, "")
		}
		assertEqual(t, s.requestFile(200, "GET", "alias", "").body, "CONTROL")
		s.requestFile(204, "PUT", "hard", "changed")
		s.requestFile(204, "DELETE", "file", "")
		assertEqual(t, s.readFile(outside+"/a.txt")+s.readFile(dir+"/CLAUDE.md"), "CANARYold")
		assertEqual(t, s.countPaths(outside+"/*"), 1)
	})
}

func TestInterruptedUploadLeavesNothing(t *testing.T) {
	forEachFileServer(t, func(t *testing.T, s *httpServer, dir string) {
		s.requestFile(201, "PUT", "old.txt", "old")
		entryCount := s.countPaths(dir + "/*")
		for _, name := range []string{"old.txt", "new/a.txt"} {
			for _, size := range []int{100_000, -1} {
				upload := s.startUpload(100, name, size)
				upload.sendChunk(50_000)
				assertEqual(t, s.countPaths(dir+"/*"), entryCount)
				requireNoError(t, upload.Conn.(*net.TCPConn).CloseWrite())
				upload.assertStatus(400)
			}
		}
		assertEqual(t, s.countPaths(dir+"/*"), entryCount)
		assertEqual(t, s.requestFile(200, "GET", "old.txt", "").body, "old")
	})
}

func TestUploadsShareQuota(t *testing.T) {
	t.Parallel()
	const kib = 1 << 10
	e := newTestEnv(t, nil)
	s := e.startFileServer("workspace-mib: 1")
	c := s.connectAsCaller("dev", modern)
	s.startUpload(413, "a", 1020*kib+1) // The workspace directory uses 4 KiB.

	slow := s.startUpload(100, "a", 600*kib)
	slow.sendBytes(kib)
	s.startUpload(413, "b", 600*kib)
	assertContains(t, c.callExpectingError("write_file", object{"path": "b", "content": strings.Repeat("b", 600*kib)}), "would exceed 1")
	s.requestFile(201, "PUT", "small", "a")
	c.callExpectingSuccess("write_file", object{"path": "small", "content": "b", "overwrite": true})
	s.cloneWithToken(formatToken("hr")).requestFile(201, "PUT", "x/y/a", strings.Repeat("h", 1012*kib))
	chunked := s.startUpload(100, "b", -1)
	chunked.sendChunk(400 * kib)
	chunked.sendChunk(17 * kib)
	chunked.assertStatus(413)

	// Another replica does not know the reservation, so the upload that ends last fails.
	late := e.startFileServer("workspace-mib: 1").startUpload(100, "dir/b", 600*kib)
	slow.sendBytes(599 * kib)
	slow.assertStatus(201)
	late.sendBytes(600 * kib)
	late.assertStatus(413)
	s.requestFile(404, "GET", "dir", "")

	// One replacement at a time can use the space of the old file.
	replacement := s.startUpload(100, "a", -1)
	s.startUpload(413, "a", 600*kib)
	replacement.sendChunk(1016 * kib)
	replacement.sendChunk(0)
	replacement.assertStatus(204)
	s.requestFile(413, "PUT", "empty", "")
	assertEqual(t, len(s.requestFile(200, "GET", "a", "").body), 1016*kib)
	s.cloneWithToken(formatToken("ci")).requestFile(404, "GET", "a", "")
	s.requestFile(204, "DELETE", "small", "")

	log := e.readFile(e.root + "/audit.log")
	for _, line := range []string{"upload ok", "upload failed", "download ok", "download failed", "delete ok"} {
		action, outcome, _ := strings.Cut(line, " ")
		assertContains(t, log, fmt.Sprintf(`"msg":%q,"caller":"token:dev","skill":"","script":"","outcome":%q}`, action, outcome))
	}
	assertNotContains(t, log, "small")
}

func TestFilesAreDisabledByDefaultOnSharedServer(t *testing.T) {
	t.Parallel()
	s := newTestEnv(t, nil).startSharedServer(formatTeamConfig("")).cloneWithToken(formatToken("dev"))
	for _, method := range []string{"GET", "PUT", "DELETE"} {
		assertContains(t, s.requestFile(403, method, "a", "").body, "has not enabled files")
	}
	c := s.connectAsCaller("dev", modern)
	assertContains(t, c.callExpectingInvalidParams("resources/read", object{"uri": "workspace:///a"}), "has not enabled files")
	assertContains(t, c.callExpectingError("create_file_link", object{"path": "a", "upload": true}), "has not enabled")
}

// createLink calls create_file_link for path, and returns the URL.
func (c *client) createLink(path string, isUpload bool) string {
	c.Helper()
	return strings.Fields(c.callExpectingSuccess("create_file_link", object{"path": path, "upload": isUpload}))[0]
}
