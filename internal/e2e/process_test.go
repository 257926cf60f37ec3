package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"
)

// startUnmanagedServer starts a stdio server with flags, and does not check its exit code at cleanup.
// The server's TMPDIR is [testEnv.getTempDir].
func (e *testEnv) startUnmanagedServer(flags ...string) (*stdioServer, *client) {
	requireNoError(e, os.MkdirAll(e.getTempDir(), 0o755))
	server := &stdioServer{testEnv: e, cmd: e.newCommand(e.buildBareArgs("serve", flags...)...)}
	server.cmd.Env = append(slices.Clip(server.cmd.Env), "TMPDIR="+e.getTempDir())
	out, err := server.cmd.StdoutPipe()
	requireNoError(e, err)
	server.out = bufio.NewReader(out)
	server.in, err = server.cmd.StdinPipe()
	requireNoError(e, err)
	requireNoError(e, server.cmd.Start())
	watchdog := time.AfterFunc(serverTimeout, func() { _ = server.cmd.Process.Kill() })
	e.Cleanup(func() {
		watchdog.Stop()
		_ = server.cmd.Process.Kill()
		_ = server.cmd.Wait()
	})
	return server, e.newClient(server, modern, "test")
}

func (e *testEnv) getTempDir() string { return e.root + "/tmp" }

// waitForExit waits for the server to exit, and returns its exit code, or -1 if a signal terminated it.
func (p *stdioServer) waitForExit() int {
	_ = p.cmd.Wait()
	return p.cmd.ProcessState.ExitCode()
}

func (p *stdioServer) discardOutput() {
	go func() { _, _ = io.Copy(io.Discard, p.out) }()
}

// startCall sends a tools/call request with id, tool and arguments, but no progress token. It does not wait for the response.
func (p *stdioServer) startCall(id int, tool string, arguments object) {
	line, err := json.Marshal(object{
		"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": object{"name": tool, "arguments": arguments},
	})
	requireNoError(p, err)
	p.sendLine(line)
}
