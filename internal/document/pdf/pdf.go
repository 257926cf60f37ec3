// Package pdf converts the pages of a PDF to JPEG images or text. Start at [Renderer.Render].
//
// A malformed PDF can make MuPDF crash, hang or execute code, so MuPDF runs in a sandboxed child process, the worker.
package pdf

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"skillmcp/internal/environ"
	"skillmcp/internal/errclass"
	"skillmcp/internal/fair"
	"skillmcp/internal/runclock"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

// requestVariable is the environment variable that passes [Options] to the worker as JSON.
// A command-line argument would expose the password to other users.
const requestVariable = "SKILLMCP_PDF_REQUEST"

const (
	defaultDPI = 200
	// defaultMaxEdge is the largest image edge, in pixels, that model APIs accept in a request with many images.
	defaultMaxEdge = 2000
	minDPI, maxDPI = 10, 1200
	// MaxEdge is the largest image edge, in pixels, if [Options.DPI] is set.
	MaxEdge = 8000

	// These constants limit the time and memory of one call.
	maxImagePages, maxTextPages = 2000, 20_000
	maxMemory                   = 3 << 30
	maxOptionLength             = 1000
	pageTimeout                 = 50 * time.Second // Clients cancel a call after 60 seconds.
)

// Options selects the pages and the output format.
type Options struct {
	ExtractText bool     // if true, pages are converted to text instead of images
	DPI         int      // 0 selects 200 dpi, with a long edge of at most 2,000 pixels
	Pages       string   // page ranges such as "1-3,7"; empty selects all pages
	Password    string   // the password of an encrypted PDF
	FontDirs    []string // the result of [Renderer.ListFontDirs]
	// Region selects the part of each page to render. The zero value selects the whole page.
	Region Region
	// Width, if nonzero, is the image width in pixels. It replaces the resolution, but not the limit of the long edge.
	Width int
	// RenderID is 16 ASCII characters that are stored in each image, for [ReadRenderID].
	RenderID string
	// Unconfined runs the worker without the sandbox. Set it only if the user has disabled the sandbox.
	Unconfined bool
	// Timeout, if nonzero, limits the duration of the whole call, excluding the time spent waiting for a process slot.
	Timeout time.Duration
}

// Region is a part of a page, in fractions of the width and height of the page.
type Region struct{ Left, Top, Width, Height float64 }

// Page is one page of a PDF, as an image or as text.
type Page struct {
	PageText
	Number            int      // starts at 1
	Width, Height     int      // the image size in pixels
	JPEG              []byte   `json:"-"` // valid only until the next page is received
	IsDamaged         bool     // true if parts of the page could not be read
	MissingCharacters string   // the characters on the page for which no font has a glyph
	FormValues        []string // the form field values that may be rendered with missing characters

	SelectedCount, TotalCount int      // the number of pages in the call and in the document
	IsRepaired                bool     // true if the document is damaged and MuPDF repaired it
	UnmappedFonts             []string // the fonts loaded so far that are neither embedded nor mapped to Unicode
}

// IsPDF reports whether file contains a PDF header in its first 1024 bytes. Viewers also accept data before the header.
func IsPDF(file io.ReaderAt) bool {
	prefix := make([]byte, 1024)
	n, _ := file.ReadAt(prefix, 0) // For a shorter file, ReadAt returns the content and an error.
	return bytes.Contains(prefix[:n], []byte("%PDF-"))
}

// Renderer starts the worker processes of one server. It is safe for concurrent use.
type Renderer struct {
	env     *environ.Env
	sandbox *sandbox.Runner
	// processSlots limits the number of concurrent workers, because each uses every core.
	// Each client of a shared server can acquire at most one slot.
	processSlots *fair.Semaphore
	lastFontDirs atomic.Pointer[fontDirList]
}

// NewRenderer returns a renderer that starts its workers through runner.
func NewRenderer(env *environ.Env, runner *sandbox.Runner) *Renderer {
	return &Renderer{env: env, sandbox: runner, processSlots: fair.NewSemaphore(2, 1)}
}

var errPageTimeout = fmt.Errorf("time limit of %s per page exceeded", pageTimeout)

