package engine

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/egress"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

const (
	// maxLoggedNameLength is the maximum number of characters in each segment of a name that was not found.
	maxLoggedNameLength = 64
	// maxLoggedNonASCIICount is the maximum number of non-ASCII characters in such a name, unless searches are logged too.
	maxLoggedNonASCIICount = 10
	maxLoggedQuerySize     = 400
)

// isRecording reports whether the events of v are written to the audit log or to the usage log.
func (v *View) isRecording() bool {
	return v.Caller != nil || v.engine.usageLog != nil && !v.Settings.DisablesUsageLog
}

func (v *View) writeEvent(event audit.Event) {
	if v.Caller != nil {
		v.Caller.RecordEvent(event)
	} else if v.isRecording() {
		v.engine.usageLog.RecordEvent(event)
	}
}

// RecordEvent logs event for a request that ended with err. event.Skill is the name that the caller sent, or "".
// RecordEvent replaces it with the skill's full name, and sets the outcome and the commit.
func (v *View) RecordEvent(event audit.Event, err error) {
	if !v.isRecording() {
		return
	}
	name := event.Skill
	event.Skill = ""
	event.Outcome = audit.OK
	_, needsApproval := errors.AsType[*ApprovalRequiredError](err)
	matches := v.FindMatches(name)
	if len(matches) > 1 { // FindSkill accepts an ambiguous name if the model can invoke only one match.
		matches = nil
		if entry, resolveErr := v.ResolveName(name, Model); resolveErr == nil {
			matches = []*catalog.Entry{entry}
		} else {
			event.Outcome = audit.Unknown
			event.MissingName = v.sanitizeName(name)
		}
	}
	switch {
	case event.Outcome == audit.Unknown:
	case needsApproval:
		event.Outcome = audit.Asked
	case isDenial(err):
		event.Outcome = audit.Denied
	case err != nil && matches == nil && name != "":
		event.Outcome = audit.Denied
		matches = v.unrestricted.FindMatches(name) // This snapshot has the skills that only the caller's rules deny.
		if matches == nil {
			v.describeUnservedSkill(&event, name)
		}
	case err != nil:
		event.Outcome = audit.Failed
	}
	if matches != nil {
		event.Skill = matches[0].Name
		event.Commit = matches[0].GetCommit()
	}
	v.writeEvent(event)
}

// isDenial reports whether err is the result of a rule or a setting, as opposed to a failure of a skill.
func isDenial(err error) bool {
	_, isCommandRule := errors.AsType[*shell.Rule](err)
	return isCommandRule || slices.ContainsFunc([]error{errUserOnly, errUntrusted, ErrShellDisabled, ErrScriptsDisabled},
		func(denial error) bool { return errors.Is(err, denial) })
}

// describeUnservedSkill sets the outcome and the name in event, for a name that no caller can load.
func (v *View) describeUnservedSkill(event *audit.Event, name string) {
	diagnostics := v.unrestricted.FindDiagnostics(name)
	if index := slices.IndexFunc(diagnostics, func(d catalog.Diagnostic) bool { return d.Kind == catalog.Denied }); index >= 0 {
		event.Skill = diagnostics[index].Name
		return
	}
	event.Outcome = audit.Unknown
	event.MissingName = v.sanitizeName(name)
}

// sanitizeName returns name if it has the form of a skill name, and otherwise "", because a model can put the user's text in that
// parameter. A Japanese sentence has no spaces, so only its length distinguishes it from a name.
func (v *View) sanitizeName(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "/")
	nonASCIICount := 0
	for _, r := range name {
		if r >= utf8.RuneSelf {
			nonASCIICount++
		}
	}
	if nonASCIICount > maxLoggedNonASCIICount && !v.Settings.LogsSearches || slices.ContainsFunc(strings.SplitN(name, ":", 3), isInvalidNameSegment) {
		return ""
	}
	return name
}

func isInvalidNameSegment(segment string) bool {
	return utf8.RuneCountInString(segment) > maxLoggedNameLength || strings.TrimFunc(segment, text.IsNameRune) != ""
}

// RecordSearch logs a search for query. hasMatch is false if no skill matches closely.
func (v *View) RecordSearch(query string, hasMatch bool) {
	event := audit.Event{Action: audit.Search, Outcome: audit.OK}
	if !hasMatch {
		event.Outcome = audit.Unknown
	}
	if v.Settings.LogsSearches {
		event.Query = strings.Clone(text.Truncate(query, maxLoggedQuerySize)) // A queued event must not retain a large request.
	}
	v.writeEvent(event)
}

// RecordRequest logs request, which a run of entry sent to the proxy. entry may be nil.
func (v *View) RecordRequest(entry *catalog.Entry, request egress.Event) {
	event := audit.Event{Action: "request", Outcome: audit.OK, Host: request.Host.String(), Secrets: strings.Join(request.SecretNames, " ")}
	if request.IsRefused {
		event.Outcome = audit.Denied
	}
	if entry != nil {
		event.Skill = entry.Name
		event.Commit = entry.GetCommit()
	}
	v.writeEvent(event)
}

// RecordResourceRead is like [View.RecordRead], for a read of the resource at uri.
func (v *View) RecordResourceRead(uri string, err error) {
	if name, path, _ := skilluri.Parse(uri); name != "" && path == skill.MainFile {
		v.RecordEvent(audit.Event{Action: audit.Read, Skill: name, IsMainFile: true}, err)
	} else {
		v.RecordRead("", uri, err)
	}
}

// RecordRead writes an audit event for a read of path, which is resolved in the skill called name if name is not empty.
// The event names the skill that contains the file, which can differ from name.
func (v *View) RecordRead(name, path string, err error) {
	if v.Caller == nil {
		return
	}
	if skilluri.IsURI(path) {
		name, path, _ = skilluri.Parse(path)
	}
	if matches := v.FindMatches(name); matches != nil {
		path = matches[0].ResolvePath(path)
	} else if name == "" {
		path, _ = v.Files.FindPath(path)
	}
	if filepath.IsAbs(path) && v.Files.CheckPathSyntax(path) == nil {
		if entry := v.FindEnclosingSkill(safefs.ResolveSymlinks(path)); entry != nil {
			name = entry.Name
		}
	}
	if name != "" {
		v.RecordEvent(audit.Event{Action: audit.Read, Skill: name}, err)
	}
}
