package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// ExcludableNames lists the values that --exclude accepts in addition to paths and tools.
var ExcludableNames = slices.Concat(agentClients, []string{"user", "project", "added", "plugins", "commands", "bundled"})

// Options contains the values that a flag, an environment variable or a config file can set. An unset field is nil or empty.
type Options struct {
	Skills     []string
	Locks      []string
	Exclude    []string
	Bare       *bool
	Project    string
	AllowRead  []string
	AllowWrite []string
	Workspace  string
	Sandbox    *bool
	Ints       map[string]int // keyed by [IntSetting.Key]
}

// optionError reports an invalid value of the option called key. The message of cause starts with a verb.
type optionError struct {
	key   string
	cause error
}

func (e *optionError) Error() string { return e.key + " " + e.cause.Error() }

func (e *optionError) Unwrap() error { return e.cause }

// normalizeValues validates o, and resolves its relative paths against baseDir. It returns the first error, or nil.
func (o *Options) normalizeValues(baseDir, home string, resolveSymlinks func(string) string) (firstErr *optionError) {
	recordError := func(key string, cause error) {
		if firstErr == nil && cause != nil {
			firstErr = &optionError{key, cause}
		}
	}
	resolveOptionPath := func(key, path string) string {
		resolved := resolvePath(path, baseDir, home)
		switch {
		case path == "":
			recordError(key, errors.New("needs a path, not an empty string"))
		case baseDir == "" && !filepath.IsAbs(resolved):
			recordError(key, errors.New("needs an absolute path, because the working directory no longer exists"))
		}
		return filepath.Clean(resolved)
	}
	resolveWritableDir := func(key, path string) string {
		dir := resolveSymlinks(resolveOptionPath(key, path))
		if safefs.IsHomeOrAncestor(dir, home) {
			recordError(key, text.WithFix(fmt.Errorf("%s would let tools write to the entire home directory", dir), "use a dedicated directory"))
		}
		return dir
	}
	for i, path := range o.Skills {
		o.Skills[i] = resolveOptionPath("skills", path)
	}
	for i, path := range o.Locks {
		o.Locks[i] = resolveOptionPath("lock", path)
	}
	for i, path := range o.AllowRead {
		o.AllowRead[i] = resolveSymlinks(resolveOptionPath("allow-read", path))
	}
	for i, path := range o.AllowWrite {
		o.AllowWrite[i] = resolveWritableDir("allow-write", path)
	}
	for i, value := range o.Exclude {
		if name, isTool := strings.CutPrefix(value, ToolPrefix); isTool {
			recordError("exclude", checkToolName(name))
		} else if strings.ContainsAny(value, `/\`) || strings.HasPrefix(value, "~") {
			o.Exclude[i] = resolveOptionPath("exclude", value)
		} else if !slices.Contains(ExcludableNames, value) {
			names := strings.Join(ExcludableNames, ", ")
			recordError("exclude", fmt.Errorf("must be a path such as ./skills, tool:NAME, or one of %s, not %s", names, text.Quote(value)))
		}
	}
	if o.Project != "" {
		o.Project = resolveSymlinks(resolveOptionPath("project", o.Project))
	}
	if o.Workspace != "" {
		o.Workspace = resolveWritableDir("workspace", o.Workspace)
	}
	for _, setting := range IntSettings {
		if value, isSet := o.Ints[setting.Key]; isSet {
			recordError(setting.Key, checkRange(value, setting.minValue, setting.maxValue))
		}
	}
	return firstErr
}
