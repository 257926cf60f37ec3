package gitview

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

const (
	// These limits apply to one git command. The most expensive command is the first scan of a repository's history.
	commandTimeout   = 20 * time.Minute
	maxCommandMemory = 4 << 30
	maxOutputBytes   = 1 << 30
)

var errOutputLimit = errors.New("the output is over the limit of " + text.FormatSize(maxOutputBytes))

// gitRunner runs git for the server. These git processes are also sandboxed, because an untrusted repository can configure programs
// to run, and other repositories to read objects from.
type gitRunner struct {
	sandbox    *sandbox.Runner
	program    string
	env        []string
	access     sandbox.Access
	unconfined bool
}

// cloneWithEnv returns a copy of g that also sets the variables in env.
func (g gitRunner) cloneWithEnv(env ...string) gitRunner {
	g.env = append(env, g.env...)
	return g
}

// newUnconfinedRunner returns a copy of g that runs git unconfined, which is faster.
// Use it only for a git directory that this package has written.
func (g gitRunner) newUnconfinedRunner() gitRunner {
	g.unconfined = true
	return g
}

// runCommand runs git with args and with input as its stdin, and returns its stdout.
func (g gitRunner) runCommand(input string, args ...string) (string, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	stdout, stderr := &limitedBuffer{cancel: cancel}, &limitedBuffer{cancel: cancel}
	exit, err := g.sandbox.Run(ctx, sandbox.Command{
		Args: append([]string{g.program, "-c", "core.fsmonitor=false"}, args...),
		Env: append([]string{
			"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
			"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=0", "LC_ALL=C",
		}, g.env...),
		Dir: g.access.WritePaths[0], Stdin: strings.NewReader(input), Stdout: stdout, Stderr: stderr,
		Access: g.access, Timeout: commandTimeout, MaxMemory: maxCommandMemory, Unconfined: g.unconfined,
	})
	switch {
	case err != nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case exit.StopReason != nil:
		err = exit.StopReason
	case exit.Code != 0:
		err = errors.New(text.Truncate(text.CollapseWhitespace(safefs.RedactURLs(stderr.data.String())), 500))
	default:
		return stdout.data.String(), nil
	}
	return "", fmt.Errorf("git %s failed: %w", args[0], err)
}

// limitedBuffer buffers a command's output, and calls cancel if the size would exceed maxOutputBytes.
type limitedBuffer struct {
	data   strings.Builder
	cancel context.CancelCauseFunc
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > maxOutputBytes {
		b.cancel(errOutputLimit)
		return 0, errOutputLimit
	}
	return b.data.Write(p)
}

// splitObjectsByPresence partitions ids by whether each object exists in the repository.
func (g gitRunner) splitObjectsByPresence(ids []string) (present, missing []string, err error) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	output, err := g.runCommand(joinLines(ids), "cat-file", "--buffer", "--batch-check=%(objectname)")
	for line := range strings.Lines(output) {
		if id, isMissing := strings.CutSuffix(line, " missing\n"); isMissing {
			missing = append(missing, id)
		} else {
			present = append(present, strings.TrimSpace(line))
		}
	}
	return present, missing, err
}

// readBlobs returns the content of each blob in ids, keyed by ID. It omits missing blobs.
func (g gitRunner) readBlobs(ids []string) (map[string][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	output, err := g.runCommand(joinLines(ids), "cat-file", "--buffer", "--batch=%(objectname) %(objectsize)")
	blobs := map[string][]byte{}
	for rest := []byte(output); len(rest) > 0; {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte("\n"))
		id, sizeText, _ := strings.Cut(string(header), " ")
		if size, err := strconv.Atoi(sizeText); err == nil { // For a missing blob, sizeText is "missing".
			blobs[id], rest = rest[:size], rest[size+1:]
		}
	}
	return blobs, err
}

// packObjects writes the objects in ids to new packs in packDir. It skips missing objects.
func (g gitRunner) packObjects(ids []string, packDir string) error {
	present, _, err := g.splitObjectsByPresence(ids) // A partial clone lacks some objects.
	if err != nil || len(present) == 0 {
		return err
	}
	// Existing deltas are reused, and --window=0 skips the slow search for new deltas.
	_, err = g.runCommand(joinLines(present), "pack-objects",
		"--quiet", "--window=0", "--compression=1", "--delta-base-offset", "--max-pack-size=2g", packDir+"/pack")
	return err
}

func joinLines(lines []string) string { return strings.Join(lines, "\n") + "\n" }
