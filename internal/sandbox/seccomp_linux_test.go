//go:build amd64 || arm64

package sandbox

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestSeccompBranchRejectsJumpOverflow(t *testing.T) {
	if offset := emitBranch(unix.BPF_JEQ, 0, make(bpfCode, 255))[0].Jf; offset != 255 {
		t.Errorf("jump offset = %d, expected 255", offset)
	}
	defer func() {
		if recover() == nil {
			t.Error("emitBranch accepted 256 instructions")
		}
	}()
	emitBranch(unix.BPF_JEQ, 0, make(bpfCode, 256))
}

// TestSeccompFilterBuildsInEveryConfiguration ensures that the panic in emitBranch cannot occur in production.
func TestSeccompFilterBuildsInEveryConfiguration(t *testing.T) {
	for abi := 1; abi <= 7; abi++ {
		for options := range 32 {
			command := &Command{Network: options&2 != 0}
			if options&4 != 0 {
				command.UnlistableDirs = []string{"/hidden"}
			}
			if options&8 != 0 {
				command.RunDir = "/run"
			}
			filter := kernelFeatures{abi, options&1 != 0, options&16 != 0, options&16 != 0}.buildSeccompFilter(command)
			if instructionCount := len(filter) / unix.SizeofSockFilter; instructionCount == 0 || instructionCount > unix.BPF_MAXINSNS {
				t.Errorf("ABI %d, options %05b: the filter has %d instructions", abi, options, instructionCount)
			}
		}
	}
}
