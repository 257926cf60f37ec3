package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"skillmcp/internal/audit"
	"skillmcp/internal/config"
	"skillmcp/internal/policy"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

// maxRuleGroups is the maximum number of rule groups whose views and search indexes are cached.
// A rule group is a set of callers that match the same rules in server.yaml.
const maxRuleGroups = 64

// Caller is an authenticated user of a shared server. A nil *Caller represents the user of a personal server.
type Caller struct {
	// Names contains the identifiers that rules are matched against. Names[0] is unique to the caller.
	Names []string
	// RecordEvent writes to the audit log.
	RecordEvent func(audit.Event)
	// BeginStream is called for a request that only streams notifications. If it returns an error, the request is rejected.
	BeginStream func() error
	// ChargeRate is called for each message of a batch after the first. If it returns an error, that message is rejected.
	ChargeRate func() error
	// RetainWorkspace protects the caller's files from expiry until release is called. Use it for work that outlives the request.
	RetainWorkspace func() (release func())
	// GetReference returns the values for a signed link, which multitenant's ServeLink serves as this caller. The link contains
	// reference. Its signature must cover both values, and it must not contain fingerprint, which is derived from the caller's token.
	GetReference func() (reference string, fingerprint []byte)
}

// ID returns a caller identifier that is stable across replicas, or "" if c is nil.
func (c *Caller) ID() string {
	if c == nil {
		return ""
	}
	return config.ComputeCallerID(c.Names[0])
}

// BeginBackgroundWork calls c.RetainWorkspace, if c is not nil and has that function.
func (c *Caller) BeginBackgroundWork() (end func()) {
	if c == nil || c.RetainWorkspace == nil {
		return func() {}
	}
	return c.RetainWorkspace()
}

// GetSessionID returns the value of CLAUDE_SESSION_ID: the caller's ID, or a random ID on a personal server.
func (v *View) GetSessionID() string { return cmp.Or(v.Caller.ID(), v.engine.sessionID) }

// restrictToCaller returns a copy of the unrestricted view v with caller's rules and workspace applied, or v if caller is nil.
func (v *View) restrictToCaller(caller *Caller) *View {
	if caller == nil {
		return v
	}
	restricted := new(*v.applyCallerRules(caller))
	restricted.Caller = caller
	if v.Settings.AllowsFileTools() {
		restricted.Settings = new(*restricted.Settings)
		restricted.Settings.Workspace = filepath.Join(v.Settings.Workspace, caller.ID())
		restricted.Files = restricted.Files.WithSettings(restricted.Settings)
	}
	return restricted
}

// applyCallerRules returns the cached view of caller's rule group, or v if no rule applies to caller.
func (v *View) applyCallerRules(caller *Caller) *View {
	if v.Settings.Server == nil {
		return v
	}
	var ruleIndexes []int
	var layers []policy.Layer
	for i, rules := range v.Settings.Server.Rules {
		if rules.MatchesCaller(caller.Names) {
			ruleIndexes = append(ruleIndexes, i)
			layers = append(layers, rules.Layer)
		}
	}
	if layers == nil {
		return v
	}
	groupKey := fmt.Sprint(ruleIndexes)
	getView := v.groupViews.GetOrCreate(groupKey, func() func() *View {
		return sync.OnceValue(func() *View { return v.buildGroupView(groupKey, layers) })
	})
	return getView()
}

// buildGroupView returns the view for the rule group groupKey, whose policy is v's policy with layers appended.
func (v *View) buildGroupView(groupKey string, layers []policy.Layer) *View {
	e := v.engine
	settings := new(*v.Settings)
	settings.Policy.Layers = slices.Concat(settings.Policy.Layers, layers)
	store := e.groupSearchStores.GetOrCreate(groupKey, func() *search.Store { return &search.Store{Cache: e.searchStore.Cache} })
	e.mu.Lock() // ApplyPolicy writes the fingerprints of entries that are shared with the catalog
	defer e.mu.Unlock()
	view := e.newView(v.ApplyPolicy(&settings.Policy), settings, nil, store)
	view.Generation = v.Generation
	view.unrestricted = v.Snapshot
	return view
}

// ListServerWarnings returns a warning for each bundled skill in server.yaml that is not served, and for each restriction that matches
// no skill, which may indicate a typo.
func (v *View) ListServerWarnings() (warnings []string) {
	if v.Settings.Server == nil {
		return nil
	}
	_, warnings = v.Settings.SelectBundledSkills()
	for _, rules := range v.Settings.Server.Rules {
		for _, rule := range rules.Layer.Rules {
			if rule.Access != policy.Allow && !v.MatchesRule(rule) {
				pattern := text.Quote(string(rule.Pattern))
				warnings = append(warnings, rule.Location+": "+pattern+" matches no skill; skillmcp list shows their names")
			}
		}
	}
	return warnings
}
