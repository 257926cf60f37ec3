package engine

import (
	"fmt"

	"skillmcp/internal/catalog"
)

// ApprovalRequiredError indicates that a load or a run requires user approval. The front end displays Prompt and, if the user
// approves, repeats the call with Key.
type ApprovalRequiredError struct {
	// Key identifies the exact request, so that an approval cannot be reused for a different request.
	Key    string
	Prompt string
	// Reason names the rule that requires the approval.
	Reason string
}

func (e *ApprovalRequiredError) Error() string { return e.Reason }

// FormatAskRule returns a message that cites the ask rule that requires approval for action ("load" or "run") on entry.
func FormatAskRule(entry *catalog.Entry, action string) string {
	return fmt.Sprintf("the user must approve each %s of the skill %s (%s)", action, entry.Name, entry.Decision.Location)
}
