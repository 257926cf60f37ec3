package filepreview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/hostadvice"
	"skillmcp/internal/imagefit"
	"skillmcp/internal/ops/filepreview/browser"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/text"
)

const (
	// minViewportHeight is the height of a viewport that is too narrow for 16:9, such as that of a phone.
	minViewportHeight = 720
	// maxZoom limits the enlargement of a region.
	maxZoom = 4
	// maxListedProblems limits the problems of one kind in a result.
	maxListedProblems = 15
)

// pageTypes maps the extension of a file that a browser shows to its MIME type.
var pageTypes = map[string]string{".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml", ".svg": "image/svg+xml"}

// startError reports that a browser did not start.
type startError struct{ error }

// renderWebPage renders the file, whose type is j.pageType, with the first installed browser that starts.
func (j *job) renderWebPage(ctx context.Context) (rendered rendering, err error) {
	finder, err := j.runner.NewProgramFinder(j.view)
	if err != nil {
		return rendered, noBrowserError{fmt.Errorf("HTML and SVG need a browser, but %w; read_file returns the source", err)}
	}
	paths := finder.ListBrowsers()
	switch {
	case runtime.GOOS == "windows":
		return rendered, noBrowserError{errors.New("HTML and SVG previews are not supported on Windows; the user can run the server in WSL 2")}
	case paths == nil:
		return rendered, noBrowserError{errors.New("HTML and SVG need a browser, and none is installed; " +
			"the user can install Chromium, Chrome or Edge, " +
			hostadvice.Packages{Debian: "chromium", Homebrew: "google-chrome", WinGet: "Google.Chrome"}.FormatInstallExample())}
	}
	source, err := readFile(j.view, j.path)
	if err != nil {
		return rendered, err
	}
	options := browser.Options{Path: j.path, MIMEType: j.pageType, ReadFile: j.readRequestedFile}
	options.Width, options.Height = j.getViewportSize()
	var firstErr error
	for _, path := range paths {
		for _, args := range j.listSandboxArgs() {
			err = j.useProgramDir(ctx, func(dir string) (err error) {
				program := run.Program{
					Path: path, Args: slices.Concat(args, browser.BuildArgs(dir)), ShellCode: browser.ShellCode, Dir: dir,
					IsConfined: j.view.Settings.Sandbox,
				}
				rendered, err = j.renderInBrowser(ctx, program, options, findEncodingProblems(source, j.pageType))
				return err
			})
			if _, isStartError := errors.AsType[startError](err); !isStartError || ctx.Err() != nil {
				return rendered, err
			}
		}
		firstErr = cmp.Or(firstErr, err)
	}
	fix := "the user can install another build of Chromium, for example with: npx playwright install chromium"
	if optOut := j.view.Settings.DescribeSandboxOptOut(); j.view.Settings.Sandbox && optOut != "" {
		fix += ". A snap, or a browser on macOS, starts only without the sandbox; for that, the user can " + optOut
	}
	return rendered, noBrowserError{text.WithFix(fmt.Errorf("the browser did not start: %w", firstErr), fix)}
}

// readRequestedFile returns the content of the file at path for the browser, and adds path to j.loadedPaths.
func (j *job) readRequestedFile(path string) ([]byte, error) {
	data, err := readFile(j.view, path)
	if err == nil && path != j.path {
		j.loadedPaths.addPath(path)
	}
	return data, err
}

// listSandboxArgs returns the arguments for each attempt to start a browser.
// The browser's own sandbox cannot start inside the server's, as root, or on a system that restricts user namespaces.
func (j *job) listSandboxArgs() [][]string {
	if j.view.Settings.Sandbox || os.Geteuid() == 0 {
		return [][]string{{"--no-sandbox"}}
	}
	return [][]string{nil, {"--no-sandbox"}}
}

