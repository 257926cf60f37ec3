package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"skillmcp/internal/config"
	"skillmcp/internal/document"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
)

// Extraction contains the options of "skillmcp extract".
type Extraction struct {
	IsPlain, IsCSV  bool
	Sheet, Encoding string
}

// WriteFileText writes the text of the file at path to out, and returns the notes that are not part of that text.
func (e Extraction) WriteFileText(ctx context.Context, env *environ.Env, path string, out io.Writer) (notes []string, err error) {
	diskFile, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer diskFile.Close()
	info, err := diskFile.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, errors.New("the path is not a regular file"))
	}
	file := &safefs.File{File: diskFile, Path: path, Info: info}
	if e.IsCSV {
		return document.WriteCSV(ctx, file, e.Sheet, out)
	}
	// In a script, this process is already in the sandbox, or the user has disabled the sandbox.
	settings := &config.Settings{StartupConfig: config.NewStartupConfig(env), Sandbox: env.Get(script.ProgramVariable) == ""}
	extracted, err := document.NewReader(pdf.NewRenderer(env, &sandbox.Runner{})).ExtractText(ctx, settings, file, e.IsPlain)
	switch {
	case errors.Is(err, document.ErrNotDocument):
		return writeText(file, e.Encoding, out)
	case err != nil:
		return nil, err
	case e.IsPlain:
		return extracted.WriteSections(out)
	}
	_, err = fmt.Fprintln(out, extracted.Content)
	return nil, err
}
