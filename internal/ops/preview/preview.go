// Package preview renders and lints skills for the command line and the authoring page.
// It never executes a skill's code. Start at [NewSkill].
package preview

import (
	"context"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/load"
	"skillmcp/internal/policy"
	"skillmcp/internal/skill/render"
)

// Skill is a catalog entry whose files are readable by the author, even if loading the skill requires approval.
type Skill struct {
	*catalog.Entry
	view *engine.View
}

// NewSkill returns the skill of entry, which must be a served entry of view.
func NewSkill(view *engine.View, entry *catalog.Entry) *Skill {
	return &Skill{view.GuardApprovedEntry(entry), view}
}

// RenderPreview renders s with arguments. Injected commands are displayed and not executed.
func (s *Skill) RenderPreview(ctx context.Context, loader *load.Loader, arguments string) (load.Rendered, error) {
	return loader.RenderSkill(ctx, s.view, load.Params{Name: s.Name, Args: render.ParseArgs(arguments), Invoker: engine.Author, IsPreview: true})
}

// ListLabels returns short labels for the properties of entry that affect how it is served.
func ListLabels(snapshot *catalog.Snapshot, entry *catalog.Entry) (labels []string) {
	for _, shadowed := range snapshot.ListShadowedSkills(entry) {
		labels = append(labels, "shadows "+shadowed.Name)
	}
	if pin := entry.Source.Pin; pin != nil {
		labels = append(labels, "held at "+pin.Ref)
	}
	if entry.Decision.Access == policy.Ask {
		labels = append(labels, "needs approval")
	}
	if entry.Decision.Pinned {
		labels = append(labels, "pinned")
	}
	if entry.UserOnly {
		labels = append(labels, "user only")
	}
	if len(entry.Paths) > 0 {
		labels = append(labels, "for "+strings.Join(entry.Paths, ", "))
	}
	return labels
}
