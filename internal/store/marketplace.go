package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skillmcp/internal/plugin"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// planPlugin calls [Store.planAdd] for remote, a plugin that a marketplace lists in another repository.
func (s *Store) planPlugin(ctx context.Context, lockPath string, lock *lockfile.Lock, remote plugin.Remote) ([]Change, error) {
	// A marketplace is untrusted, so it must not reference local paths.
	if !lockfile.IsRemote(remote.URL) || strings.HasPrefix(remote.URL, "file:") {
		return nil, fmt.Errorf("the plugin %s is not in a remote git repository, so it cannot be added from its marketplace",
			text.Quote(remote.Name))
	}
	spec, err := lockfile.ParseSourceSpec(remote.URL, remote.Ref, remote.Path, s.settings.Env.WorkingDir)
	if err == nil && remote.Commit != "" && !lockfile.IsCommitID(remote.Commit) {
		err = errors.New("sha must be 40 hexadecimal digits")
	}
	if err != nil {
		return nil, fmt.Errorf("the plugin %s: %w", text.Quote(remote.Name), err)
	}
	spec.BaseDir = lockfile.GetBaseDir(lockPath)
	spec.Name = remote.Name
	spec.Commit = remote.Commit
	return s.planAdd(ctx, lockPath, lock, spec, false)
}

// describeOtherSkills returns a hint about skills that preview does not contain: the names of remotePlugins if it is not empty,
// otherwise the first lint finding, otherwise the definition of a skill.
func describeOtherSkills(preview *sourcePreview, remotePlugins []plugin.Remote) string {
	var names []string
	for _, remote := range remotePlugins {
		names = append(names, remote.Name)
	}
	if names != nil {
		return "the marketplace lists plugins in other repositories, which you can add with --skill NAME: " +
			text.Truncate(text.CollapseWhitespace(strings.Join(names, ", ")), 2000)
	}
	if findings := preview.listFindings(preview.Entries); len(findings) > 0 {
		return fmt.Sprintf("%s:%d: %s", text.FormatPath(findings[0].Path), findings[0].Line, text.CollapseWhitespace(findings[0].Message))
	}
	return "a skill is a directory with a SKILL.md"
}
