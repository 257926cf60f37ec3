package gitview

import (
	"os"
	"path/filepath"
	"strings"

	"skillmcp/internal/safefs"
)

// maxStateFileBytes is the size limit of a small file in a git directory, such as HEAD or a reflog.
const maxStateFileBytes = 64 << 20

// Repository contains the resolved directories of one work tree.
// For a linked worktree, CommonDir is the git directory of the main repository.
type Repository struct{ WorkTree, GitDir, CommonDir string }

// LocateRepository returns the repository whose .git entry is in workTree, or the zero value if none exists.
// A .git file can reference any directory, so a git directory outside workTree is accepted in only two cases: it is a linked
// worktree whose gitdir file references workTree, or it belongs to a submodule of a repository that contains workTree.
func LocateRepository(workTree string) Repository {
	dotGit := filepath.Join(workTree, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return Repository{workTree, dotGit, dotGit}
	}
	gitDir := readPathFile(dotGit, "gitdir:")
	if target := safefs.ResolveSymlinks(dotGit); target != dotGit && gitDir == "" {
		gitDir = target
	}
	if gitDir == "" {
		return Repository{}
	}
	commonDir := readPathFile(filepath.Join(gitDir, "commondir"), "")
	pointsBack := readPathFile(filepath.Join(gitDir, "gitdir"), "") == dotGit &&
		filepath.Join(commonDir, "worktrees") == filepath.Dir(gitDir)
	superproject, _, isSubmodule := strings.Cut(gitDir, filepath.FromSlash("/.git/"))
	switch {
	case pointsBack && safefs.IsWithinDir(workTree, gitDir) == safefs.IsWithinDir(workTree, commonDir):
		return Repository{workTree, gitDir, commonDir}
	case commonDir == "" && isSubmodule && safefs.IsWithinDir(superproject, workTree),
		commonDir == "" && safefs.IsWithinDir(workTree, gitDir):
		return Repository{workTree, gitDir, gitDir}
	}
	return Repository{}
}

// readPathFile returns the resolved path that follows prefix in file, or "" if file cannot be opened.
func readPathFile(file, prefix string) string {
	f, err := safefs.OpenFile(file)
	if err != nil {
		return ""
	}
	data, _ := f.ReadAll(nil, safefs.MaxPathLength)
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return safefs.ResolveSymlinks(path)
}

// ListPublicPaths returns the paths in the git directories that contain only ref names and commit IDs.
func (r Repository) ListPublicPaths() []string {
	return []string{filepath.Join(r.GitDir, "HEAD"), filepath.Join(r.CommonDir, "refs"), filepath.Join(r.CommonDir, "packed-refs")}
}

// readGitFile returns the content of name, a path relative to the git directory dir. It rejects symlinks that resolve outside dir.
// It returns nil for a special file or a file larger than maxStateFileBytes.
func readGitFile(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxStateFileBytes {
		return nil, err
	}
	return root.ReadFile(name)
}
