package gitview

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/cache"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

// maxNoteBytes limits the size of the list of modified, unreadable files that the shim prints for git diff.
const maxNoteBytes = 1000

// viewBuilder writes the view of one repository.
type viewBuilder struct {
	*Session
	*repositoryState
	repository Repository
	dir        string
	git        gitRunner // GIT_DIR is not set.
	store      *store
}

// buildView writes a git directory at dir that is a read-only view of repository without its hidden content.
func (s *Session) buildView(repository Repository, dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700); err != nil {
		return err
	}
	git := gitRunner{
		sandbox: s.Sandbox, program: s.Program, unconfined: s.Unconfined,
		access: sandbox.Access{
			ReadPaths:  slices.Concat(s.ProgramPaths, s.ReadPaths, []string{repository.WorkTree, repository.GitDir, repository.CommonDir}),
			WritePaths: []string{dir},
		},
	}
	state, err := readRepositoryState(git.cloneWithEnv("GIT_DIR="+repository.GitDir, "GIT_WORK_TREE="+repository.WorkTree), repository)
	if err != nil {
		return err
	}
	b := &viewBuilder{Session: s, repositoryState: state, repository: repository, dir: dir, git: git}
	unlock, err := b.openStore()
	if err != nil {
		return err
	}
	defer unlock()
	if err := b.store.updateObjects(state); err != nil {
		return err
	}
	err = b.writeView()
	return cmp.Or(err, b.store.filter.transientErr)
}

// openStore locks and loads the store for b.repository and b.Rule. The caller must call unlock.
func (b *viewBuilder) openStore() (unlock func(), err error) {
	filter := &pathFilter{
		rule: b.Rule, workTrees: []string{b.repository.WorkTree},
		hiddenPaths: map[string]bool{}, visibilityCache: map[pathKey]visibility{},
	}
	if filepath.Base(b.repository.CommonDir) == ".git" && b.repository.CommonDir != b.repository.GitDir {
		filter.workTrees = append(filter.workTrees, filepath.Dir(b.repository.CommonDir))
	}
	for _, relativePath := range b.listPathsInWorkTree(b.Withheld.ByContent) {
		filter.hiddenPaths[relativePath] = true
	}
	// A fetch into a shallow or partial clone adds objects that are reachable from the tips that are already in the store.
	promisorPacks, _ := fs.Glob(os.DirFS(b.repository.CommonDir), "objects/pack/*.promisor") // The pattern is valid.
	key := fmt.Sprintf("%q %q %q %q %q %q %q", cache.GetBuildID(), b.Rule.HashSettings(), b.repository, b.format,
		slices.Sorted(maps.Keys(filter.hiddenPaths)), b.files["shallow"], promisorPacks)
	if b.isTreeless { // The store of a treeless clone contains the trees of only one commit.
		key += b.resolveHEAD()
	}
	dir, lock, err := b.lockStore(b.repository, key)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = lock.Close() }

	git := b.git.cloneWithEnv("GIT_DIR=" + dir)
	git.access.WritePaths = []string{dir}
	b.store = &store{
		dir: dir, format: b.format, filter: filter,
		storeGit: git.newUnconfinedRunner(), repositoryGit: b.addRepositoryObjects(git),
	}
	files := map[string][]byte{"HEAD": []byte("ref: refs/heads/main\n"), "config": b.formatConfig(nil)}
	if shallow := b.files["shallow"]; shallow != nil {
		files["shallow"] = shallow
	}
	if err := errors.Join(writeGitDir(dir, files), b.store.loadState()); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// addRepositoryObjects returns a copy of git that uses the object directory of b.repository as an alternate.
func (b *viewBuilder) addRepositoryObjects(git gitRunner) gitRunner {
	return git.cloneWithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoteValue(filepath.Join(b.repository.CommonDir, "objects")))
}

// listPathsInWorkTree returns the elements of paths that are inside b.repository.WorkTree, relative to that directory.
func (b *viewBuilder) listPathsInWorkTree(paths []string) (relativePaths []string) {
	for _, path := range paths {
		if safefs.IsWithinDir(b.repository.WorkTree, path) {
			relativePaths = append(relativePaths, filepath.ToSlash(safefs.TrimDirPrefix(b.repository.WorkTree, path)))
		}
	}
	return relativePaths
}

func (b *viewBuilder) formatConfig(settings []byte) []byte {
	return fmt.Appendf(settings, "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = %s\n", b.format)
}

// writeView writes the index, config, refs and objects of the view to b.dir.
func (b *viewBuilder) writeView() error {
	listedDirs, err := b.findSharedDirs()
	if err != nil {
		return err
	}
	index, changedPaths := b.filterIndex(listedDirs)
	b.files["index"] = encodeIndex(index, b.format)
	// The git-lfs filter needs a writable storage directory.
	b.files["config"] = fmt.Appendf(b.formatConfig(b.config), "[lfs]\nstorage = %s\n", quoteValue(filepath.Join(b.WritableDir, ".lfs")))
	var refs []byte
	for _, line := range b.refs {
		refs = append(refs, line+"\n"...)
	}
	for id := range b.store.Withheld.Kinds {
		if b.store.Withheld.isReplaced(id) {
			replacementID, _ := b.store.getReplacement(id)
			refs = fmt.Appendf(refs, "%s refs/replace/%s\n", replacementID, id)
		}
	}
	b.files["packed-refs"] = refs
	for _, relativePath := range b.listPathsInWorkTree(b.Withheld.Dirs) { // Git would warn that it cannot list these directories.
		b.files["info/exclude"] = fmt.Appendf(b.files["info/exclude"], "\n/%s/\n", escapeIgnorePattern(relativePath))
	}
	if changedPaths != nil {
		names := text.Truncate(text.CollapseWhitespace(strings.Join(changedPaths, ", ")), maxNoteBytes)
		b.files[noteFile] = fmt.Appendf(nil, "[Changes to these unreadable or secret files are omitted: %s]\n", names)
	}
	if err := writeGitDir(b.dir, b.files); err != nil {
		return err
	}
	return errors.Join(b.addObjects(index), b.createExecDir(), os.Chtimes(filepath.Join(b.dir, "index"), b.indexTime, b.indexTime))
}

