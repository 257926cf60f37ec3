package plugin

import (
	"cmp"
	"encoding/json"
	"strings"

	"skillmcp/internal/watch"
)

// Remote is a plugin that a marketplace lists but does not contain. URL is empty if the plugin is not in a git repository.
type Remote struct{ Name, URL, Ref, Commit, Path string }

// remoteSource is the object form of the "source" of a marketplace entry.
type remoteSource struct {
	Repo   string `json:"repo"`
	URL    string `json:"url"`
	Ref    string `json:"ref"`
	Commit string `json:"sha"`
	Path   string `json:"path"`
}

// ListRemotePlugins returns the remote plugins of the marketplace in dir, or nil if dir contains no marketplace.
func ListRemotePlugins(dir string) (plugins []Remote) {
	var market marketplace
	r := &reader{inputs: &watch.Inputs{}}
	r.readJSON(getMarketplacePath(dir), &market)
	for _, entry := range market.Plugins {
		var source remoteSource
		if json.Unmarshal(entry.Source, &source) != nil {
			continue
		}
		url := cmp.Or(source.URL, source.Repo)
		if url != "" && !strings.Contains(url, ":") {
			url = "https://github.com/" + url
		}
		plugins = append(plugins, Remote{entry.Name, url, source.Ref, strings.ToLower(source.Commit), source.Path})
	}
	return plugins
}
