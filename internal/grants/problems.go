package grants

import (
	"cmp"
	"runtime"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

// Problem explains why a grant, or a part of it, does not work as written.
type Problem struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

func (p Problem) String() string { return text.JoinFix(p.Cause, p.Fix) }

func describeManagedGrants(settings *config.Settings) Problem {
	return Problem{"the grants in the managed file " + text.FormatPath(settings.ManagedGrantsPath) + " replace the user's", "ask its administrator"}
}

// checkProxy returns a problem if grant has hosts, and runner cannot force a run's traffic through the proxy.
func checkProxy(settings *config.Settings, runner *sandbox.Runner, grant config.Grant) *Problem {
	if len(grant.Hosts) == 0 {
		return nil
	}
	if runtime.GOOS == "windows" {
		return &Problem{"Windows has no sandbox, so nothing restricts a run to the granted hosts", "omit --host and --secret, and pass the key with --env"}
	}
	if !settings.Sandbox {
		return &Problem{
			"the sandbox is disabled, so nothing restricts a run to the granted hosts",
			"remove --no-sandbox or sandbox: false, or pass the key with --env",
		}
	}
	if err := runner.CheckProxySupport(); err != nil && !grant.Network {
		return &Problem{"the sandbox cannot force traffic through the proxy: " + err.Error(), "add --network, if the run may reach every host"}
	}
	return nil
}

// checkModelCode returns a problem if the hosts of grant do not apply to entry, which may be nil, because entry runs the model's code.
func checkModelCode(view *engine.View, entry *catalog.Entry, grant config.Grant) *Problem {
	if len(grant.Hosts) == 0 || grant.Commands || !engine.RunsModelCode(entry) {
		return nil
	}
	return &Problem{
		entry.Name + " runs code that the model writes, so it gets hosts and secrets only with --commands",
		"if you accept that, run " + formatCommandsExtension(view, entry, grant),
	}
}

// formatCommandsExtension returns the command that gives entry the rights of grant with --commands. It omits the values of variables.
func formatCommandsExtension(view *engine.View, entry *catalog.Entry, grant config.Grant) string {
	grant.Commands = true
	return view.FormatGrantCommand(entry) + " " + Summarize(grant).FormatFlags()
}

// listInheritedVariables returns the names of the variables that grant takes from the server's environment.
func listInheritedVariables(grant config.Grant) []string {
	return slices.DeleteFunc(slices.Concat(grant.Secrets, grant.Env), hasValue)
}

func formatStoreFix(name string) string {
	return "grant it as " + name + "=VALUE, which stores the value and needs no restart"
}

// listConditions returns a problem for each part of grant that has no effect until the user changes something else.
func listConditions(settings *config.Settings, grant config.Grant) (problems []Problem) {
	for _, name := range listInheritedVariables(grant) {
		if settings.Env.Get(name) == "" {
			fix := formatStoreFix(name) + ". Or export " + name + " where the client starts, and restart the client"
			problems = append(problems, Problem{name + " is not set", fix})
		}
	}
	for _, dir := range slices.Concat(grant.Read, grant.Write) {
		if !safefs.Exists(dir) {
			problems = append(problems, Problem{text.FormatPath(dir) + " does not exist", "create it, or correct the path"})
		}
	}
	if err := cmp.Or(settings.CheckToolExclusion(config.CommandToolName), settings.CheckCommandPermission()); grant.Commands && err != nil {
		problems = append(problems, Problem{"commands has no effect here: " + err.Error(), "enable " + config.CommandToolName + ", or revoke --commands"})
	}
	return problems
}

// describeExposedSecret returns the problem that grant has the secret called name in env.
func describeExposedSecret(name string, grant config.Grant) Problem {
	return Problem{
		name + " is a secret, but is also in env for " + Summarize(grant).FormatSubject() + ", so a run without the secret gets its value",
		"run " + formatEnvRevocation(grant, name),
	}
}

// formatEnvRevocation returns the command that removes the variable called name from the env of grant.
func formatEnvRevocation(grant config.Grant, name string) string {
	if !hasSkills(grant) {
		return formatCommand("", "--revoke --commands --env", name)
	}
	return formatCommand(string(grant.Skills[0]), "--revoke --source", text.QuoteCommandArg(grant.Source), "--env", name)
}
