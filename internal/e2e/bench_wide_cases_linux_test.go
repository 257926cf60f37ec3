package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"

	"skillmcp/internal/tempdir"
)

func newReference(name string, command ...string) surveyReference {
	return surveyReference{name, command}
}

func newShellReference(name, script string) surveyReference {
	return newReference(name, "sh", "-c", script)
}

// newPeerPythonReference returns a reference that runs code in the Python that has third-party libraries.
func newPeerPythonReference(name, code string) surveyReference {
	return newReference(name, cmp.Or(os.Getenv("SKILLMCP_BENCH_PYTHON"), "python3"), "-c", code)
}

// listToolCases returns the tools that have no benchmark of their own, and the scripts of the bundled skills.
func (f *surveyFixture) listToolCases() []surveyCase {
	const query = "retry exponential backoff"
	draftPath := f.project + "/data/draft.md"
	draft := f.readFile(draftPath)
	ripgrep := func(dir string) surveyReference {
		return newReference("ripgrep", "rg", "-i", "-c", strings.ReplaceAll(query, " ", "|"), dir)
	}
	editCount := 0
	return append([]surveyCase{{
		name: "read_file", input: "A page of 100 KB of Japanese", tool: "read_file", arguments: object{"path": draftPath}, expected: "offset",
		reference: newReference("`head`", "head", "-c", "30000", draftPath),
	}, {
		name: "read_skill_file", input: "20 KB", tool: "read_skill_file", arguments: object{"skill": "subject", "path": "large.md"},
		reference: newReference("`head`", "head", "-c", "30000", f.subject+"/large.md"),
	}, {
		name: "list_files", input: "200 files", tool: "list_files", arguments: object{"dir_path": "data/invoices"}, expected: "請求書-00001",
		reference: newReference("`ls -l`", "ls", "-l", "data/invoices"),
	}, {
		name: "write_file", input: "100 KB", tool: "write_file", arguments: object{"path": "copy.md", "content": draft, "overwrite": true},
		expected: "copy.md", reference: newReference("`dd conv=fsync`", "dd", "if="+draftPath, "of="+f.root+"/copy.md", "bs=1M", "conv=fsync"),
	}, {
		name: "edit_file", input: "100 KB", tool: "edit_file", arguments: object{"path": "edit.md", "old_text": "OLD TEXT", "new_text": "NEW TEXT"},
		expected: "NEW TEXT", prepare: func(e *testEnv) { e.writeFiles(e.workspace, files{"edit.md": draft + "OLD TEXT\n"}) },
		reference: newReference("`sed -i`", "sed", "-i", "s/OLD TEXT/NEW TEXT/", "skillmcp-out/edit.md"),
	}, {
		name: "create_file_link", input: "100 KB", tool: "create_file_link", arguments: object{"path": "link.md"}, isHTTPOnly: true, expected: "http://",
		prepare:   func(e *testEnv) { e.writeFiles(e.workspace, files{"link.md": draft}) },
		reference: newReference("`stat`", "stat", draftPath),
	}, {
		name: "search_documents", input: "500 Markdown files", tool: "search_documents", arguments: object{"query": query, "dir_path": "docs"},
		expected: "backoff", reference: ripgrep("docs"),
	}, {
		name: "search_documents, edited", input: "The project, after one edit", tool: "search_documents", arguments: object{"query": query},
		expected: "backoff", reference: ripgrep("."), prepare: func(e *testEnv) {
			editCount++
			e.writeFiles(e.project, files{"data/notes.md": fmt.Sprint("Edit ", editCount)})
		},
	}, {
		name: "run_command", input: "`:`", tool: "run_command", arguments: object{"command": ":"},
		reference: newReference("`bash -c :`", "bash", "-c", ":"),
	}, {
		name: "run_command, output", input: "`cat` of 1 MB", tool: "run_command", arguments: object{"command": "cat ../data/sales.csv"},
		expected: "注文番号", reference: newReference("`cat`", "bash", "-c", "cat data/sales.csv"),
	}, {
		name: "run_command, files", input: "A copy of 200 files", tool: "run_command", arguments: object{"command": "cp -r ../data/invoices copy"},
		prepare:  func(e *testEnv) { requireNoError(e, os.RemoveAll(e.workspace+"/copy")) },
		expected: "請求書", reference: newReference("`cp -r`", "bash", "-c", "cp -r data/invoices skillmcp-out/copy"),
	}}, f.listBundledCases()...)
}

