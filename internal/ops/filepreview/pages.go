package filepreview

import (
	"context"
	"strconv"

	"skillmcp/internal/engine"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/runclock"
	"skillmcp/internal/safefs"
)

// Pages contains the images of consecutive pages of a document.
type Pages struct {
	Images     []imagefit.Image
	TotalCount int
	Notes      []string
}

// RenderPages renders file, a PDF or an Office file, from the 1-based page firstPage, up to the page limit of preview_file.
// Unlike [Previewer.PreviewFile], it writes nothing to the workspace.
func (p *Previewer) RenderPages(ctx context.Context, view *engine.View, file *safefs.File, firstPage int) (Pages, error) {
	j := &job{Previewer: p, view: view, path: file.Path, file: file}
	if err := j.parseRequest(Request{Pages: strconv.Itoa(firstPage) + "-"}); err != nil {
		return Pages{}, err
	}
	ctx, cancel := runclock.WithTimeoutCause(ctx, callTimeout, errTimeout)
	defer cancel()
	rendered, err := j.renderFile(ctx)
	if err != nil {
		return Pages{}, err
	}
	pages := Pages{TotalCount: rendered.totalCount, Notes: rendered.notes}
	for _, page := range rendered.pages {
		pages.Images = append(pages.Images, page.Image)
	}
	return pages, nil
}
