package filepreview

import (
	"crypto/sha256"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"skillmcp/internal/safefs"
	"skillmcp/internal/tempdir"
)

// maxConversionCount is the number of converted files that are kept.
const maxConversionCount = 8

// conversionCache keeps the most recently used PDFs of Office files in the server's temporary directory.
// The zero value is ready to use and safe for concurrent use.
type conversionCache struct {
	mu          sync.Mutex   // guards conversions
	conversions []conversion // the most recently used is last
}

// conversion is a directory that contains the PDF of the file with the hash key.
type conversion struct {
	key string
	dir *tempdir.Dir
}

func (c conversion) getPDFPath() string { return filepath.Join(c.dir.Path, "converted.pdf") }

// openOrConvert opens the PDF of j.file. If there is none, it calls convertFile to create it at destination.
// The key includes the workspace, so that the callers of a shared server share no entry.
func (c *conversionCache) openOrConvert(j *job, convertFile func(destination string) error) (*safefs.File, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(j.file.File.(io.ReaderAt), 0, j.file.Info.Size())); err != nil {
		return nil, err
	}
	key := string(hash.Sum([]byte(j.view.Settings.Workspace + "\x00" + j.path + "\x00")))
	if file := c.openCached(key); file != nil {
		return file, nil
	}
	dir, err := j.view.Files.CreateTempDir()
	if err != nil {
		return nil, err
	}
	entry := conversion{key, dir}
	var file *safefs.File
	if err = convertFile(entry.getPDFPath()); err == nil {
		file, err = safefs.OpenFile(entry.getPDFPath())
	}
	if err != nil {
		dir.Remove()
		return nil, err
	}
	c.addConversion(entry)
	return file, nil
}

// openCached opens the PDF for key, or returns nil.
func (c *conversionCache) openCached(key string) *safefs.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range slices.Backward(c.conversions) {
		if entry.key == key {
			c.conversions = append(slices.Delete(c.conversions, i, i+1), entry)
			file, _ := safefs.OpenFile(entry.getPDFPath()) // The system may have deleted the file.
			return file
		}
	}
	return nil
}

func (c *conversionCache) addConversion(entry conversion) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conversions = append(c.conversions, entry)
	if len(c.conversions) > maxConversionCount {
		c.conversions[0].dir.Remove()
		c.conversions = slices.Delete(c.conversions, 0, 1)
	}
}
