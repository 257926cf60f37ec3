package config

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"

	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// UserFile is a parsed version of the user's config file, which may not have been written yet.
type UserFile struct{ parsed *configFile }

// GetUserFilePath returns the path of the user's config file.
func (c *StartupConfig) GetUserFilePath() (string, error) {
	configDir, err := c.GetConfigDir()
	return filepath.Join(configDir, "config.yaml"), err
}

// ParseUserFile parses data as the bytes of the user's config file.
func (c *StartupConfig) ParseUserFile(data []byte) (file UserFile, _ error) {
	path, pathErr := c.GetUserFilePath()
	content, err := text.Decode(data)
	if err = cmp.Or(pathErr, err); err == nil {
		file.parsed, err = parseConfigFile(path, content, c.Home, false)
	}
	return file, err
}

// ListGrants returns the grants of f, in the order of the file.
func (f UserFile) ListGrants() []Grant { return f.parsed.grants }

// EqualExceptGrants reports whether all keys other than grants have the same effect in f and other.
func (f UserFile) EqualExceptGrants(other UserFile) bool {
	return reflect.DeepEqual(f.omitGrantsAndLines(), other.omitGrantsAndLines())
}

func (f UserFile) omitGrantsAndLines() configFile {
	clone := *f.parsed
	clone.grants = nil
	clone.lines = nil
	clone.layer.Default.Location = ""
	clone.layer.Rules = slices.Clone(clone.layer.Rules)
	for i := range clone.layer.Rules {
		clone.layer.Rules[i].Location = ""
	}
	clone.commands = slices.Clone(clone.commands)
	for i := range clone.commands {
		clone.commands[i].Location = ""
	}
	return clone
}

// PreviewSettings returns the settings that would apply if file were the user's config file.
func (c *StartupConfig) PreviewSettings(file UserFile) (*Settings, error) {
	return c.loadSettings(&watch.Inputs{}, new(*file.parsed))
}

// IsVariableItem reports whether item has the form NAME or NAME=value.
func IsVariableItem(item string) bool { return getEnvItemPattern().MatchString(item) }
