package run

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"skillmcp/internal/engine/enginetest"
)

var terminalCases = []struct {
	name, output, expected string
	isRedrawn              bool
}{
	{"plain text", "a\tb\n\n日本語 \f\n", "a\tb\n\n日本語 \f\n", false},
	{"CRLF", "a\r\nb\r\n", "a\r\nb\r\n", false},
	{"SGR", "\x1b[1;38;5;196mred\x1b[0m\x1b(B \x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K\n", "red match\n", false},
	{"OSC", "\x1b]0;title\a\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link", false},
	{"unterminated OSC", "\x1b]data\nmore", "␛]data\nmore", false},
	{"truncated CSI", "a\x1b[3", "a␛[3", false},
	{"tqdm", "\r  0%|  | 0/2 [00:00<?, ?it/s]\r 50%|█ | 1/2 [00:01<00:01, 1it/s]\r100%|██| 2/2 [1it/s]\nok\n", "100%|██| 2/2 [1it/s]\nok\n", true},
	{"nested tqdm", "\router 0%\n\rinner 0%\x1b[A\n\rinner 100%\x1b[A\router 100%\n", "outer 100%\ninner 100%", true},
	{"curl", "Total\n\r  0     0 --:--:--\r 40  400k  0:00:01\r100    1M  0:00:02\n", "Total\n100    1M  0:00:02\n", true},
	{"ffmpeg", "frame=1 time=00:00:01 \rframe=50 time=00:00:02 \rframe=100 Lsize=9 time=00:00:04\n", "frame=100 Lsize=9 time=00:00:04\n", true},
	{"npm", "\x1b[?25l⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Kadded 1 package\n\x1b[?25h", "added 1 package\n", true},
	{"pip", "Building ... -\b \b\\\b \bdone\n", "Building ... done\n", true},
	{"rich", "a 0%\nb 0%\r\x1b[2K\x1b[1A\x1b[2Ka 100%\nb 100%\n", "a 100%\nb 100%\n", true},
	{"erase below", "kept\na\nb\n\x1b[2F\x1b[Jc\n", "kept\nc\n", true},
	{"cursor back", "済 10%\x1b[3D99%\x1b[1000D完了", "完了", true},
	{"cursor forward", "a\x1b[5Cb", "a b", false},
	{"clear screen", "first\x1b[H\x1b[2Jsecond", "first\nsecond", false},
	{"CR line endings", "line 1\rline 2\r\rline 3\r", "line 1\nline 2\n\nline 3\n", false},
	{"CR line endings before CRLF", "id,rate\r1,apple 5%\r2,fig 10%\r\n", "id,rate\n1,apple 5%\n2,fig 10%\n", false},
	{"CR line endings after a blank line", "\rDear Ann,\rthank you.\rBob\r", "\nDear Ann,\nthank you.\nBob\n", false},
	{"scrollback", "\x1b[m" + strings.Repeat("a\n", 2*terminalHeight), strings.Repeat("a\n", 2*terminalHeight), false},
}

func TestTerminalOutputIsRenderedAsPlainText(t *testing.T) {
	for _, c := range terminalCases {
		if actual, isRedrawn := renderTerminalOutput(c.output); actual != c.expected || isRedrawn != c.isRedrawn {
			t.Errorf("%s: the result is %q and %t, expected %q and %t", c.name, actual, isRedrawn, c.expected, c.isRedrawn)
		}
	}
}

func TestRedrawnOutputIsSavedInWorkspace(t *testing.T) {
	f := enginetest.Start(t, nil)
	f.CheckOutput(formatOutput(f.GetView(), strings.Repeat("\x1b[0m", 20)+"green", 30, "stdout"), nil, "green", "![")
	var output string
	for percent := range 101 {
		output += fmt.Sprintf("\r%d%%", percent)
	}
	f.CheckOutput(formatOutput(f.GetView(), output, 30, "stdout"), nil, "100%\n[Redrawn lines are shown in their last state; all ", "!99%")
	paths, _ := filepath.Glob(f.GetPath("workspace/logs/*"))
	if saved, _ := os.ReadFile(strings.Join(paths, "")); string(saved) != output {
		t.Errorf("%v contains %q, expected %q", paths, saved, output)
	}
}

func TestProgressLineIsPlainText(t *testing.T) {
	buffer := outputBuffer{data: []byte("start\n10%\r\x1b[2K" + strings.Repeat("\x1b[38;2;1;2;3m━\x1b[0m", 20) + " 50%\x1b[?25h")}
	if line, _ := buffer.getLastLine(); line != strings.Repeat("━", 20)+" 50%" {
		t.Errorf("the last line is %q", line)
	}
}

// checkTerminalInvariants checks the properties that hold for the rendering of any output.
func checkTerminalInvariants(t *testing.T, output string) {
	plainText, isRedrawn := renderTerminalOutput(output)
	if strings.ContainsAny(strings.ReplaceAll(plainText, "\r\n", ""), "\x1b\b\r") || len(plainText) > len("␛")*len(output) {
		t.Errorf("%q is rendered as %q, which is too long or has control characters", output, plainText)
	}
	if utf8.ValidString(output) && !utf8.ValidString(plainText) {
		t.Errorf("%q is rendered as invalid UTF-8: %q", output, plainText)
	}
	// Only a control string can contain a non-ASCII character.
	hasControlString := strings.ContainsAny(output, "]P_^X")
	if utf8.ValidString(output) && !hasControlString && !isRedrawn && strings.Count(plainText, "字") != strings.Count(output, "字") {
		t.Errorf("%q is rendered as %q, but isRedrawn is false", output, plainText)
	}
}

func TestRandomTerminalOutputLosesNoTextSilently(t *testing.T) {
	tokens := strings.Split("字|5%| |\n|\r|\b|\x1b|\x1b[|\x1b[m|\x1b[A|\x1b[9B|\x1b[C|\x1b[2D|\x1b[F|\x1b[G|\x1b[H|\x1b[J|\x1b[K|\x1b[2K", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var output strings.Builder
		for range random.IntN(12) {
			output.WriteString(tokens[random.IntN(len(tokens))])
		}
		checkTerminalInvariants(t, output.String())
	}
}

func FuzzRenderTerminalOutput(f *testing.F) {
	for _, c := range terminalCases {
		f.Add(c.output)
	}
	f.Fuzz(checkTerminalInvariants)
}

// BenchmarkRenderTerminalOutput renders the largest captured output, for patterns that would expose quadratic time.
func BenchmarkRenderTerminalOutput(b *testing.B) {
	for _, pattern := range []string{"\r 50%|███  | 5/10", "line\r", "\x1b]", "\x1b[249D\x1b[C", "\x1b[m\n", "a\b"} {
		output := strings.Repeat(pattern, maxCapturedOutput/len(pattern))
		b.Run(fmt.Sprintf("%q", pattern), func(b *testing.B) {
			for b.Loop() {
				renderTerminalOutput(output)
			}
		})
	}
}
