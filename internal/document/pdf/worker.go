//go:build cgo

package pdf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"skillmcp/internal/document/pdf/jpegenc"
	"skillmcp/internal/environ"
)

// maxBitmapBytes limits the total size of the bitmaps of the pages that are rendered concurrently.
const maxBitmapBytes = 512 << 20

// worker is the state of the child process. Each of its goroutines opens the document and processes the next unclaimed page.
type worker struct {
	Options
	fonts     *fontCache
	nextIndex atomic.Int64 // index of the next unclaimed entry in the list of selected pages
	idleCores atomic.Int64 // the number of cores that no goroutine uses to process pages
	// queue buffers encoded messages, so that rendering continues while the server writes a file.
	// After a message is written, its buffer is reused through freeBuffers.
	queue, freeBuffers chan []byte
}

// runWorker is the entry point of the child process of [Renderer.Render].
// It reads the options from env and the PDF from standard input, and writes messages to out.
func runWorker(env *environ.Env, out io.Writer) error {
	const queueLength = 4
	w := &worker{queue: make(chan []byte, queueLength), freeBuffers: make(chan []byte, queueLength)}
	for range queueLength {
		w.freeBuffers <- nil
	}
	if err := json.Unmarshal([]byte(env.Get(requestVariable)), &w.Options); err != nil {
		return fmt.Errorf("%s is an internal command that only the server can start: %w", workerCommand, err)
	}
	go func() {
		defer close(w.queue)
		w.processRequest()
	}()
	for encoded := range w.queue {
		if _, err := out.Write(encoded); err != nil {
			return err
		}
		w.freeBuffers <- encoded
	}
	return nil
}

// processRequest sends the list of selected pages, and then processes those pages in parallel.
func (w *worker) processRequest() {
	w.fonts = newFontCache(w.FontDirs)
	// Without an idle processor, the Go runtime would wake thousands of times per second to retake the processors in cgo calls.
	coreCount := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(coreCount + 2)
	d, err := w.openDocument()
	var pages []int
	if err == nil {
		pages, err = w.listSelectedPages(d.pageCount)
	}
	w.sendMessage(workerMessage{SelectedPages: pages, Error: newWorkerError(err)})
	if err != nil {
		return
	}
	_, maxEdge := w.getResolution()
	threadCount := min(coreCount, len(pages), maxBitmapBytes/(3*maxEdge*maxEdge))
	w.idleCores.Store(int64(coreCount - threadCount))
	var group sync.WaitGroup
	for range threadCount - 1 {
		group.Go(func() {
			if d, err := w.openDocument(); err == nil { // On failure, the other goroutines process all pages.
				w.processPages(d, pages)
			}
		})
	}
	w.processPages(d, pages)
	group.Wait()
}

// listSelectedPages returns the page numbers that w.Pages selects from a document of pageCount pages.
func (w *worker) listSelectedPages(pageCount int) ([]int, error) {
	if !w.ExtractText {
		return selectPages(w.Pages, pageCount, maxImagePages)
	}
	if pageCount > maxTextPages {
		return nil, fmt.Errorf("the PDF has %d pages and the limit for text extraction is %d; pdf_to_images can show selected pages",
			pageCount, maxTextPages)
	}
	return selectPages(w.Pages, pageCount, maxTextPages)
}

// getResolution returns the resolution and the maximum image edge in pixels, with the defaults applied.
func (w *worker) getResolution() (dpi, maxEdge int) {
	if w.DPI == 0 {
		return defaultDPI, defaultMaxEdge
	}
	return w.DPI, MaxEdge
}

func (w *worker) sendMessage(m workerMessage) { w.queue <- m.appendFrames((<-w.freeBuffers)[:0]) }

func (w *worker) openDocument() (*document, error) {
	d, err := newDocument(w.fonts)
	if err != nil {
		return nil, err
	}
	return d, d.open(w.Password)
}

// processPages claims, processes and sends the elements of pages, until all are claimed or processing a page fails.
func (w *worker) processPages(d *document, pages []int) {
	defer w.idleCores.Add(1)
	var buffers pageBuffers
	for i := w.nextIndex.Add(1) - 1; int(i) < len(pages); i = w.nextIndex.Add(1) - 1 {
		previousErrorCount := d.errorCount
		d.richTextValues = nil
		page, err := w.processPage(d, pages[i], &buffers)
		page.Number = pages[i]
		page.TotalCount = d.pageCount
		page.IsRepaired = d.isRepaired
		page.IsDamaged = page.IsDamaged || d.errorCount > previousErrorCount
		page.FormValues = d.richTextValues
		w.sendMessage(workerMessage{Page: page, Error: newWorkerError(err)})
		if err != nil {
			return
		}
	}
}

// pageBuffers contains the buffers that one goroutine reuses for all of its pages.
type pageBuffers struct {
	rgb  bitmapBuffer
	jpeg []byte
}

// processPage returns the text or the JPEG image of the page of d with the given number.
func (w *worker) processPage(d *document, number int, buffers *pageBuffers) (page Page, err error) {
	if w.ExtractText {
		if _, _, err = d.loadPage(number); err == nil {
			page.PageText, err = d.extractText()
			page.UnmappedFonts = d.listUnmappedFonts()
		}
		// A damaged page is not an error here, because the tools that read text have no parameter to exclude a page.
		page.IsDamaged = err != nil
		return page, nil
	}
	for needsRender := true; needsRender; {
		if page.Width, page.Height, err = w.rasterizePage(d, number, buffers); err != nil {
			return page, fmt.Errorf("%w; exclude that page with the pages parameter", err)
		}
		if needsRender, page.MissingCharacters, err = d.loadFallbackFonts(); err != nil {
			return page, err
		}
	}
	buffers.jpeg = jpegenc.Encode(buffers.jpeg[:0], buffers.rgb.pixels, page.Width, page.Height, 1+int(w.idleCores.Load()))
	buffers.jpeg = appendRenderID(buffers.jpeg, w.RenderID)
	page.JPEG = buffers.jpeg
	page.UnmappedFonts = d.listUnmappedFonts()
	return page, nil
}

// rasterizePage renders the page of d with the given number into buffers.rgb, and returns its size in pixels.
func (w *worker) rasterizePage(d *document, number int, buffers *pageBuffers) (width, height int, err error) {
	widthPoints, heightPoints, err := d.loadPage(number)
	if err != nil {
		return 0, 0, err
	}
	const pointsPerInch = 72
	dpi, maxEdge := w.getResolution()
	region := cmp.Or(w.Region, Region{Width: 1, Height: 1})
	widthPoints *= region.Width
	heightPoints *= region.Height
	scale := float64(dpi) / pointsPerInch
	if w.Width > 0 {
		scale = float64(w.Width) / widthPoints
	}
	scale = min(scale, float64(maxEdge)/max(widthPoints, heightPoints))
	width, height = max(1, int(math.Round(widthPoints*scale))), max(1, int(math.Round(heightPoints*scale)))
	buffers.rgb.resize(width * height * 3)
	return width, height, d.renderPage(buffers.rgb.pixels, width, height, region)
}
