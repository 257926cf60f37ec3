// Package install implements install_packages. Start at [Service.InstallPackages].
package install

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"skillmcp/internal/audit"
	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/packages"
	"skillmcp/internal/policy"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/skill/shell"
)

// Request contains the arguments of install_packages.
type Request struct {
	Packages []string `json:"packages,omitempty" description:"Such as pip:lxml, pip:lxml>=5 or npm:docx@9."`
	Skill    string   `json:"skill,omitempty" description:"Without packages, installs those that this skill declares."`
}

// installation contains the state of one call.
type installation struct {
	runner *run.Runner
	view   *engine.View
	entry  *catalog.Entry // nil for a call without a skill
	scope  packages.Scope
	// request contains the named packages, or if isDeclared is true those of entry.
	request    packages.Request
	isDeclared bool
	// hasChanged is true after an installer has run.
	hasChanged bool
}

// InstallPackages installs request.Packages for the project, or else the packages that request.Skill declares. view may be partial.
func (s *Service) InstallPackages(ctx context.Context, view *engine.View, request Request, call ops.Call) (ops.Result, error) {
	if err := s.runner.CheckInstallSettings(view.Settings); err != nil {
		return ops.Result{}, err
	}
	i := &installation{runner: s.runner, view: view}
	err := i.prepareRequest(request)
	if err == nil {
		err = i.checkPermission(call)
	}
	if err != nil {
		i.recordEvent(request.Skill, err)
		return ops.Result{}, err
	}
	if len(i.request.ListSpecs()) == 0 {
		return ops.Result{Text: fmt.Sprintf("The skill %s declares no packages. To install those that its instructions name, pass them as packages.", i.entry.Name)}, nil
	}
	return s.waitForTask(ctx, i.formatKey(), call, func(ctx context.Context) (string, error) {
		defer view.Caller.BeginBackgroundWork()()
		summary, err := i.installPackages(ctx)
		i.recordEvent(request.Skill, err)
		return summary, err
	}, i.removeUnusedFiles)
}

// removeUnusedFiles deletes the files that the install has replaced. If they are in use, a later install deletes them.
func (i *installation) removeUnusedFiles() {
	if !i.hasChanged {
		return
	}
	if err := i.scope.Store.RemoveUnusedFiles(); err != nil {
		slog.Debug("unused packages were not deleted", "error", err)
	}
}

// prepareRequest finds the skill, and sets the packages to install.
func (i *installation) prepareRequest(request Request) (err error) {
	if request.Skill != "" {
		if i.view, i.entry, err = i.view.FindSkill(request.Skill, engine.Model); err != nil {
			return err
		}
		if err := i.view.CheckRunPermission(i.entry); err != nil {
			return fmt.Errorf("cannot install packages for the skill %s: %w", i.entry.Name, err)
		}
	}
	i.scope = i.runner.GetPackageScope(i.view.Settings, i.entry, false)
	i.request.Packages, err = packages.ParseSpecs(request.Packages)
	if errors.Is(err, packages.ErrNotFromRegistry) {
		return fmt.Errorf("%w.%s", err, i.formatSetupAdvice())
	}
	if err != nil || len(i.request.ListSpecs()) > 0 {
		return err
	}
	if i.entry == nil {
		return errors.New(`packages and skill are missing; pass packages, such as ["pip:lxml", "npm:docx"], or a skill that declares some`)
	}
	i.isDeclared = true
	if i.request, err = packages.ReadDeclared(&i.view.GuardEntry(i.entry).Skill); err != nil {
		return fmt.Errorf("cannot install the packages of the skill %s: %w.%s", i.entry.Name, err, i.formatSetupAdvice())
	}
	return nil
}

