package filelink

import (
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"skillmcp/internal/config"
	"skillmcp/internal/safefs"
)

const (
	// keyFileName is the name of a shared server's key, in the directory of all workspaces. Replicas share that directory,
	// and no caller can read it.
	keyFileName = ".link-key"
	keySize     = 32
)

// Signer signs and verifies links. It stores nothing about a link. It is safe for concurrent use.
type Signer struct {
	// getProcessKey returns the key of a personal server, which is only in memory. Its token cannot change without a restart.
	getProcessKey func() []byte
	// keyWarnings limits the log lines for an unreadable key, which a request without a token can cause.
	keyWarnings rate.Sometimes
}

// NewSigner returns the [Signer] of one server.
func NewSigner() *Signer {
	return &Signer{getProcessKey: sync.OnceValue(generateKey), keyWarnings: rate.Sometimes{Interval: time.Minute}}
}

func generateKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

// readKey returns the key of the server whose workspaces are in workspacesDir, which is "" on a personal server.
// It reads the file for each link, so that deleting the file revokes all links on all replicas.
func (s *Signer) readKey(workspacesDir string) ([]byte, error) {
	if workspacesDir == "" {
		return s.getProcessKey(), nil
	}
	key, err := safefs.ReadSharedFile(filepath.Join(workspacesDir, keyFileName))
	if err == nil && len(key) != keySize {
		err = fmt.Errorf("the file has %d bytes instead of %d", len(key), keySize)
	}
	return key, err
}

// ensureKey returns the key for settings, which are those of a caller, and creates the key if it does not exist.
func (s *Signer) ensureKey(settings *config.Settings) ([]byte, error) {
	workspacesDir := ""
	if settings.Mode.HasCallers {
		workspacesDir = filepath.Dir(settings.Workspace)
	}
	key, err := s.readKey(workspacesDir)
	if errors.Is(err, fs.ErrNotExist) {
		err = safefs.WritePathAtomic(filepath.Join(workspacesDir, keyFileName), generateKey(), 0o777, safefs.WriteOptions{Mode: 0o600})
		if err == nil || errors.Is(err, fs.ErrExist) { // Another replica may have created the key first.
			key, err = s.readKey(workspacesDir)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create or read the key for links (%w); the server's operator can delete %s in the --workspace "+
			"directory, which must be writable", safefs.UnwrapPathError(err), keyFileName)
	}
	return key, nil
}

// Verify reports whether link has not expired, and was signed for a caller whose token has fingerprint.
// settings are those of the server, without a caller.
func (s *Signer) Verify(settings *config.Settings, link Link, fingerprint []byte) bool {
	if settings.Workspace == "" || settings.ExcludesTool(config.FileLinkToolName) || time.Now().After(link.Expires) {
		return false
	}
	workspacesDir := ""
	if settings.Mode.HasCallers {
		workspacesDir = settings.Workspace
	}
	key, err := s.readKey(workspacesDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.keyWarnings.Do(func() { slog.Warn("cannot read the key for links", "file", keyFileName, "error", err) })
	}
	return err == nil && hmac.Equal(link.signature, link.computeSignature(key, fingerprint))
}
