package docsearch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"skillmcp/internal/catalog"
	"skillmcp/internal/document"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
	"skillmcp/internal/walk"
)

// maxDocuments is the maximum number of files, and separately of directories, in a collection. It exceeds the size of a
// typical company wiki.
const maxDocuments = 50_000

// maxPrefetchedEntries limits the entries that are read in parallel for one level, so that a tree over maxDocuments is rejected early.
const maxPrefetchedEntries = 2 * maxDocuments

var textExtensions = strings.Fields(".md .markdown .mdx .txt .text .rst .adoc .org")

// collection lists the documents in a directory or a skill at the time of a request.
type collection struct {
	view *engine.View
	name string
	fsys safefs.FS
	// readDir and resolveName accept the name of the collection's root or of any descendant. The entry of the root is empty.
	readDir     func(name string, entry safefs.Entry) ([]safefs.Entry, error)
	resolveName func(name string) (path, citedPath string)

	files []safefs.Entry // each Name is the path used in citations
	// encoding is the label of the encoding of the text files that are not Unicode.
	encoding string

	// These fields list what is not searched, by the paths used in citations.
	listingFailures           []omission
	otherFiles, excludedPaths []string
}

// listCollection returns the documents that request selects, and a view as documented for [engine.View.FindSkill].
func listCollection(view *engine.View, request Request) (_ *engine.View, documents *collection, err error) {
	if uri, isURI := skilluri.Unwrap(request.Dir); isURI {
		request.Skill, request.Dir, err = skilluri.Parse(uri)
		if err != nil {
			return view, nil, err
		}
	}
	if request.Skill == "" {
		view = view.WaitForScan()
		documents, err = listDirCollection(view, request.Dir)
		return view, documents, err
	}
	view, entry, err := view.FindSkill(request.Skill, engine.Model)
	if err == nil {
		documents, err = listSkillCollection(view, view.GuardEntry(entry), request.Dir)
	}
	return view, documents, err
}

// listDirCollection returns the documents in the directory tree at input, or in the project if input is empty.
func listDirCollection(view *engine.View, input string) (*collection, error) {
	dir, err := view.Files.FindPath(cmp.Or(input, view.Settings.Project))
	switch {
	case input == "" && !view.Settings.AllowsFileTools():
		return nil, errors.New("give the skill whose files to search")
	case input == "" && view.Settings.Project == "":
		return nil, errors.New("the server has no project, so give dir_path or skill; list_files shows the readable directories")
	case err != nil:
		return nil, err
	}
	c := &collection{view: view, name: dir, fsys: view.Files, readDir: view.Files.ReadListedDir}
	c.resolveName = func(path string) (string, string) { return path, path }
	return c, c.addDocuments(dir)
}

// listSkillCollection returns the documents under dir in entry, which must be guarded.
// It excludes the main Markdown file, which load_skill returns.
func listSkillCollection(view *engine.View, entry *catalog.Entry, dir string) (*collection, error) {
	root, err := files.FindSkillPath(entry, cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	root = filepath.Clean(cmp.Or(root, dir))
	c := &collection{view: view, name: "the skill " + entry.Name, fsys: entry.FS}
	c.readDir = func(name string, _ safefs.Entry) ([]safefs.Entry, error) { return entry.ReadDir(name) }
	c.resolveName = func(name string) (string, string) {
		path := entry.ResolvePath(name)
		return path, skilluri.FormatPath(entry, path)
	}
	if root != "." {
		if entry.ResolvePath(root) == entry.Path {
			return nil, errors.New("load_skill returns that file; omit dir_path to search the skill's other files")
		}
		_, c.name = c.resolveName(root)
	}
	err = c.addDocuments(root)
	c.files = slices.DeleteFunc(c.files, func(file safefs.Entry) bool { return file.Path == entry.Path })
	return c, err
}

// directory is a node of the traversal.
type directory struct {
	name  string
	entry safefs.Entry
}

// listing is the result of reading a directory.
type listing struct {
	entries []safefs.Entry
	err     error
	isRead  bool
}

// addDocuments adds the documents under the directory root to c.files. If root is a file, it adds only that file.
func (c *collection) addDocuments(root string) (err error) {
	rootPath, citedRoot := c.resolveName(root)
	if file, err := c.fsys.Open(rootPath); err == nil {
		c.files = []safefs.Entry{{Name: citedRoot, Path: file.Path, Size: file.Info.Size(), Info: file.Info}}
		return file.Close()
	}
	visited := map[string]bool{safefs.ResolveSymlinks(rootPath): true}
	var entryCount atomic.Int64
	readDir := func(dir directory) listing {
		if entryCount.Load() > maxPrefetchedEntries {
			return listing{}
		}
		entries, err := c.readDir(dir.name, dir.entry)
		entryCount.Add(int64(len(entries)))
		return listing{entries, err, true}
	}
	walk.VisitInParallel([]directory{{name: root}}, readDir, func(dir directory, listed listing) (subdirs []directory, proceed bool) {
		entryCount.Store(0)
		if !listed.isRead {
			listed.entries, listed.err = c.readDir(dir.name, dir.entry)
		}
		if listed.err != nil && dir.name == root {
			err = files.WrapReadError(c.view, citedRoot, listed.err)
		} else if listed.err != nil {
			c.listingFailures = append(c.listingFailures, omission{dir.name, listed.err.Error()})
		}
		for _, entry := range listed.entries {
			name := filepath.Join(dir.name, entry.Name)
			switch {
			case visited[entry.Path], isMetadataName(entry.Name):
			case isExcludedName(entry.Name), entry.Path == c.view.Settings.Workspace:
				c.excludedPaths = append(c.excludedPaths, name)
			case entry.IsDir:
				subdirs = append(subdirs, directory{name, entry})
				visited[entry.Path] = true
			case isDocumentName(entry.Name):
				_, entry.Name = c.resolveName(name)
				c.files = append(c.files, entry)
			default:
				c.otherFiles = append(c.otherFiles, name)
			}
		}
		if max(len(c.files), len(visited)) > maxDocuments {
			err = fmt.Errorf("%s has over %d documents or directories; give a subdirectory as dir_path", text.FormatPath(c.name), maxDocuments)
		}
		return subdirs, err == nil
	})
	return err
}

func isDocumentName(name string) bool {
	return slices.Contains(textExtensions, strings.ToLower(filepath.Ext(name))) || document.HasDocumentExtension(name)
}

// isMetadataName reports whether name denotes data that git, a file manager or an open Office program stores beside documents.
func isMetadataName(name string) bool {
	isPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return name == ".git" || name == ".DS_Store" || slices.ContainsFunc([]string{"~$", ".~lock.", "._"}, isPrefix)
}

// isExcludedName reports whether name denotes a hidden file or directory, or a directory of generated or installed files.
func isExcludedName(name string) bool {
	return name[0] == '.' && name != ".github" || skill.IsIgnoredName(name) || name == "site-packages"
}

// checkReadable returns an error if the view's rule hides path, or if path is the main file of a user-only skill.
func (c *collection) checkReadable(path string) error {
	if entry := c.view.FindByFile(path); entry != nil && entry.UserOnly {
		return engine.NewUserOnlyError(entry.Name, entry.Decision)
	}
	return c.view.Rule.CheckEntry(path, false)
}
