package multitenant

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/grants"
)

// configCaller is the caller in the audit line of a change to the settings.
const configCaller = "config"

// recordEvent counts event in the metrics and writes it to the audit log, attributed to caller and followed by extraAttrs.
func (h *Handler) recordEvent(caller string, event audit.Event, extraAttrs ...slog.Attr) error {
	h.metrics.countEvent(event)
	_, err := h.auditLog.Write(event.FormatLine(time.Now(), caller, extraAttrs...))
	if err != nil {
		slog.Error(errAuditLog.Error())
	}
	return err
}

// recordGrantChanges writes an audit line for each grant that change removes or adds. Invalid settings have no grants, so the next valid
// settings are compared with the last valid ones.
func (h *Handler) recordGrantChanges(change engine.Change) {
	if change.Previous.Err == nil {
		h.auditedSettings = change.Previous.Settings
	}
	if h.auditedSettings == nil || change.Current.Err != nil || change.Current.Settings == h.auditedSettings {
		return
	}
	recordGrants := func(action string, changed []config.Grant) {
		for _, grant := range changed {
			summary := grants.Summarize(grant)
			event := audit.Event{Action: action, Skill: strings.Join(summary.Skills, " "), Outcome: audit.OK}
			_ = h.recordEvent(configCaller, event, slog.Any("grant", summary)) // recordEvent logs the error, and no request waits for the line.
		}
	}
	previous, current := h.auditedSettings.Grants, change.Current.Settings.Grants
	recordGrants("revoke", subtractGrants(previous, current))
	recordGrants("grant", subtractGrants(current, previous))
}

// subtractGrants returns the grants in all that are not in excluded. Grants that differ in the value of a variable are different.
func subtractGrants(all, excluded []config.Grant) (remaining []config.Grant) {
	isExcluded := map[string]bool{}
	for _, grant := range excluded {
		isExcluded[fmt.Sprintf("%#v", grant)] = true
	}
	for _, grant := range all {
		if !isExcluded[fmt.Sprintf("%#v", grant)] {
			remaining = append(remaining, grant)
		}
	}
	return remaining
}
