package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/errclass"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// ProjectFile is the name of a project's config file.
const ProjectFile = ".skillmcp.yaml"

// Settings is the effective configuration at one time, with defaults applied.
type Settings struct {
	*StartupConfig
	// ProjectDirs lists the project directory and then its ancestors up to the repository root.
	ProjectDirs []string
	Trusted     bool
	// ProjectCanRelax is true if the project's settings and symlinks may give more access. That requires a trusted project
	// in which the model cannot create such files.
	ProjectCanRelax bool

	ManagedSkills, Skills, ProjectSkills []string
	Exclude                              []string
	Bare                                 bool
	// Plugins maps the ID (name@marketplace) of each plugin in Claude Code's settings to whether the plugin is enabled.
	Plugins map[string]bool

	managedLocks, explicitLocks, extraProjectLocks []string

	// AllowRead includes every item of AllowWrite.
	AllowRead, AllowWrite []string
	Workspace             string
	// HasDefaultWorkspace is set if Workspace is the default path, which must not be a symlink.
	HasDefaultWorkspace bool

	IndexBudget, ListLimit, ToolLimit int
	Policy                            policy.Policy

	// The following fields apply to scripts and injected commands.
	ScriptSeconds, ScriptMiB int
	Sandbox                  bool
	Commands                 []shell.Rule
	Grants                   []Grant
	// ManagedGrantsPath is the managed config file whose grants replace the user's, or "".
	ManagedGrantsPath string

	// StateMiB limits the total size of the home, data and temporary directories of a run.
	StateMiB int

	// CommandSeconds is the timeout of run_command.
	CommandSeconds int
	// EnablesCommands is set by "commands: true" in the user's or a managed config file, or for a shared server in server.yaml.
	// DisablesCommands is set by "commands: false" in any file, and clears EnablesCommands.
	EnablesCommands, DisablesCommands bool
	// DisablesPackages is set by "packages: false" in any config file.
	DisablesPackages bool

	// DisablesUsageLog is set by "usage-log: false" in any config file.
	DisablesUsageLog bool
	// LogsSearches is set by "log-searches: true" in the user's or a managed config file, or for a shared server in server.yaml.
	LogsSearches bool

	// Embeddings has the endpoint of a managed config file, or else of the user's, or for a shared server of server.yaml.
	// "embeddings: false" in any file disables it.
	Embeddings embeddingconfig.Setting

	Server *Server // nil for a personal server

	// InputPaths lists the paths from which the settings were read, including those that do not exist.
	InputPaths []string
	// Ignored contains a diagnostic for each project setting that was not applied, and for each invalid file of another client.
	Ignored []text.FileError
}

// GetProjectRoot returns the root of the project's repository, or else the project directory, or "" if there is no project.
func (s *Settings) GetProjectRoot() string {
	if len(s.ProjectDirs) == 0 {
		return ""
	}
	return s.ProjectDirs[len(s.ProjectDirs)-1]
}

// LoadSettings reads every settings file through the parameter in, and returns the merged settings. An unreadable file is an error,
// because it may contain a restriction.
//
// Options take precedence in the order flags, project, user, managed, default. The managed files then also limit the result.
// Loading continues after an error, so that in.Targets also includes the remaining files.
func (c *StartupConfig) LoadSettings(in *watch.Inputs) (*Settings, error) {
	return c.loadSettings(in, nil)
}

