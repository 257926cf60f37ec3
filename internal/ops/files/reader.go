// Package files implements the tools that read, list and write files. Other operations read files for the model
// through its [Reader].
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"skillmcp/internal/document"
	"skillmcp/internal/engine"
	"skillmcp/internal/fair"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/files/textpage"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// MaxFileSize is the maximum size in bytes of a file that is read into memory. It is sufficient for large photographs.
const MaxFileSize = 32 << 20

// Reader reads files for the model, subject to a shared memory budget. It is safe for concurrent use.
type Reader struct {
	Documents *document.Reader
	Images    *imagefit.Fitter
	// fileMemory must be acquired before the memory for a decoded image, to prevent a deadlock.
	fileMemory *fair.Semaphore
}

// NewReader returns a reader that uses documents to extract the text of PDFs and Office files.
func NewReader(documents *document.Reader) *Reader {
	return &Reader{Documents: documents, Images: imagefit.NewFitter(), fileMemory: fair.NewSemaphore(fileMemoryBudget, fileMemoryBudget)}
}

// Content is the tool result for a file or a directory listing.
type Content struct {
	ops.Result
	IsDir, IsImage bool
}

// ReadOptions selects the part of a file or directory to return.
type ReadOptions struct {
	textpage.Selection
	// Encoding is the label of the encoding of a text file that is not Unicode.
	Encoding string
	// NextCall describes the tool call that returns the next page, for use in the page footer.
	NextCall string
	// If SkipsImage is true, reading an image sets Content.IsImage but does not decode the image.
	SkipsImage bool
}

// formatNextStep returns the part of a page footer that names the next call, with the arguments that must be repeated.
func (o ReadOptions) formatNextStep() string {
	nextStep := "For more, call " + o.NextCall
	if o.Encoding != "" {
		nextStep += ", encoding " + text.Quote(o.Encoding)
	}
	if o.EndLine > 0 {
		nextStep += fmt.Sprint(", end_line ", o.EndLine)
	}
	return nextStep
}

// location identifies a file or directory in a file system.
type location struct {
	fsys        safefs.FS
	path        string
	displayPath string
	readDir     func() ([]safefs.Entry, error)
}

func newLocation(fsys safefs.FS, path string) location {
	return location{fsys, path, path, func() ([]safefs.Entry, error) { return fsys.ReadDir(path) }}
}

// ReadPath reads the file or directory at path, which is absolute or a skill URI.
func (r *Reader) ReadPath(ctx context.Context, view *engine.View, path string, options ReadOptions) (Content, error) {
	if !skilluri.IsURI(path) {
		return r.readLocation(ctx, view, newLocation(view.Files, path), options)
	}
	name, pathInSkill, err := skilluri.Parse(path)
	if err != nil {
		return Content{}, err
	}
	entry, err := view.ResolveName(name, engine.Model)
	if err != nil {
		return Content{}, err
	}
	return r.readPathInSkill(ctx, view, view.GuardEntry(entry), pathInSkill, options)
}

// readLocation reads target, and returns a page of text, an image, or a page of a directory listing.
func (r *Reader) readLocation(ctx context.Context, view *engine.View, target location, options ReadOptions) (content Content, err error) {
	file, err := r.OpenFile(ctx, view, target.fsys, target.path)
	if errors.Is(err, safefs.ErrIsDir) {
		return formatListing(target, options)
	}
	if err != nil {
		return content, err
	}
	defer file.Close()
	content.IsImage = isImage(file.sample)
	switch {
	case content.IsImage && options.SkipsImage:
		return content, nil
	case content.IsImage:
		image, err := r.Images.FitToLimits(ctx, file.data)
		content.Text = strings.TrimSuffix(text.FormatPath(target.displayPath)+", "+image.Note, ", ")
		if image.IsScaled && view.Settings.AllowsFileTools() && !view.Settings.ExcludesTool("preview_file") {
			content.Text += ". preview_file shows a long image in parts, and a region in more detail."
		}
		content.Images = []imagefit.Image{image}
		return content, err
	}
	source, err := file.OpenText(options.Encoding)
	if err != nil {
		return content, err
	}
	content.Text, err = source.ReadPage(options.Selection, options.formatNextStep())
	return content, err
}

// formatListing returns a page of the entries of the directory dir.
func formatListing(dir location, options ReadOptions) (Content, error) {
	entries, err := dir.readDir()
	if err != nil {
		return Content{}, err
	}
	var listing strings.Builder
	fmt.Fprintf(&listing, "%s contains %s", text.FormatPath(dir.displayPath), text.FormatCount(len(entries), "item"))
	for _, entry := range entries {
		if entry.IsDir {
			fmt.Fprintf(&listing, "\n- %s/", text.FormatPath(entry.Name))
		} else {
			fmt.Fprintf(&listing, "\n- %s (%s)", text.FormatPath(entry.Name), text.FormatSize(entry.Size))
		}
	}
	page, err := ops.GetPage(listing.String(), options.Offset, options.formatNextStep())
	return Content{Text: page, IsDir: true}, err
}

// WrapReadError wraps err, which resulted from reading path, with the path and any suggested next step for the model.
func WrapReadError(view *engine.View, path string, err error) error {
	return fmt.Errorf("cannot read %s: %w", text.Quote(path), addListingHint(view, err))
}

// addListingHint adds a next step to err if it reports a missing file.
func addListingHint(view *engine.View, err error) error {
	if errors.Is(err, fs.ErrNotExist) && view.Settings.AllowsFileTools() && !view.Settings.ExcludesTool("list_files") {
		return fmt.Errorf("%w; list_files shows the existing files", err)
	}
	return err
}
