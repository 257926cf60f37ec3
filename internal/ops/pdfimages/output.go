package pdfimages

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"skillmcp/internal/document/pdf"
	"skillmcp/internal/errclass"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/workspace"
)

// outputDir is the output directory of one call. The directory is created only after all pages are rendered.
type outputDir struct {
	files *workspace.Files
	// renderID identifies the PDF's version and the resolution. It is embedded in each image.
	renderID    string
	path        string // empty until commitPages, unless the request specifies output_dir
	defaultName string

	batch        *workspace.Batch
	initialPages map[string]string // the result of scanPages before the first page is staged
	stagedNames  []string
}

var getPageNamePattern = text.NewLazyRegexp(`^page-\d{3,}\.jpg$`)

// scanPages returns the render ID of each page file in dir, keyed by file name. The ID is "" for a file that this tool did
// not write. If scanPages returns an error, the call must abort, to avoid overwriting a user's file.
func (o *outputDir) scanPages(dir string) (map[string]string, error) {
	renderIDs := map[string]string{}
	entries, _, err := safefs.ListDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing %s: %w", text.FormatPath(dir), err)
	}
	for _, entry := range entries {
		if !getPageNamePattern().MatchString(entry.Name()) {
			continue
		}
		var data []byte
		if entry.Type().IsRegular() {
			data, err = safefs.ReadFile(o.files, filepath.Join(dir, entry.Name()), 4*files.MaxFileSize)
			if errclass.IsTransient(err) {
				return nil, err
			}
		}
		renderIDs[entry.Name()] = pdf.ReadRenderID(data)
	}
	return renderIDs, nil
}

// isReusable reports whether dir contains at least one page, and all its pages match o.renderID.
// A directory that contains other pages is not reused, because other files may reference them.
func (o *outputDir) isReusable(dir string) bool {
	renderIDs, err := o.scanPages(dir)
	for _, renderID := range renderIDs {
		if renderID != o.renderID {
			return false
		}
	}
	return len(renderIDs) > 0 || errclass.IsTransient(err) // commitPages scans dir again
}

func (o *outputDir) startBatch() (err error) {
	if o.path != "" {
		o.initialPages, err = o.scanPages(o.path)
	}
	if err == nil {
		o.batch, err = o.files.NewBatch()
	}
	return err
}

// stagePage writes page to a temporary directory, and returns the name of its file.
func (o *outputDir) stagePage(page pdf.Page) (name string, err error) {
	if o.batch == nil {
		if err := o.startBatch(); err != nil {
			return "", fmt.Errorf("creating the output directory: %w", err)
		}
	}
	name = fmt.Sprintf("page-%0*d.jpg", max(3, len(fmt.Sprint(page.TotalCount))), page.Number)
	if err := o.checkReplaceable(o.initialPages, name); err != nil { // fail before the remaining pages are rendered
		return "", err
	}
	if err := o.batch.AddFile(name, page.JPEG); err != nil {
		return "", fmt.Errorf("writing %s: %w", name, err)
	}
	o.stagedNames = append(o.stagedNames, name)
	return name, nil
}

// checkReplaceable returns an error if renderIDs maps name to "", which marks a file that this tool did not write.
func (o *outputDir) checkReplaceable(renderIDs map[string]string, name string) error {
	if renderID, exists := renderIDs[name]; exists && renderID == "" {
		path := text.FormatPath(filepath.Join(o.path, name))
		return fmt.Errorf("%s exists, and is not an unchanged page from this tool; choose another output_dir, or omit it", path)
	}
	return nil
}

// commitPages moves the staged pages to o.path, and deletes the pages whose render ID is stale.
// notes reports the number of deleted pages and of retained existing pages.
func (o *outputDir) commitPages() (notes []string, err error) {
	if o.path == "" {
		o.path, err = o.files.CreateUniqueDir(o.defaultName, o.isReusable)
		if err != nil {
			return nil, fmt.Errorf("creating the output directory: %w", err)
		}
		defer func() {
			if err != nil {
				_ = syscall.Rmdir(o.path) // otherwise a retry would use the next numeric suffix
			}
		}()
	}
	renderIDs, err := o.scanPages(o.path) // the user or another call may have modified o.path since the first scan
	if err != nil {
		return nil, err
	}
	for _, name := range o.stagedNames {
		if err := o.checkReplaceable(renderIDs, name); err != nil {
			return nil, err
		}
		delete(renderIDs, name)
	}
	var staleNames []string
	var currentCount, foreignCount int
	for name, renderID := range renderIDs {
		switch renderID {
		case o.renderID:
			currentCount++
		case "":
			foreignCount++
		default:
			staleNames = append(staleNames, name)
		}
	}
	addNote := func(format string, pageCount int) {
		if pageCount > 0 {
			notes = append(notes, fmt.Sprintf(format, text.FormatCount(pageCount, "page")))
		}
	}
	addNote("Removed from the directory: %s of an earlier rendering.", len(staleNames))
	addNote("The directory also has %s of this PDF from an earlier call.", currentCount)
	addNote("The directory also has %s that this tool did not write, or that changed.", foreignCount)
	return notes, o.batch.Commit(o.path, staleNames)
}

func (o *outputDir) discardStagedPages() {
	if o.batch != nil {
		o.batch.Close()
	}
}
