// Package ops defines the types shared by all operations. Each subpackage implements a group of related operations.
// An operation receives one [engine.View], and owns its caches and limits.
package ops

import (
	"context"
	"fmt"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/imagefit"
)

// Result contains the output of a tool call.
type Result struct {
	Text   string
	Images []imagefit.Image
	// Files contains the absolute paths of the files that the call created or changed. Those in the workspace become resource links.
	Files []string
	// Note is a separate text block, such as a list of the skills that apply to a path.
	Note string
	// Runtime is non-nil if the loaded skill declares requirements for the client.
	Runtime *Runtime
	// IsError is set if a script ran and failed.
	IsError bool
	// Display is set by preview_file if [Call.SupportsApps] is set.
	Display *Display
}

// Runtime contains a loaded skill's requirements for the client. The JSON names of the requirements match the frontmatter keys.
type Runtime struct {
	Skill      string `json:"skill"`
	Origin     string `json:"origin"`
	Trusted    bool   `json:"trusted"`
	SkillDir   string `json:"skill-dir"`
	PluginRoot string `json:"plugin-root,omitempty"`

	AllowedTools    []string       `json:"allowed-tools,omitempty"`
	DisallowedTools []string       `json:"disallowed-tools,omitempty"`
	Model           string         `json:"model,omitempty"`
	Effort          string         `json:"effort,omitempty"`
	Context         string         `json:"context,omitempty"`
	Agent           string         `json:"agent,omitempty"`
	Background      *bool          `json:"background,omitempty"`
	Shell           string         `json:"shell,omitempty"`
	Hooks           map[string]any `json:"hooks,omitempty"`
}

// Call contains the per-request values that a front end passes to an operation.
type Call struct {
	// ReportProgress sends a progress notification, with total 0 if the total is unknown. It is nil outside a tool call.
	ReportProgress func(done, total int, message string)
	// ApprovedKey is the Key of an [engine.ApprovalRequiredError] that the user has approved.
	ApprovedKey string
	// SupportsApps is set if the client has MCP Apps, and so can show a page to the user.
	SupportsApps bool
	// HasTimeout is set if the client is known to cancel a call before a script reaches its time limit.
	HasTimeout bool
}

// WaitTimeout is the maximum time that a tool call waits for a background task. Clients cancel a call after 60 s.
const WaitTimeout = 45 * time.Second

// WaitUntil blocks until done is closed or ctx is canceled. In a tool call, it reports the result of describeProgress every
// second, and returns an error after WaitTimeout, so that the model receives the reason before the client cancels the call.
func (c Call) WaitUntil(ctx context.Context, done <-chan struct{}, describeProgress func() string) error {
	for seconds := 1; ; seconds++ {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
		if c.ReportProgress == nil {
			continue
		}
		progress := describeProgress()
		c.ReportProgress(seconds, 0, progress)
		if time.Duration(seconds)*time.Second >= WaitTimeout {
			return fmt.Errorf("the server is still %s; retry in a few seconds. load_skill already works", progress)
		}
	}
}

// List is a list whose items are built lazily, so that the cost of a page is independent of the catalog size.
type List[Item any] struct {
	Len     int
	GetItem func(index int) Item
	GetName func(index int) string // returns a name that is unique in the list
}

// NewList returns a list that lazily applies convert to each of entries.
func NewList[Item any](entries []*catalog.Entry, convert func(*catalog.Entry) Item) List[Item] {
	return List[Item]{
		Len:     len(entries),
		GetItem: func(index int) Item { return convert(entries[index]) },
		GetName: func(index int) string { return entries[index].Name },
	}
}
