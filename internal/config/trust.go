package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// TrustDirName is the name of the directory of trust records, inside [StartupConfig.GetConfigDir].
const TrustDirName = "trusted"

// getTrustFix returns the fix for a project's setting that is ignored because s.ProjectCanRelax is false.
func (s *Settings) getTrustFix() string {
	if s.Trusted {
		return "move it to the user's settings, because a project that the model can write cannot relax them"
	}
	return "run skillmcp trust"
}

// canModelWriteProject reports whether the flags or the user's settings let a command create a settings file or a skill source in the
// project. Such a file is renamed only after the command ends.
func (s *Settings) canModelWriteProject() bool {
	root := s.GetProjectRoot()
	overlapsProject := func(dir string) bool { return safefs.IsWithinDir(dir, root) || safefs.IsWithinDir(root, dir) }
	if slices.ContainsFunc(slices.Concat(s.AllowWrite, s.Flags.AllowWrite), overlapsProject) {
		return true
	}
	hasCommands := (&Settings{Exclude: slices.Concat(s.Exclude, s.Flags.Exclude)}).CheckToolExclusion(CommandToolName) == nil
	return hasCommands && !s.DisablesCommands && safefs.IsWithinDir(cmp.Or(s.Flags.Workspace, s.Workspace), s.Project)
}

// trustRecord is the content of the file that marks one project as trusted. Each project has its own file,
// so concurrent commands need no lock, and a corrupt record does not affect other projects.
type trustRecord struct {
	Version int    `json:"version"`
	Project string `json:"project"`
}

// getTrustRecordPath returns the path of the trust record for the project at root.
func getTrustRecordPath(configDir, root string) string {
	hash := sha256.Sum256([]byte(root))
	return filepath.Join(configDir, TrustDirName, fmt.Sprintf("%x.json", hash[:16]))
}

// isTrusted reports whether the project at root has a valid trust record. It returns false if the record is unreadable.
func isTrusted(configDir, root string, in *watch.Inputs) bool {
	path := getTrustRecordPath(configDir, root)
	var record trustRecord
	isFound, err := in.ReadJSON(path, &record)
	if err != nil {
		slog.Debug("trust record is unreadable or invalid", "path", path)
	}
	return isFound && record.Project == root
}

// FindTrustRoot returns the directory for which the trust record of dir is stored: the root of its repository, or else dir itself.
func (c *StartupConfig) FindTrustRoot(dir string) (string, error) {
	dir, err := c.Env.MakeAbsolute(ExpandHome(dir, c.Home))
	if err != nil {
		return "", err
	}
	dirs := listProjectDirs(safefs.ResolveSymlinks(dir), c.Home, &watch.Inputs{})
	return dirs[len(dirs)-1], nil
}

// TrustProject writes the trust record for the project at root.
func (c *StartupConfig) TrustProject(root string) error {
	if !isDir(root) {
		return fmt.Errorf("%s is not a directory", root)
	}
	if safefs.IsHomeOrAncestor(root, c.Home) {
		return fmt.Errorf("%s is not a project; run this command in a project directory, or pass its path", root)
	}
	configDir, err := c.GetConfigDir()
	if err != nil {
		return err
	}
	data, _ := json.Marshal(trustRecord{Version: 1, Project: root})
	return writePrivateFile(getTrustRecordPath(configDir, root), append(data, '\n'), safefs.WriteOptions{Overwrite: true})
}

// RevokeTrust removes the trust record for the project at root, and reports whether the record existed.
func (c *StartupConfig) RevokeTrust(root string) (bool, error) {
	configDir, err := c.GetConfigDir()
	if err == nil {
		err = os.Remove(getTrustRecordPath(configDir, root))
	}
	if err == nil {
		// Without the sync, a power loss could restore the record.
		err = safefs.SyncDirectory(filepath.Join(configDir, TrustDirName))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// ListTrustedProjects returns the sorted root directories of the trusted projects.
func (c *StartupConfig) ListTrustedProjects() ([]string, error) {
	configDir, err := c.GetConfigDir()
	if err != nil {
		return nil, err
	}
	var in watch.Inputs
	trustDir := filepath.Join(configDir, TrustDirName)
	names, err := in.ListDir(trustDir)
	projects := []string{}
	for _, name := range names {
		var record trustRecord
		isFound, _ := in.ReadJSON(filepath.Join(trustDir, name), &record)
		if isFound && isTrusted(configDir, record.Project, &in) {
			projects = append(projects, record.Project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects), err
}

// writePrivateFile atomically writes data to path, with permissions that allow only the user to read it.
func writePrivateFile(path string, data []byte, options safefs.WriteOptions) error {
	options.Mode = 0o600
	return safefs.WritePathAtomic(path, data, 0o700, options)
}