// loadSettings implements [StartupConfig.LoadSettings]. If userFile is not nil, it replaces the content of the user's config file.
func (c *StartupConfig) loadSettings(in *watch.Inputs, userFile *configFile) (*Settings, error) {
	firstTargetIndex := len(in.Targets)
	s := &Settings{StartupConfig: c, ProjectDirs: listProjectDirs(c.Project, c.Home, in), Sandbox: true, CommandSeconds: defaultCommandSeconds}
	for _, setting := range IntSettings {
		*setting.getField(s) = setting.Default
	}
	var firstErr error
	readFile := func(path string, isUntrusted bool) *configFile {
		f, err := readConfigFile(path, c.Home, isUntrusted, in)
		firstErr = cmp.Or(firstErr, err)
		return cmp.Or(f, &configFile{})
	}
	var managedFiles []*configFile
	for _, systemDir := range c.ListSystemDirs() {
		f := readFile(filepath.Join(systemDir, "skillmcp", "config.yaml"), false)
		s.mergeOptions(Options{AllowRead: f.AllowRead, AllowWrite: f.AllowWrite, Workspace: f.Workspace, Sandbox: f.Sandbox, Ints: f.Ints})
		managedFiles = append(managedFiles, f)
	}
	if userPath, err := c.GetUserFilePath(); err == nil {
		s.applyUserFile(cmp.Or(userFile, readFile(userPath, false)))
		s.Trusted = s.GetProjectRoot() != "" && isTrusted(filepath.Dir(userPath), s.GetProjectRoot(), in)
		s.ProjectCanRelax = s.Trusted && !s.canModelWriteProject()
	}
	for _, dir := range slices.Backward(s.ProjectDirs) {
		s.applyProjectFile(readFile(filepath.Join(dir, ProjectFile), !s.ProjectCanRelax))
	}
	s.mergeOptions(c.Flags)
	if c.Flags.Bare != nil && s.Bare {
		s.ProjectSkills = nil
	}
	if parentDir := cmp.Or(c.Project, c.Home); s.Workspace == "" && parentDir != "" && !c.Mode.HasCallers {
		s.Workspace = safefs.RestoreSpelling(filepath.Join(parentDir, DefaultWorkspace))
		s.HasDefaultWorkspace = true
	}
	for _, f := range managedFiles {
		firstErr = cmp.Or(firstErr, s.applyManagedLimits(f))
	}
	if c.Mode.HasCallers {
		firstErr = cmp.Or(firstErr, s.applyServerFile(in))
	}
	for _, f := range managedFiles {
		s.Embeddings.MergeEndpoint(f.embeddings)
	}
	s.EnablesCommands = (s.EnablesCommands || c.Env.BundleEnablesCommands) && !s.DisablesCommands
	for _, dir := range s.AllowWrite {
		if !slices.Contains(s.AllowRead, dir) {
			s.AllowRead = append(slices.Clip(s.AllowRead), dir)
		}
	}
	firstErr = cmp.Or(firstErr, s.readClaudeSettings(in))
	s.readClientRules(in)
	for _, target := range in.Targets[firstTargetIndex:] {
		s.InputPaths = append(s.InputPaths, target.GetPath())
	}
	// The readers of trust records, plugins and other clients' files return no errors,
	// but their results are unreliable after a transient error.
	if in.TransientErr != nil && !errclass.IsTransient(firstErr) {
		return s, fmt.Errorf("cannot read the settings: %w", in.TransientErr)
	}
	return s, firstErr
}

// mergeOptions overrides each setting that is set in options.
func (s *Settings) mergeOptions(options Options) {
	if options.Skills != nil {
		s.Skills = options.Skills
	}
	if options.Locks != nil {
		s.explicitLocks = options.Locks
	}
	if options.Exclude != nil {
		s.Exclude = options.Exclude
	}
	if options.AllowRead != nil {
		s.AllowRead = options.AllowRead
	}
	if options.AllowWrite != nil {
		s.AllowWrite = options.AllowWrite
	}
	s.Workspace = cmp.Or(options.Workspace, s.Workspace)
	s.Bare = *cmp.Or(options.Bare, &s.Bare)
	s.Sandbox = *cmp.Or(options.Sandbox, &s.Sandbox)
	for _, setting := range IntSettings {
		if value, isSet := options.Ints[setting.Key]; isSet {
			s.setInt(setting, value)
		}
	}
}

// addPolicy adds the skill rules, pins, command rules and other restrictions of f to s.
func (s *Settings) addPolicy(f *configFile) {
	if f.layer.Rules != nil || f.layer.Default.Access != policy.Allow {
		s.Policy.Layers = append(s.Policy.Layers, f.layer)
	}
	s.Policy.Pinned = append(s.Policy.Pinned, f.pinned...)
	s.Policy.NoShell = s.Policy.NoShell || f.noShell
	s.Commands = append(s.Commands, f.commands...)
	s.DisablesPackages = s.DisablesPackages || f.enablesPackages != nil && !*f.enablesPackages
	s.DisablesUsageLog = s.DisablesUsageLog || f.enablesUsageLog != nil && !*f.enablesUsageLog
	s.Embeddings.MergeRestriction(f.embeddings)
}

// applyCommandsKey applies the value of the key commands, which is nil if the key is not set.
func (s *Settings) applyCommandsKey(value *bool) {
	if value != nil {
		s.EnablesCommands = s.EnablesCommands || *value
		s.DisablesCommands = s.DisablesCommands || !*value
	}
}

// applyUserFile applies the user's config file f. A shared server uses only its policy, integer settings and grants.
func (s *Settings) applyUserFile(f *configFile) {
	f.layer.HasOverridableDefault = true
	if s.Mode.HasCallers {
		f.Options = Options{Ints: f.Ints}
	} else {
		s.Embeddings.MergeEndpoint(f.embeddings)
	}
	s.mergeOptions(f.Options)
	s.addPolicy(f)
	s.applyCommandsKey(f.enablesCommands)
	s.Grants = f.grants
	s.LogsSearches = *cmp.Or(f.logsSearches, &s.LogsSearches)
}

