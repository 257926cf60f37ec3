package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestSecretCreatedBetweenRunsIsHidden(t *testing.T) {
	e := newTestEnv(t, files{"x/SKILL.md": "X", "x/read.sh": `cat "$@" 2>/dev/null; true`})
	e.writeConfig("deny: [payroll]\n")
	e.writeFiles(e.root, files{"outside/.env": "CLASSIFIED", "outside/deep/.env": "CLASSIFIED"})
	e.writeFiles(e.project, files{
		"public.txt": "PUBLIC", "a/notes.txt": "CLASSIFIED", "a/talk.key": "PK\x03\x04", "a/.gitmodules": "",
		"tool/SKILL.md": formatSkill("allowed", "Body"), "tool/data.txt": "CLASSIFIED",
	})
	client := e.connectBare()
	client.runScript("x", "read.sh", e.project+"/public.txt")
	for _, test := range []struct{ command, path string }{
		{"echo CLASSIFIED > a/.env", "a/.env"},
		{"mv a/notes.txt a/notes.pem", "a/notes.pem"},
		{"cp -a ../outside copied", "copied/deep/.env"},
		{"ln ../outside/.env a/id_rsa", "a/id_rsa"},
		{"mv copied old; mv ../outside copied", "copied/.env"},
		{"ln a/talk.key ../link; echo CLASSIFIED > ../link", "a/talk.key"},
		{"echo 'url = https://user:CLASSIFIED@example.com/a' > a/.gitmodules", "a/.gitmodules"},
		{"sed -i s/allowed/payroll/ tool/SKILL.md", "tool/data.txt"},
		{"mv ../project ../previous; cp -a ../previous ../project; echo CLASSIFIED > ../project/.netrc", ".netrc"},
	} {
		cmd := exec.Command("bash", "-ec", test.command)
		cmd.Dir = e.project
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", test.command, err, output)
		}
		result := client.runScript("x", "read.sh", e.project+"/public.txt", e.project+"/"+test.path)
		if !strings.Contains(result, "PUBLIC") || strings.Contains(result, "CLASSIFIED") {
			t.Errorf("after %q got %q, expected only the public file", test.command, result)
		}
	}
}
