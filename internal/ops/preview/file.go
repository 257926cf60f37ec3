package preview

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"skillmcp/internal/document"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/ops/filepreview"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

const (
	// maxSourceSize is the maximum size in bytes of a file that is shown as text.
	maxSourceSize = 4 * skill.MaxFileSize
	// sampleSize is the number of leading bytes that identify the format of a file.
	sampleSize = 8 << 10
)

// File is the preview of one file of a skill. It can have both images and text.
type File struct {
	filepreview.Pages
	// ImageErr is set if the file has an image form that could not be rendered.
	ImageErr error
	// IsPending is true if the images are still being rendered.
	IsPending bool
	Text      string
	// IsExtracted is true if Text was extracted from a document, and is not the source of the file.
	IsExtracted bool
}

// PreviewFile returns the preview of the file called name in s. For a document, the images start at the 1-based page firstPage.
// An SVG file is returned unchanged as an image, so the caller must display it in a way that runs no script.
func (r *FileRenderer) PreviewFile(ctx context.Context, s *Skill, name string, firstPage int) (File, error) {
	if slices.Contains(strings.Split(name, "/"), "..") || strings.HasPrefix(name, "/") {
		return File{}, errors.New("the path is not one of the skill's files")
	}
	file, err := s.FS.Open(s.ResolvePath(name))
	if err != nil {
		return File{}, safefs.UnwrapPathError(err)
	}
	defer file.Close()
	sample := make([]byte, sampleSize)
	size, _ := file.File.(io.ReaderAt).ReadAt(sample, 0) // The next read of the file reports a read error.
	sample = sample[:size]
	extension := strings.ToLower(path.Ext(name))
	key := renderKey{version: safefs.GetVersion(file.Info).Hash(file.Path), firstPage: firstPage}
	renderPages := func() (filepreview.Pages, error) { return r.renderDocument(s, name, firstPage) }
	switch {
	case document.IsPDF(file):
		return r.awaitImages(ctx, key, renderPages), nil
	case imagefit.IsImage(sample):
		return r.awaitImages(ctx, key, func() (filepreview.Pages, error) { return r.renderImage(s, name) }), nil
	case document.FindOfficeFormat(extension) != nil && bytes.ContainsRune(sample, 0):
		result := r.awaitImages(ctx, key, renderPages)
		extracted, err := r.reader.Documents.ExtractText(ctx, s.view.Settings, file, false)
		if err == nil { // Otherwise the images show the file, or result.ImageErr says why they cannot.
			result.Text = extracted.Content
			result.IsExtracted = true
		}
		return result, nil
	}
	if err := document.CheckBinaryFormat(file.Path, sample); err != nil {
		return File{}, err
	}
	return readSource(s, name, extension)
}

// readSource returns the preview of the text file called name in s.
func readSource(s *Skill, name, extension string) (File, error) {
	data, err := s.ReadFile(name, maxSourceSize)
	if err != nil {
		return File{}, err
	}
	var result File
	if extension == ".svg" {
		result.Images = []imagefit.Image{{MIMEType: "image/svg+xml", Data: data}}
	}
	decoded, err := text.Decode(data)
	result.Text = string(decoded)
	return result, err
}

func (r *FileRenderer) renderDocument(s *Skill, name string, firstPage int) (filepreview.Pages, error) {
	file, err := s.FS.Open(s.ResolvePath(name))
	if err != nil {
		return filepreview.Pages{}, err
	}
	defer file.Close()
	return r.previewer.RenderPages(r.lifetime, s.view, file, firstPage)
}

func (r *FileRenderer) renderImage(s *Skill, name string) (filepreview.Pages, error) {
	data, err := s.ReadFile(name, files.MaxFileSize)
	if err != nil {
		return filepreview.Pages{}, err
	}
	image, err := r.reader.Images.FitToLimits(r.lifetime, data)
	if err != nil {
		return filepreview.Pages{}, err
	}
	return filepreview.Pages{Images: []imagefit.Image{image}}, nil
}
