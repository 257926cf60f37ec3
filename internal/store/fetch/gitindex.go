package fetch

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"skillmcp/internal/environ"
	"skillmcp/internal/proctree"
	"skillmcp/internal/store/unpack"
)

// gitIndex provides what a checkout on Windows loses: executable bits, symlinks and the committed line endings.
type gitIndex struct {
	// runGit returns the output of git in the work tree. It returns "" if git is missing or fails, so that no file is converted.
	runGit func(args ...string) string
	// convertsNewFiles is true if core.autocrlf removes CRLF from a file when the file is added.
	convertsNewFiles bool
	// conversions is keyed by the slash-separated path in the work tree.
	conversions map[string]conversion
}

// newGitIndex returns the index of the git work tree at dir. git runs with the environment env.
func newGitIndex(ctx context.Context, env *environ.Env, dir string) *gitIndex {
	runGit := func(args ...string) string {
		output, err := proctree.ReadOutput(buildGitCommand(ctx, env, dir, args...))
		if err != nil {
			slog.Debug("git failed in a directory source", "args", args, "error", err)
			return ""
		}
		return string(output)
	}
	autoCRLF := strings.TrimSpace(runGit("config", "--type=bool-or-str", "core.autocrlf"))
	return &gitIndex{runGit, autoCRLF == "true" || autoCRLF == "input", map[string]conversion{}}
}

// loadPath adds the conversions of the file or directory at name. It does nothing if x is nil.
func (x *gitIndex) loadPath(name string) {
	if x == nil {
		return
	}
	for line := range strings.SplitSeq(x.runGit("ls-files", "-z", "--stage", "--eol", "--cached", "--others", "--", name), "\x00") {
		// A line is "[MODE ID STAGE\t]i/ENDING w/ENDING attr/ATTRIBUTES\tPATH". A name with a tab is invalid in a source.
		metadata, file, _ := strings.CutLast(line, "\t")
		fields := strings.Fields(metadata)
		hasField := func(values ...string) bool {
			return slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(values, field) })
		}
		var c conversion
		switch {
		case hasField("120000"): // Without the symlink privilege, git writes a file that contains the target.
			c.kind = unpack.Symlink
		case hasField("100755"):
			c.kind = unpack.Executable
		}
		isText := hasField("attr/text", "attr/text=auto") || x.convertsNewFiles && !hasField("attr/-text")
		isCommittedWithLF := hasField("i/lf") || hasField("i/", "i/none") && isText
		if isCommittedWithLF && hasField("w/crlf", "w/mixed") && !hasField("eol=crlf") { // With eol=crlf, every system has CRLF.
			c.lineEnding = "\n"
		}
		x.conversions[file] = c
	}
}
