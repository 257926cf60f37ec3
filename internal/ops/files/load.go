package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"skillmcp/internal/document"
	"skillmcp/internal/engine"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/ops/files/textpage"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// maxWholeTextSize is the maximum size in bytes of a text file that is decoded whole.
const maxWholeTextSize = 64 << 20

// File is a file that is open for the model. It is a document, an image, or else possibly text.
type File struct {
	// Document is the extracted text of a PDF or an Office file, and nil for other files.
	Document *document.Text

	path    string
	sample  []byte // the first textpage.SampleSize bytes
	data    []byte // nil if the file is a document, or is read through diskFile
	content *io.SectionReader
	// diskFile is set for a large file, of which only the requested part is read.
	diskFile *safefs.File
	budget   *budgetedFS
}

// errNotLoaded aborts reading a file into memory.
var errNotLoaded = errors.New("the file is not read into memory")

// OpenFile opens the file at path in fsys. It returns an error for the main file of a user-only skill. The caller must close the result.
func (r *Reader) OpenFile(ctx context.Context, view *engine.View, fsys safefs.FS, path string) (*File, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	f := &File{budget: r.newBudgetedFS(ctx, fsys)}
	openForLoading := func(path string) (*safefs.File, error) {
		file, err := fsys.Open(path)
		if err != nil {
			return nil, err
		}
		f.path = file.Path
		f.Document, err = r.Documents.ExtractText(ctx, view.Settings, file, false)
		switch {
		case !errors.Is(err, document.ErrNotDocument):
			_ = file.Close()
			return nil, cmp.Or(err, errNotLoaded)
		case f.startStreaming(view, file):
			return nil, errNotLoaded
		}
		return f.budget.reserveMemory(file)
	}
	data, resolvedPath, err := safefs.ReadStableFile(openForLoading, path, MaxFileSize, view.FindByFile(path) != nil)
	if errors.Is(err, errNotLoaded) {
		return f, nil
	}
	if err == nil {
		err = CheckNotUserOnly(view, resolvedPath, data)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	f.data = data
	f.sample = data[:min(len(data), textpage.SampleSize)]
	f.content = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	return f, nil
}

// startStreaming makes f read from file on demand, and returns true. It returns false if file must be read whole,
// because it is small, is an image or may define a skill.
func (f *File) startStreaming(view *engine.View, file *safefs.File) bool {
	_, isSeekable := file.File.(io.ReaderAt)
	if !isSeekable || file.Info.Size() <= maxSmallFileSize || view.FindByFile(file.Path) != nil || view.FindCandidate(file.Path) != nil {
		return false
	}
	if f.readSample(file) != nil || isImage(f.sample) {
		return false
	}
	f.diskFile = file
	return true
}

// readSample sets f.content to the content of file, which must implement [io.ReaderAt], and reads f.sample from it.
func (f *File) readSample(file *safefs.File) error {
	f.content = io.NewSectionReader(file.File.(io.ReaderAt), 0, file.Info.Size())
	f.sample = make([]byte, min(file.Info.Size(), textpage.SampleSize))
	_, err := io.ReadFull(io.NewSectionReader(f.content, 0, f.content.Size()), f.sample)
	return err
}

// writeText writes the content of the text file to out as UTF-8. encoding is as in [File.OpenText].
// file must implement [io.ReaderAt]. The notes report replaced bytes.
func writeText(file *safefs.File, encoding string, out io.Writer) (notes []string, err error) {
	f := &File{path: file.Path}
	if err := f.readSample(file); err != nil {
		return nil, err
	}
	content, notes, err := f.ReadText(encoding)
	if err == nil {
		_, err = io.WriteString(out, content)
	}
	return notes, err
}

// isImage reports whether a file that starts with sample is a supported image. A text can start with a signature such as "GIF89a".
func isImage(sample []byte) bool {
	return imagefit.IsImage(sample) && (bytes.IndexByte(sample, 0) >= 0 || !utf8.Valid(sample[:min(len(sample), 4)]))
}

// Close releases the memory reservation or the descriptor of f.
func (f *File) Close() {
	f.budget.releaseBudget()
	if f.diskFile != nil {
		_ = f.diskFile.Close()
	}
}

// OpenText returns the text of f. encoding is the parameter of a tool, and may be empty.
func (f *File) OpenText(encoding string) (*textpage.Source, error) {
	if f.Document != nil {
		return textpage.NewStringSource(f.Document.Content), nil
	}
	if err := document.CheckBinaryFormat(f.path, f.sample); err != nil {
		return nil, err
	}
	return textpage.NewSource(f.content, f.sample, encoding)
}

// ReadText returns the whole text of f, as [textpage.Source.ReadAll] does. The notes report the bytes that encoding replaced.
func (f *File) ReadText(encoding string) (content string, notes []string, err error) {
	source, err := f.OpenText(encoding)
	if err != nil {
		return "", nil, err
	}
	content, hasReplacements, err := source.ReadAll(maxWholeTextSize)
	if hasReplacements && encoding != "" {
		notes = []string{"some bytes are not valid " + encoding + "; if words are missing, try another encoding"}
	}
	return content, notes, err
}

// CheckNotUserOnly returns an error if data, the content of path, defines a user-only skill.
// It parses data, because the file may have changed since view was built.
func CheckNotUserOnly(view *engine.View, path string, data []byte) error {
	if entry := view.FindByFile(path); entry != nil {
		isUserOnly := entry.UserOnly
		if doc, err := skill.Parse(data); err == nil {
			isUserOnly = doc.UserOnly
		}
		if isUserOnly || entry.Decision.UserOnly {
			return engine.NewUserOnlyError(entry.Name, entry.Decision)
		}
		return nil
	}
	candidate := view.FindCandidate(path)
	if candidate == nil || candidate.MayBeDocument || safefs.IsWithinDir(view.Settings.Workspace, path) {
		return nil
	}
	if subject, isUserOnly, _ := candidate.IdentifySkill(data); isUserOnly {
		return engine.NewUserOnlyError(subject.Name, policy.Decision{})
	}
	return nil
}
