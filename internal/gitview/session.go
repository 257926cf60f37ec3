// Package gitview allows a sandboxed process to run git without access to hidden files. Start at [StartSession].
//
// The sandbox hides every git directory, because its objects contain every file that was ever committed or staged. A shell script
// named git on the process's PATH requests a view of the repository from the server, and runs the real git on that view. A view is a
// read-only git directory with the same commits. It contains no hidden objects or credentials, so no git option can print them.
// Replace refs substitute a placeholder for each hidden object.
package gitview

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
	"skillmcp/internal/withhold"
)

//go:embed shim.sh
var shimBody string

// These are the names of the files in a view that shim.sh reads.
const (
	readyFile = "skillmcp-ready"
	errorFile = "skillmcp-error"
	noteFile  = "skillmcp-note"
	execDir   = "skillmcp-exec"
)

// Scope lists the repositories and the paths that a process may read.
type Scope struct {
	Repositories []Repository
	Rule         *withhold.Rule
	// Withheld lists the paths that the sandbox hides from the process.
	Withheld withhold.HiddenPaths
	// ReadPaths lists the paths that the process may read. They must cover a repository's config includes and alternates.
	ReadPaths []string
}

// Options configures a session.
type Options struct {
	Sandbox *sandbox.Runner
	TempDir string // TempDir is used if CacheDir is empty or not writable.
	Scope
	// Program is the real git executable, and ProgramPaths lists the paths that it must read in order to run.
	Program      string
	ProgramPaths []string
	// ShimPath is the path to which the caller writes the result of [Session.FormatShim].
	ShimPath string
	// WritableDir is a directory that the process can write. It contains the shim's named pipes.
	WritableDir string
	// CacheDir is the program's cache directory, or "" if none exists.
	CacheDir   string
	Unconfined bool
}

// Session builds the views for one process on demand. Close and IsPreparing accept a nil Session.
type Session struct {
	Options
	// ViewsDir must be readable by the process. It is inside StoresDir, which must be hidden from the process.
	ViewsDir, StoresDir string

	tempDirs          []*tempdir.Dir // ViewsDir, and also StoresDir if it is outside CacheDir
	requests, replies *os.File
	isPreparing       atomic.Bool
	done              chan struct{}
}

// StartSession returns a session for options that serves the shim's requests in the background. The caller must call Close.
func StartSession(options Options) (*Session, error) {
	s := &Session{Options: options, done: make(chan struct{})}
	if err := s.createViewsDir(); err != nil {
		s.removeTempDirs()
		return nil, err
	}
	var requestsErr, repliesErr error
	s.requests, requestsErr = createPipe(s.getPipePrefix() + "-requests")
	s.replies, repliesErr = createPipe(s.getPipePrefix() + "-replies")
	err := errors.Join(requestsErr, repliesErr)
	if err == nil {
		go s.serveRequests()
		return s, nil
	}
	close(s.done)
	if !errors.Is(err, errors.ErrUnsupported) {
		s.Close()
		return nil, err
	}
	for index := range s.Repositories { // If named pipes are unsupported, all views are built in advance.
		err = s.prepareView(index)
		if err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Session) getPipePrefix() string { return filepath.Join(s.WritableDir, ".skillmcp-git") }

// FormatShim returns the shell script that the process must run as git.
func (s *Session) FormatShim() []byte {
	script := fmt.Appendf(nil, "#!/bin/sh\ngit_program=%s\nviews_dir=%s\npipe_prefix=%s\nis_unconfined=%t\nfind_view() {\n",
		text.QuoteShellArg(s.Program), text.QuoteShellArg(s.ViewsDir), text.QuoteShellArg(s.getPipePrefix()), s.Unconfined)
	for index, repository := range s.Repositories {
		workTree := text.QuoteShellArg(filepath.ToSlash(repository.WorkTree))
		script = fmt.Appendf(script, "if [ \"$1\" -ef %s/.git ]; then view_index=%d; work_tree=%[1]s; return; fi\n", workTree, index)
	}
	script = append(script, "return 1\n}\nlist_work_trees() {\nprintf '%s\\n'"...)
	for _, repository := range s.Repositories {
		script = append(script, " "+text.QuoteShellArg(filepath.ToSlash(repository.WorkTree))...)
	}
	return append(script, "\n}\n"+shimBody...)
}

// serveRequests reads one index into s.Repositories from each line of s.requests, and writes a reply after preparing that view.
// The reply is an empty line, or the message of an error that could not be stored in the view.
func (s *Session) serveRequests() {
	defer close(s.done)
	for lines := bufio.NewScanner(s.requests); lines.Scan(); {
		index, err := strconv.Atoi(lines.Text())
		if err != nil || index < 0 || index >= len(s.Repositories) {
			return
		}
		reply := ""
		err = s.prepareView(index)
		if err != nil {
			reply = text.CollapseWhitespace(s.formatFailure(index, err))
		}
		if _, err := s.replies.WriteString(reply + "\n"); err != nil {
			return
		}
	}
}

// prepareView builds the view of s.Repositories[index], or stores a permanent error in the view's directory.
// If it returns an error, the next request retries the build.
func (s *Session) prepareView(index int) error {
	dir := filepath.Join(s.ViewsDir, strconv.Itoa(index))
	if safefs.Exists(filepath.Join(dir, readyFile)) {
		return nil
	}
	s.isPreparing.Store(true)
	defer s.isPreparing.Store(false)
	err := os.RemoveAll(dir)
	if err == nil {
		err = s.buildView(s.Repositories[index], dir)
	}
	if err != nil && !errclass.IsTransient(err) {
		err = writePrivateFile(filepath.Join(dir, errorFile), []byte(s.formatFailure(index, err)+"\n"))
	}
	if err != nil {
		return err
	}
	return writePrivateFile(filepath.Join(dir, readyFile), nil)
}

func (s *Session) formatFailure(index int, err error) string {
	return fmt.Sprintf("fatal: skillmcp could not prepare the repository in %s for the sandbox: %v", s.Repositories[index].WorkTree, err)
}

// IsPreparing reports whether a view is being built.
func (s *Session) IsPreparing() bool { return s != nil && s.isPreparing.Load() }

// Close deletes the views. A build that is in progress continues, so that a later process can reuse its store.
func (s *Session) Close() {
	if s == nil {
		return
	}
	// Methods of a nil file only return an error. The empty line unblocks a pending read, which Close does not interrupt on macOS.
	_ = s.replies.Close()
	_ = s.requests.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = s.requests.WriteString("\n")
	_ = s.requests.Close()
	deleteViews := func() {
		<-s.done
		s.removeTempDirs()
	}
	if s.IsPreparing() {
		go deleteViews()
	} else {
		deleteViews()
	}
}
