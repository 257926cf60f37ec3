package script

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/config"
	"skillmcp/internal/gitview"
	"skillmcp/internal/proctree"
	"skillmcp/internal/safefs"
)

// gitConfig is a filtered copy of the user's git configuration.
// Sandboxed git requires the copy, because it runs with a private home directory.
type gitConfig struct {
	content []byte
	// readPaths lists the files that content refers to.
	readPaths []string

	project string
	inputs  safefs.InputVersions
}

// gitConfigCache stores the last gitConfig, because reading one starts a process.
type gitConfigCache struct {
	sync.Mutex
	config *gitConfig
}

// getGitConfig returns the user's filtered global and system git configuration. On a shared server it contains only defaults.
func (r *Runner) getGitConfig(settings *config.Settings) *gitConfig {
	cache := &r.gitConfigCache
	cache.Lock()
	defer cache.Unlock()
	if cache.config == nil || cache.config.project != settings.Project || !cache.config.inputs.IsCurrent() {
		// By default, git prints non-ASCII names as octal escapes.
		cache.config = &gitConfig{content: []byte("[core]\nquotepath = false\n"), project: settings.Project}
		if !settings.Mode.HidesGit {
			cache.config.addUserSettings(settings, r.Programs.NewFinder(settings).FindProgram("git"))
		}
	}
	return cache.config
}

// addUserSettings adds the user's settings to c. It runs program, the git executable, to resolve includes.
func (c *gitConfig) addUserSettings(settings *config.Settings, program string) {
	configDir := filepath.Join(settings.ResolveUserDir("XDG_CONFIG_HOME", "~/.config"), "git")
	for _, path := range []string{filepath.Join(configDir, "config"), filepath.Join(settings.Home, ".gitconfig"), "/etc/gitconfig"} {
		c.inputs.RecordPath(path)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "config", "--list", "--show-scope", "--show-origin", "--null")
	cmd.Dir = cmp.Or(settings.Project, settings.Home)
	cmd.Env = settings.Env.ListVariables("HOME=" + settings.Home)
	output, err := proctree.ReadOutput(cmd)
	if err != nil { // If git is missing or cannot read its configuration, no user settings apply.
		slog.Debug("git config failed", "error", err)
		c.inputs.IsUnreliable = true
	}
	pathsByKey := map[string]string{
		"core.excludesfile": filepath.Join(configDir, "ignore"), "core.attributesfile": filepath.Join(configDir, "attributes"),
	}
	fields := strings.Split(string(output), "\x00")
	for i := 0; i+2 < len(fields); i += 3 {
		scope, origin, setting := fields[i], fields[i+1], fields[i+2]
		if scope != "global" && scope != "system" {
			continue
		}
		c.inputs.RecordPath(strings.TrimPrefix(origin, "file:"))
		if key, value, _ := strings.Cut(setting, "\n"); pathsByKey[key] != "" {
			pathsByKey[key] = cmp.Or(config.ExpandHome(value, settings.Home), os.DevNull)
		} else {
			c.content = gitview.AppendSetting(c.content, setting)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pathsByKey)) {
		c.inputs.RecordPath(pathsByKey[key])
		if info, err := os.Stat(pathsByKey[key]); err == nil && info.Mode().IsRegular() && filepath.IsAbs(pathsByKey[key]) {
			path := safefs.ResolveSymlinks(pathsByKey[key])
			c.readPaths = append(c.readPaths, path)
			c.content = gitview.AppendCoreSetting(c.content, strings.TrimPrefix(key, "core."), path)
		}
	}
}

// startGitSession adds a git shim to the PATH in env. The shim runs git on filtered views of the repositories.
// If the sandbox is disabled, the shim is added only for injected commands, because a script is then allowed to modify a repository.
func (l *launcher) startGitSession(env map[string]string) (err error) {
	if l.GitScope.Repositories == nil || l.Unconfined && l.Kind != InjectedCommand || !l.canRunShellScripts() {
		return nil
	}
	finder := l.Runner.Programs.NewFinder(l.Settings) // This git also builds the views, from the hidden objects.
	program := finder.FindProgram("git")
	if program == "" {
		return nil
	}
	binDir := filepath.Join(l.jobDir, "git-bin")
	writableDir := filepath.Join(l.RunDir, "git")
	if err := errors.Join(os.Mkdir(binDir, 0o700), os.Mkdir(writableDir, 0o700)); err != nil {
		return err
	}
	l.PrivateDirs = append(slices.Clip(l.PrivateDirs), writableDir)
	options := gitview.Options{
		Sandbox: l.Runner.Sandbox, TempDir: l.Settings.Env.TempDir, Scope: l.GitScope, Program: program,
		ShimPath: filepath.Join(binDir, "git"), WritableDir: writableDir, Unconfined: l.Unconfined,
		ProgramPaths: finder.ListInstallationPaths(program),
	}
	cacheDir := safefs.ResolveSymlinks(l.Settings.GetCacheDir())
	if filepath.IsAbs(cacheDir) && !l.canWritePath(cacheDir) {
		options.CacheDir = cacheDir
	}
	if l.gitSession, err = gitview.StartSession(options); err != nil {
		return err
	}
	l.ReadPaths = append(l.ReadPaths, l.gitSession.ViewsDir)
	l.gitViewsDir = l.gitSession.ViewsDir
	l.EphemeralDirs = append(l.EphemeralDirs, l.gitSession.ViewsDir)
	l.HiddenPaths = append(slices.Clip(l.HiddenPaths), l.gitSession.StoresDir)
	if l.Args[0] == program { // The command of a typed tool can be git itself.
		l.Args[0] = options.ShimPath
	}
	env["PATH"] = joinPathList(binDir, env["PATH"])
	return writeExecutable(options.ShimPath, l.gitSession.FormatShim())
}
