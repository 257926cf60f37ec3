package mcpserver

import (
	"log/slog"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/load"
	"skillmcp/internal/ops/resources"
	"skillmcp/internal/tools"
)

// handleChange logs the new problems in change, and notifies the clients.
func (s *Server) handleChange(change engine.Change) {
	var changedLists mcp.SubscriptionFilter
	if change.Previous != change.Current {
		logNewProblems(change.Previous, change.Current)
		changedLists = diffLists(change)
	}
	s.subscribers.notifySubscribers(changedLists, change.UpdatedURIs)
}

// logNewProblems logs invalid settings and, for the operator of a shared server, unmatched rules and unreachable sources.
func logNewProblems(previous, current *engine.View) {
	if current.Err != nil && (previous.Err == nil || current.Err.Error() != previous.Err.Error()) {
		slog.Error(current.Err.Error())
	}
	if !current.Settings.Mode.HasCallers {
		return
	}
	if !current.Settings.Server.Equal(previous.Settings.Server) {
		for _, warning := range current.ListServerWarnings() {
			slog.Warn(warning)
		}
	}
	previouslyUnreachable := previous.ListUnreachableSources()
	for _, diagnostic := range current.ListUnreachableSources() {
		if !slices.Contains(previouslyUnreachable, diagnostic) {
			slog.Warn(diagnostic.String())
		}
	}
}

// diffLists returns a filter that flags each list that differs between the views of change.
func diffLists(change engine.Change) mcp.SubscriptionFilter {
	previous, current := change.Previous, change.Current
	if current.Settings.Mode.HasCallers { // A caller's lists can differ even if the unrestricted lists do not.
		return mcp.SubscriptionFilter{ToolsListChanged: true, PromptsListChanged: true, ResourcesListChanged: true}
	}
	isSameResource := func(a, b *catalog.Entry) bool {
		return a == b || resources.DescribeSkill(a) == resources.DescribeSkill(b)
	}
	isSamePrompt := func(a, b *catalog.Entry) bool {
		return a == b || reflect.DeepEqual(load.DescribePrompt(a, load.NamedFields), load.DescribePrompt(b, load.NamedFields))
	}
	hasSameTypedTools := reflect.DeepEqual(tools.ListTypedTools(previous), tools.ListTypedTools(current))
	return mcp.SubscriptionFilter{
		ToolsListChanged: previous.GetIndex().Text != current.GetIndex().Text || !hasSameTypedTools,
		PromptsListChanged: !change.IsToolListOnly && !slices.EqualFunc(
			previous.ApplyListLimit(previous.UserSkills), current.ApplyListLimit(current.UserSkills), isSamePrompt),
		ResourcesListChanged: !change.IsToolListOnly && !slices.EqualFunc(
			previous.ApplyListLimit(previous.ModelSkills), current.ApplyListLimit(current.ModelSkills), isSameResource),
	}
}
