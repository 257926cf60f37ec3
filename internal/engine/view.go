package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"skillmcp/internal/cache"
	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/embedding"
	"skillmcp/internal/search"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
	"skillmcp/internal/withhold"
	"skillmcp/internal/workspace"
)

// View is an immutable combination of a catalog snapshot, its settings and one caller's permissions.
// A request uses one view. A method that may require a newer view returns that view.
type View struct {
	*catalog.Snapshot
	Settings *config.Settings
	// Err is non-nil if the settings are invalid, in which case Snapshot is empty.
	Err error
	// Rule determines which files are hidden from the caller.
	Rule *withhold.Rule
	// Files provides access to the project, the workspace and the skills, subject to Rule.
	Files *workspace.Files
	// ModelSkills and UserSkills contain the entries that the model and the user, respectively, can invoke.
	ModelSkills, UserSkills []*catalog.Entry
	// Caller is nil on a personal server.
	Caller *Caller

	// ID identifies the snapshot and the rules, for use in cache keys. Callers in the same rule group share an ID.
	ID uint64
	// Generation is equal for all callers' views of one snapshot, and increases with each new snapshot.
	Generation uint64

	engine       *Engine
	isPartial    bool              // true if the view was built before the initial scan completed
	unrestricted *catalog.Snapshot // the snapshot before caller rules are applied
	*derivedData
}

// derivedData contains lazily computed values, which are shared by all views with the same ID.
type derivedData struct {
	getConditionalSkills func() []conditionalSkill
	getIndex             func() skillindex.Index
	getToolList          func() skillindex.ToolList
	getNameIndex         func() *search.NameIndex
	groupViews           cache.LRU[string, func() *View] // keyed by rule group
	searchIndexer        searchIndexer
	embeddingIndex       embedding.Index
}

// newView returns a view of snapshot. If settingsErr is non-nil, the view is empty, because the unreadable settings file may
// contain restrictions.
func (e *Engine) newView(snapshot *catalog.Snapshot, settings *config.Settings, settingsErr error, store *search.Store) *View {
	id := e.lastViewID.Add(1)
	v := &View{Snapshot: snapshot, Settings: settings, ID: id, Generation: id, engine: e}
	if settingsErr != nil {
		v.Snapshot = &catalog.Snapshot{}
		v.Settings = &config.Settings{StartupConfig: settings.StartupConfig, Bare: true}
		v.Err = fmt.Errorf("no skills are served until the user fixes this config file, which may contain restrictions: %w", settingsErr)
	}
	var sourcePaths []string
	for _, source := range v.Sources {
		sourcePaths = append(sourcePaths, source.Path)
	}
	v.unrestricted = v.Snapshot
	v.Rule = withhold.NewRule(v.Snapshot, v.Settings, e.dirTrees)
	v.Files = workspace.New(e.workspaceState, v.Settings, v.Rule, v.Roots, sourcePaths)
	v.ModelSkills = excludeEntries(v.Entries, func(entry *catalog.Entry) bool { return entry.UserOnly })
	v.UserSkills = excludeEntries(v.Entries, func(entry *catalog.Entry) bool { return entry.ModelOnly })
	v.derivedData = &derivedData{
		getConditionalSkills: sync.OnceValue(v.parseConditionalSkills),
		getIndex:             sync.OnceValue(func() skillindex.Index { return v.BuildIndex(v.getToolList().IndexBudget) }),
		getToolList:          sync.OnceValue(v.selectTools),
		getNameIndex:         sync.OnceValue(func() *search.NameIndex { return search.NewNameIndex(listNames(v.ModelSkills)) }),
		groupViews:           cache.NewLRU[string, func() *View](maxRuleGroups),
		searchIndexer:        searchIndexer{store: store},
	}
	return v
}

// excludeEntries returns the entries for which isExcluded is false. If no entry is excluded, it returns the input slice.
func excludeEntries(entries []*catalog.Entry, isExcluded func(*catalog.Entry) bool) []*catalog.Entry {
	if !slices.ContainsFunc(entries, isExcluded) {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), isExcluded)
}

func listNames(entries []*catalog.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names
}

// GetNameIndex returns the name index of v.ModelSkills, which uses the same element order.
func (v *View) GetNameIndex() *search.NameIndex { return v.getNameIndex() }

// GetIndex returns the skill index, limited to the byte budget that remains after the typed tools are selected.
func (v *View) GetIndex() skillindex.Index { return v.getIndex() }

// BuildIndex returns the skill index, limited to budget bytes.
func (v *View) BuildIndex(budget int) skillindex.Index {
	if v.Err != nil {
		return skillindex.Index{Text: skillindex.Prefix + "Currently " + v.Err.Error(), Budget: budget}
	}
	return skillindex.Build(v.ModelSkills, v.PendingCount, budget)
}

// ListTypedTools returns the typed tools that are included in the tools/list response.
func (v *View) ListTypedTools() []skillindex.Tool { return v.getToolList().Tools }

func (v *View) selectTools() skillindex.ToolList {
	entries := excludeEntries(v.ModelSkills, func(entry *catalog.Entry) bool {
		return entry.Tools == nil || entry.Source.IsNested || v.CheckRunPermission(entry) != nil
	})
	options := v.engine.options
	builtInSize := 0
	if options.MeasureBuiltInTools != nil {
		builtInSize = options.MeasureBuiltInTools(v.Settings)
	}
	budget := skillindex.NewBudget(builtInSize, v.Settings.ToolLimit, v.Settings.IndexBudget)
	canWork := func(tool skillindex.Tool) bool { return v.canToolWork(tool.Entry, tool.Tool) }
	return skillindex.SelectTools(entries, options.ReservedToolNames, budget, canWork)
}

// ApplyListLimit returns entries truncated to v.Settings.ListLimit elements.
func (v *View) ApplyListLimit(entries []*catalog.Entry) []*catalog.Entry {
	return entries[:min(len(entries), v.Settings.ListLimit)]
}

// GuardEntry returns a copy of entry whose file system enforces v.Rule.
func (v *View) GuardEntry(entry *catalog.Entry) *catalog.Entry { return guardEntry(entry, v.Rule) }

// GuardApprovedEntry is like [View.GuardEntry], for an entry whose load is approved or requires no approval.
func (v *View) GuardApprovedEntry(entry *catalog.Entry) *catalog.Entry {
	return guardEntry(entry, v.Rule.WithApproval(entry.Path))
}

func guardEntry(entry *catalog.Entry, rule *withhold.Rule) *catalog.Entry {
	guarded := new(*entry)
	guarded.FS = rule.GuardFS(entry.FS)
	return guarded
}

// The errors of [View.CheckRunPermission] that apply to every skill.
var (
	ErrShellDisabled   = errors.New("the policy disables scripts and commands, with shell: false or disableSkillShellExecution")
	ErrScriptsDisabled = errors.New("the server's operator has not enabled scripts")
	errUntrusted       = errors.New("the project is not trusted")
)

// CheckRunPermission returns an error if entry is not permitted to run scripts or commands.
func (v *View) CheckRunPermission(entry *catalog.Entry) error {
	switch {
	case v.Settings.Policy.NoShell && entry.Source.Origin != catalog.OriginManaged:
		return ErrShellDisabled
	case !v.Settings.AllowsScripts():
		return ErrScriptsDisabled
	case entry.Source.IsUntrusted:
		return fmt.Errorf("%w; the user can run skillmcp trust in %s", errUntrusted, text.FormatPath(v.Settings.GetProjectRoot()))
	}
	return nil
}
