package grants

import (
	"cmp"
	"slices"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/text"
)

// Summary is a grant, or a part of one, without the values of its variables.
type Summary struct {
	Skills  []string `json:"skills,omitempty"` // empty for all commands
	Source  string   `json:"source,omitempty"`
	Network bool     `json:"network,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	Env     []string `json:"env,omitempty"`
	// Stored lists the names in Secrets and Env whose values are in the config file.
	Stored   []string `json:"stored,omitempty"`
	Read     []string `json:"read,omitempty"`
	Write    []string `json:"write,omitempty"`
	Commands bool     `json:"commands,omitempty"`
}

// Summarize returns grant without the values of its variables.
func Summarize(grant config.Grant) Summary { return convertToFields(grant).summarize() }

func (f fields) summarize() Summary {
	s := Summary{
		Skills: f[skillKey], Source: cmp.Or(f[sourceKey]...), Hosts: f[hostsKey], Read: f[readKey], Write: f[writeKey],
		Network: f.hasKey(networkKey), Commands: f.hasKey(commandsKey),
	}
	listNames := func(key string) (names []string) {
		for _, item := range f[key] {
			names = append(names, getVariableName(item))
			if hasValue(item) {
				s.Stored = append(s.Stored, getVariableName(item))
			}
		}
		return names
	}
	s.Secrets = listNames(secretsKey)
	s.Env = listNames(envKey)
	return s
}

// FormatSubject returns a noun phrase for the runs that get s.
func (s Summary) FormatSubject() string {
	if s.Skills == nil {
		return "all commands"
	}
	return strings.Join(s.Skills, ", ") + " from " + text.FormatPath(s.Source)
}

// FormatFlags returns the flags of skillmcp grant that name the rights of s.
func (s Summary) FormatFlags() string {
	var args []string
	addFlag := func(flag string, values []string) {
		for _, value := range values {
			args = append(args, flag, text.FormatPath(value))
		}
	}
	if s.Network {
		args = append(args, "--network")
	}
	addFlag("--host", s.Hosts)
	addFlag("--secret", s.Secrets)
	addFlag("--env", s.Env)
	addFlag("--read", s.Read)
	addFlag("--write", s.Write)
	if s.Commands {
		args = append(args, "--commands")
	}
	return text.FormatShellCommand(args...)
}

// formatCommand returns the command line of skillmcp grant for skill, which is empty for all commands, followed by flags.
func formatCommand(skill string, flags ...string) string {
	command := "skillmcp grant"
	if skill != "" {
		command += " " + text.QuoteCommandArg(skill)
	}
	return strings.TrimSpace(command + " " + strings.Join(flags, " "))
}

// formatRights returns one indented line in plain words for each right of s.
func (s Summary) formatRights() string {
	var lines strings.Builder
	addLine := func(line string) { lines.WriteString("  - " + line + "\n") }
	describeOrigin := func(name string) string {
		if slices.Contains(s.Stored, name) {
			return name + " (stored in the config file)"
		}
		return name + " (from the server's environment)"
	}
	if s.Network {
		addLine("connect to every host, without the proxy")
	}
	if s.Hosts != nil {
		addLine("send requests to " + strings.Join(s.Hosts, ", "))
	}
	for _, name := range s.Secrets {
		addLine("send the secret " + describeOrigin(name) + " only to the hosts of this grant; a run sees a placeholder")
	}
	for _, name := range s.Env {
		addLine("read the variable " + describeOrigin(name))
	}
	for _, dir := range s.Read {
		addLine("read " + text.FormatPath(dir))
	}
	for _, dir := range s.Write {
		addLine("read, change and delete files in " + text.FormatPath(dir))
	}
	if s.Commands && s.Skills != nil {
		addLine("use this grant also in commands that the model writes for the skill")
	}
	return cmp.Or(lines.String(), "  - nothing\n")
}

// formatRisks returns the consequences of s that a user must know before granting it, one to a line.
func (s Summary) formatRisks() (risks string) {
	const readable = "everything that a run can read, including the project and the workspace.\n"
	if s.Network {
		risks = "Any host can receive " + readable
	} else if s.Hosts != nil {
		risks = "A granted host can receive " + readable
	}
	if s.Commands {
		risks += "With --commands, any code that the model writes can use these rights, not only a skill's own scripts.\n" +
			"The model can be misled by a file or a page that it reads.\n"
	}
	return risks
}

// FormatProposal returns what a user must read before confirming r, a result of [Add].
func (r *Result) FormatProposal() string {
	var replacements strings.Builder
	for _, removed := range r.Removed {
		replacements.WriteString("It replaces the earlier " + removed.FormatFlags() + "\n")
	}
	return "This allows " + r.Grant.FormatSubject() + " to:\n" + r.Grant.formatRights() + replacements.String() + r.Grant.formatRisks() + r.formatNotes()
}

// FormatOutcome returns the text that reports r. For the action added, that text follows [Result.FormatProposal].
func (r *Result) FormatOutcome() string {
	const followsChange = ". A running server applies this without a restart.\n"
	var outcome string
	switch r.Action {
	case "added":
		return "Added the grant to " + text.FormatPath(r.Path) + followsChange
	case "unchanged":
		outcome = "Nothing has changed, because this is already granted to " + r.Grant.FormatSubject() + ".\n"
	case "absent":
		outcome = "Nothing has changed, because " + text.FormatPath(r.Path) + " has no such grant. skillmcp grant --list shows all grants.\n"
	default:
		for _, removed := range r.Removed {
			outcome += "Revoked for " + removed.FormatSubject() + ": " + cmp.Or(removed.FormatFlags(), "an empty grant") + "\n"
		}
		outcome += "Changed " + text.FormatPath(r.Path) + followsChange
	}
	for _, remaining := range r.Remaining {
		outcome += "Still granted to " + remaining.FormatSubject() + ": " + remaining.FormatFlags() + "\n"
	}
	return outcome + r.formatNotes()
}

func (r *Result) formatNotes() (notes string) {
	for _, note := range r.Notes {
		notes += "Note: " + note + ".\n"
	}
	return notes
}
