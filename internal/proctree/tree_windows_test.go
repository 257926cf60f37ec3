package proctree

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const depthVariable = "PROCTREE_TEST_DEPTH"

// TestMain runs a chain of processes that share their standard output, if depthVariable is set.
func TestMain(m *testing.M) {
	depth, err := strconv.Atoi(os.Getenv(depthVariable))
	switch {
	case err != nil:
		m.Run()
	case depth > 0:
		cmd := newChainCommand(context.Background(), depth-1)
		cmd.Stdout = os.Stdout
		_ = cmd.Run()
	default:
		fmt.Println("started")
		time.Sleep(time.Minute)
		fmt.Println("survived")
	}
}

func newChainCommand(ctx context.Context, depth int) *exec.Cmd {
	program, _ := os.Executable()
	cmd := exec.CommandContext(ctx, program)
	cmd.Env = append(os.Environ(), fmt.Sprint(depthVariable, "=", depth))
	return cmd
}

func TestCancellationTerminatesDescendants(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := newChainCommand(ctx, 2)
	stdout, _ := cmd.StdoutPipe()
	tree, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(stdout)
	_, _ = output.ReadString('\n')
	if processCount, memoryBytes := tree.MeasureUsage(); processCount < 3 || memoryBytes == 0 {
		t.Errorf("MeasureUsage() = %d, %d, expected 3 processes and their memory", processCount, memoryBytes)
	}
	cancel()
	if rest, _ := io.ReadAll(output); len(rest) > 0 || tree.Wait() == nil {
		t.Errorf("the last descendant printed %q, expected termination", rest)
	}
}

func TestStartRejectsArgumentsThatWouldChange(t *testing.T) {
	for expected, args := range map[string][]string{
		"a.CMD is a batch file":   {`C:\a.CMD`, "1"},
		"a.bat . is a batch file": {`C:\a.bat .`, "1"},
		"would expand the %":      {`C:\%OS%\a.cmd`},
		"Windows allows 32766":    {`C:\a.exe`, strings.Repeat(`"`, 17_000)},
	} {
		if _, err := Start(&exec.Cmd{Path: args[0], Args: args}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("Start(%s) = %v, expected %q", args[0], err, expected)
		}
	}
}

func TestComposeMSYSCommandLine(t *testing.T) {
	const expected = `"C:\Git\bash.exe" "*" "@a" "" "\\\\a\\" "'\"'"`
	if actual, err := composeMSYSCommandLine([]string{`C:\Git\bash.exe`, "*", "@a", "", `\\a\`, `'"'`}); actual != expected {
		t.Errorf("composeMSYSCommandLine = %s, %v, expected %s", actual, err, expected)
	}
	if _, err := composeMSYSCommandLine([]string{"bash", strings.Repeat("a", MaxMSYSArgBytes+1)}); err == nil {
		t.Error("composeMSYSCommandLine accepted an argument that the runtime would truncate")
	}
}
