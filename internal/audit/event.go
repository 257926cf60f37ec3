// Package audit defines the events of the audit log and of the usage log, and writes the usage log. Start at [Event].
package audit

import (
	"bytes"
	"context"
	"log/slog"
	"time"
)

// The values of [Event.Action] that "skillmcp usage" counts.
const (
	Load    = "load"
	Run     = "run"
	Command = "command"
	Read    = "read"
	Search  = "search"
)

// The values of [Event.Outcome]. A search has the outcome Unknown if no skill matches closely.
const (
	OK      = "ok"
	Asked   = "asked"
	Denied  = "denied"
	Unknown = "unknown"
	Failed  = "failed"
)

// Event is one line of a log. It contains no caller-supplied text, except for valid names and Query.
type Event struct {
	Action  string
	Skill   string
	Script  string
	Outcome string
	// Host is the target of a request through the proxy.
	Host string
	// Secrets and Packages contain names, separated by spaces.
	Secrets  string
	Packages string
	// Commit is set if Skill was added from a git repository.
	Commit string
	// MissingName is the requested name, if no skill has it.
	MissingName string
	// Query is the text of a search. It is empty unless the setting log-searches is true.
	Query string
	// ExitStatus is nil unless a process ran.
	ExitStatus *int
	// IsContinuation is set for a load of a page after the first.
	IsContinuation bool
	// IsMainFile is set for a read of SKILL.md as a resource, which is how a client with the Skills extension loads a skill.
	IsMainFile bool
}

// IsUse reports whether e is a search, or a request to load or run a skill.
func (e Event) IsUse() bool {
	switch e.Action {
	case Load:
		return !e.IsContinuation
	case Read:
		return e.IsMainFile
	case Command:
		return e.Skill != "" || e.Outcome == Unknown
	}
	return e.Action == Run || e.Action == Search
}

// FormatLine returns e as a line of JSON with timestamp and caller, followed by extraAttrs. It omits the optional fields that are not set.
func (e Event) FormatLine(timestamp time.Time, caller string, extraAttrs ...slog.Attr) []byte {
	record := slog.NewRecord(timestamp, slog.LevelInfo, e.Action, 0)
	record.Add("caller", caller, "skill", e.Skill, "script", e.Script, "outcome", e.Outcome)
	optionalAttrs := []slog.Attr{
		slog.String("host", e.Host), slog.String("secrets", e.Secrets), slog.String("packages", e.Packages),
		slog.String("commit", e.Commit), slog.String("name", e.MissingName), slog.String("query", e.Query),
	}
	for _, attr := range optionalAttrs {
		if attr.Value.String() != "" {
			record.AddAttrs(attr)
		}
	}
	if e.ExitStatus != nil {
		record.Add("exit_status", *e.ExitStatus)
	}
	if e.IsContinuation {
		record.Add("continued", true)
	}
	if e.IsMainFile {
		record.Add("main_file", true)
	}
	record.AddAttrs(extraAttrs...)
	var line bytes.Buffer
	_ = slog.NewJSONHandler(&line, nil).Handle(context.Background(), record) // A write to a buffer cannot fail.
	return line.Bytes()
}
