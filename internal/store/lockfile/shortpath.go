package lockfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// GetLinksDir returns the directory in storeDir that contains a short symlink to each version directory.
func GetLinksDir(storeDir string) string { return filepath.Join(storeDir, "v") }

// GetVersionLink returns the path and the relative target of the symlink to versionDir, the parent of a [Source.GetContentDir].
func GetVersionLink(versionDir string) (linkPath, target string) {
	sourceDir := filepath.Dir(versionDir)
	storeDir := filepath.Dir(filepath.Dir(sourceDir))
	target = filepath.Join(GetSourcesDir(".."), filepath.Base(sourceDir), filepath.Base(versionDir))
	hash := sha256.Sum256([]byte(filepath.ToSlash(target)))
	return filepath.Join(GetLinksDir(storeDir), fmt.Sprintf("%x", hash[:4])), target
}

// ShortenContentDir returns the path of contentDir through the symlink to its version. It returns contentDir if that symlink is
// missing, or if it points to another version because of a hash collision.
func ShortenContentDir(contentDir string) string {
	linkPath, expectedTarget := GetVersionLink(filepath.Dir(contentDir))
	if target, err := os.Readlink(linkPath); err != nil || target != expectedTarget {
		return contentDir
	}
	return filepath.Join(linkPath, filepath.Base(contentDir))
}