// findSharedDirs maps each directory at HEAD to whether its tree is a [sharedObject], as for two directories that contain only
// .gitkeep. The entries of a shared tree are visible at HEAD even in a hidden directory, so the index must contain them too.
func (b *viewBuilder) findSharedDirs() (map[string]bool, error) {
	headID := b.resolveHEAD()
	if headID == "" || len(b.store.Withheld.Overlaps) == 0 {
		return nil, nil
	}
	trees, err := listTree(b.store.repositoryGit, headID, "-d")
	dirs := map[string]bool{}
	for _, tree := range trees {
		dirs[tree.path] = b.store.Withheld.Kinds[tree.id] == sharedObject
	}
	return dirs, err
}

// filterIndex returns the index of the view, and the unreadable paths that have unstaged changes.
// The entries of a hidden directory are omitted, unless that directory is in listedDirs.
// An entry whose file the process cannot read is marked as unchanged, because git would otherwise abort the diff.
func (b *viewBuilder) filterIndex(listedDirs map[string]bool) (index []indexEntry, changedPaths []string) {
	filter := b.store.filter
	isWorkTreeReadable := b.Unconfined || safefs.IsWithinAnyDir(b.ReadPaths, b.repository.WorkTree)
	for _, e := range b.index {
		entryVisibility := filter.getEntryVisibility(e.entry)
		if entryVisibility == visible && (isWorkTreeReadable || safefs.IsWithinAnyDir(b.ReadPaths, joinPath(b.repository.WorkTree, e.path))) {
			index = append(index, e)
			continue
		}
		unreadablePath := e.path
		for filter.getVisibility(path.Dir(unreadablePath), true) != visible {
			unreadablePath = path.Dir(unreadablePath)
		}
		if info, _ := os.Lstat(joinPath(b.repository.WorkTree, e.path)); e.mode != gitlinkMode && e.isModified(info) {
			changedPaths = append(changedPaths, unreadablePath)
		}
		if entryVisibility != invisible || listedDirs[unreadablePath] {
			e.flags |= flagAssumeValid
			index = append(index, e)
		}
	}
	return index, slices.Compact(changedPaths)
}

// addObjects hard-links the store's packs into the view, and packs the blobs of index that are staged but not committed.
func (b *viewBuilder) addObjects(index []indexEntry) error {
	packDir := filepath.Join(b.dir, "objects", "pack")
	for _, name := range b.store.PackFiles {
		if err := os.Link(filepath.Join(b.store.getPackDir(), name), filepath.Join(packDir, name)); err != nil {
			return err
		}
	}
	var ids []string
	for _, e := range index {
		if e.mode != gitlinkMode && !b.store.Withheld.isHidden(e.id) {
			ids = append(ids, e.id)
		}
	}
	git := b.git.cloneWithEnv("GIT_DIR=" + b.dir)
	_, missing, err := git.newUnconfinedRunner().splitObjectsByPresence(ids)
	if err != nil {
		return err
	}
	return b.addRepositoryObjects(git).packObjects(missing, packDir)
}

// createExecDir creates a GIT_EXEC_PATH directory in which git is a symlink to the shim, if the repository has submodules.
// Git executes that symlink to inspect a submodule, and a submodule needs its own view.
func (b *viewBuilder) createExecDir() error {
	if !slices.ContainsFunc(b.index, func(e indexEntry) bool { return e.mode == gitlinkMode }) {
		return nil
	}
	output, err := b.git.runCommand("", "--exec-path")
	if err != nil {
		return err
	}
	realDir := strings.TrimSpace(output)
	linkDir := filepath.Join(b.dir, execDir)
	programs, err := os.ReadDir(realDir)
	err = errors.Join(err, os.Mkdir(linkDir, 0o700), os.Symlink(b.ShimPath, filepath.Join(linkDir, "git")))
	for _, program := range programs {
		if err == nil && program.Name() != "git" {
			err = os.Symlink(filepath.Join(realDir, program.Name()), filepath.Join(linkDir, program.Name()))
		}
	}
	return err
}

// writeGitDir writes files, whose keys are slash-separated relative paths, into the git directory dir.
func writeGitDir(dir string, files map[string][]byte) error {
	err := os.MkdirAll(filepath.Join(dir, "refs"), 0o700)
	for name, data := range files {
		if err == nil && filepath.IsLocal(name) {
			err = writePrivateFile(joinPath(dir, name), data)
		}
	}
	return err
}

func escapeIgnorePattern(relativePath string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(relativePath)
}
