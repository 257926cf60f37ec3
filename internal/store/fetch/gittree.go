package fetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"skillmcp/internal/proctree"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// unpackTree unpacks the blobs below f.Path in the commit f.Commit into f.
func (r *repository) unpackTree(ctx context.Context, f *Content) error {
	return r.runGitPipe(ctx, []string{"cat-file", "--batch"}, func(stdin io.Writer, stdout *bufio.Reader) error {
		blobs := &blobReader{stdin: stdin, stdout: stdout}
		listings := map[string][]unpack.Entry{}
		runListing := func(args ...string) (entries []unpack.Entry, err error) {
			key := strings.Join(args, "\x00")
			if entries, isCached := listings[key]; isCached {
				return entries, nil
			}
			err = r.runGitPipe(ctx, append([]string{"ls-tree", "-l", "-z"}, args...), func(_ io.Writer, listing *bufio.Reader) (err error) {
				entries, err = parseTreeListing(listing, f, blobs)
				return err
			})
			listings[key] = entries
			return entries, err
		}
		return f.unpackSubdir(ctx, gitTree{f.Commit, runListing}, f.Path)
	})
}

// gitTree is the [unpack.FileTree] of a commit.
type gitTree struct {
	commit string
	// runListing returns the blobs that "git ls-tree" lists with args. The caller must not modify them.
	runListing func(args ...string) ([]unpack.Entry, error)
}

func (t gitTree) FindEntry(name string) (entry *unpack.Entry, _ error) {
	entries, err := t.runListing(t.commit, "--", name)
	if len(entries) == 1 {
		entry = &entries[0]
	}
	return entry, err
}

func (t gitTree) ListEntries(dir string) ([]unpack.Entry, error) {
	args := []string{"-r", "-t", t.commit}
	if dir != "" {
		args = append(args, "--", dir+"/")
	}
	entries, err := t.runListing(args...)
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Name = strings.TrimPrefix(entries[i].Name, dir+"/")
	}
	return entries, err
}

// runGitPipe runs git with args, and calls exchangeData with its standard input and output. If exchangeData fails, it
// terminates git and returns that error. Otherwise it returns an error if git fails.
func (r *repository) runGitPipe(ctx context.Context, args []string, exchangeData func(io.Writer, *bufio.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := r.buildCommand(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	tree, startErr := proctree.Start(cmd)
	if err := errors.Join(stdinErr, stdoutErr, startErr); err != nil {
		return err
	}
	err := exchangeData(stdin, bufio.NewReaderSize(stdout, 64<<10))
	_ = stdin.Close()
	if err != nil {
		cancel()
	}
	if waitErr := tree.Wait(); err == nil && waitErr != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], waitErr, text.Truncate(text.CollapseWhitespace(stderr.String()), 1000))
	}
	return err
}

// parseTreeListing parses the output of "git ls-tree -l -z" into entries that are read from blobs. It adds a note
// to f for each submodule. Directories count toward unpack.MaxEntryCount, because a few tree objects can describe billions of them.
func parseTreeListing(listing *bufio.Reader, f *Content, blobs *blobReader) (entries []unpack.Entry, err error) {
	kindByMode := map[string]unpack.Kind{"100644": unpack.Regular, "100755": unpack.Executable, "120000": unpack.Symlink}
	for range unpack.MaxEntryCount + 1 {
		line, err := listing.ReadSlice(0)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		metadata, name, _ := strings.Cut(strings.TrimSuffix(string(line), "\x00"), "\t")
		fields := strings.Fields(metadata) // the fields are mode, type, object ID and size
		if err != nil || len(fields) != 4 {
			return nil, errors.New("cannot parse the output of git ls-tree")
		}
		switch fields[1] {
		case "commit":
			f.Notes = append(f.Notes, fmt.Sprintf("The submodule %s was skipped; add it as a separate source.", text.Quote(name)))
		case "blob":
			size, err := strconv.ParseInt(fields[3], 10, 64)
			if err != nil || kindByMode[fields[0]] == "" {
				return nil, fmt.Errorf("git cannot read %s", text.Quote(name))
			}
			openContent := func() (io.ReadCloser, error) { return blobs.openBlob(fields[2], size) }
			entries = append(entries, unpack.Entry{Name: name, Kind: kindByMode[fields[0]], Size: size, OpenContent: openContent})
		}
	}
	return nil, unpack.ErrTooManyEntries
}

// blobReader reads blobs, one at a time, from a running "git cat-file --batch".
type blobReader struct {
	stdin    io.Writer
	stdout   *bufio.Reader
	previous *io.LimitedReader
}

// openBlob returns a reader for the blob with the object ID id and a length of size bytes. It invalidates
// the reader of the previous blob.
func (b *blobReader) openBlob(id string, size int64) (io.ReadCloser, error) {
	if b.previous != nil { // discard the unread bytes and the trailing newline
		if _, err := b.stdout.Discard(int(b.previous.N) + 1); err != nil {
			return nil, err
		}
	}
	fmt.Fprintln(b.stdin, id) // a write error causes a header mismatch below
	if header, _ := b.stdout.ReadString('\n'); header != fmt.Sprintf("%s blob %d\n", id, size) {
		return nil, errors.New("git cat-file did not return the blob")
	}
	b.previous = &io.LimitedReader{R: b.stdout, N: size}
	return io.NopCloser(b.previous), nil
}
