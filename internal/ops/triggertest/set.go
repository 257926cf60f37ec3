package triggertest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/scaffold"
	"skillmcp/internal/search"
	"skillmcp/internal/text"
)

const (
	// DefaultFile is the path of the trigger set that skillmcp new writes, relative to the skill.
	DefaultFile = scaffold.TriggerFile

	maxFileSize = 4 << 20
	// maxWorkspaceDepth is the number of ancestors of a skill that are searched for the directory evals/NAME.
	maxWorkspaceDepth = 3
)

// Set contains the cases of a skill, from all of its files.
type Set struct {
	Cases []Case `json:"cases"`
	// Files contains the paths of the files from which Cases were read.
	Files []string `json:"files"`
	// Problems contains each file or case that was found and cannot be used.
	Problems []Problem `json:"problems"`
	// IsDecisive is false if all of Cases would also pass with a description that matches no query.
	IsDecisive bool `json:"-"`
}

// Problem is the reason why a file or a case is not used.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// IsError is true for an invalid trigger set, which fails the test. It is false for valid content that is not a trigger query.
	IsError bool `json:"is_error"`
}

// setReader accumulates the set of one skill.
type setReader struct {
	Set
	view   *engine.View
	entry  *catalog.Entry
	isRead map[string]bool // by path
}

// location is a directory that can contain trigger sets.
type location struct {
	fileSystem safefs.FS
	dir        string
	// isDedicated is true if the directory is only for evals, so that a data file with any name can be a trigger set.
	isDedicated bool
	// isShared is true if the directory belongs to a plugin, so that a file can be for another skill.
	isShared bool
}

// ReadSet returns the cases of entry, which must be from view. It reads the files on each call.
func ReadSet(view *engine.View, entry *catalog.Entry) Set {
	r := &setReader{view: view, entry: entry, isRead: map[string]bool{}, Cases: []Case{}, Files: []string{}, Problems: []Problem{}}
	for _, l := range r.listLocations() {
		files := r.readDir(l, l.dir)
		for _, file := range files {
			if !file.IsDir {
				r.readSetFile(l, file)
			}
		}
		if l.isDedicated {
			r.readCaseDirs(l, files, maxCaseDepth)
		}
	}
	r.IsDecisive = slices.ContainsFunc(r.Cases, func(c Case) bool { return c.ShouldTrigger || entry.UserOnly })
	if len(r.Cases) > 0 && !r.IsDecisive {
		r.addProblem(r.Files[0], errors.New("no query should trigger the skill, so the queries do not show that search finds it"), false)
	}
	return r.Set
}

func (r *setReader) listLocations() (locations []location) {
	entry := r.entry
	fileSystem := r.view.GuardApprovedEntry(entry).FS
	if !entry.Flat {
		locations = append(locations,
			location{fileSystem: fileSystem, dir: filepath.Join(entry.Dir, "evals"), isDedicated: true},
			location{fileSystem: fileSystem, dir: filepath.Join(entry.Dir, "eval"), isDedicated: true},
			location{fileSystem: fileSystem, dir: filepath.Join(entry.Dir, "tests")},
			location{fileSystem: fileSystem, dir: entry.Dir})
	}
	if entry.IsBundled() {
		return locations
	}
	// These directories are outside the skill's scope.
	addLocation := func(dir string, isShared bool) {
		if safefs.MayExist(dir) {
			scope := r.view.Rule.WithApproval(entry.Path).GuardFS(&safefs.Scope{Roots: []string{dir}})
			locations = append(locations, location{fileSystem: scope, dir: dir, isDedicated: true, isShared: isShared})
		}
	}
	ancestor := entry.Dir
	for range maxWorkspaceDepth {
		ancestor = filepath.Dir(ancestor)
		addLocation(filepath.Join(ancestor, "evals", entry.Base), false)
	}
	if entry.Plugin != nil {
		addLocation(filepath.Join(entry.Plugin.ResolvedRoot, "evals"), true)
	}
	return locations
}

