package config

import (
	"maps"
	"slices"

	"skillmcp/internal/environ"
	"skillmcp/internal/watch"
)

// ListKeys returns the top-level keys of config.yaml and server.yaml, and the keys of a grant.
func ListKeys() []string {
	return slices.Concat(slices.Collect(maps.Keys(configKeys)),
		slices.Collect(maps.Keys(grantKeys)), slices.Collect(maps.Keys(serverKeys)))
}

// GetTrustRecordPath exposes getTrustRecordPath.
var GetTrustRecordPath = getTrustRecordPath

// CheckConfig parses content as the config file at path.
func CheckConfig(path, content string) error {
	_, err := parseConfigFile(path, []byte(content), "", false)
	return err
}

// CheckServerConfig parses content as the server.yaml at path.
func CheckServerConfig(path, content string) error {
	parser := &serverParser{path: path, env: &environ.Env{}, in: &watch.Inputs{}, tokenReferences: map[string]int{}}
	return parser.parseContent([]byte(content))
}
