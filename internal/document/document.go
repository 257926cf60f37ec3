// Package document extracts the text of PDFs and Office files, and renders the pages of PDFs. Start at [Reader].
package document

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/document/office"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/fair"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
)

// extractionTimeout is the timeout for text extraction. It is below the 60 s after which clients cancel a call.
const extractionTimeout = 55 * time.Second

// ErrNotDocument is the error for a file that is neither a PDF nor an Office file.
var ErrNotDocument = office.ErrNotOffice

// Reader extracts text from documents and renders the pages of PDFs. It is safe for concurrent use.
type Reader struct {
	renderer *pdf.Renderer
	// officeSlots limits the number of concurrent extractions in this process, and so their memory.
	officeSlots *fair.Semaphore
	// lastText caches the most recent extraction, so that it is not repeated for each page of a tool result.
	lastText atomic.Pointer[Text]
}

// NewReader returns a reader that runs MuPDF through renderer.
func NewReader(renderer *pdf.Renderer) *Reader {
	slotCount := int64(min(max(2, runtime.GOMAXPROCS(0)), 4))
	return &Reader{renderer: renderer, officeSlots: fair.NewSemaphore(slotCount, slotCount/2)}
}

// RenderPDF calls handlePage for each page of file that options selects. settings determines the font directories and sandbox mode.
func (r *Reader) RenderPDF(
	ctx context.Context, settings *config.Settings, file *safefs.File, options pdf.Options, handlePage func(pdf.Page) error,
) error {
	diskFile, ok := file.File.(*os.File)
	if !ok {
		return errors.New("the PDF is not a file on disk")
	}
	options.FontDirs = r.renderer.ListFontDirs(settings.Env, settings.Home)
	options.Unconfined = !settings.Sandbox
	return sandbox.AddAdvice(r.renderer.Render(ctx, diskFile, options, handlePage), settings.DescribeSandboxOptOut())
}

// ExtractText returns the text of file, or [ErrNotDocument]. If isPlain is true, the text of an Office file has no markup or comments.
func (r *Reader) ExtractText(ctx context.Context, settings *config.Settings, file *safefs.File, isPlain bool) (result *Text, err error) {
	isPDF := IsPDF(file)
	if !isPDF && !hasSignature(file, zipSignature, CompoundSignature) {
		return nil, ErrNotDocument
	}
	cacheKey := safefs.GetCacheKey(file.Path, file.Info)
	if isPlain {
		cacheKey = 0
	}
	if last := r.lastText.Load(); last != nil && cacheKey != 0 && last.cacheKey == cacheKey {
		return last, nil
	}
	if isPDF {
		result, err = r.extractPDF(ctx, settings, file)
	} else {
		result, err = r.extractOffice(ctx, file, isPlain)
	}
	if err != nil {
		return nil, err
	}
	result.cacheKey = cacheKey
	r.lastText.Store(result)
	return result, nil
}
