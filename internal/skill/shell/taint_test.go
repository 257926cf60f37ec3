package shell

import (
	"strings"
	"testing"
)

// markInputs splits line into arguments and adds TaintMarker after each {x}.
func markInputs(line string) []string {
	return strings.Fields(strings.ReplaceAll(line, "{x}", "{x}"+TaintMarker))
}

func TestInputAsCodeIsDetected(t *testing.T) {
	for _, line := range []string{
		"sh -c {x}", "bash -euo pipefail -c {x}", "bash -oc pipefail {x}", "bash +x -c {x}", "bash --norc -c -- {x}",
		"bash --rcfile f -c {x}", "busybox ash -c {x}",
		"fish --command={x}", "tcsh -c {x}", "cmd.exe /c echo {x}",
		"python3.12 -c {x}", "python -Ic{x}", "python -W ignore -c {x}", "python --check-hash-based-pycs never -c {x}",
		"pypy3 -c {x}", "python -{x}", "python {x}", "python -m {x}",
		"node -e {x}", "node --eval={x}", "node --print {x}", "node --print={x}", "node -pe {x}", "node -p -e {x}",
		"nodejs -r ./a.js -e {x}", "node --title t -e {x}", "node --import {x} a.js",
		"node --no-warnings {x}", "node --no-warnings {x} a", "bun -e {x}", "bun exec {x}", "tsx -e {x}", "deno eval {x}",
		"deno -q eval --ext ts {x}", "deno eval -p {x}", "deno repl --eval {x}", "deno run -A {x}",
		"ruby -I lib -e {x}", "ruby -e a -e {x}", "perl -lane {x}", "perl -i.bak -pe {x}", "perl -M{x} a.pl",
		"perl -Mstrict -e {x}",
		"php -r {x}", "php8.3 -d a=b -r {x}", "php -n -R {x}", "php --run={x}", "/usr/bin/lua5.4 -l m -e {x}",
		"luajit -e{x}", "Rscript --vanilla -e {x}", "R --slave -e {x}",
		"julia -E {x}", "osascript -l JavaScript -e {x}", "awk -F , {x}", "gawk -e a -e {x}", "sed -n {x}",
		"sed --quiet {x} file", "sed -e a file --expression={x}",
		"pwsh -c {x}", "pwsh -NoProfile -COMMAND echo {x}", "pwsh -Com a.ps1 {x}", "pwsh -ec {x}", "pwsh -cwa {x}",
		"pwsh -File {x}", "PowerShell.exe a.ps1 {x}", "powershell echo -f {x}",
		"timeout 5 php -r {x}", "env A=b lua -e {x}", "uv run --with p python -c {x}", "npx tsx -e {x}",
	} {
		if !ExecutesTaintedInput(markInputs(line), false) {
			t.Errorf("%s: input was not detected as code", line)
		}
	}
}

func TestInputAsDataIsAllowed(t *testing.T) {
	for _, line := range []string{
		"grep -e {x}", "scripts/a.py -c {x}", "sh -c true sh {x}", "bash -e scripts/run -c {x}", "bash -n {x}",
		"python -c pass {x}", "python -u a.py -c {x}", "python -m pytest -c {x}",
		"node --no-warnings a.js -e {x}", "node --max-old-space-size={x} a.js", "node -p 1 {x}", "node --check {x}",
		"deno run -A a.ts eval {x}", "deno eval 1 {x}", "deno fmt {x}",
		"php a.php -r {x}", "php -r 1; -- {x}", "php -l {x}", "lua a.lua -e {x}", "Rscript --vanilla a.R -e {x}",
		"perl -pe s/a/b/ {x}", "ruby a.rb -e {x}",
		"awk -v a={x} 1 {x}", "awk -f a.awk {x}", "sed -n 1p {x}", "sed -e 1p {x}",
		"pwsh -NoProfile -ExecutionPolicy Bypass -File a.ps1 -c {x}", "pwsh a.ps1 {x}", "pwsh -cwa $args {x}",
		"uv run python a.py {x}", "deno run --allow-all a.ts --name {x}", "python -c pass --name {x} a",
	} {
		if ExecutesTaintedInput(markInputs(line), false) {
			t.Errorf("%s: input was detected as code", line)
		}
	}
}

