package config

// ClientLayout describes which skills a client loads from its [AgentDirs] without this server. Every client loads only files named
// SKILL.md. If a client's behavior is unknown, the layout assumes that the client loads fewer skills, so that a skill is listed
// twice instead of not at all.
type ClientLayout struct {
	// MinDepth and MaxDepth bound the number of directories between the skills directory and a SKILL.md.
	MinDepth, MaxDepth int
	LoadsHidden        bool // loads directories whose name starts with a dot
	LoadsParents       bool // loads the skills directories above the project, up to the root of the repository
	LoadsNested        bool // loads the skills directories below the project
	// NeedsName and NeedsDescription are set if the client requires that frontmatter field.
	NeedsName, NeedsDescription bool
	// BuiltInDir is a subdirectory that the client manages, and loads regardless of the other fields.
	BuiltInDir string
}

const unlimitedDepth = 1 << 10

// ClientLayouts maps each client name that --exclude accepts to its layout.
var ClientLayouts = map[string]ClientLayout{
	ClaudeCode: {MinDepth: 1, MaxDepth: 1, LoadsHidden: true, LoadsParents: true, LoadsNested: true, BuiltInDir: "synced"},
	Codex:      {MaxDepth: 6, LoadsParents: true, NeedsDescription: true, BuiltInDir: ".system"},
	Cursor:     {MinDepth: 1, MaxDepth: unlimitedDepth, LoadsNested: true},
	Gemini:     {MaxDepth: 1, NeedsName: true, NeedsDescription: true},
	Copilot:    {MinDepth: 1, MaxDepth: 1},
	OpenCode:   {MaxDepth: unlimitedDepth, LoadsParents: true, NeedsName: true, NeedsDescription: true},
}
