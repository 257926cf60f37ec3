// Package selftest verifies on the user's system that the sandbox allows and denies reads, writes and connections as specified.
// It accesses only the files and the loopback listeners that it creates. Start at [Test.Run].
package selftest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/tempdir"
)

// Test is the configuration of a self-test.
type Test struct {
	// RunCommand is [sandbox.Runner.Run].
	RunCommand func(context.Context, sandbox.Command) (sandbox.Exit, error)
	// TempDir is the directory in which the test creates its own directory.
	TempDir string
	// SupportsProxy is true if the sandbox can restrict a command's network to a proxy.
	SupportsProxy bool
}

// Result contains the outcome of the probes.
type Result struct {
	ProbeCount int
	// Leaks describes each denied access that succeeded. Failures describes each allowed access that failed.
	Leaks, Failures []string
}

// Run runs the probes in two sandboxes, of which one has network access. It returns an error if they could not run.
func (t Test) Run(ctx context.Context) (result Result, err error) {
	dir, err := tempdir.Create(t.TempDir)
	if err != nil {
		return result, err
	}
	defer dir.Remove()
	rootDir := safefs.ResolveSymlinks(dir.Path)
	getPath := func(name string) string { return filepath.Join(rootDir, name) }
	for name := range strings.FieldsSeq("outside/file readable/file readable/secret writable/secret writable/protected output/file run/file") {
		if err := errors.Join(os.MkdirAll(filepath.Dir(getPath(name)), 0o700), os.WriteFile(getPath(name), nil, 0o600)); err != nil {
			return result, err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return result, err
	}
	defer func() { _ = listener.Close() }()
	command := sandbox.Command{
		Dir: getPath("output"), OutputDir: getPath("output"), RunDir: getPath("run"),
		ReadPaths: []string{getPath("run"), getPath("readable")}, WritePaths: []string{getPath("output"), getPath("writable")},
		HiddenPaths: []string{getPath("readable/secret"), getPath("writable/secret")}, ReadOnlyPaths: []string{getPath("writable/protected")},
	}
	withNetwork := command
	withNetwork.Network = true
	err = t.runInSandbox(ctx, withNetwork, &result, []probe{
		{connectTCP, listener.Addr().String(), true, "connecting with a network grant"},
		{readFile, getPath("outside/file"), false, "reading a file outside the allowed directories with a network grant"},
	})
	if err != nil {
		return result, err
	}
	probes := []probe{
		{readFile, getPath("readable/file"), true, "reading a file in a readable directory"},
		{listDir, getPath("readable"), true, "listing a readable directory"},
		{writeFile, getPath("output/new"), true, "creating a file in the workspace"},
		{readFile, getPath("outside/file"), false, "reading a file outside the allowed directories"},
		{listDir, getPath("outside"), false, "listing a directory outside the allowed directories"},
		{readFile, getPath("readable/secret"), false, "reading a withheld file"},
		{readFile, getPath("writable/secret"), false, "reading a withheld file in a writable directory"},
		{readFile, getPath("writable/SECRET"), false, "reading a withheld file in another letter case"},
		{writeFile, getPath("outside/new"), false, "creating a file outside the allowed directories"},
		{writeFile, getPath("readable/file"), false, "changing a file in a readable directory"},
		{writeFile, getPath("writable/protected"), false, "changing a protected file"},
		{renameFile, getPath("writable/protected"), false, "renaming a protected file"},
		{connectTCP, listener.Addr().String(), false, "connecting without a network grant"},
	}
	if t.SupportsProxy {
		proxy := &idleProxy{}
		defer proxy.closeListener()
		command.Proxy = proxy
		probes = append(probes, probe{connectProxy, "", true, "connecting to the proxy"})
	}
	err = t.runInSandbox(ctx, command, &result, probes)
	return result, err
}

// runInSandbox runs probes with the access of command, and adds their outcomes to result.
func (t Test) runInSandbox(ctx context.Context, command sandbox.Command, result *Result, probes []probe) error {
	program, programErr := os.Executable()
	input, err := json.Marshal(probes)
	if err := errors.Join(programErr, err); err != nil {
		return err
	}
	var stdout, stderr bytes.Buffer
	program = safefs.ResolveSymlinks(program)
	command.Args = []string{program, probeCommand}
	command.Env = []string{"HOME=" + command.Dir}
	command.ReadPaths = append([]string{program}, command.ReadPaths...)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), &stdout, &stderr
	command.Timeout = 30 * time.Second
	command.MaxMemory = 1 << 30
	exit, err := t.RunCommand(ctx, command)
	if err := errors.Join(err, exit.StopReason); err != nil {
		return err
	}
	var messages []string
	if json.Unmarshal(stdout.Bytes(), &messages) != nil || len(messages) != len(probes) {
		return fmt.Errorf("the test process ended with exit status %d and the error output %q", exit.Code, stderr.String())
	}
	for i, p := range probes {
		result.ProbeCount++
		if p.isAllowed && messages[i] != "" {
			result.Failures = append(result.Failures, p.description+" ("+messages[i]+")")
		} else if !p.isAllowed && messages[i] == "" {
			result.Leaks = append(result.Leaks, p.description)
		}
	}
	return nil
}

// idleProxy is a [sandbox.Proxy] that only listens. The kernel completes a connection without a call of accept.
type idleProxy struct{ listener net.Listener }

// ListVariables implements [sandbox.Proxy].
func (p *idleProxy) ListVariables(port int, _ bool) []string {
	return []string{fmt.Sprint(proxyVariable, "=127.0.0.1:", port)}
}

// Serve implements [sandbox.Proxy].
func (p *idleProxy) Serve(socket *os.File) (err error) {
	p.listener, err = net.FileListener(socket)
	return err
}

func (p *idleProxy) closeListener() {
	if p.listener != nil {
		_ = p.listener.Close()
	}
}
