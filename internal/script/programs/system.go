package programs

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/walk"
)

const (
	packageStatusPath = "var/lib/dpkg/status"
	// systemRecheckInterval is the interval at which the files in /etc and /var are checked for changes by an administrator.
	// A change by the package manager is detected immediately.
	systemRecheckInterval = time.Second
	// maxConfigSize limits the time for hashing. A larger file in /etc is not readable, unless the sandbox always allows it.
	maxConfigSize = 128 << 10
	// maxDataEntryCount limits the number of files and directories in one program's directory in /var.
	maxDataEntryCount = 20_000
)

// systemFiles lists the parts of /etc and /var that installed packages need, and that contain nothing private.
type systemFiles struct {
	rootDir string // "/", except in tests
	paths   []string

	inputs, packageInputs safefs.InputVersions
	checkTime             time.Time
	// hashes maps the path of a configuration file to the MD5 hash of its content in the package.
	hashes map[string]string
	// configDirs contains the ancestors of the keys of hashes.
	configDirs map[string]bool
}

// ListSystemPaths returns the files and directories in /etc and /var that installed packages need.
func (c *Cache) ListSystemPaths() []string {
	c.systemMu.Lock()
	defer c.systemMu.Unlock()
	if c.systemFiles == nil || !c.systemFiles.isCurrent() {
		c.systemFiles = findSystemFiles("/")
	}
	return c.systemFiles.paths
}

func (s *systemFiles) isCurrent() bool {
	if time.Since(s.checkTime) < systemRecheckInterval && !s.inputs.IsUnreliable {
		return s.packageInputs.IsCurrent()
	}
	s.checkTime = time.Now()
	return s.packageInputs.IsCurrent() && s.inputs.IsCurrent()
}

// findSystemFiles scans the system whose root directory is rootDir.
func findSystemFiles(rootDir string) *systemFiles {
	s := &systemFiles{rootDir: rootDir, checkTime: time.Now(), hashes: map[string]string{}, configDirs: map[string]bool{}}
	s.readPackageHashes()
	configDir := filepath.Join(rootDir, "etc")
	for _, entry := range s.inputs.ListDir(configDir) {
		paths, _ := s.listUnmodifiedPaths(configDir, entry)
		s.paths = append(s.paths, paths...)
	}
	for _, dir := range []string{filepath.Join(rootDir, "var/lib"), filepath.Join(rootDir, "var/cache")} {
		for _, entry := range s.inputs.ListDir(dir) {
			if path := filepath.Join(dir, entry.Name()); entry.IsDir() && s.isProgramData(path) {
				s.paths = append(s.paths, path)
			}
		}
	}
	return s
}

// readPackageHashes sets s.hashes and s.configDirs from the databases of dpkg and ucf.
func (s *systemFiles) readPackageHashes() {
	addHash := func(path, hash string) {
		path = filepath.Join(s.rootDir, path)
		s.hashes[path] = hash
		for dir := filepath.Dir(path); !s.configDirs[dir]; dir = filepath.Dir(dir) {
			s.configDirs[dir] = true
		}
	}
	for line := range bytes.Lines(s.packageInputs.ReadFile(filepath.Join(s.rootDir, packageStatusPath))) {
		if !bytes.HasPrefix(line, []byte(" /etc/")) {
			continue
		}
		if fields := strings.Fields(string(line)); len(fields) >= 2 {
			addHash(fields[0], fields[1])
		}
	}
	for line := range bytes.Lines(s.packageInputs.ReadFile(filepath.Join(s.rootDir, "var/lib/ucf/hashfile"))) {
		if fields := strings.Fields(string(line)); len(fields) == 2 {
			addHash(fields[1], fields[0])
		}
	}
}

// listUnmodifiedPaths returns the outermost paths, at or below entry in dir, that contain only public files with the content from
// their package. Such a file cannot contain a secret. isComplete is true if no file was omitted.
func (s *systemFiles) listUnmodifiedPaths(dir string, entry fs.DirEntry) (paths []string, isComplete bool) {
	path := filepath.Join(dir, entry.Name())
	if entry.Type()&fs.ModeSymlink != 0 { // The sandbox checks the target.
		return nil, true
	}
	if s.hashes[path] == "" && !s.configDirs[path] {
		return nil, false
	}
	s.inputs.RecordPath(path)
	if info, err := entry.Info(); err != nil || !isPublicFile(path, info) || info.Size() > maxConfigSize {
		return nil, false
	}
	if !entry.IsDir() {
		hash := md5.Sum(s.inputs.ReadFile(path))
		if hex.EncodeToString(hash[:]) != s.hashes[path] {
			return nil, false
		}
		return []string{path}, true
	}
	isComplete = true
	for _, child := range s.inputs.ListDir(path) {
		childPaths, isChildComplete := s.listUnmodifiedPaths(path, child)
		paths = append(paths, childPaths...)
		isComplete = isComplete && isChildComplete
	}
	if isComplete {
		return []string{path}, true
	}
	return paths, false
}

// isProgramData reports whether dir has the name of a program's directory in /usr, and whether all of its files are public and
// belong to the owner of /usr. The state of a service fails the second condition.
func (s *systemFiles) isProgramData(dir string) bool {
	programInfo, err := os.Stat(filepath.Join(s.rootDir, "usr/share", filepath.Base(dir)))
	if err != nil {
		programInfo, err = os.Stat(filepath.Join(s.rootDir, "usr/lib", filepath.Base(dir)))
	}
	if err != nil {
		return false
	}
	isProgramFile := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && isPublicFile(path, info) && getOwnerID(info) == getOwnerID(programInfo)
	}
	entryCount := 0
	// The traversal is breadth-first, because a private file is usually near the top.
	isPublic := isProgramFile(dir) && walk.VisitSerially([]string{dir}, func(dir string) (subdirs []string, proceed bool) {
		for _, entry := range s.inputs.ListDir(dir) {
			path := filepath.Join(dir, entry.Name())
			entryCount++
			if entryCount > maxDataEntryCount || !isProgramFile(path) {
				return nil, false
			}
			if entry.IsDir() {
				subdirs = append(subdirs, path)
			}
		}
		return subdirs, true
	})
	return isPublic && entryCount > 0
}

// isPublicFile reports whether every user may read the file, directory or symlink at path, and its name is not that of a secret.
func isPublicFile(path string, info fs.FileInfo) bool {
	isSpecial := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	return !isSpecial && info.Mode()&0o004 != 0 && !safefs.IsSecretEntry(path, info.IsDir())
}
