package doctor

import (
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/packages/registry"
	"skillmcp/internal/text"
)

// checkVariables reports the environment variables that r does not forward, or sets to a value that differs from c.Startup.Env.
func (c *checker) checkVariables(r registration) {
	var granted []string
	if c.view != nil {
		granted = c.view.Settings.ListRequiredVariables()
	}
	if missing := r.file.Client.ListMissingVariables(c.Startup.Env, r.entry, granted); len(missing) > 0 {
		c.reportMissingVariables(r, missing, granted)
	}
	for _, name := range r.file.Client.ListUnreachableVariables(r.entry, granted) {
		c.addFinding(Warning, fmt.Sprintf("%s, which cannot forward the granted variable %s", r, name),
			"write "+name+"=VALUE in the grant in config.yaml, if the skill needs it in this client")
	}
	for _, name := range r.file.Client.ListUnreachableProxies(c.Startup.Env, r.entry) {
		c.addFinding(Warning, fmt.Sprintf("%s, which does not get %s, because install does not copy its credentials", r, name),
			"add "+name+" to the entry's env in "+text.FormatPath(r.file.Path)+", if the server needs the proxy")
	}
	if names := r.file.Client.ListUnreachableRegistryVariables(c.Startup.Env, r.entry); len(names) > 0 {
		c.addFinding(Warning, fmt.Sprintf("%s, which cannot forward %s, so install_packages may use another registry", r, strings.Join(names, ", ")),
			"write these settings in pip.conf, uv.toml or .npmrc")
	}
	for _, name := range r.entry.ListConflictingVariables(c.Startup.Env) {
		c.addFinding(Warning, fmt.Sprintf("%s, which sets %s to another value than this shell has, so the server reads other files", r, name),
			"correct "+name+" in "+text.FormatPath(r.file.Path)+", unless the difference is intended")
	}
}

// reportMissingVariables adds a failure if a variable in missing is set or is in granted, and a warning otherwise.
// A network variable that is set causes only a warning.
func (c *checker) reportMissingVariables(r registration, missing, granted []string) {
	fix := r.file.FormatForwardingFix(r.entry, missing)
	inUse := slices.DeleteFunc(slices.Clone(missing), func(name string) bool {
		return c.Startup.Env.Get(name) == "" && !slices.Contains(granted, name)
	})
	networkVariables := append(registry.ListVariables(c.Startup), config.NetworkVariables...)
	affectsRules := func(name string) bool {
		return !slices.Contains(networkVariables, name) || slices.Contains(granted, name)
	}
	if slices.ContainsFunc(inUse, affectsRules) {
		c.addFinding(Failed, fmt.Sprintf("%s, which does not forward %s, so the server may miss your rules or a granted value",
			r, strings.Join(inUse, ", ")), fix)
		return
	}
	if len(inUse) > 0 {
		c.addFinding(Warning, fmt.Sprintf("%s, which does not forward %s, so granted hosts and package registries may be unreachable",
			r, strings.Join(inUse, ", ")), fix)
		return
	}
	c.addFinding(Warning, fmt.Sprintf("%s, which does not forward %s that the server reads, such as %s; none is set here",
		r, text.FormatCount(len(missing), "variable"), missing[len(missing)-1]), fix)
}