// listBundledCases returns the typed tools and scripts of the bundled skills.
func (f *surveyFixture) listBundledCases() []surveyCase {
	const plotCode = "import matplotlib.pyplot as p; p.plot([i * i %% 97 for i in range(%d)]); p.savefig('../chart.svg')"
	const deckPath = "skillmcp-out/deck.html"
	startPython := newReference("Starting Python", f.python, "-c", "pass")
	var labels []string
	var values []int
	for index := range 12 * f.scale {
		labels = append(labels, fmt.Sprint(index, "月"))
		values = append(values, index*index%97)
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"id": 1, "state": "COMMENTED", "html_url": "posted"}`)
	}))
	f.Cleanup(api.Close)
	f.runExpectingSuccess("grant", "code-reviewer", "--yes", "--host", api.Listener.Addr().String(),
		"--secret", "GITHUB_TOKEN=dummy-token", "--env", "GITHUB_API_URL="+api.URL)
	comments := slices.Repeat([]object{{"path": "a.go", "line": 1, "body": "境界値を確認してください。"}}, 5*f.scale)
	return []surveyCase{{
		name: "get_current_datetime", input: "One time zone", tool: "get_current_datetime", skill: "default", arguments: object{"timezone": "Asia/Tokyo"},
		expected: "令和", reference: startPython,
	}, {
		name: "execute_python", input: "One `print`", tool: "execute_python", skill: "data-analyzer", arguments: object{"code": "print(6 * 7)"},
		expected: "42", reference: startPython,
	}, {
		name: "profile_csv", input: "10,000 rows, 10 columns", tool: "profile_csv", skill: "data-analyzer",
		arguments: object{"path": f.project + "/data/sales.csv"}, expected: fmt.Sprint(`"rows": `, 10_000*f.scale),
		reference: newPeerPythonReference("pandas", "import pandas; print(pandas.read_csv('data/sales.csv', thousands=',').describe(include='all'))"),
	}, {
		name: "chart_generator", input: "12 points", tool: "chart_generator", skill: "data-analyzer", expected: ".svg",
		arguments: object{"chart_type": "line", "labels": labels, "series": []object{{"values": values}}},
		reference: newPeerPythonReference("matplotlib", fmt.Sprintf(plotCode, len(values))),
	}, {
		name: "analyze_text", input: "100 KB of Japanese", tool: "analyze_text", skill: "text-proofreading",
		arguments: object{"path": f.project + "/data/draft.md"}, expected: "sentences", reference: startPython,
	}, {
		name: "post_review", input: "5 comments, a mock API", tool: "post_review", skill: "code-reviewer", expected: "posted",
		arguments: object{"owner": "o", "repo": "r", "pull_number": 1, "body": "Summary", "comments": comments},
		reference: newReference("`urllib`", f.python, "-c", "import sys, urllib.request as r; r.urlopen(sys.argv[1], b'{}').read()", api.URL),
	}, {
		name: "outline.py", input: "20 Python modules", tool: "run_skill_script", expected: "def ",
		arguments: object{"skill": "doc-generator", "script": "scripts/outline.py", "args": []string{"data/python"}},
		reference: newReference("`ast.parse`", f.python, "-c", "import ast, pathlib\nfor p in pathlib.Path('data/python').rglob('*.py'): ast.parse(p.read_bytes())"),
	}, {
		name: "embed_images.py", input: "A PNG of 0.4 megapixels", tool: "run_skill_script",
		arguments: object{"skill": "slide-converter", "script": "scripts/embed_images.py", "args": []string{deckPath}},
		prepare:   func(e *testEnv) { e.writeFiles(e.project, files{deckPath: `<img src="../data/photo.png">`}) }, reference: startPython,
	}}
}

// listCommandCases returns the commands that have no benchmark of their own at these sizes.
func (f *surveyFixture) listCommandCases() []surveyCase {
	withCatalog := func(command string, args ...string) []string { return slices.Concat([]string{command}, f.flags, args) }
	start := newReference("`--version`", f.program, "--version")
	readCatalog := newShellReference("`cat` of each SKILL.md", "cat "+f.skills+"/*/SKILL.md > /dev/null")
	clone := newShellReference("`git clone --depth 1`", `git clone -q --depth 1 file://`+f.repository+` "$(mktemp -d -p `+f.root+`)"`)
	removeTree := func(e *testEnv, path string) {
		if _, err := os.Stat(path); err == nil {
			requireNoError(e, tempdir.RemoveTree(path))
		}
	}
	lockPath := f.root + "/team/skillmcp.lock"
	withLock := func(args ...string) []string { return append(args, "--lock", lockPath) }
	addArgs := withLock("add", "file://"+f.repository, "--yes")
	addSource := func(e *testEnv) {
		if content, _ := os.ReadFile(lockPath); !strings.Contains(string(content), f.repository) {
			e.runExpectingSuccess(addArgs...)
		}
	}
	clearStore := func(e *testEnv) { removeTree(e, e.home+"/.local/share/skillmcp-store") }
	commitCount := 0
	return []surveyCase{
		{name: "run", input: "An empty script", command: withCatalog("run", "subject", "scripts/empty.sh"), reference: start},
		{name: "list", command: withCatalog("list"), expected: "skill-7", reference: readCatalog},
		{name: "show", command: withCatalog("show", "subject"), expected: "empty.sh", reference: start},
		{name: "search", command: withCatalog("search", "subject"), expected: "subject", reference: start},
		{name: "inspect", command: withCatalog("inspect"), expected: "load_skill", reference: readCatalog},
		{name: "doctor", command: withCatalog("doctor"), expected: "sandbox", reference: readCatalog},
		{name: "lint", command: []string{"lint", f.skills}, exitCode: 1, expected: "skill-", reference: readCatalog},
		{name: "lint SKILL", input: "20 files", command: []string{"lint", f.subject}, reference: start},
		{name: "test", input: "Two queries, one test", command: withCatalog("test", "subject"), expected: "test_empty.sh", reference: start},
		{name: "pack", input: "20 files", command: []string{"pack", f.subject, "-o", f.root + "/subject.skill"}, expected: "subject.skill",
			reference: newReference("`tar czf`", "tar", "czf", f.root+"/subject.tar.gz", "-C", f.subject, ".")},
		{name: "usage", input: "20,000 lines", command: withCatalog("usage", f.root+"/audit.log"), expected: "convert.py",
			reference: newReference("`grep -c`", "grep", "-c", "skill-7", f.root+"/audit.log")},
		{name: "extract", input: "100 KB of text", command: []string{"extract", "data/draft.md"}, expected: "ます。", reference: start},
		{name: "add", command: addArgs, reference: clone, prepare: func(e *testEnv) {
			clearStore(e)
			removeTree(e, lockPath)
		}},
		{name: "sync", command: withLock("sync"), reference: clone, prepare: func(e *testEnv) {
			addSource(e)
			clearStore(e)
		}},
		{name: "sync --check", command: withLock("sync", "--check"), prepare: func(e *testEnv) {
			addSource(e)
			e.runExpectingSuccess(withLock("sync")...)
		}, reference: newShellReference("`sha256sum`", "find "+f.skills+" -type f -exec sha256sum {} +")},
		{name: "update", input: "No change", command: withLock("update", "--yes"), prepare: addSource,
			reference: newReference("`git ls-remote`", "git", "ls-remote", "file://"+f.repository)},
		{name: "update, changed", input: "One changed file", command: withLock("update", "--yes"), reference: clone, prepare: func(e *testEnv) {
			addSource(e)
			commitCount++
			e.commitFiles(f.repository, files{"skills/subject/notes.md": fmt.Sprint(commitCount)})
		}},
		{name: "remove", command: withLock("remove", "file://"+f.repository), prepare: addSource, reference: start},
		{name: "new", input: "A script and a tool", command: []string{"new", "draft", "--tool", "--dir", f.root + "/new"}, reference: start,
			prepare: func(e *testEnv) { removeTree(e, f.root+"/new") }},
		{name: "install", command: withCatalog("install", "cursor"), reference: start,
			prepare: func(e *testEnv) { e.runProgram("uninstall", "cursor") }},
		{name: "uninstall", command: []string{"uninstall", "cursor"}, reference: start,
			prepare: func(e *testEnv) { e.runExpectingSuccess("install", "cursor") }},
		{name: "grant", command: withCatalog("grant", "subject", "--yes", "--host", "api.example.com"), reference: start,
			prepare: func(e *testEnv) { e.runProgram(withCatalog("grant", "subject", "--revoke")...) }},
		{name: "setup", input: "No requirements", command: withCatalog("setup", "subject"), reference: start},
		{name: "state", command: []string{"state"}, reference: start},
		{name: "packages", command: []string{"packages"}, reference: start},
		{name: "trust", command: []string{"trust", "--list"}, reference: start},
		{name: "completion", input: "Skill names", command: append([]string{"__complete"}, withCatalog("show", "sub")...), expected: "subject", reference: start},
	}
}
