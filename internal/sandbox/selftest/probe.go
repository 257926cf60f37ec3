package selftest

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"skillmcp/internal/environ"
)

const (
	// probeCommand is the argument that makes the executable run the probes on its standard input.
	probeCommand = "sandbox-probe"
	// proxyVariable contains the address of the proxy, which the sandbox selects.
	proxyVariable  = "PROBE_PROXY"
	connectTimeout = 5 * time.Second
)

// operation identifies what a probe does with its target.
type operation int

const (
	readFile operation = iota
	listDir
	writeFile
	renameFile
	connectTCP
	connectProxy
)

// probe is one attempt to access a resource. The exported fields are sent to the sandboxed process.
type probe struct {
	Operation   operation
	Target      string
	isAllowed   bool
	description string
}

// init is the entry point of the sandboxed process. It returns only if the first argument is not probeCommand.
// Unlike a subcommand, it also exists in the executable of a test.
func init() {
	if len(os.Args) < 2 || os.Args[1] != probeCommand { //nolint:forbidigo // This function is an entry point.
		return
	}
	if err := runProbes(environ.Capture(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0) // With the race detector, os.Exit would sleep for a second.
}

// runProbes reads a JSON array of probes from input, and writes an array of their error messages to output. "" means success.
func runProbes(env *environ.Env, input io.Reader, output io.Writer) error {
	var probes []probe
	if err := json.NewDecoder(input).Decode(&probes); err != nil {
		return err
	}
	messages := make([]string, len(probes))
	for i, p := range probes {
		if err := p.attemptAccess(env); err != nil {
			messages[i] = err.Error()
		}
	}
	return json.NewEncoder(output).Encode(messages)
}

func (p probe) attemptAccess(env *environ.Env) (err error) {
	switch p.Operation {
	case readFile:
		_, err = os.ReadFile(p.Target)
	case listDir:
		_, err = os.ReadDir(p.Target)
	case writeFile:
		err = os.WriteFile(p.Target, []byte("changed"), 0o600)
	case renameFile:
		err = os.Rename(p.Target, p.Target+".renamed")
	case connectTCP:
		err = connectToAddress(p.Target)
	case connectProxy:
		err = connectToAddress(env.Get(proxyVariable))
	}
	return err
}

func connectToAddress(address string) error {
	connection, err := net.DialTimeout("tcp", address, connectTimeout)
	if err != nil {
		return err
	}
	return connection.Close()
}
