package scripttest

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

const (
	maxListedFiles = 20_000
	maxSourceBytes = 1 << 20
)

// The values of [File.Runner].
const (
	unittestRunner = "unittest"
	pytestRunner   = "pytest"
	nodeRunner     = "node:test"
	scriptRunner   = "script" // The file is one test, which passes if its exit status is 0.
	noRunner       = "none"   // The file cannot be run, so it fails.
)

// testDirs lists the directories of test files, relative to the skill.
var testDirs = []string{"tests", "test", "scripts/tests", "scripts/test"}

// File is a test file.
type File struct {
	// Name is the slash-separated path relative to the skill.
	Name   string `json:"file"`
	Runner string `json:"runner"`
	// hasCode is false if the file has only comments and blank lines.
	hasCode bool
	// noRunnerCause is the reason why Runner is noRunner.
	noRunnerCause string
}

var (
	testNamePattern = text.NewLazyRegexp(`(?i)^(tests?|test[-_].+|.+[-_.](tests?|spec))\.\w+$|^run[-_].+\.sh$|(?-i:^(test[A-Z].*|.+[a-z\d]Tests?)\.\w+$)`)
	// compiledSourcePattern matches the name of a source file that no interpreter runs.
	compiledSourcePattern = text.NewLazyRegexp(`\.(go|rs|java|kt|scala|cs|swift|dart|c|cc|cpp|exs|jsx|tsx)$`)
	// wrapperNamePattern matches the path of a script that runs all tests, and that therefore replaces the other test files.
	wrapperNamePattern = text.NewLazyRegexp(`(?i)^tests?/run([-_]?(all|tests?|all[-_]tests))?\.\w+$`)
	dataDirPattern     = text.NewLazyRegexp(`(?i)/(\.[^/]*|_*fixtures?_*|test[-_]?data|data|samples?|golden|venv)/`)

	pytestImportPattern = text.NewLazyRegexp(`(?m)^\s*(import|from) pytest\b`)
	// plainTestPattern matches the tests that pytest finds and unittest does not.
	plainTestPattern = text.NewLazyRegexp(`(?m)^(?:(?:async )?def (test\w*)|class (Test\w*)(?:\((?:object)?\))?:)`)
	// discoveryPattern matches the ways in which a script finds its tests without naming them: reflection and decorators.
	discoveryPattern      = text.NewLazyRegexp(`\b(globals|locals|vars|dir|getattr|getmembers)\(|__dict__|(?m:^@)`)
	unittestPattern       = text.NewLazyRegexp(`(?m)^\s*(import|from) unittest(\s|,|$)(?s:.*)TestCase|^class \w+\((?s:.*)def test\w*\(self`)
	entryPointPattern     = text.NewLazyRegexp(`(?m)^(if __name__ ==|assert )`)
	testIdentifierPattern = text.NewLazyRegexp(`\b[Tt]est\w*`)
	codeLinePattern       = text.NewLazyRegexp(`(?m)^[ \t]*([^\s#/]|/[^/])`)
)

// ListFiles returns the test files in the directories tests and test of entry and of its scripts directory. Each element of notes
// describes files that seem to be tests and are not run.
func ListFiles(view *engine.View, entry *catalog.Entry) (files []File, notes []string, err error) {
	guarded := &view.GuardApprovedEntry(entry).Skill
	names, brokenLinks, err := listNames(guarded, !entry.Flat && !entry.IsBundled())
	if err != nil {
		return nil, nil, err
	}
	var wrappers []File
	var otherScripts []string
	for _, name := range append(names, brokenLinks...) {
		hasTestName := testNamePattern().MatchString(path.Base(name)) || path.Ext(name) == ".bats"
		isWrapper := wrapperNamePattern().MatchString(name)
		switch {
		case dataDirPattern().MatchString(name):
		case slices.Contains(brokenLinks, name):
			if hasTestName || isWrapper || slices.Contains(testDirs, name) {
				files = append(files, File{Name: name, Runner: noRunner, noRunnerCause: "the symlink's target is missing or outside the skill; replace it with a copy"})
			}
		case hasTestName && compiledSourcePattern().MatchString(name):
			files = append(files, File{Name: name, Runner: noRunner, noRunnerCause: "call its test runner from a script such as tests/run.sh"})
		case script.DetectInterpreter(guarded, name) == "" && path.Ext(name) != ".bats":
		case isWrapper:
			wrappers = append(wrappers, classifyFile(guarded, name))
		case hasTestName:
			files = append(files, classifyFile(guarded, name))
		default:
			otherScripts = append(otherScripts, text.FormatPath(name))
		}
	}
	if wrappers != nil && files != nil {
		return wrappers, []string{text.FormatPath(wrappers[0].Name) + " is run instead of " + text.FormatCount(len(files), "test file")}, nil
	} else if wrappers != nil {
		return wrappers, nil, nil
	}
	if files == nil && otherScripts != nil {
		notes = append(notes, "no script has the name of a test, such as test_NAME.py or NAME.test.js: "+text.Truncate(strings.Join(otherScripts, ", "), 300))
	}
	return files, notes, nil
}