// applyProjectFile applies the project's config file f. If the project is untrusted, it applies only restrictions,
// and reports the other keys in s.Ignored.
func (s *Settings) applyProjectFile(f *configFile) {
	f.layer.OverridesDefault = s.ProjectCanRelax
	s.addPolicy(f)
	acceptKey := func(key string, needsTrust bool) bool {
		if f.hasKey(key) && needsTrust && !s.ProjectCanRelax {
			s.Ignored = append(s.Ignored, f.newKeyError(key, key+" needs a trusted project", s.getTrustFix()))
			return false
		}
		return f.hasKey(key)
	}
	if acceptKey("skills", true) {
		s.ProjectSkills = append(s.ProjectSkills, f.Skills...)
	}
	if acceptKey("lock", true) {
		s.extraProjectLocks = append(s.extraProjectLocks, f.Locks...)
	}
	// Excluding a user's skill would allow a project skill to use its name.
	if acceptKey("exclude", true) {
		s.Exclude = slices.Concat(s.Exclude, f.Exclude)
	}
	if acceptKey("allow-read", true) {
		s.AllowRead = slices.Concat(s.AllowRead, f.AllowRead)
	}
	if acceptKey("workspace", true) {
		s.Workspace = f.Workspace
	}
	// Setting bare could remove the administrator's skills.
	if acceptKey("bare", true) {
		s.Bare = *f.Bare
	}
	for _, setting := range IntSettings {
		value := f.Ints[setting.Key]
		if acceptKey(setting.Key, value > *setting.getField(s)) {
			s.setInt(setting, value)
		}
	}
	// Push access to a project must not be enough to relax the sandbox, even if the project is trusted.
	userKeys := []string{"grants", "sandbox", "allow-write", "log-searches"}
	if f.enablesCommands != nil && *f.enablesCommands {
		userKeys = append(userKeys, "commands")
	} else {
		s.applyCommandsKey(f.enablesCommands)
	}
	if f.enablesPackages != nil && *f.enablesPackages {
		userKeys = append(userKeys, "packages")
	}
	if f.embeddings.HasEndpoint() {
		userKeys = append(userKeys, "embeddings")
	}
	for _, key := range userKeys {
		if f.hasKey(key) {
			s.Ignored = append(s.Ignored, f.newKeyError(key, key+" has no effect in a project", "move it to the user's config.yaml"))
		}
	}
}

// applyManagedLimits applies the managed config file f. It lowers the integer settings to the values in f, and returns an error if
// another setting exceeds the limits in f.
func (s *Settings) applyManagedLimits(f *configFile) (err error) {
	s.addPolicy(f)
	s.applyCommandsKey(f.enablesCommands)
	s.LogsSearches = *cmp.Or(f.logsSearches, &s.LogsSearches)
	s.ManagedSkills = append(s.ManagedSkills, f.Skills...)
	s.managedLocks = append(s.managedLocks, f.Locks...)
	s.Exclude = slices.Concat(s.Exclude, f.Exclude)
	for _, setting := range IntSettings {
		if limit, isSet := f.Ints[setting.Key]; isSet {
			s.setInt(setting, min(*setting.getField(s), limit))
		}
	}
	if f.hasKey("sandbox") && *f.Sandbox && !s.Sandbox {
		err = f.newKeyError("sandbox", "the managed sandbox cannot be disabled", "")
	}
	checkPaths := func(key string, allowedDirs []string, paths ...string) {
		for _, path := range paths {
			containsPath := func(dir string) bool {
				return safefs.IsWithinDir(safefs.ResolveSymlinks(dir), safefs.ResolveSymlinks(path))
			}
			if f.hasKey(key) && path != "" && !slices.ContainsFunc(allowedDirs, containsPath) {
				err = f.newKeyError(key, fmt.Sprintf("the managed %s setting does not allow %s, and can only be restricted further", key, path), "")
			}
		}
	}
	checkPaths("allow-read", f.AllowRead, append([]string{s.Flags.Project}, s.AllowRead...)...)
	checkPaths("workspace", []string{f.Workspace}, s.Workspace)
	if f.hasKey("allow-write") {
		checkPaths("allow-write", f.AllowWrite, s.AllowWrite...)
	} else {
		checkPaths("allow-read", f.AllowRead, s.AllowWrite...)
		checkPaths("workspace", []string{f.Workspace}, s.AllowWrite...)
	}
	if f.hasKey("grants") {
		s.Grants = f.grants
		s.ManagedGrantsPath = f.path
	} else {
		for _, grant := range s.Grants {
			checkPaths("allow-read", f.AllowRead, grant.Read...)
			checkPaths("workspace", []string{f.Workspace}, grant.Write...)
		}
	}
	if f.Bare != nil && *f.Bare {
		s.Bare = true
		s.ProjectSkills = nil
		checkPaths("bare", f.Skills, s.Skills...)
		checkPaths("bare", f.Locks, s.explicitLocks...)
	}
	return err
}
