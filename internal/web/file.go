package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"html/template"
	"strconv"
	"strings"

	"skillmcp/internal/imagefit"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// fileView is the preview of one file of the selected skill.
type fileView struct {
	preview.File
	Name string
	// Lines contains the source of a text file.
	Lines        []string
	SelectedLine int
	IsTruncated  bool
	// FirstPage and LastPage are the numbers of the displayed pages of a document.
	FirstPage, LastPage int
	FirstURL, NextURL   string
}

// loadFile returns the file of p.Skill that the parameters select. The result has a name even if the error is non-nil.
func (h *Handler) loadFile(ctx context.Context, p *page) (*fileView, error) {
	f := &fileView{Name: cmp.Or(p.GetParam("file"), skill.MainFile), FirstPage: p.getNumberParam("page", 1)}
	f.SelectedLine = p.getNumberParam("line", 0)
	var err error
	f.File, err = h.files.PreviewFile(ctx, p.Skill.Skill, f.Name, f.FirstPage)
	f.Text, f.IsTruncated = truncateText(text.NormalizeLineEndings(f.Text))
	if f.Text != "" && !f.IsExtracted {
		f.Lines = strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n")
	}
	f.LastPage = f.FirstPage + len(f.Images) - 1
	if f.FirstPage > 1 {
		f.FirstURL = p.BuildTabURL("view", "source", "file", f.Name)
	}
	if f.LastPage < f.TotalCount {
		f.NextURL = p.BuildTabURL("view", "source", "file", f.Name, "page", strconv.Itoa(f.LastPage+1))
	}
	return f, err
}

// formatImageURL returns image as a data URL for an img element, in which a browser runs no script of an SVG file.
func formatImageURL(image imagefit.Image) template.URL {
	return template.URL("data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data))
}