// renderInBrowser starts program, renders the page of options, and stops program. knownProblems is added to the report.
func (j *job) renderInBrowser(ctx context.Context, program run.Program, options browser.Options, knownProblems []browser.Problem) (rendering, error) {
	commandReader, commandWriter := io.Pipe()
	responseReader, responseWriter := io.Pipe()
	program.Stdin = commandReader
	program.Stdout = responseWriter
	programContext, stopProgram := context.WithCancel(ctx)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = responseWriter.CloseWithError(j.runner.RunProgram(programContext, j.view, program))
		_ = commandReader.Close()
	}()
	defer func() {
		stopProgram()
		_ = responseReader.Close()
		<-exited
	}()
	page, err := browser.Connect(ctx, responseReader, commandWriter, options)
	if err != nil {
		return rendering{}, startError{err}
	}
	rendered, err := j.capturePage(ctx, page)
	problemLines := formatProblems(append(knownProblems, page.ListProblems()...))
	if err != nil && problemLines != nil {
		return rendered, fmt.Errorf("%w\n%s", err, strings.Join(problemLines, "\n"))
	}
	if problemLines == nil {
		problemLines = []string{"No overflow, missing files or script errors were found."}
	}
	rendered.notes = append(rendered.notes, problemLines...)
	return rendered, err
}

// capturePage loads page and takes a screenshot of each selected slide or part.
func (j *job) capturePage(ctx context.Context, page *browser.Browser) (rendering, error) {
	layout, err := page.LoadPage(ctx)
	if err != nil {
		return rendering{}, err
	}
	rendered := rendering{unit: "part", totalCount: layout.Count, notes: []string{text.Truncate(layout.Description, 200)}}
	if layout.IsDeck {
		rendered.unit = "slide"
	}
	numbers, err := j.selection.listNumbers(layout.Count, rendered.unit)
	if err != nil {
		return rendering{}, err
	}
	for _, number := range numbers {
		image, err := j.capturePart(ctx, page, number)
		if errors.Is(err, errTimeout) && rendered.pages != nil { // The result gives the call for the rest.
			break
		}
		if err != nil {
			return rendering{}, fmt.Errorf("%s %d: %w", rendered.unit, number, err)
		}
		rendered.pages = append(rendered.pages, renderedPage{number, image})
	}
	return rendered, nil
}

// capturePart returns a screenshot of j.region of the slide or part with number. A region is enlarged to the width of the whole.
func (j *job) capturePart(ctx context.Context, page *browser.Browser, number int) (imagefit.Image, error) {
	rect, err := page.ShowPart(ctx, number)
	if err != nil {
		return imagefit.Image{}, err
	}
	rect = browser.Rect{
		X: rect.X + j.region.Left*rect.Width, Y: rect.Y + j.region.Top*rect.Height,
		Width: max(1, j.region.Width*rect.Width), Height: max(1, j.region.Height*rect.Height),
	}
	data, err := page.CaptureRect(ctx, rect, min(1/j.region.Width, maxZoom, imagefit.MaxEdge/max(rect.Width, rect.Height)))
	if err != nil {
		return imagefit.Image{}, err
	}
	return j.reader.Images.FitToLimits(ctx, data)
}

var getCharsetPattern = text.NewLazyRegexp(`(?i)<meta\s[^>]*charset\s*=`)

// findEncodingProblems returns a problem if source, a file of mimeType, is HTML whose encoding a browser must guess.
func findEncodingProblems(source []byte, mimeType string) []browser.Problem {
	isASCII := !slices.ContainsFunc(source, func(b byte) bool { return b >= utf8.RuneSelf })
	if mimeType != "text/html" || text.HasByteOrderMark(source) || isASCII || getCharsetPattern().Match(source) {
		return nil
	}
	fix := `add <meta charset="utf-8">`
	if !utf8.Valid(source) {
		fix = "the file is not UTF-8, so add <meta charset> with its encoding"
	}
	return []browser.Problem{{Kind: "No charset", Text: "a browser must guess the encoding, and may show wrong characters; " + fix}}
}

// formatProblems returns a list of problems, grouped by kind, or nil if there are none.
func formatProblems(problems []browser.Problem) (lines []string) {
	var kinds []string
	textsByKind := map[string][]string{}
	for _, problem := range problems {
		if textsByKind[problem.Kind] == nil {
			kinds = append(kinds, problem.Kind)
		}
		textsByKind[problem.Kind] = append(textsByKind[problem.Kind], problem.Text)
	}
	for _, kind := range kinds {
		texts := textsByKind[kind]
		for _, description := range texts[:min(len(texts), maxListedProblems)] {
			lines = append(lines, "- "+kind+": "+description)
		}
		if len(texts) >= browser.MaxProblemCount {
			lines = append(lines, fmt.Sprintf("- %s: at least %d more", kind, len(texts)-maxListedProblems))
		} else if len(texts) > maxListedProblems {
			lines = append(lines, fmt.Sprintf("- %s: %d more", kind, len(texts)-maxListedProblems))
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{"Problems in the whole file:"}, lines...)
}
