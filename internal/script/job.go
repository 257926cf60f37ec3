// Package script runs a skill's script or command as a sandboxed process. It selects the interpreter
// and builds the command line and the environment. Start at [Job.Run].
//
// [FailureAnalyzer] suggests fixes for a failed job.
package script

import (
	"context"
	"fmt"
	"sync"

	"skillmcp/internal/config"
	"skillmcp/internal/egress"
	"skillmcp/internal/gitview"
	"skillmcp/internal/packages"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/tempdir"
)

// Runner contains the state shared by all jobs of one server. It is safe for concurrent use.
type Runner struct {
	Sandbox  *sandbox.Runner
	Programs programs.Cache
	Egress   egress.Proxy

	gitConfigCache gitConfigCache
	prefetchOnce   sync.Once
	cleanups       sync.WaitGroup
}

// Prefetch starts to read the parts of the host's configuration that the first job needs, so that they are read concurrently.
func (r *Runner) Prefetch(settings *config.Settings) {
	r.prefetchOnce.Do(func() {
		go r.Programs.ListSystemPaths()
		go r.getGitConfig(settings)
		if settings.Sandbox {
			go r.Sandbox.HasNamespaces()
		}
	})
}

// WaitForCleanup waits until the temporary files of all exited jobs are deleted.
func (r *Runner) WaitForCleanup() { r.cleanups.Wait() }

// Kind identifies the origin of a job's code.
type Kind int

// The values of [Kind].
const (
	SkillScript     Kind = iota // a script or a typed tool
	InjectedCommand             // a command in a skill's body
	ModelCommand                // a command that the model wrote
)

// Job is one run of a script or a command.
type Job struct {
	Runner   *Runner
	Settings *config.Settings
	Kind     Kind
	HasGrant bool
	// Skill is nil for a [ModelCommand] without a skill.
	Skill *skill.Skill
	// IsEmbedded is true if the skill's files are embedded in the executable instead of stored on disk.
	IsEmbedded bool
	// Finder locates the interpreter, and Index is its index. The access rights must include the paths in Index.
	Finder *programs.Finder
	Index  *programs.Index
	// BinDir, if set, is a directory of the skill's programs, which is added to the PATH.
	BinDir string

	// ScriptPath is the path of the script, relative to the skill. If it is empty, Program is run.
	ScriptPath, Program string
	// PythonDriver, if set, is code that Python runs instead of the script, with the script's path as its first argument.
	PythonDriver string
	// InputArgs contains the arguments that are passed to the script or to Program.
	InputArgs []toolfile.Argument
	// commandFile, if set, replaces InputArgs.
	commandFile commandFile

	// Variables contains the skill's variables. They are set in the environment and expanded in literal arguments.
	Variables map[string]string
	// ExtraEnv contains NAME=value entries that override all other environment variables.
	ExtraEnv []string
	Packages packages.Scope
	// Proxy, if non-nil, handles the job's HTTP requests. Run closes it.
	Proxy    *egress.Session
	GitScope gitview.Scope
	// CheckCommand, if non-nil, receives each form of the command line that a rule could match. An error rejects the command.
	CheckCommand func(forms ...[]string) error

	// HomeDir is one of PrivateDirs.
	HomeDir string
	// ServerDir is a directory in which Run creates the files that the server provides to the job.
	ServerDir string
	// TrackDir is called with a directory that contains more temporary files, before the process starts.
	// untrack is called after the process exits.
	TrackDir func(dir string) (untrack func())

	// Command contains the access rights, limits and streams that the caller sets. Run sets its other fields.
	sandbox.Command
	// ShellArgs is set by Run to the equivalent command line for a shell. It stays nil if IsEmbedded is set.
	ShellArgs []string
	// gitViewsDir is set by Run to the directory from which git reads the user's repositories.
	gitViewsDir string
	// packageSet is set by Run to the current content of Packages.
	packageSet packages.Set
}

// launcher contains the state for starting one [Job].
type launcher struct {
	*Job
	jobDir       string // the temporary directory of this job
	source       []byte // the first maxSourceBytes bytes of the script, normalized
	skillCopyDir string // non-empty if the job runs from a copy of the skill
	gitSession   *gitview.Session
}

// Run runs the job and waits for it to exit. It returns an error only if the job did not start.
func (j *Job) Run(ctx context.Context) (sandbox.Exit, error) {
	if j.Proxy != nil {
		defer j.Proxy.Close()
		j.Command.Proxy = j.Proxy
	}
	jobDir, err := tempdir.Create(j.ServerDir)
	if err != nil {
		return sandbox.Exit{}, fmt.Errorf("a temporary directory could not be created: %w", err)
	}
	l := &launcher{Job: j, jobDir: jobDir.Path}
	defer j.Runner.cleanups.Go(func() { // The caller does not wait for the deletion.
		l.gitSession.Close()
		jobDir.Remove()
	})
	if j.packageSet, err = j.Packages.OpenSet(); err != nil {
		return sandbox.Exit{}, err
	}
	defer j.packageSet.Close()
	if err := l.writeCommandFile(); err != nil {
		return sandbox.Exit{}, err
	}
	if err := l.prepareCommandLine(); err != nil {
		return sandbox.Exit{}, err
	}
	if err := l.prepareEnvironment(); err != nil {
		return sandbox.Exit{}, fmt.Errorf("the temporary directory could not be prepared: %w", err)
	}
	j.Args = j.Finder.BypassNodeShim(j.Args)
	untrack := j.TrackDir(j.RunDir)
	exit, err := j.Runner.Sandbox.Run(ctx, j.Command)
	untrack()
	if exit.StopReason != nil && l.gitSession.IsPreparing() {
		fmt.Fprintln(j.Stderr, "[git was waiting for the first scan of a large repository. The scan continues, so try again later.]")
	}
	return exit, err
}

// canWritePath reports whether path is inside one of j.PrivateDirs or j.WritePaths.
func (j *Job) canWritePath(path string) bool {
	return safefs.IsWithinAnyDir(j.PrivateDirs, path) || safefs.IsWithinAnyDir(j.WritePaths, path)
}
