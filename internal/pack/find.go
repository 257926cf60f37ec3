package pack

import (
	"context"
	"fmt"
	"os"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// findSkill returns the skill that argument selects: the path of its directory or Markdown file, or else its name in the catalog.
func findSkill(ctx context.Context, startup *config.StartupConfig, argument string) (*catalog.Entry, error) {
	path, err := startup.Env.MakeAbsolute(config.ExpandHome(argument, startup.Home))
	if err != nil {
		return nil, err
	}
	if _, err = os.Stat(path); err == nil {
		return findByPath(startup, path)
	}
	if strings.ContainsAny(argument, `/\`) {
		return nil, fmt.Errorf("cannot read %s: %w", text.FormatPath(argument), safefs.UnwrapPathError(err))
	}
	service, err := tools.NewService(ctx, startup, nil)
	if err != nil {
		return nil, err
	}
	defer service.Close()
	_, selected, err := service.GetView(nil).FindSkill(argument, engine.Author)
	switch {
	case err != nil:
		return nil, err
	case selected.IsBundled() || selected.ManifestPath != "":
		return nil, fmt.Errorf("%s has no files of its own; pass the path of a skill's directory", selected.Name)
	case selected.Flat:
		return selected, nil
	}
	return findByPath(startup, selected.Dir)
}

// findByPath returns the skill whose directory or Markdown file is path.
func findByPath(startup *config.StartupConfig, path string) (*catalog.Entry, error) {
	snapshot := preview.ScanPaths(startup, path)
	resolved := safefs.ResolveSymlinks(path)
	for _, entry := range snapshot.Entries {
		if entry.Path == resolved || !entry.Flat && entry.Dir == resolved {
			return entry, nil
		}
	}
	for _, diagnostic := range snapshot.ListDiagnostics() {
		if diagnostic.Kind == catalog.Skipped && len(snapshot.Entries) == 0 {
			return nil, fmt.Errorf("%s", diagnostic)
		}
	}
	if len(snapshot.Entries) > 0 {
		return nil, fmt.Errorf("%s is not a skill, but contains %s; pass one, such as %s", text.FormatPath(path),
			text.FormatCount(len(snapshot.Entries), "skill"), text.FormatPath(snapshot.Entries[0].Path))
	}
	return nil, fmt.Errorf("%s is not a skill; pass a directory with a SKILL.md, or the Markdown file of a flat skill", text.FormatPath(path))
}
