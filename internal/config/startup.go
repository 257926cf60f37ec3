// Package config combines flags, environment variables and settings files into [Settings].
// [Resolve] runs once at startup, and [StartupConfig.LoadSettings] runs again whenever a settings file changes.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
)

// DefaultWorkspace is the name of the default workspace directory, which is in the project or, if there is no
// project, in the home directory.
const DefaultWorkspace = "skillmcp-out"

// ProjectVariable is the environment variable that sets the project directory. If its value is not a directory,
// such as a placeholder that a client did not expand, the server has no project.
const ProjectVariable = "CLAUDE_PROJECT_DIR"

// StartupConfig contains the configuration that does not change while the program runs.
type StartupConfig struct {
	Env *environ.Env
	// Flags contains the options from flags and environment variables. Every path is absolute, and those in Project, AllowRead,
	// AllowWrite and Workspace also have their symlinks resolved.
	Flags      Options
	Home       string // empty if the home directory is unknown
	Project    string // empty if the server has no project
	Mode       Mode
	ServerFile string // the path of a shared server's settings file, if any
	ServesHTTP bool   // true if clients connect with HTTP
	// RecordsUsage is set for a server that may write the usage log. Other commands do not write it.
	RecordsUsage bool
}

// NewStartupConfig returns the configuration of a personal server that has no flags and no project.
func NewStartupConfig(env *environ.Env) *StartupConfig {
	c := &StartupConfig{Env: env}
	if filepath.IsAbs(env.HomeDir) {
		c.Home = safefs.ResolveSymlinks(env.HomeDir)
	}
	return c
}

// Resolve validates flags, converts their paths to absolute paths, and finds the project directory.
func Resolve(env *environ.Env, flags Options) (*StartupConfig, error) {
	c := NewStartupConfig(env)
	if err := flags.normalizeValues(env.WorkingDir, c.Home, safefs.ResolveSymlinks); err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	c.Flags = flags
	switch {
	case flags.Project == "":
		c.Project = c.resolveProject(c.ResolveUserDir(ProjectVariable, "."))
	case isDir(flags.Project):
		c.Project = flags.Project
	default:
		return nil, fmt.Errorf("--project %s is not a directory", flags.Project)
	}
	return c, nil
}

// EnableSharedMode configures c for a shared server, which has no project. serverFile is the path of its
// settings file, or "" for the defaults.
func (c *StartupConfig) EnableSharedMode(serverFile string) (err error) {
	if c.Flags.Project != "" {
		return errors.New("a shared server does not accept --project; use --allow-read for the paths that every caller may read")
	}
	c.Mode = newSharedMode()
	c.Project = ""
	if serverFile != "" {
		c.ServerFile, err = c.Env.MakeAbsolute(ExpandHome(serverFile, c.Home))
	}
	return err
}

// CloneWithRoots returns a copy of c. If c has no project, the Project of the copy is the first valid directory
// among the file URIs in rootURIs.
func (c *StartupConfig) CloneWithRoots(rootURIs []string) *StartupConfig {
	clone := new(*c)
	for _, uri := range rootURIs {
		dir := c.parseRootURI(uri)
		if filepath.IsAbs(dir) && clone.Project == "" {
			clone.Project = c.resolveProject(dir)
		}
	}
	return clone
}

// resolveProject returns dir with symlinks resolved. It returns "" if dir is not a directory, or contains the home directory.
func (c *StartupConfig) resolveProject(dir string) string {
	if !isDir(dir) || safefs.IsHomeOrAncestor(safefs.ResolveSymlinks(dir), c.Home) {
		return ""
	}
	return safefs.ResolveSymlinks(dir)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