// Render calls handlePage for each page of file that options selects, in unspecified order.
// The worker reads file through its descriptor, so the file is not copied.
func (r *Renderer) Render(ctx context.Context, file *os.File, options Options, handlePage func(Page) error) error {
	switch {
	case options.DPI != 0 && (options.DPI < minDPI || options.DPI > maxDPI):
		return fmt.Errorf("dpi must be from %d to %d", minDPI, maxDPI)
	case max(len(options.Pages), len(options.Password)) > maxOptionLength:
		return fmt.Errorf("pages and password may have at most %d bytes", maxOptionLength)
	case !IsPDF(file):
		return errors.New("the file is not a PDF: the %PDF header is missing")
	}
	command, err := r.newCommand(file, options)
	if err != nil {
		return err
	}
	release, err := r.processSlots.Acquire(ctx, 1)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := runclock.AfterFunc(pageTimeout, func() { cancel(errPageTimeout) })
	defer watchdog.Stop()

	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	command.Stdout = writer
	go func() {
		exit, err := r.sandbox.Run(ctx, command)
		_ = writer.CloseWithError(describeWorkerExit(exit, err, command.Timeout))
	}()
	return receivePages(reader, options.ExtractText, func(page Page) error {
		watchdog.Restart()
		return handlePage(page)
	})
}

// newCommand returns the command that starts a worker for file and options.
func (r *Renderer) newCommand(file *os.File, options Options) (sandbox.Command, error) {
	program, err := os.Executable()
	if err != nil {
		return sandbox.Command{}, err
	}
	// Unless the user has disabled the sandbox, MuPDF runs unconfined only on a system that has no sandbox support.
	_, probeErr := r.sandbox.DescribeBackend()
	_, isUnavailable := errors.AsType[*sandbox.UnavailableError](probeErr)
	if probeErr != nil && !isUnavailable && !options.Unconfined {
		return sandbox.Command{}, errclass.MarkTransient(probeErr)
	}
	request, err := json.Marshal(options)
	return sandbox.Command{
		Args: []string{program, workerCommand}, Dir: r.env.TempDir, StdinFile: file, Stderr: io.Discard,
		Env: []string{
			requestVariable + "=" + string(request), fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)),
			// These settings reduce garbage collection and page faults, which would take much of the run time for a small file.
			"GOGC=400", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
			"HOME=" + r.env.TempDir, // Without this variable, the worker would search the account database.
		},
		ReadPaths:  append([]string{safefs.ResolveSymlinks(program)}, options.FontDirs...),
		Unconfined: options.Unconfined || isUnavailable,
		Timeout:    cmp.Or(options.Timeout, maxTextPages*pageTimeout),
		MaxMemory:  maxMemory,
	}, err
}

// describeWorkerExit returns the error to report if the worker exits before it has sent all pages.
// exit and err are the results of running the worker with the time limit timeout.
func describeWorkerExit(exit sandbox.Exit, err error, timeout time.Duration) error {
	const exitCodeKilled = 128 + 9
	switch {
	case err != nil:
		return errclass.MarkTransient(fmt.Errorf("the renderer did not start: %w", err))
	case exit.StopReason == nil && exit.Code == exitCodeKilled:
		return errclass.MarkTransient(errors.New("the renderer was killed, possibly because the system is out of memory; try again"))
	case errors.Is(exit.StopReason, sandbox.ErrMemoryLimit):
		return fmt.Errorf("memory limit of %s exceeded", text.FormatSize(maxMemory))
	case errors.Is(exit.StopReason, sandbox.ErrTimeLimit):
		return fmt.Errorf("time limit of %s exceeded", timeout)
	case exit.StopReason != nil:
		return exit.StopReason
	}
	return fmt.Errorf("crash with exit status %d", exit.Code)
}

// receivePages reads the worker's messages from output, and calls handlePage once for each selected page.
// isText selects the suggested fix in the error that is returned if the worker exits early.
func receivePages(output io.Reader, isText bool, handlePage func(Page) error) error {
	reader := &messageReader{Reader: bufio.NewReader(output)}
	advice := "exclude that page with the pages parameter, or lower dpi"
	if isText {
		advice = "pdf_to_images can show the other pages"
	}
	var pendingPages []int
	for selectedCount := 0; selectedCount == 0 || len(pendingPages) > 0; {
		message, err := reader.readMessage()
		switch index := slices.Index(pendingPages, message.Page.Number); {
		case errclass.IsTransient(err): // The PDF is not the cause of a transient error.
			return err
		case err != nil && selectedCount == 0:
			return fmt.Errorf("the renderer stopped (%w); the PDF may be damaged", err)
		case err != nil:
			return fmt.Errorf("the renderer stopped at or just after page %d (%w); %s", pendingPages[0], err, advice)
		case message.Error != nil:
			return message.Error
		case selectedCount == 0:
			pendingPages = message.SelectedPages
			selectedCount = len(pendingPages)
		case index >= 0:
			pendingPages = slices.Delete(pendingPages, index, index+1)
			message.Page.SelectedCount = selectedCount
			if err := handlePage(message.Page); err != nil {
				return err
			}
		}
	}
	return nil
}
