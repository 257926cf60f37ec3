package sarif

// ruleText is the documentation of the lint rule id.
type ruleText struct{ id, title, description string }

// ruleTexts has one row for each of lint.RuleIDs.
var ruleTexts = []ruleText{
	{"unserved", "Skipped or unreadable file", "The file is empty, is not UTF-8, is misnamed or exceeds a limit."},
	{"yaml", "Invalid frontmatter", "The frontmatter is not valid YAML, so other hosts ignore it or the whole skill."},
	{"name", "Invalid skill name", "The name is missing, is invalid, differs from the directory name, or belongs to another skill."},
	{"description", "Unusable description", "The description is missing, too long or too vague for a model to select the skill."},
	{"key", "Unknown frontmatter key", "The key is misspelled, or neither the specification nor Claude Code defines it."},
	{"value", "Invalid frontmatter value", "The value is invalid, or has no effect with the other keys."},
	{"allowed-tools", "Unrestricted commands", "allowed-tools lets the model run any command without asking the user."},
	{"fork", "Forked skill without a task", "A subagent receives only the body, which seems to contain no task."},
	{"placeholder", "Ambiguous argument placeholder", "Claude Code and skillmcp render this placeholder differently."},
	{"link", "Missing file", "A link or a path in the body refers to a file that the skill does not contain."},
	{"size", "Empty or oversized skill", "The body is empty or has over 500 lines, or the skill has more files than lint reads."},
	{"invisible", "Invisible character", "The text contains a character that the model reads and a person does not see."},
	{"secret", "Secret in a skill", "The file seems to contain a private key or a token, or has the name of a secret file."},
	{"tools", "Invalid tools.yaml", "tools.yaml has an error, or names a script that the skill does not contain."},
	{"plugin", "Invalid plugin manifest", "The plugin manifest has an error, so a part of it has no effect."},
	{"extension", "Excluded from the Skills extension", "Clients cannot load the skill through the Skills extension of MCP."},
	{"syntax", "Script that does not parse", "The script has a syntax error. A note means that the script was not checked."},
	{"similar", "Indistinguishable description", "Another skill has the same or nearly the same description."},
	{"unusual", "Content that add warns about", "The review of skillmcp add shows a warning about this line or file."},
	{"fact", "Content that add lists", "The review of skillmcp add lists this fact, such as a host that the skill names. It is not a defect."},
}
