package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/packages"
	"skillmcp/internal/text"
	"skillmcp/internal/workspace/statedir"
)

const (
	installTimeout = 30 * time.Minute
	// maxInstallerOutput is the length of the end of an installer's output that an error contains.
	maxInstallerOutput = 2000
)

// CheckInstallSettings returns an error that names the cause if the model cannot install packages under settings.
func (r *Runner) CheckInstallSettings(settings *config.Settings) error {
	return checkInstallSupport(settings, r.Scripts.Sandbox.CheckProxySupport)
}

// CheckInstallListing is like [Runner.CheckInstallSettings], but does not probe the sandbox unless run_command already needs that.
// The probe starts a process, which would delay the first tool list.
func (r *Runner) CheckInstallListing(settings *config.Settings) error {
	if r.CheckCommandSettings(settings) != nil {
		return checkInstallSupport(settings, r.Scripts.Sandbox.CheckSupport)
	}
	return r.CheckInstallSettings(settings)
}

func checkInstallSupport(settings *config.Settings, checkSandbox func() error) error {
	err := cmp.Or(settings.CheckPackagePermission(), settings.CheckToolExclusion(config.InstallToolName))
	switch {
	case err != nil:
	case !settings.Sandbox:
		err = fmt.Errorf("%s needs the sandbox, which is disabled", config.InstallToolName)
	default:
		if err = checkSandbox(); err != nil {
			err = fmt.Errorf("%s cannot work here: %w", config.InstallToolName, err)
		}
	}
	if err != nil && !settings.Policy.NoShell && !settings.Mode.HasCallers {
		return fmt.Errorf("%w; the user can install packages with: skillmcp setup SKILL PACKAGE", err)
	}
	return err
}

// GetPackageScope returns the packages for a run of entry, which may be nil. If hasGrant is true, it omits those that the model named.
func (r *Runner) GetPackageScope(settings *config.Settings, entry *catalog.Entry, hasGrant bool) packages.Scope {
	scope := packages.Scope{CanInstall: r.CheckInstallSettings(settings) == nil}
	if settings.CheckPackagePermission() == nil {
		scope.Store = packages.GetStore(settings)
	}
	if entry != nil {
		scope.SetupDir = getEnvironmentsDir(settings, entry)
		scope.Skill = packages.Owner{ID: "skill-" + statedir.FormatName(entry.Base, getSkillIdentity(entry)), Skill: entry.Name}
	}
	if !hasGrant {
		scope.Project = packages.Owner{ID: statedir.FormatName("project", settings.Project), Project: settings.Project}
	}
	return scope
}

// FormatSetupCommand returns the command line with which the user installs the packages of entry.
func FormatSetupCommand(view *engine.View, entry *catalog.Entry) string {
	return "skillmcp setup " + text.FormatShellCommand(view.ListSkillArgs(entry)...)
}

// RunInstaller runs command in the sandbox. It reads none of the user's directories, and reaches only command.Registries.
func (r *Runner) RunInstaller(ctx context.Context, view *engine.View, command packages.Command) error {
	registries := command.Registries
	output := &outputBuffer{forwardTo: io.Discard}
	job, err := r.newProgramJob(view, Program{
		Path: command.Args[0], Args: command.Args[1:], ShellCode: `exec "$0" "$@"`, Dir: command.Dir, Stdout: output, IsConfined: true,
		installationPaths: command.ProgramPaths,
	})
	if err == nil {
		err = view.Files.EnsureServerTempDir()
	}
	if err != nil {
		return err
	}
	job.Stderr = output
	job.Timeout = installTimeout
	job.AllowsTrustService = true
	job.ExtraEnv = registries.Env
	job.ReadPaths = append(job.ReadPaths, registries.ReadPaths...)
	job.PrivateDirs = append(job.PrivateDirs, command.CacheDir)
	job.CheckWhileRunning = command.CheckQuota
	job.Proxy = r.Scripts.Egress.NewSession(view.Settings.Env, registries.Policy)
	exit, err := job.Run(ctx)
	switch {
	case err != nil:
		return err
	case exit.StopReason != nil:
		return fmt.Errorf("the installer was stopped: %w", exit.StopReason)
	case exit.Code == 0:
		return nil
	}
	lines := []string{"the installer failed.", getTail(strings.TrimSpace(registries.Redact(output.String())), maxInstallerOutput)}
	refusals := job.Proxy.ListRefusals()
	for _, refusal := range refusals {
		lines = append(lines, "Error: "+refusal.Error()+".")
	}
	for _, note := range job.Proxy.ListNotes() {
		lines = append(lines, registries.Redact(note))
	}
	return &packages.CommandError{Message: strings.Join(lines, "\n"), IsRefused: len(refusals) > 0}
}

// getEnvironmentsDir returns the directory that contains the packages that the user has set up for entry.
func getEnvironmentsDir(settings *config.Settings, entry *catalog.Entry) string {
	return packages.GetEnvironmentsDir(settings.StartupConfig, entry.Base, getSkillIdentity(entry))
}

// BuildEnvironment installs the packages of the skill called name, with the options in setup. Only the command line calls it.
func (r *Runner) BuildEnvironment(ctx context.Context, view *engine.View, name string, setup packages.Setup) (packages.Environment, error) {
	view, entry, err := view.FindSkill(name, engine.Author)
	if err != nil {
		return packages.Environment{}, err
	}
	setup.Finder = r.Scripts.Programs.NewFinder(view.Settings)
	setup.Settings = view.Settings
	setup.Skill = &view.GuardEntry(entry).Skill
	setup.Dir = getEnvironmentsDir(view.Settings, entry)
	var environment packages.Environment
	err = view.CheckRunPermission(entry)
	if err == nil {
		environment, err = setup.Run(ctx)
	}
	if err != nil {
		return environment, fmt.Errorf("cannot set up %s: %w", entry.Name, err)
	}
	return environment, nil
}
