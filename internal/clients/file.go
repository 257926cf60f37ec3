package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// configFile is a snapshot of the content and permissions of a client's config file.
type configFile struct {
	resolvedPath  string      // with symlinks resolved
	mode          fs.FileMode // the current permissions, or the permissions for a new file
	exists        bool
	byteOrderMark []byte
	content       []byte // without the byte order mark
}

// readConfigFile reads the config file at path. A missing file is not an error.
func readConfigFile(startup *config.StartupConfig, path string, scope Scope) (*configFile, error) {
	f := &configFile{resolvedPath: safefs.ResolveSymlinks(path), mode: 0o600}
	if scope == ProjectScope {
		// A symlink that is committed to the project must not redirect the write to another file.
		f.mode = 0o644
		if !safefs.IsWithinDir(startup.Project, f.resolvedPath) {
			return nil, fmt.Errorf("a symlink resolves outside the project, to %s", text.FormatPath(f.resolvedPath))
		}
	}
	info, err := os.Stat(f.resolvedPath)
	switch {
	case safefs.IsNotExist(err) && new(watch.Inputs).PathExists(path):
		return nil, errors.New("the file or one of its parent directories is a dangling symlink")
	case safefs.IsNotExist(err):
		return f, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("the path is not a regular file")
	}
	data, err := os.ReadFile(f.resolvedPath)
	if err != nil {
		return nil, err
	}
	if f.content, err = text.Decode(data); err != nil {
		return nil, err
	}
	f.byteOrderMark, f.exists = bytes.CutSuffix(data, f.content)
	if !f.exists || len(f.byteOrderMark) > 0 && string(f.byteOrderMark) != "\uFEFF" {
		return nil, errors.New("the file is in UTF-16, which clients do not read; save it as UTF-8")
	}
	f.mode = info.Mode().Perm()
	return f, nil
}

// writeBackup copies the file to skillmcp's config directory and returns the path of the copy. The file can contain API
// keys, so a copy next to the original could be committed to git by accident.
func (f *configFile) writeBackup(startup *config.StartupConfig, client string) (string, error) {
	dir, err := startup.GetConfigDir()
	if err != nil {
		return "", err
	}
	name := client + time.Now().Format("-20060102-150405.000000") + filepath.Ext(f.resolvedPath)
	path := filepath.Join(dir, "backups", name)
	return path, safefs.WritePathAtomic(path, slices.Concat(f.byteOrderMark, f.content), 0o700, safefs.WriteOptions{Mode: 0o600})
}

// replaceContent atomically writes content to the file. It fails if another program changed the file after it was read.
func (f *configFile) replaceContent(content []byte) error {
	current, err := os.ReadFile(f.resolvedPath)
	if f.exists && !bytes.Equal(current, slices.Concat(f.byteOrderMark, f.content)) {
		return cmp.Or(err, errors.New("another program has just changed the file; try again"))
	}
	options := safefs.WriteOptions{Mode: f.mode, Overwrite: f.exists}
	err = safefs.WritePathAtomic(f.resolvedPath, slices.Concat(f.byteOrderMark, content), 0o755, options)
	if err != nil || !f.exists {
		return err
	}
	return os.Chmod(f.resolvedPath, f.mode) // The umask may have removed permission bits.
}

// wrapFileError prefixes err with path, and with the line number if err is a [text.LineError].
func wrapFileError(path string, err error) error {
	if _, ok := errors.AsType[*text.LineError](err); ok {
		return text.NewFileError(path, err)
	}
	return fmt.Errorf("%s: %w", text.FormatPath(path), err)
}
