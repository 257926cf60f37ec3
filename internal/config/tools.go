package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/hostadvice"
	"skillmcp/internal/text"
)

// ToolPrefix starts a value of --exclude that names a built-in tool.
const ToolPrefix = "tool:"

// CommandToolName is the name of the tool that runs the model's commands.
const CommandToolName = "run_command"

// ScriptToolName is the name of the tool that runs a skill's scripts.
const ScriptToolName = "run_skill_script"

// InstallToolName is the name of the tool that installs packages.
const InstallToolName = "install_packages"

// FileLinkToolName is the name of the tool that creates a signed link to a workspace file.
const FileLinkToolName = "create_file_link"

// ToolNames lists the built-in tools.
var ToolNames = []string{
	FileLinkToolName, "edit_file", InstallToolName, "list_files", "load_skill", "pdf_to_images", "preview_file", "read_file",
	"read_skill_file", CommandToolName, ScriptToolName, "search_documents", "search_skills", "write_file",
}

// NativeToolNames lists the built-in tools for which each of agentClients has an equivalent.
var NativeToolNames = []string{"edit_file", CommandToolName}

// agentClients lists the clients that have their own shell and editor.
var agentClients = []string{ClaudeCode, Codex, Cursor, Gemini, Copilot, OpenCode}

// ExcludesTool reports whether s.Exclude excludes the built-in tool called name.
func (s *Settings) ExcludesTool(name string) bool { return s.CheckToolExclusion(name) != nil }

// CheckToolExclusion returns an error that names the cause if s.Exclude excludes the built-in tool called name.
func (s *Settings) CheckToolExclusion(name string) error {
	for _, value := range s.Exclude {
		switch {
		case value == ToolPrefix+name:
			return fmt.Errorf("%s is disabled by the setting --exclude %s; the user can remove that setting", name, value)
		case slices.Contains(agentClients, value) && slices.Contains(NativeToolNames, name):
			return fmt.Errorf("%s is disabled by the setting --exclude %s; use the client's own shell and editor", name, value)
		}
	}
	return nil
}

// CheckCommandPermission returns an error that names the cause if s does not allow code that the model wrote to run.
func (s *Settings) CheckCommandPermission() error {
	switch {
	case s.Policy.NoShell:
		return errors.New("the policy disables commands, with shell: false or disableSkillShellExecution")
	case s.DisablesCommands:
		return errors.New("a config file disables commands, with commands: false")
	case s.Mode.RestrictsTools && !s.EnablesCommands:
		return errors.New("the server's operator has not enabled " + CommandToolName)
	case !s.Sandbox && !s.EnablesCommands && s.Env.IsFromBundle:
		return errors.New("the sandbox is disabled, so commands are too; the user can " + hostadvice.DescribeSwitch(hostadvice.CommandsSetting))
	case !s.Sandbox && !s.EnablesCommands:
		return errors.New("the sandbox is disabled, so commands are too; the user can set commands: true in config.yaml")
	}
	return nil
}

// CheckPackagePermission returns an error that names the cause if s does not allow the model to install packages.
func (s *Settings) CheckPackagePermission() error {
	switch {
	case s.Policy.NoShell:
		return errors.New("the policy disables " + InstallToolName + ", with shell: false or disableSkillShellExecution")
	case s.DisablesPackages:
		return errors.New("a config file disables " + InstallToolName + ", with packages: false")
	case s.Mode.RestrictsTools && (s.Server == nil || !s.Server.Packages):
		return errors.New("the server's operator has not enabled " + InstallToolName)
	}
	return nil
}

// checkToolName returns an error if name is not a built-in tool. The message starts with a verb.
func checkToolName(name string) error {
	if slices.Contains(ToolNames, name) {
		return nil
	}
	return fmt.Errorf("must have one of %s after %s, not %s", strings.Join(ToolNames, ", "), ToolPrefix, text.Quote(name))
}

// DescribeSandboxOptOut is like [hostadvice.DescribeSandboxOptOut], but returns "" for a shared server with scripts, which rejects that.
func (s *Settings) DescribeSandboxOptOut() string {
	if s.Server != nil && s.Server.Scripts {
		return ""
	}
	return hostadvice.DescribeSandboxOptOut(s.Env)
}
