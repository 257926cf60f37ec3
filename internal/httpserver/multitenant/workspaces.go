package multitenant

import (
	"context"
	"log/slog"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/httpserver/auth"
	"skillmcp/internal/httpserver/multitenant/retention"
)

// expiryInterval is the time between two searches for expired workspaces.
const expiryInterval = 10 * time.Minute

// beginWorkspaceUse calls [retention.Tracker.BeginUse] for the workspace of identity, if callers have workspaces.
func (h *Handler) beginWorkspaceUse(identity auth.Identity, maxGroupSize int) (endUse func(), err error) {
	owner := retention.Owner{Root: h.engine.GetView(nil).Settings.Workspace, Name: identity.Names[0], MaxGroupSize: maxGroupSize}
	if owner.Root == "" {
		return func() {}, nil
	}
	if identity.Delegation != nil {
		owner.Group = identity.GetTokenName()
	}
	return h.getTracker().BeginUse(owner)
}

// expireWorkspaces applies workspace-ttl at the start and then periodically, until ctx is done. A reload does not trigger it, because
// an editor can save an unintended value, such as 3d during a change from 30d to 31d.
func (h *Handler) expireWorkspaces(ctx context.Context) {
	recordDeletion := func(name string) error { return h.recordEvent(name, audit.Event{Action: "expire", Outcome: audit.OK}) }
	for {
		settings := h.engine.GetView(nil).Settings
		if server := settings.Server; server != nil && server.WorkspaceTTL > 0 && settings.Workspace != "" && !h.auditLog.IsStalled() {
			if err := h.getTracker().DeleteExpired(ctx, settings.Workspace, server.WorkspaceTTL, recordDeletion); err != nil {
				slog.Error("cannot delete an expired workspace", "cause", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(expiryInterval):
		}
	}
}
