package preview

import (
	"context"
	"time"

	"skillmcp/internal/ops/filepreview"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/ops/run"
)

const (
	maxCachedRenderings = 8
	// renderWaitTimeout is the time after which a preview is returned without its images.
	renderWaitTimeout = 300 * time.Millisecond
	// failureLifetime is the time for which a failed rendering is cached. The cause can be external, such as a missing program.
	failureLifetime = 10 * time.Second
)

// FileRenderer renders the images of skill files in the background, and caches them by file version. It is safe for concurrent use.
type FileRenderer struct {
	lifetime   context.Context
	reader     *files.Reader
	previewer  *filepreview.Previewer
	renderings jobCache[renderKey, File]
}

type renderKey struct {
	version   uint64
	firstPage int
}

// NewFileRenderer returns a renderer whose jobs end when lifetime is done. It calls notifyDone when pending images are complete.
func NewFileRenderer(lifetime context.Context, reader *files.Reader, runner *run.Runner, notifyDone func()) *FileRenderer {
	return &FileRenderer{
		lifetime: lifetime, reader: reader, previewer: filepreview.New(reader, runner),
		renderings: newJobCache[renderKey, File](maxCachedRenderings, notifyDone),
	}
}

// awaitImages returns the result of render, which runs once for each key. It waits for at most renderWaitTimeout.
func (r *FileRenderer) awaitImages(ctx context.Context, key renderKey, render func() (filepreview.Pages, error)) File {
	result, isDone := r.renderings.awaitResult(ctx, key, renderWaitTimeout, func() File {
		pages, err := render()
		if err != nil {
			time.AfterFunc(failureLifetime, func() { r.renderings.jobs.Remove(key) })
		}
		return File{Pages: pages, ImageErr: err}
	})
	result.IsPending = !isDone
	return result
}
