package cli

import (
	"bytes"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"skillmcp/internal/environ"
	"skillmcp/internal/logqueue"
	"skillmcp/internal/safefs"
)

// newTestEnv returns an environment that contains only variables, with all directory fields set to one new temporary directory.
func newTestEnv(t *testing.T, variables ...string) *environ.Env {
	root := safefs.ResolveSymlinks(t.TempDir())
	return &environ.Env{Variables: variables, WorkingDir: root, HomeDir: root, ConfigDir: root, CacheDir: root, TempDir: root}
}

// runCommand runs commandLine in this process. It restores the default logger when the test ends.
func runCommand(t *testing.T, env *environ.Env, commandLine string) (code int, stdout, stderr *bytes.Buffer) {
	t.Cleanup(func() {
		log.SetOutput(os.Stderr)
		slog.SetLogLoggerLevel(slog.LevelInfo)
	})
	stdout, stderr = &bytes.Buffer{}, &bytes.Buffer{}
	code = Run(strings.Fields(commandLine), env, strings.NewReader(""), stdout, stderr)
	return code, stdout, stderr
}

func TestLogLevelFiltersDefaultLogger(t *testing.T) {
	for _, test := range []struct{ commandLine, variable, expected string }{
		{"trust --list", "", "INFO WARN ERROR"},
		{"trust --list --log-level debug", "", "DEBUG INFO WARN ERROR"},
		{"--log-level=warn trust --list", "", "WARN ERROR"},
		{"trust --list", "error", "ERROR"},
		{"trust --list", "DEBUG", "DEBUG INFO WARN ERROR"},
		{"trust --list --log-level info", "debug", "INFO WARN ERROR"},
		{"trust --list --log-level warn", "invalid", "WARN ERROR"},
		{"run --bare skill --log-level error script", "", "ERROR"},
		{"run --bare skill script --log-level error", "", "INFO WARN ERROR"},
		{"serve --http a:b:c --log-level warn", "", "WARN ERROR"},
	} {
		_, stdout, stderr := runCommand(t, newTestEnv(t, "SKILLMCP_LOG_LEVEL="+test.variable), test.commandLine)
		var logged []string
		for _, level := range []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError} {
			slog.Log(t.Context(), level, "probe")
			if strings.Contains(stderr.String(), level.String()+" probe") {
				logged = append(logged, level.String())
			}
		}
		if actual := strings.Join(logged, " "); actual != test.expected || stdout.Len() > 0 {
			t.Errorf("%+v: logged %q, and stdout is %q", test, actual, stdout)
		}
	}
}

func TestInvalidLogLevelIsUsageError(t *testing.T) {
	for _, test := range []struct{ commandLine, variable, expected string }{
		{"list --log-level verbose", "", `--log-level must be one of debug, info, warn, error, not "verbose"`},
		{"lint --log-level info+2", "", `not "info+2"`},
		{"sync --log-level=", "", `not ""`},
		{"mcpb --log-level verbose", "", `not "verbose"`},
		{"uninstall codex", "verbose", `SKILLMCP_LOG_LEVEL must be one of`},
	} {
		code, _, stderr := runCommand(t, newTestEnv(t, "SKILLMCP_LOG_LEVEL="+test.variable), test.commandLine)
		if code != exitUsage || !strings.Contains(stderr.String(), test.expected) {
			t.Errorf("%+v: the exit code is %d, and stderr is %q", test, code, stderr)
		}
	}
}

func TestServeLogsThroughQueue(t *testing.T) {
	runCommand(t, newTestEnv(t), "serve --http a:b:c")
	if _, isQueue := log.Writer().(*logqueue.Writer); !isQueue {
		t.Errorf("the log writer is a %T, expected a *logqueue.Writer", log.Writer())
	}
}

func TestDoctorChecksRegisteredArguments(t *testing.T) {
	tests := []struct{ args, expected string }{
		{`"serve", "--lock", "ROOT/missing.lock"`, "whose --lock ROOT/missing.lock does not exist"},
		{`"serve", "--lock=~/missing.lock"`, "whose --lock ROOT/missing.lock does not exist"},
		{`"serve", "--skills=ROOT/a,b"`, "whose --skills ROOT/a,b does not exist"},
		{`"serve", "--allow-read", "ROOT/a", "--unknown"`, "whose --allow-read ROOT/a does not exist"},
		{`"serve", "--project", "ROOT/a"`, "whose --project ROOT/a does not exist"},
		{`"serve", "--lock", "ROOT/.claude.json", "--log-level", "debug"`, `: skillmcp serve --lock`},
		{`"serve", "--lock", "${LOCK}"`, `: skillmcp serve --lock`},
		{`"serve", "--log-level", "verbose"`, "whose arguments are invalid: --log-level must be"},
		{`"serve", "--skill", "x"`, "whose arguments are invalid: unknown flag: --skill"},
		{`"serve", "extra"`, `whose arguments are invalid: unknown command "extra"`},
		{`"list"`, "whose arguments are invalid: the first argument must be serve"},
	}
	env := newTestEnv(t)
	expandRoot := strings.NewReplacer("ROOT", filepath.ToSlash(env.HomeDir)).Replace
	executable, _ := os.Executable()
	var entries []string
	for i, test := range tests {
		entries = append(entries, fmt.Sprintf(`"server%d": {"command": %q, "args": [%s]}`, i, executable, expandRoot(test.args)))
	}
	err := os.CopyFS(env.HomeDir, fstest.MapFS{
		".claude.json": {Data: []byte(`{"mcpServers": {` + strings.Join(entries, ",") + "}}")},
		// With an invalid config file, doctor skips the checks that start a server or a script.
		"skillmcp/config.yaml": {Data: []byte("invalid-key: 1")},
	})
	if err != nil {
		t.Fatal(err)
	}
	_, stdout, _ := runCommand(t, env, "doctor")
	output := filepath.ToSlash(stdout.String())
	for i, test := range tests {
		pattern := fmt.Sprintf(`has "server%d"(, )?%s`, i, regexp.QuoteMeta(expandRoot(test.expected)))
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("args %s: expected %q in:\n%s", test.args, test.expected, output)
		}
	}
}
