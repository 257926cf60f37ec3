//go:build unix

package script

import (
	"os/exec"
	"strings"
	"testing"
)

func TestMktempWrapperAddsTemplateInTempDir(t *testing.T) {
	code := strings.Replace(mktempWrapper, "exec /usr/bin/mktemp", `exec printf '%s|'`, 1)
	for args, expected := range map[string]string{
		"":               "/a b/tmp.XXXXXXXXXX|",
		"-dq":            "-d|-q|/a b/tmp.XXXXXXXXXX|",
		"--directory":    "-d|/a b/tmp.XXXXXXXXXX|",
		"-d -t report":   "-d|/a b/report.XXXXXXXXXX|",
		"-p /out":        "/out/tmp.XXXXXXXXXX|",
		"-d out.XXXXXX":  "-d|out.XXXXXX|",
		"-d --suffix=.a": "-d|--suffix=.a|",
	} {
		cmd := exec.Command("/bin/sh", append([]string{"-c", code, "mktemp"}, strings.Fields(args)...)...)
		cmd.Env = []string{"TMPDIR=/a b"}
		if actual, err := cmd.CombinedOutput(); err != nil || string(actual) != expected {
			t.Errorf("mktemp %s: arguments = %q (error: %v), expected %q", args, actual, err, expected)
		}
	}
}
