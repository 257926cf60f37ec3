package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// Mode contains the flags that distinguish a shared server from a personal server. Code must test the relevant flag, and not the
// kind of server. The zero value is the mode of a personal server.
type Mode struct {
	// HasCallers is set if each request belongs to one of several callers, each with a separate workspace and catalog view.
	HasCallers bool
	// IsRemote is set if clients run on other machines, and cannot use the server's paths.
	IsRemote bool
	// IsStateless is set if any replica can serve any request, which rules out sessions and subscriptions.
	IsStateless bool
	// HidesHost is set if messages must not reveal denied skills, diagnostics, or which files exist on the server.
	HidesHost bool
	// HidesGit is set if scripts have no access to git repositories or git settings.
	HidesGit bool
	// RestrictsTools is set if the file tools and scripts are disabled unless [Server] enables them.
	RestrictsTools bool
}

func newSharedMode() Mode {
	return Mode{HasCallers: true, IsRemote: true, IsStateless: true, HidesHost: true, HidesGit: true, RestrictsTools: true}
}

// ListUserDirs returns the project, the workspace and the other directories that the user has made readable.
func (s *Settings) ListUserDirs() []string {
	return append([]string{s.Project, s.Workspace}, s.AllowRead...)
}

// AllowsFileTools reports whether the tools that read and write the user's files are enabled.
func (s *Settings) AllowsFileTools() bool {
	return !s.Mode.RestrictsTools || s.Server != nil && s.Server.Files
}

// AllowsScripts reports whether the server's mode allows scripts and injected commands to run.
func (s *Settings) AllowsScripts() bool {
	return !s.Mode.RestrictsTools || s.Server != nil && s.Server.Scripts
}

// GetWorkspaceQuota returns the maximum size of the workspace in bytes, or 0 if it is unlimited.
func (s *Settings) GetWorkspaceQuota() int64 {
	if s.Server == nil {
		return 0
	}
	return int64(s.Server.WorkspaceMiB) << 20
}

// applyServerFile reads s.ServerFile into s.Server, and disables the operator's personal skills. It returns an error if a caller
// could access the files of another caller, or the server's credentials.
func (s *Settings) applyServerFile(in *watch.Inputs) (err error) {
	s.Server, err = readServerFile(s.ServerFile, s.Env, in)
	if err != nil {
		return err
	}
	s.Bare = true
	s.LogsSearches = s.Server.logsSearches
	s.Embeddings.MergeEndpoint(s.Server.embeddings)
	s.Embeddings.MergeRestriction(s.Server.embeddings)
	s.EnablesCommands = false // Only server.yaml can enable commands for callers.
	s.applyCommandsKey(s.Server.enablesCommands)
	switch {
	case len(s.AllowWrite) > 0:
		return errors.New("a shared server does not accept allow-write, because callers would share the files; use --workspace DIR")
	case s.Server.Scripts && !s.Sandbox:
		return errors.New("a shared server runs scripts only in the sandbox; enable the sandbox, or disable scripts")
	case !s.Server.Files:
		s.Workspace = ""
	case s.Workspace == "":
		return errors.New("files and scripts need --workspace DIR, in which each caller gets a subdirectory")
	}
	for _, path := range s.listCallerAccessiblePaths() {
		path = safefs.ResolveSymlinks(path)
		if s.Workspace != "" && (safefs.IsWithinDir(path, s.Workspace) || safefs.IsWithinDir(s.Workspace, path)) {
			return fmt.Errorf("%s overlaps the workspace %s, so callers could access each other's files; use separate directories", path, s.Workspace)
		}
		for _, secretPath := range s.Server.secretPaths {
			if safefs.IsWithinDir(path, safefs.ResolveSymlinks(secretPath)) {
				return fmt.Errorf("%s is inside %s, where callers could read it; move the file to another directory", secretPath, path)
			}
		}
	}
	return nil
}

// ListServerPrivatePaths returns the paths that a caller of a shared server must not read: the directory of all workspaces, and the
// server's credentials. s must be the settings of a caller. It returns nil for a personal server.
func (s *Settings) ListServerPrivatePaths() (paths []string) {
	if s.Server == nil {
		return nil
	}
	for _, path := range s.Server.secretPaths {
		paths = append(paths, safefs.ResolveSymlinks(path))
	}
	return append(paths, filepath.Dir(s.Workspace))
}

// listCallerAccessiblePaths returns the paths outside the workspace that any caller can access through tools or scripts.
func (s *Settings) listCallerAccessiblePaths() []string {
	paths := slices.Concat(s.AllowRead, s.Skills, s.ManagedSkills)
	if storeDir := s.GetStoreDir(); storeDir != "" && s.ListLocks() != nil {
		paths = append(paths, storeDir)
	}
	for _, grant := range s.Grants {
		paths = slices.Concat(paths, grant.Read, grant.Write)
	}
	return paths
}
