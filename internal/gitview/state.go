package gitview

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/errclass"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// stateFiles lists the files of a git directory that refer to commits, or from which git status detects an operation in progress.
var stateFiles = []string{
	"ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "logs/HEAD",
	"rebase-merge/head-name", "rebase-merge/onto", "rebase-merge/interactive", "rebase-merge/done", "rebase-merge/git-rebase-todo",
	"rebase-apply/head-name", "rebase-apply/onto", "rebase-apply/applying", "BISECT_LOG", "BISECT_START", "info/sparse-checkout",
}

// leadingIDsPattern matches the object IDs at the start of a line of HEAD, of a state file or of a reflog.
var leadingIDsPattern = text.NewLazyRegexp(`(?m)^([0-9a-f]{40}(?:[0-9a-f]{24})?)\b(?: ([0-9a-f]{40}(?:[0-9a-f]{24})?)\b)?`)

// repositoryState contains the config, refs, index and state files of a repository, without credentials.
type repositoryState struct {
	format objectFormat
	config []byte
	// isTreeless is true for a partial clone that fetches trees on demand.
	isTreeless bool
	// files contains the files to copy to a view, keyed by their path in the git directory.
	files map[string][]byte
	// refs contains the lines of a packed-refs file.
	refs []string
	// tips contains the object IDs in refs and files. tags contains the IDs of the annotated tags.
	tips, tags []string
	index      []indexEntry
	indexTime  time.Time
}

// readRepositoryState reads the config, index, refs and state files of repository. git must have its GIT_DIR set to repository.
func readRepositoryState(git gitRunner, repository Repository) (*repositoryState, error) {
	s := &repositoryState{format: "sha1", files: map[string][]byte{}}
	// Git compares the content of any file that is not older than the index, so indexTime is recorded before the index is read.
	if info, err := os.Stat(filepath.Join(repository.GitDir, "index")); err == nil {
		s.indexTime = info.ModTime()
	}
	var configErr, indexErr error
	var group sync.WaitGroup
	group.Go(func() { configErr = s.readConfig(git) })
	group.Go(func() { indexErr = s.readIndex(git) })
	refsErr := errors.Join(s.readRefs(git), s.readFiles(git, repository))
	group.Wait()
	slices.Sort(s.tips)
	s.tips = slices.Compact(s.tips)
	return s, cmp.Or(configErr, indexErr, refsErr)
}

func (s *repositoryState) readConfig(git gitRunner) error {
	output, err := git.runCommand("", "config", "--list", "--null")
	for setting := range strings.SplitSeq(output, "\x00") {
		s.config = AppendSetting(s.config, setting)
		if setting == "extensions.objectformat\nsha256" {
			s.format = "sha256"
		}
		s.isTreeless = s.isTreeless || strings.Contains(setting, ".partialclonefilter\ntree:")
	}
	return err
}

func (s *repositoryState) readIndex(git gitRunner) error {
	output, err := git.runCommand("", "ls-files", "-z", "--stage", "--debug")
	if err == nil {
		s.index, err = parseIndex(output)
	}
	return err
}

// readRefs records the repository's refs in s. It skips refs to blobs and trees, whose paths are unknown and could be hidden.
func (s *repositoryState) readRefs(git gitRunner) error {
	output, err := git.runCommand("", "for-each-ref", "--format=%(objectname) %(refname) %(objecttype)/%(*objecttype) %(symref)")
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 4:
			s.files[fields[1]] = []byte("ref: " + fields[3] + "\n")
		case len(fields) == 3 && (fields[2] == "commit/" || fields[2] == "tag/commit"):
			s.refs = append(s.refs, fields[0]+" "+fields[1])
			s.tips = append(s.tips, fields[0])
			if fields[2] == "tag/commit" {
				s.tags = append(s.tags, fields[0])
			}
		}
	}
	return err
}

func (s *repositoryState) readFiles(git gitRunner, repository Repository) error {
	// Most of the files are optional, and git may have just removed one.
	var transientErr error
	readOptionalFile := func(dir, name string) []byte {
		data, err := readGitFile(dir, name)
		errclass.RecordTransient(&transientErr, err)
		return data
	}
	head := string(readOptionalFile(repository.GitDir, "HEAD"))
	if strings.Contains(head, "refs/heads/.invalid") { // With the reftable format, the HEAD file is only a placeholder.
		target, err := git.runCommand("", "symbolic-ref", "--quiet", "HEAD")
		head = "ref: " + target
		if err != nil { // HEAD is detached.
			head, err = git.runCommand("", "rev-parse", "HEAD")
		}
		if err != nil {
			return err
		}
	}
	s.addStateFile("HEAD", []byte(head))
	for _, name := range stateFiles {
		s.addStateFile(name, readOptionalFile(repository.GitDir, name))
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data := readOptionalFile(repository.CommonDir, name); data != nil {
			s.files[name] = data
		}
	}
	_ = fs.WalkDir(os.DirFS(repository.CommonDir), "logs/refs", func(name string, entry fs.DirEntry, err error) error {
		errclass.RecordTransient(&transientErr, err)
		if entry != nil && entry.Type().IsRegular() {
			s.addStateFile(name, readOptionalFile(repository.CommonDir, name))
		}
		return nil
	})
	return transientErr
}

// addStateFile stores data in s.files[name], with URL credentials redacted, and adds the object IDs in data to s.tips.
func (s *repositoryState) addStateFile(name string, data []byte) {
	if data == nil {
		return
	}
	var redacted []byte
	for line := range strings.Lines(string(data)) {
		redacted = append(redacted, safefs.RedactURLs(line)...)
	}
	s.files[name] = redacted
	for _, match := range leadingIDsPattern().FindAllStringSubmatch(string(data), -1) {
		s.tips = append(s.tips, slices.DeleteFunc(match[1:], func(id string) bool { return strings.Trim(id, "0") == "" })...)
	}
}

// resolveHEAD returns the ID of the current commit, or "" if the branch has no commits.
func (s *repositoryState) resolveHEAD() string {
	head := strings.TrimSpace(string(s.files["HEAD"]))
	branch, isSymbolic := strings.CutPrefix(head, "ref: ")
	if !isSymbolic {
		return leadingIDsPattern().FindString(head)
	}
	for _, line := range s.refs {
		if id, name, _ := strings.Cut(line, " "); name == branch {
			return id
		}
	}
	return ""
}
