package filepreview

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"skillmcp/internal/document"
	"skillmcp/internal/document/office"
	"skillmcp/internal/hostadvice"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// maxOfficeFileSize limits the size of a file that is copied for LibreOffice.
const maxOfficeFileSize = 512 << 20

var (
	//go:embed libreoffice/convert.bas
	conversionMacro string
	//go:embed libreoffice/settings.xcu
	officeSettings string
)

// isOfficeFile reports whether a file with extension that starts with header is for LibreOffice. Graphviz also uses the extension .dot.
func isOfficeFile(extension string, header []byte) bool {
	return document.FindOfficeFormat(extension) != nil && (extension != ".dot" || bytes.HasPrefix(header, []byte(document.CompoundSignature)))
}

// renderOfficeFile converts the file to a PDF and renders that. header is the start of the file.
func (j *job) renderOfficeFile(ctx context.Context, extension string, header []byte) (rendering, error) {
	finder, err := j.runner.NewProgramFinder(j.view)
	if err != nil {
		return rendering{}, fmt.Errorf("an Office file needs LibreOffice, but %w; preview a PDF export of the file instead", err)
	}
	programPath := finder.FindLibreOffice()
	format := document.FindOfficeFormat(extension)
	switch {
	case programPath == "":
		return rendering{}, errors.New("an Office file needs LibreOffice, which is not installed; the user can install it, " +
			hostadvice.Packages{Debian: "libreoffice-nogui", Homebrew: "libreoffice", WinGet: "TheDocumentFoundation.LibreOffice"}.FormatInstallExample() +
			", or export the file as a PDF")
	case j.file.Info.Size() > maxOfficeFileSize:
		return rendering{}, fmt.Errorf("the file is over the limit of %s; the user can export it as a PDF", text.FormatSize(maxOfficeFileSize))
	case format.IsArchive && bytes.HasPrefix(header, []byte(document.CompoundSignature)):
		return rendering{}, errors.New("the file is encrypted, or is a legacy file with the wrong extension; the user can save a copy without a password")
	case format.IsArchive && !bytes.HasPrefix(header, []byte("PK")): // LibreOffice would show the bytes as text.
		return rendering{}, fmt.Errorf("the file is damaged, or is not a %s file; the user can save it again", extension)
	}
	converted, err := j.conversions.openOrConvert(j, func(destination string) error {
		return j.useProgramDir(ctx, func(dir string) error { return j.convertToPDF(ctx, programPath, dir, extension, destination) })
	})
	if errors.Is(err, errTimeout) {
		err = text.WithFix(err, "read_file returns the text, or the user can export some pages as a PDF")
	}
	if err != nil {
		return rendering{}, err
	}
	defer converted.Close()
	unit := "page"
	if format.Kind == office.Presentation {
		unit = "slide"
	}
	rendered, err := j.renderPDF(ctx, converted, unit)
	note := "LibreOffice rendered this without linked files. Fonts and line breaks can differ in other programs."
	if format.Kind == office.Spreadsheet {
		note += " Each visible sheet is fitted to the page width, and only its print area is shown."
	}
	rendered.notes = append(rendered.notes, note)
	return rendered, err
}

// convertToPDF runs the LibreOffice at programPath in dir on a copy of j.file, and writes the PDF to destination.
func (j *job) convertToPDF(ctx context.Context, programPath, dir, extension, destination string) error {
	inputPath := filepath.Join(dir, "input"+extension)
	err := errors.Join(copyToFile(inputPath, io.NewSectionReader(j.file.File.(io.ReaderAt), 0, j.file.Info.Size())), createProfile(dir))
	if err != nil {
		return err
	}
	dirURL := formatDirURL(dir)
	err = j.runner.RunProgram(ctx, j.view, run.Program{
		Path: programPath, Dir: dir,
		Args: []string{
			"-env:UserInstallation=" + dirURL + "/profile", "--headless", "--norestore", "--nolockcheck",
			fmt.Sprintf(`macro:///Standard.Preview.ConvertFile("%s")`, filepath.Base(inputPath)),
		},
		// A document can link to any file. Only the sandbox reliably prevents LibreOffice from reading it.
		IsConfined: j.view.Settings.Sandbox || runtime.GOOS == "linux" && j.runner.Scripts.Sandbox.CheckSupport() == nil,
	})
	if err != nil {
		return fmt.Errorf("LibreOffice failed: %w", err)
	}
	output, err := (&safefs.Scope{Roots: []string{dir}}).Open(filepath.Join(dir, "output.pdf"))
	if err != nil {
		return fmt.Errorf("LibreOffice could not open the file, which may be damaged or encrypted; the user can save it again without a password, "+
			"or install the package %s if it is missing", getPackageName(extension))
	}
	defer output.Close()
	return copyToFile(destination, output.File)
}

// getPackageName returns the name of the LibreOffice package that reads files with extension.
func getPackageName(extension string) string {
	switch document.FindOfficeFormat(extension).Kind {
	case office.Spreadsheet:
		return "libreoffice-calc"
	case office.WordProcessing:
		return "libreoffice-writer"
	default:
		return "libreoffice-impress"
	}
}

// createProfile creates a LibreOffice profile in dir, with officeSettings and conversionMacro.
func createProfile(dir string) (err error) {
	const namespaces = `xmlns:library="http://openoffice.org/2000/library" xmlns:script="http://openoffice.org/2000/script"`
	for name, content := range map[string]string{
		"registrymodifications.xcu": officeSettings,
		"basic/script.xlc":          `<library:libraries ` + namespaces + `><library:library library:name="Standard" library:link="false"/></library:libraries>`,
		"basic/Standard/script.xlb": `<library:library ` + namespaces + ` library:name="Standard"><library:element library:name="Preview"/></library:library>`,
		"basic/Standard/Preview.xba": `<script:module ` + namespaces + ` script:name="Preview" script:language="StarBasic">` +
			html.EscapeString(conversionMacro) + `</script:module>`,
	} {
		path := filepath.Join(dir, "profile", "user", name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	return err
}

func formatDirURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(dir))}).String()
}

// copyToFile writes content to a new file at path.
func copyToFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