// readDir returns the entries of dir, or nil if dir is not a directory. It includes the symlinks that l.fileSystem omits,
// because their targets are missing or out of scope, so that reading one reports the cause.
func (r *setReader) readDir(l location, dir string) []safefs.Entry {
	files, err := l.fileSystem.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && l.isDedicated {
		r.addProblem(dir, err, true)
	}
	if err != nil || r.entry.IsBundled() {
		return files
	}
	children, _ := os.ReadDir(dir) // The directory was just read.
	for _, child := range children {
		if child.Type() == fs.ModeSymlink && !slices.ContainsFunc(files, func(file safefs.Entry) bool { return file.Name == child.Name() }) {
			files = append(files, safefs.Entry{Name: child.Name(), Path: filepath.Join(dir, child.Name())})
		}
	}
	return files
}

// readSetFile adds the cases in file, if its name and l allow it to be a trigger set.
func (r *setReader) readSetFile(l location, file safefs.Entry) {
	name := strings.ToLower(file.Name)
	extension := filepath.Ext(name)
	stem := strings.NewReplacer("_", "-", ".", "-").Replace(strings.TrimSuffix(name, extension))
	isTriggerName := strings.Contains(stem, "trigger") && (l.isDedicated || strings.Contains(stem, "eval") || stem == "trigger-tests")
	hasSetName := isTriggerName || slices.Contains([]string{"eval", "evals", "eval-queries"}, stem)
	switch {
	case r.isRead[file.Path] || strings.HasPrefix(name, ".") || !hasSetName && !l.isDedicated:
	case slices.Contains([]string{".json", ".yaml", ".yml"}, extension):
		r.isRead[file.Path] = true
		(&setFile{setReader: r, location: l, path: file.Path, hasSetName: hasSetName}).readCases()
	case hasSetName && slices.Contains([]string{".jsonl", ".csv", ".tsv", ".txt", ".toml"}, extension):
		r.addProblem(file.Path, errors.New("the format is not supported; save the queries as "+DefaultFile), true)
	}
}

// readDocument reads the file at path, and returns the result of [parseDocument].
func readDocument(l location, path string) (root *yaml.Node, body string, err error) {
	source, err := readText(l, path)
	if err == nil {
		root, body, err = parseDocument(path, source)
	}
	if err == nil {
		err = checkKeys(root)
	}
	return root, body, err
}

// readText returns the content of the file at path as UTF-8 with LF line endings.
func readText(l location, path string) (string, error) {
	data, _, err := safefs.ReadStableFile(l.fileSystem.Open, path, maxFileSize, false)
	if err == nil {
		data, err = text.Decode(data)
	}
	return text.NormalizeLineEndings(string(data)), err
}

func (r *setReader) addCase(c Case) {
	if strings.HasPrefix(c.Query, scaffold.PlaceholderQueryPrefix) {
		r.addProblem(c.Path, &text.LineError{Line: c.Line, Cause: "the query is a placeholder", Fix: "replace it or remove it"}, true)
		return
	}
	if len(c.Query) > search.MaxQueryBytes {
		cause := "search reads only the first " + text.FormatSize(search.MaxQueryBytes) + " of the query"
		r.addProblem(c.Path, &text.LineError{Line: c.Line, Cause: cause}, false)
	}
	r.Cases = append(r.Cases, c)
	if !slices.Contains(r.Files, c.Path) {
		r.Files = append(r.Files, c.Path)
	}
}

func (r *setReader) addProblem(path string, err error, isError bool) {
	fileErr := text.NewFileError(path, err)
	r.Problems = append(r.Problems, Problem{Path: path, Line: fileErr.Line, Message: fileErr.FormatMessage(), IsError: isError})
}

// isOwnName reports whether name refers to r.entry.
func (r *setReader) isOwnName(name string) bool {
	return slices.ContainsFunc(append(r.entry.ListAliases(), r.entry.Name), func(alias string) bool {
		return alias != "" && text.NormalizeName(alias) == text.NormalizeName(name)
	})
}
