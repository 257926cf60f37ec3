package config

import (
	"log/slog"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"

	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
)

// resolveSymlinks calls [safefs.ResolveSymlinks] for path, a value in f, unless an untrusted file names a network share.
func (f *configFile) resolveSymlinks(path string) string {
	if f.isUntrusted && safefs.IsNetworkPath(path) {
		return path
	}
	return safefs.ResolveSymlinks(path)
}

// parseRootURI returns the path in uri, a root of a client. It returns "" for a network share that the user has not configured.
func (c *StartupConfig) parseRootURI(uri string) string {
	dir := pathmatch.UnwrapPath(uri)
	if u, err := url.Parse(dir); runtime.GOOS == "windows" && err == nil && u.Scheme == "file" && u.Host != "" {
		dir = filepath.FromSlash("//" + u.Host + u.Path)
	}
	configured := slices.Concat([]string{c.Home, c.Env.WorkingDir, c.Flags.Workspace}, c.Flags.AllowRead, c.Flags.AllowWrite, c.Flags.Skills)
	if err := safefs.CheckVolume(dir, configured...); err != nil {
		slog.Warn("ignoring a root of the client; to use it, start the server with --project DIR", "root", uri, "error", err)
		return ""
	}
	return dir
}