func TestStdinAsCodeIsDetected(t *testing.T) {
	for line, expected := range map[string]bool{
		"python3": true, "python3 - a": true, "php": true, "deno run -": true, "pwsh -NoProfile -Command -": true,
		"bash /dev/stdin": true, "sh -s a": true, "awk -f -": true,
		"python3 a.py": false, "python3 -m json.tool": false, "php -r 1;": false, "sed 1p": false, "cat": false,
	} {
		if ExecutesTaintedInput(strings.Fields(line), true) != expected {
			t.Errorf("%s: expected %t", line, expected)
		}
	}
}

func TestInjectedArgumentAsCodeIsRejected(t *testing.T) {
	for script, isRejected := range map[string]bool{
		`php -r "echo '${ARGUMENT_0}';"`:             true,
		`lua -e"print('${ARGUMENT_0}')"`:             true,
		`pwsh -Command Write-Output ${ARGUMENT_0}`:   true,
		`echo "print('${ARGUMENT_0}')" | python3`:    true,
		"python3 - <<E\nprint('${ARGUMENT_0}')\nE":   true,
		`ruby <<< "${ARGUMENT_0}"`:                   true,
		`php -r 'echo $argv[1];' -- ${ARGUMENT_0}`:   false,
		`echo ${ARGUMENT_0} | python3 -m json.tool`:  false,
		"python3 - ${ARGUMENT_0} <<'E'\nprint(1)\nE": false,
		`node --version; python3 a.py ${ARGUMENT_0}`: false,
		`python3 ${ARGUMENT_0}`:                      false,
	} {
		_, err := PrepareCommand(newTaintedInput(script), nil)
		if (err != nil) != isRejected {
			t.Errorf("%s: got error %v, expected rejection: %t", script, err, isRejected)
		}
	}
}

func TestTaintAnalysisDependsOnArgumentValue(t *testing.T) {
	const asCode = "an argument would be executed as code"
	for _, c := range []struct{ script, value, expectedError string }{
		{`${ARGUMENT_0} --help`, "ls", asCode},
		{`eval echo ${ARGUMENT_0}`, "word", asCode},
		{`sh -c "echo ${ARGUMENT_0}"`, "word", asCode},
		{`sh -c 'echo "$1"' sh ${ARGUMENT_0}`, "a; b", ""},
		{`xargs ${ARGUMENT_0}`, "ls", asCode},
		{`python3 -c "print('${ARGUMENT_0}')"`, "word", ""},
		{`python3 -c "print('${ARGUMENT_0}')"`, "it's", asCode},
		{`pwsh -Command ${ARGUMENT_0}`, "word", asCode},
		{`echo $((${ARGUMENT_0} + 1))`, "-12", ""},
		{`echo $((${ARGUMENT_0} + 1))`, "a", asCode},
		{`[[ ${ARGUMENT_0} -eq 1 ]]`, "a", asCode},
		{`[[ ${ARGUMENT_0} == 1 ]]`, "a", ""},
		{`echo ${list[${ARGUMENT_0}]}`, "a", asCode},
		{`eval ${ARGUMENT_0}`, "", ""},
		{`${SKILL_DIR}/run ${ARGUMENT_0}`, "a; b", ""},
		{"cat <<'E'\n${ARGUMENT_0}\nE", "word", "an argument cannot be expanded in a here-document whose delimiter is quoted"},
		{`echo ${ARGUMENT_0}`, "a\x00", "an argument has a NUL character or over 100000 bytes"},
	} {
		in := Input{Script: c.script, Variables: map[string]string{"SKILL_DIR": "/a b"}, Arguments: map[string]string{"ARGUMENT_0": c.value}}
		actual := ""
		if _, err := PrepareCommand(in, nil); err != nil {
			actual = err.Error()
		}
		if actual != c.expectedError {
			t.Errorf("%s with %q: got error %q, expected %q", c.script, c.value, actual, c.expectedError)
		}
	}
}
