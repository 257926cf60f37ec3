package skilltest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/plugin"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// maxPluginDepth is the depth of skills/NAME/SKILL.md in a plugin.
const maxPluginDepth = 3

// target is an argument of the command: the name of a skill, or a path that contains skills.
type target struct {
	argument string
	// entries contains the skills in a path, from a scan of only source. It is nil for a name.
	entries []*catalog.Entry
	source  string // the path that was scanned, or "" for a name
	// errs contains an error for each invalid skill in the path.
	errs []error
}

// resolveTarget returns the target for argument. The name of a skill takes precedence over a directory with that name.
func resolveTarget(view *engine.View, argument string) (target, error) {
	startup := view.Settings.StartupConfig
	path, err := startup.Env.MakeAbsolute(config.ExpandHome(argument, startup.Home))
	if err != nil {
		return target{}, err
	}
	exists := safefs.MayExist(path)
	hasPathSyntax := strings.ContainsAny(argument, `/\`) || argument == "." || argument == ".."
	switch {
	case !hasPathSyntax && (!exists || view.FindMatches(argument) != nil):
		return target{argument: argument}, nil
	case !exists:
		return target{}, fmt.Errorf("%s does not exist; pass the name or path of a skill", text.FormatPath(path))
	}
	path = safefs.ResolveSymlinks(path)
	if safefs.IsHomeOrAncestor(path, startup.Home) {
		return target{}, errors.New("specify the skills to test, for example: skillmcp test ~/.claude/skills")
	}
	t := scanPath(startup, path)
	t.argument = argument
	if len(t.entries)+len(t.errs) == 0 {
		return target{}, fmt.Errorf("%s contains no skill; pass the name or path of a skill, or run skillmcp new NAME", text.FormatPath(path))
	}
	return t, nil
}

// scanPath returns a target that has the skills in the resolved path.
func scanPath(startup *config.StartupConfig, path string) target {
	t := target{source: findSource(path, startup.Home)}
	snapshot := preview.ScanPaths(startup, t.source)
	isSelected := func(file string) bool { return t.source == path || safefs.IsWithinDir(path, file) }
	for _, entry := range snapshot.Entries {
		if isSelected(entry.Path) {
			t.entries = append(t.entries, entry)
		}
	}
	for _, d := range snapshot.ListDiagnostics() {
		fileName := filepath.Base(d.Path)
		isDocument := d.IsMissingHeader || layout.IsUpperCaseName(fileName) && !layout.IsMainFile(fileName)
		if isSelected(d.Path) && (d.Kind == catalog.Skipped && !isDocument || d.Kind == catalog.Unreachable) {
			t.errs = append(t.errs, errors.New(d.String()))
		}
	}
	return t
}

// findSource returns the root of the plugin that contains path, or else path. The name and the evals of a skill depend on its plugin.
func findSource(path, home string) string {
	dir := path
	for range maxPluginDepth {
		dir = filepath.Dir(dir)
		if !safefs.IsHomeOrAncestor(dir, home) && safefs.Exists(filepath.Join(dir, plugin.ManifestDir, "plugin.json")) {
			return dir
		}
	}
	return path
}

// listMissingSources returns the sources that view needs in order to serve all skills in t.
func (t target) listMissingSources(view *engine.View) (paths []string) {
	for _, entry := range t.entries {
		switch {
		case isSearchable(view.FindByFile(entry.Path)):
		case entry.Plugin != nil:
			paths = append(paths, entry.Plugin.Root)
		case entry.Flat:
			paths = append(paths, entry.Path)
		default:
			paths = append(paths, entry.Dir)
		}
	}
	if len(paths) > 0 && len(paths) == len(t.entries) {
		return []string{t.source}
	}
	return slices.Compact(paths)
}

// isSearchable reports whether entry, which may be nil, is served or is an identical copy of a served skill.
func isSearchable(entry *catalog.Entry) bool {
	return entry != nil && (entry.IsServed() || entry.DuplicateOf != nil)
}

// findEntries returns the skills of t in view, and an error for each skill that is invalid or not served.
func (t target) findEntries(view *engine.View) (entries []*catalog.Entry, errs []error) {
	if t.source == "" {
		entry, err := view.ResolveName(t.argument, engine.Author)
		if err != nil {
			return nil, []error{err}
		}
		return []*catalog.Entry{findCheckout(view, entry)}, nil
	}
	errs = t.errs
	for _, scanned := range t.entries {
		if entry := view.FindByFile(scanned.Path); isSearchable(entry) {
			entries = append(entries, entry)
		} else {
			problems := strings.Join(view.ListNameProblems(scanned.Name, engine.Author), "\n")
			errs = append(errs, fmt.Errorf("%s is not served, so it cannot be tested:\n%s", text.FormatPath(scanned.Path), problems))
		}
	}
	return entries, errs
}

// findCheckout returns the identical copy on disk of entry, if entry is bundled and has one, and otherwise entry.
// The binary contains no tests or trigger sets.
func findCheckout(view *engine.View, entry *catalog.Entry) *catalog.Entry {
	for _, d := range view.FindDiagnostics(entry.Name) {
		if checkout := view.FindByFile(d.Path); entry.IsBundled() && checkout != nil && checkout.DuplicateOf == entry {
			return checkout
		}
	}
	return entry
}

// startExtendedService returns a service that has the sources of view, preceded by paths.
func startExtendedService(ctx context.Context, view *engine.View, paths []string) (*tools.Service, error) {
	startup := *view.Settings.StartupConfig
	startup.Flags.Skills = slices.Concat(paths, startup.Flags.Skills)
	return tools.NewService(ctx, &startup, nil)
}
