package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/egress"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

// Rights is the union of the grants that apply to one run.
type Rights struct {
	Network     bool
	Read, Write []string
	// Env contains NAME=value entries. The value of a secret is its placeholder.
	Env []string
	// Routes has one element for each grant with hosts, so that a secret goes only to the hosts of its own grant.
	Routes []egress.Route
	// ExcludesCommands is true if the model's commands lack a part of these rights, and so must not influence the run.
	ExcludesCommands bool
	// Notes contains an explanation for each ineffective grant.
	Notes []string
	// UnsetVariables lists the granted variables that the server does not have.
	UnsetVariables []string

	// placeholders maps the name of each secret to its placeholder.
	placeholders map[string]string
	// items identifies each granted right, without values.
	items []string

	entry     *catalog.Entry
	isCommand bool
}

// MergeGrants returns the rights of the scripts of entry, or of the model's commands if isCommand is true.
// entry is nil for a command without a skill. Each result has new placeholders.
func MergeGrants(settings *config.Settings, entry *catalog.Entry, isCommand bool) *Rights {
	r := &Rights{entry: entry, isCommand: isCommand}
	if entry != nil && entry.Source.GrantNote != "" && !isCommand {
		r.Notes = append(r.Notes, "Note: "+entry.Source.GrantNote+".")
	}
	for _, grant := range settings.Grants {
		switch {
		case isCommand && !grant.Commands:
		case isCommand && grant.Skills == nil, entry != nil && MatchesGrant(settings, entry, grant):
			r.addGrant(settings, grant)
		case entry != nil && namesSkill(grant, entry):
			r.Notes = append(r.Notes, "Note: the grant for "+text.FormatPath(grant.Source)+" does not apply, because the model could create a "+
				"skill there. The user can change its source to "+text.FormatPath(safefs.ResolveSymlinks(entry.Source.Path))+".")
		}
	}
	// If a variable is also granted as a secret, the run must not get its value.
	r.Env = slices.DeleteFunc(r.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return r.placeholders[name] != ""
	})
	for name, placeholder := range r.placeholders {
		r.Env = append(r.Env, name+"="+placeholder)
	}
	return r
}

func (r *Rights) addGrant(settings *config.Settings, grant config.Grant) {
	r.ExcludesCommands = r.ExcludesCommands || !grant.Commands
	r.Network = r.Network || grant.Network
	r.Read = append(r.Read, grant.Read...)
	r.Write = append(r.Write, grant.Write...)
	if len(grant.Hosts) > 0 && !grant.Commands && RunsModelCode(r.entry) {
		r.Notes = append(r.Notes, "The hosts and secrets of this skill's grant do not apply without --commands, because it runs the model's code.")
		grant.Hosts = nil
		grant.Secrets = nil
	}
	r.items = append(r.items, listGrantItems(grant)...)
	for _, variable := range grant.Env {
		if name, value, isSet := resolveVariable(settings, variable); isSet {
			r.Env = append(r.Env, name+"="+value)
		} else {
			r.noteUnsetVariable(name)
		}
	}
	route := egress.Route{Hosts: grant.Hosts}
	for _, variable := range grant.Secrets {
		name, value, _ := resolveVariable(settings, variable)
		if strings.TrimSpace(value) == "" { // Some clients pass an unset variable as empty.
			r.noteUnsetVariable(name)
			continue
		}
		if r.placeholders == nil {
			r.placeholders = map[string]string{}
		}
		secret := egress.NewSecret(name, value)
		secret.Placeholder = cmp.Or(r.placeholders[name], secret.Placeholder)
		r.placeholders[name] = secret.Placeholder
		route.Secrets = append(route.Secrets, secret)
	}
	if len(route.Hosts) > 0 {
		r.Routes = append(r.Routes, route)
	}
}

// RunsModelCode reports whether entry, which may be nil, has a tool that executes code from its input.
func RunsModelCode(entry *catalog.Entry) bool {
	return entry != nil && slices.ContainsFunc(entry.Tools, func(tool *toolfile.Tool) bool { return tool.RunsCode })
}

// resolveVariable returns the name and the value of variable, which is NAME=value, or the NAME of a variable of the server.
func resolveVariable(settings *config.Settings, variable string) (name, value string, isSet bool) {
	name, value, isSet = strings.Cut(variable, "=")
	if !isSet {
		value, isSet = settings.Env.Lookup(name)
	}
	return name, value, isSet
}

func (r *Rights) noteUnsetVariable(name string) {
	r.UnsetVariables = append(r.UnsetVariables, name)
	r.Notes = append(r.Notes, name+" is granted, but is not set in the server's environment. The user can run skillmcp doctor, or grant "+name+"=VALUE.")
}

// listGrantItems returns a string for each right in grant, which is equal for the same right in another grant.
func listGrantItems(grant config.Grant) (items []string) {
	addItems := func(kind string, values ...string) {
		for _, value := range values {
			items = append(items, kind+" "+value)
		}
	}
	listNames := func(variables []string) (names []string) {
		for _, variable := range variables {
			name, _, _ := strings.Cut(variable, "=")
			names = append(names, name)
		}
		return names
	}
	if grant.Network {
		items = append(items, "network")
	}
	addItems("read", grant.Read...)
	addItems("write", grant.Write...)
	addItems("env", listNames(grant.Env)...)
	for _, host := range grant.Hosts {
		addItems("host", host.String())
		addItems("secret "+host.String(), listNames(grant.Secrets)...)
	}
	return items
}

// NeedsProxy reports whether a run with r must have a proxy.
func (r *Rights) NeedsProxy() bool { return r.Routes != nil && (!r.Network || r.placeholders != nil) }

// CheckProxy returns an error if rights need a proxy, and the sandbox cannot enforce one.
func (v *View) CheckProxy(rights *Rights) error {
	switch {
	case !rights.NeedsProxy():
		return nil
	case !v.Settings.Sandbox:
		return fmt.Errorf("its grant has hosts, but %w. The user can revoke the hosts and secrets with skillmcp grant --revoke "+
			"and grant each variable with --env, or enable the sandbox on Linux or macOS", sandbox.ErrUnconfinedProxy)
	case rights.Network:
		return nil
	}
	if err := v.engine.options.Sandbox.CheckProxySupport(); err != nil {
		return fmt.Errorf("its grant has hosts, but %w. The user can instead grant the whole network, with --network", err)
	}
	return nil
}

var errGrantRevoked = errors.New("the user revoked a part of its grant")

// CheckRevocation returns an error if the latest settings no longer contain all of rights.
func (v *View) CheckRevocation(rights *Rights) error {
	if rights.items == nil {
		return nil
	}
	current := MergeGrants(v.engine.GetPartialView(nil).Settings, rights.entry, rights.isCommand)
	for _, item := range rights.items {
		if !slices.Contains(current.items, item) {
			return errGrantRevoked
		}
	}
	return nil
}
