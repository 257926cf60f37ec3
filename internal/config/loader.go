package config

import (
	"bytes"
	"os"
	"reflect"
	"time"

	"skillmcp/internal/watch"
)

// maxSaveDuration is the maximum duration for which a truncated settings file is treated as an incomplete save.
const maxSaveDuration = 5 * time.Second

// Loader reloads the settings, and retains the previous restrictions while a file is being saved. An editor truncates or renames a
// file before writing it, and the empty or partial file is often valid.
type Loader struct {
	Startup *StartupConfig

	accepted         *Settings
	acceptedContents map[string][]byte // maps the path of each source file of accepted to its content
	saveDeadline     time.Time         // zero unless a file is truncated
}

// LoadSettings returns the settings to apply. If retryAfter is positive, settings is the previously accepted value, and the caller
// must call LoadSettings again after that duration.
func (l *Loader) LoadSettings(in *watch.Inputs) (settings *Settings, retryAfter time.Duration, err error) {
	settings, contents, err := l.loadFiles(in)
	// The first load has no previous settings as a fallback, so it waits while a recently modified file is empty.
	for err == nil && l.accepted == nil && hasNewlyEmptyFile(contents) {
		time.Sleep(50 * time.Millisecond)
		in.Targets = nil
		settings, contents, err = l.loadFiles(in)
	}
	if err != nil {
		return nil, 0, err
	}
	if l.hasTruncatedFile(contents) && !settings.hasSameRestrictions(l.accepted) {
		if l.saveDeadline.IsZero() {
			l.saveDeadline = time.Now().Add(maxSaveDuration)
		}
		if remaining := time.Until(l.saveDeadline); remaining > 0 {
			return l.accepted, remaining, nil
		}
	}
	l.accepted = settings
	l.acceptedContents = contents
	l.saveDeadline = time.Time{}
	return settings, 0, nil
}

// loadFiles loads the settings through in, and returns them with the content of each file that was read, by path.
func (l *Loader) loadFiles(in *watch.Inputs) (*Settings, map[string][]byte, error) {
	contents := map[string][]byte{}
	in.Contents = contents
	settings, err := l.Startup.LoadSettings(in)
	in.Contents = nil
	// A deleted trust record is a revocation, which applies immediately.
	if configDir, dirErr := l.Startup.GetConfigDir(); dirErr == nil && err == nil {
		delete(contents, getTrustRecordPath(configDir, settings.GetProjectRoot()))
	}
	return settings, contents, err
}

// hasTruncatedFile reports whether any file in l.acceptedContents is missing from contents, or is a proper
// prefix of its accepted content.
func (l *Loader) hasTruncatedFile(contents map[string][]byte) bool {
	for path, accepted := range l.acceptedContents {
		if current := contents[path]; len(current) < len(accepted) && bytes.HasPrefix(accepted, current) {
			return true
		}
	}
	return false
}

// hasNewlyEmptyFile reports whether a file in contents is empty and was modified within maxSaveDuration.
func hasNewlyEmptyFile(contents map[string][]byte) bool {
	for path, content := range contents {
		if len(content) > 0 {
			continue
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() < maxSaveDuration {
			return true
		}
	}
	return false
}

// hasSameRestrictions reports whether s and other have equal rules. It ignores grants and tokens, so that removing a grant or a
// token from the end of a file applies immediately.
func (s *Settings) hasSameRestrictions(other *Settings) bool {
	listRestrictions := func(s *Settings) []any {
		restrictions := []any{s.Policy, s.Commands, s.DisablesCommands, s.Exclude, s.Bare, s.Plugins, s.Embeddings.IsDisabled()}
		if s.Server != nil {
			restrictions = append(restrictions, s.Server.Rules)
		}
		return restrictions
	}
	return reflect.DeepEqual(listRestrictions(s), listRestrictions(other))
}