// formatSetupAdvice returns a sentence, with a leading space, that names the command for a package that the tool cannot install.
func (i *installation) formatSetupAdvice() string {
	installer := "The user"
	if i.view.Settings.Mode.HasCallers {
		installer = "The server's operator"
	}
	command := "skillmcp setup SKILL"
	if i.entry != nil {
		command = run.FormatSetupCommand(i.view, i.entry)
	}
	if !i.isDeclared {
		command += " PACKAGE"
	}
	return " " + installer + " can install any package for a skill by running: " + command
}

// formatKey returns a string that is equal for the calls that install the same packages for the same owner.
func (i *installation) formatKey() string {
	owner := i.scope.Project
	if i.isDeclared {
		owner = i.scope.Skill
	}
	return fmt.Sprintf("install %q %q %q %q", i.scope.Store.Dir, owner.ID, i.scope.Skill.ID, i.request.ListSpecs())
}

// checkPermission returns an error if a Bash(...) rule denies the equivalent command, or if that command or the skill needs an
// approval that call does not contain.
func (i *installation) checkPermission(call ops.Call) error {
	var commands [][]string
	if specs := i.request.Python; specs != nil {
		commands = append(commands, slices.Concat([]string{"pip", "install"}, specs))
	}
	if specs := i.request.Node; specs != nil {
		commands = append(commands, slices.Concat([]string{"npm", "install"}, specs))
	}
	var reason string
	switch rule := shell.MatchRules(i.view.Settings.Commands, commands...); {
	case rule != nil && !rule.NeedsApproval:
		return fmt.Errorf("cannot install the packages: %w", rule)
	case rule != nil:
		reason = rule.Error()
	case i.entry != nil && i.entry.Decision.Access == policy.Ask && commands != nil:
		reason = engine.FormatAskRule(i.entry, "run")
	}
	if reason == "" || call.ApprovedKey == i.formatKey() {
		return nil
	}
	prompt := "Install " + strings.Join(i.request.ListSpecs(), ", ")
	if i.entry != nil {
		prompt += " for the skill " + i.entry.Name
	}
	return &engine.ApprovalRequiredError{Key: i.formatKey(), Prompt: prompt + "?", Reason: reason}
}

// hasGrant reports whether the scripts of i.entry have rights that the model's commands lack.
func (i *installation) hasGrant() bool {
	return engine.MergeGrants(i.view.Settings, i.entry, false).ExcludesCommands
}

func (i *installation) recordEvent(skillName string, err error) {
	packageNames := strings.Join(i.request.StripVersions().ListSpecs(), " ")
	i.view.RecordEvent(audit.Event{Action: "install", Skill: skillName, Packages: packageNames}, err)
}

// installPackages runs the installers, and returns the text of the result.
func (i *installation) installPackages(ctx context.Context) (string, error) {
	settings := i.view.Settings
	finder := i.runner.Scripts.Programs.NewFinder(settings)
	// The wheels must suit the Python of the runs. That of a run with a grant must not depend on what the model can write.
	python := i.runner.Scripts.Programs.NewUntrustedFinder(settings).FindPython()
	isForGrant := i.isDeclared && i.hasGrant()
	if isForGrant {
		python = ""
	}
	if setupPython := packages.LoadEnvironment(i.scope.SetupDir).FindPython(); setupPython != "" && i.isDeclared {
		python = setupPython
	}
	installer := &packages.Installer{
		Store: i.scope.Store, Settings: settings, Finder: finder, Python: packages.FindBasePython(finder, python), SkipsCache: isForGrant,
		RunCommand: func(ctx context.Context, command packages.Command) error {
			return i.runner.RunInstaller(ctx, i.view, command)
		},
	}
	var record packages.Record
	var err error
	if i.isDeclared {
		record, i.hasChanged, err = installer.ReplacePackages(ctx, i.scope.Skill, i.request)
	} else {
		record, i.hasChanged, err = installer.AddPackages(ctx, i.scope.Project, i.request.Packages)
	}
	if err != nil {
		return "", i.explainError(installer, record, sandbox.AddAdvice(err, settings.DescribeSandboxOptOut()))
	}
	return i.formatSummary(installer, record), nil
}