// listNames returns the files in the testDirs of s. If isOnDisk is true, it also returns the symlinks there that s cannot follow.
func listNames(s *skill.Skill, isOnDisk bool) (names, brokenLinks []string, err error) {
	for _, dirName := range testDirs {
		siblings, err := s.ReadDir(path.Dir(dirName))
		if err != nil && path.Dir(dirName) == "." {
			return nil, nil, fmt.Errorf("cannot list the files of the skill: %w", err)
		}
		if i := slices.IndexFunc(siblings, func(e safefs.Entry) bool { return e.IsDir && e.Name == path.Base(dirName) }); i >= 0 {
			children, isComplete := (&skill.Skill{FS: s.FS, Dir: siblings[i].Path}).ListFiles(maxListedFiles)
			if !isComplete {
				return nil, nil, fmt.Errorf("%s has over %d files or an unreadable directory", dirName, maxListedFiles)
			}
			for _, child := range children {
				names = append(names, path.Join(dirName, child.Name))
			}
		}
		if isOnDisk {
			brokenLinks = append(brokenLinks, listBrokenLinks(s, dirName)...)
		}
	}
	return names, brokenLinks, nil
}

// listBrokenLinks returns the symlinks at or below dirName that the listings of s omit.
func listBrokenLinks(s *skill.Skill, dirName string) (names []string) {
	_ = filepath.WalkDir(filepath.Join(s.Dir, dirName), func(filePath string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && skill.IsIgnoredName(entry.Name()) { // listNames reports an unreadable directory.
			return fs.SkipDir
		}
		if entry.Type() != fs.ModeSymlink || skill.IsIgnoredName(entry.Name()) {
			return nil
		}
		name := filepath.ToSlash(safefs.TrimDirPrefix(s.Dir, filePath))
		if siblings, _ := s.ReadDir(path.Dir(name)); !slices.ContainsFunc(siblings, func(e safefs.Entry) bool { return e.Name == entry.Name() }) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// classifyFile returns the test file called name in s, with the runner that its source requires.
func classifyFile(s *skill.Skill, name string) File {
	source, _, _ := s.ReadFilePrefix(name, maxSourceBytes) // The run reports an unreadable file.
	source = skill.NormalizeSource(source)
	file := File{Name: name, Runner: scriptRunner, hasCode: codeLinePattern().Match(source)}
	switch {
	case strings.HasPrefix(script.DetectInterpreter(s, name), "python"):
		file.Runner = selectPythonRunner(source)
	case path.Ext(name) != ".sh" && strings.Contains(string(source), "node:test"):
		file.Runner = nodeRunner
	}
	return file
}

// selectPythonRunner returns the runner for source. It selects pytest only if source needs it, because pytest must be installed.
func selectPythonRunner(source []byte) string {
	hasPlainTests := plainTestPattern().Match(source)
	usesUnittest := unittestPattern().Match(source)
	switch {
	case pytestImportPattern().Match(source):
		return pytestRunner
	case !usesUnittest && entryPointPattern().Match(source) && !hasUncalledTest(source):
		return scriptRunner
	case hasPlainTests:
		return pytestRunner
	}
	return unittestRunner
}

// hasUncalledTest reports whether the Python script source defines a plain test that it cannot call.
func hasUncalledTest(source []byte) bool {
	countByIdentifier := map[string]int{}
	for _, identifier := range testIdentifierPattern().FindAll(source, -1) {
		countByIdentifier[string(identifier)]++
	}
	return !discoveryPattern().Match(source) && slices.ContainsFunc(plainTestPattern().FindAllSubmatch(source, -1), func(match [][]byte) bool {
		return countByIdentifier[string(match[1])+string(match[2])] == 1
	})
}
