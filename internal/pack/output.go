package pack

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"skillmcp/internal/environ"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// resolveOutputPath converts output, the value of --output, to the resolved path of the archive of the skill called name.
func resolveOutputPath(env *environ.Env, output, name string) (string, error) {
	path, err := env.MakeAbsolute(filepath.Clean(output))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() || strings.HasSuffix(filepath.ToSlash(output), "/") {
		path = filepath.Join(path, name+".skill")
	}
	if !preview.HasArchiveExtension(path) {
		return "", fmt.Errorf("--output must end with .skill or .zip, or be a directory, not %s", text.Quote(output))
	}
	return safefs.ResolveSymlinks(path), nil
}

// checkExistingOutput reports whether path exists. Unless force is set, it returns an error if path is not an archive of the skill
// called name, because only such a file can be made again.
func checkExistingOutput(path, name string, force bool) (exists bool, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil: // The write reports any error other than a missing file.
		return false, nil //nolint:nilerr
	case !info.Mode().IsRegular():
		return true, fmt.Errorf("%s is not a regular file; choose another --output", text.FormatPath(path))
	case !force && info.Size() > 0 && !isArchiveOfSkill(path, name):
		return true, fmt.Errorf("%s exists and is not an archive of %s; choose another --output, or pass --force", text.FormatPath(path), name)
	}
	return true, nil
}

// isArchiveOfSkill reports whether the file at path is an archive that contains only the skill called name.
func isArchiveOfSkill(path, name string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	if topEntries, _ := fs.ReadDir(archive, "."); len(topEntries) == 1 && topEntries[0].IsDir() {
		_, err := fs.Stat(archive, name+"/"+skill.MainFile)
		return err == nil
	}
	file, err := archive.Open(skill.MainFile)
	if err != nil {
		return false
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, skill.MaxFileSize))
	doc, err := skill.Parse(data)
	return err == nil && doc.DeclaredName == name
}

// writeZipFile atomically writes the archive of entries, whose content is in dir, to path. It prefixes each name with topDir.
func writeZipFile(ctx context.Context, path, dir, topDir string, entries []unpack.Entry) (digest string, size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", 0, err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return "", 0, err
	}
	defer root.Close()
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }() // This ends the goroutine if the write fails.
	go func() { writer.CloseWithError(writeZip(ctx, writer, dir, topDir, entries)) }()
	hash := sha256.New()
	if err := safefs.CopyAtomic(root, filepath.Base(path), io.TeeReader(reader, hash), safefs.WriteOptions{Mode: 0o644, Overwrite: true}); err != nil {
		return "", 0, err
	}
	info, err := root.Stat(filepath.Base(path))
	if err != nil {
		return "", 0, err
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), info.Size(), nil
}

// writeZip writes the archive to w. Its bytes depend only on the names, the content and the executable bits of entries.
func writeZip(ctx context.Context, w io.Writer, dir, topDir string, entries []unpack.Entry) error {
	archive := zip.NewWriter(w)
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// The date is in February, so that it is not before 1980, the minimum of the format, in any time zone.
		header := &zip.FileHeader{Name: topDir + entry.Name, Method: zip.Deflate, Modified: time.Date(1980, time.February, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		if entry.Kind == unpack.Executable {
			header.SetMode(0o755)
		}
		if err := addZipEntry(archive, header, filepath.Join(dir, entry.Name)); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addZipEntry(archive *zip.Writer, header *zip.FileHeader, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(content, file)
	}
	return err
}
