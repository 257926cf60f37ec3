package web

import (
	"cmp"
	"log/slog"
	"os/exec"
	"runtime"

	"skillmcp/internal/environ"
)

// OpenBrowser opens url in the default browser. It only logs a failure, because the user can open the printed URL.
func OpenBrowser(env *environ.Env, url string) {
	program, err := env.LookPath(cmp.Or(map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS], "xdg-open"))
	if err == nil {
		cmd := exec.Command(program, url)
		cmd.Env = env.ListVariables()
		err = cmd.Run()
	}
	if err != nil {
		slog.Debug("cannot open a browser", "error", err)
	}
}
