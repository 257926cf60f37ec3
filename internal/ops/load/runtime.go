package load

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// maxFieldLength is the maximum length in bytes of one frontmatter value in the preamble.
const maxFieldLength = 1200

// buildRuntime returns the skill's requirements for the client, excluding the fields that the policy disables.
func (s *loadedSkill) buildRuntime() *ops.Runtime {
	requested := s.doc.Runtime
	policy := &s.view.Settings.Policy
	expandItems := func(items []string) (expanded []string) {
		for _, item := range items {
			expanded = append(expanded, render.ExpandVariables(item, s.clientVariables))
		}
		return expanded
	}
	runtime := &ops.Runtime{
		Skill:           s.entry.Name,
		Origin:          s.entry.Source.Origin.String(),
		Trusted:         !s.entry.Source.IsUntrusted,
		SkillDir:        skilluri.FormatBaseDir(s.entry),
		PluginRoot:      s.clientVariables[run.PluginRootVariable],
		DisallowedTools: expandItems(requested.DisallowedTools),
		Model:           requested.Model,
		Effort:          requested.Effort,
		Shell:           requested.Shell,
	}
	if !policy.NoPreapproval || !s.entry.IsUserOrProjectSkill() {
		runtime.AllowedTools = expandItems(requested.AllowedTools)
	}
	if !policy.NoHooks || s.entry.Source.Origin == catalog.OriginManaged {
		runtime.Hooks = requested.Hooks
	}
	if requested.Fork {
		runtime.Context = "fork"
		runtime.Agent = cmp.Or(requested.Agent, "general-purpose")
		runtime.Background = &requested.Background
	}
	return runtime
}

// hasRequests reports whether r contains any requirement for the client. It returns false for most skills.
func hasRequests(r *ops.Runtime) bool {
	return len(r.AllowedTools)+len(r.DisallowedTools)+len(r.Hooks) > 0 || cmp.Or(r.Model, r.Effort, r.Context, r.Shell) != ""
}

// formatRequests formats the client requirements in runtime as lines for the model.
func (s *loadedSkill) formatRequests(runtime *ops.Runtime) (lines []string) {
	addField := func(name, value string) {
		if value == "" {
			return
		}
		value = text.CollapseWhitespace(value)
		if len(value) > maxFieldLength {
			value = text.Truncate(value, maxFieldLength) + " (the rest is in " + skill.MainFile + ")"
		}
		lines = append(lines, "- "+name+": "+value)
	}
	approval := "approved in advance"
	if !runtime.Trusted {
		approval = "requested by a project that the user has not trusted"
	}
	addField("allowed-tools ("+approval+")", strings.Join(runtime.AllowedTools, ", "))
	addField("disallowed-tools", strings.Join(runtime.DisallowedTools, ", "))
	addField("model", runtime.Model)
	addField("effort", runtime.Effort)
	addField("context", runtime.Context)
	addField("agent", runtime.Agent)
	if runtime.Background != nil && !*runtime.Background {
		addField("background", "false")
	}
	if run.CheckPowerShellSupport(s.view.Settings.Env) != nil {
		addField("shell", runtime.Shell)
	}
	if len(runtime.Hooks) > 0 {
		hooks, _ := json.Marshal(runtime.Hooks, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // Hooks contains only valid JSON values
		addField("hooks", render.ExpandVariables(string(hooks), s.clientVariables))
	}
	addField("compatibility", s.doc.Compatibility)
	if lines == nil {
		return nil
	}
	return append([]string{"The skill asks its client for the following, which this server cannot enforce:"}, lines...)
}

// formatForkPrompt returns the instruction to start a subagent, which begins the preamble of a skill with context: fork.
func formatForkPrompt(runtime *ops.Runtime) string {
	waitAdvice := "It may run in the background."
	if !*runtime.Background {
		waitAdvice = "Wait for its result."
	}
	return fmt.Sprintf("This skill is a task for a subagent of type %s. Start one and give it the whole task, "+
		"because it sees nothing of this conversation. %s If you cannot start subagents, do the task yourself, inline.",
		text.Quote(runtime.Agent), waitAdvice)
}
