package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/withhold"
)

const (
	maxNotes        = 20
	maxRenamePasses = 4
	// If the snapshot in FinishRun fails with a transient error, it is retried for about 10 s.
	maxSnapshotAttempts = 100
	snapshotRetryDelay  = 100 * time.Millisecond
)

// activeRuns tracks the running scripts that can write to one directory.
type activeRuns struct {
	// count includes commandCount and grantedCount, of which at most one is positive.
	count, commandCount, grantedCount int
	// preexistingPaths contains the protected and hidden paths that existed before the first of these scripts started.
	// Any other such path was created by a script.
	preexistingPaths map[string]bool
}

// beginRun registers the run, and returns the hidden paths in its writable directories, except those that running scripts have created
// in the workspace.
func (a *ProcessAccess) beginRun() (hidden withhold.HiddenPaths, err error) {
	a.state.runsMu.Lock()
	defer a.state.runsMu.Unlock()
	if err := a.checkConcurrentRunsLocked(); err != nil {
		return hidden, err
	}
	a.initialSnapshot = a.takeRunSnapshot()
	hidden = a.searchWritableDirs()
	err = cmp.Or(a.initialSnapshot.transientErr, hidden.TransientError)
	if err != nil { // A protected file that the scan omitted would be writable.
		return hidden, fmt.Errorf("listing the workspace: %w", err)
	}
	existingPaths := map[string]bool{}
	for _, path := range slices.Concat(a.initialSnapshot.protectedPaths, hidden.Files, hidden.Dirs, hidden.GitEntries) {
		existingPaths[path] = true
	}
	for _, dir := range a.WritePaths {
		if a.state.runsByDir[dir] == nil {
			a.state.runsByDir[dir] = &activeRuns{preexistingPaths: existingPaths}
		}
		a.state.runsByDir[dir].addRuns(a, 1)
	}
	// In another directory, the user may have created the path while the earlier runs were active.
	isOutput := func(path string) bool { return safefs.IsWithinDir(a.OutputDir, path) && a.isCreatedByScript(path) }
	a.ReadOnlyPaths = append(a.ReadOnlyPaths, slices.DeleteFunc(slices.Clone(a.initialSnapshot.protectedPaths), isOutput)...)
	hidden.Files = slices.DeleteFunc(hidden.Files, isOutput)
	hidden.Dirs = slices.DeleteFunc(hidden.Dirs, isOutput)
	hidden.GitEntries = slices.DeleteFunc(hidden.GitEntries, isOutput)
	return hidden, nil
}

// addRuns adds delta to the counts that include the run a.
func (r *activeRuns) addRuns(a *ProcessAccess, delta int) {
	r.count += delta
	if a.isCommand {
		r.commandCount += delta
	}
	if a.hasGrant {
		r.grantedCount += delta
	}
}

// checkConcurrentRunsLocked returns an error if a command and a run with a grant would write one directory at the same time.
// The protected files that a command creates are renamed only after it ends, so the other run could load them.
func (a *ProcessAccess) checkConcurrentRunsLocked() error {
	for dir, runs := range a.state.runsByDir {
		overlapsDir := func(other string) bool { return safefs.IsWithinDir(dir, other) || safefs.IsWithinDir(other, dir) }
		switch {
		case !slices.ContainsFunc(a.WritePaths, overlapsDir):
		case a.hasGrant && runs.commandCount > 0:
			return errors.New("a script with a grant cannot run at the same time as run_command; wait for the command, or stop its job")
		case a.isCommand && runs.grantedCount > 0:
			return errors.New("a script with a grant is running; try again after it ends")
		}
	}
	return nil
}

// searchWritableDirs returns the hidden paths in the writable directories. It omits the targets of symlinks in the workspace, because
// scripts create those.
func (a *ProcessAccess) searchWritableDirs() (all withhold.HiddenPaths) {
	for _, dir := range a.WritePaths {
		if dir == a.OutputDir {
			all.Merge(a.rule.FindHiddenPathsWithoutSymlinks(dir))
			continue
		}
		hidden, _ := a.rule.FindHiddenPaths(dir, nil, new(unlimitedBudget))
		all.Merge(hidden)
	}
	return all
}

// getActiveRuns returns the [activeRuns] of the element of a.WritePaths that contains path.
func (a *ProcessAccess) getActiveRuns(path string) *activeRuns {
	index := slices.IndexFunc(a.WritePaths, func(dir string) bool { return safefs.IsWithinDir(dir, path) })
	return a.state.runsByDir[a.WritePaths[index]]
}

func (a *ProcessAccess) isCreatedByScript(path string) bool {
	return !a.getActiveRuns(path).preexistingPaths[path]
}

// OutputFile is a file that was created or modified while a script ran.
type OutputFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// FinishRun unregisters a process that had write access, and restores the workspace's .gitignore. It returns the files that were
// created or modified since [Files.PrepareProcessAccess], and notes for the model. No sandbox can deny the creation of a file by
// name, so FinishRun renames new protected files after the last script in their directory has exited.
func (a *ProcessAccess) FinishRun() (outputs []OutputFile, notes []string) {
	a.state.runsMu.Lock()
	defer a.state.runsMu.Unlock()
	a.restoreGitignore()
	snapshot := a.takeRunSnapshot()
	for attempt := 1; snapshot.transientErr != nil && attempt < maxSnapshotAttempts; attempt++ {
		time.Sleep(snapshotRetryDelay)
		snapshot = a.takeRunSnapshot()
	}
	if snapshot.transientErr != nil {
		notes = append(notes, fmt.Sprintf(
			"The workspace could not be listed (%v), so some new files may not be reported or checked. Tell the user.", snapshot.transientErr))
	}
	renamedPaths, renameNotes := a.renameUnsafePaths(snapshot)
	notes = slices.Compact(append(notes, renameNotes...))
	a.unregisterRunLocked()
	outputs = slices.DeleteFunc(snapshot.ListChangedFiles(a.initialSnapshot), func(file OutputFile) bool {
		return file.Path == a.gitignorePath || renamedPaths[file.Path]
	})
	notes = append(notes, a.describeUnusableOutputs(outputs, renamedPaths)...)
	return outputs, notes[:min(len(notes), maxNotes)]
}

// describeUnusableOutputs returns a note for each kind of output that later runs cannot use: a secret file in outputs, and a
// repository in renamedPaths.
func (a *ProcessAccess) describeUnusableOutputs(outputs []OutputFile, renamedPaths map[string]bool) (notes []string) {
	isSecret := func(file OutputFile) bool { return safefs.IsSecretEntry(file.Path, false) }
	if index := slices.IndexFunc(outputs, isSecret); index >= 0 && !a.isUnconfined {
		notes = append(notes, text.FormatPath(outputs[index].Path)+" has the name of a secret file, so later runs cannot read or delete it. "+
			"They can use such a file in $TMPDIR.")
	}
	for path := range renamedPaths {
		if filepath.Base(path) == ".git" {
			return append(notes, "A repository in $TMPDIR or ~ remains usable for later runs.")
		}
	}
	return notes
}

// renameUnsafePaths renames the protected paths that scripts created, and also the hidden paths that they created in the workspace
// if the sandbox cannot hide paths there. It returns the old paths of those that it renamed, and a note for each path.
func (a *ProcessAccess) renameUnsafePaths(snapshot Snapshot) (renamedPaths map[string]bool, notes []string) {
	renamedPaths = map[string]bool{}
	renamePath := func(path, reasonFormat string) {
		if !a.isCreatedByScript(path) {
			return
		}
		if a.getActiveRuns(path).count > 1 {
			notes = append(notes, fmt.Sprintf(reasonFormat+", so it will be renamed after the other scripts exit.", path))
			return
		}
		newPath, err := a.renamePathToAllowedName(path)
		if err == nil {
			notes = append(notes, fmt.Sprintf(reasonFormat+", so it was renamed to %s.", path, filepath.Base(newPath)))
			renamedPaths[path] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			notes = append(notes, fmt.Sprintf(reasonFormat+", and it could not be renamed (%v). Tell the user.", path, safefs.UnwrapPathError(err)))
		}
	}
	for _, path := range snapshot.protectedPaths {
		renamePath(path, "Other programs would execute %s or read it as configuration")
	}
	// A renamed directory may contain more hidden files, which only the next search finds.
	for pass := 0; pass < maxRenamePasses && !a.isUnconfined && !a.state.sandbox.CanProtectPaths(); pass++ {
		hidden := a.rule.FindHiddenPathsWithoutSymlinks(a.OutputDir)
		if hidden.TransientError != nil { // The result may include paths that were only temporarily unreadable.
			break
		}
		for _, path := range slices.Concat(hidden.Files, hidden.Dirs) {
			renamePath(path, "The sandbox cannot hide %s from later scripts")
		}
		if hidden.Dirs == nil {
			break
		}
	}
	return renamedPaths, notes
}

// abortRun reverts the registration by beginRun, for a process that will not start.
func (a *ProcessAccess) abortRun() {
	a.state.runsMu.Lock()
	defer a.state.runsMu.Unlock()
	a.unregisterRunLocked()
}

// unregisterRunLocked decrements the run count of each writable directory. The caller must hold runsMu.
func (a *ProcessAccess) unregisterRunLocked() {
	for _, dir := range a.WritePaths {
		a.state.runsByDir[dir].addRuns(a, -1)
		if a.state.runsByDir[dir].count == 0 {
			delete(a.state.runsByDir, dir)
		}
	}
}

// restoreGitignore rewrites the generated .gitignore of the workspace if a script modified or deleted it.
func (a *ProcessAccess) restoreGitignore() {
	if a.gitignorePath == "" || isIgnoreAllFile(a.gitignorePath) {
		return
	}
	root, err := os.OpenRoot(filepath.Dir(a.gitignorePath))
	if err == nil {
		defer root.Close()
		err = safefs.WriteAtomic(root, gitignoreName, []byte(ignoreAllPattern), safefs.WriteOptions{Mode: 0o666, Overwrite: true})
	}
	if err != nil { // The only effect is that git reports the workspace's files as untracked.
		slog.Debug("restoring .gitignore failed", "path", a.gitignorePath, "error", err)
	}
}

// isIgnoreAllFile reports whether the content of the file at path is exactly ignoreAllPattern.
func isIgnoreAllFile(path string) bool {
	data, _ := safefs.ReadFile(&safefs.Scope{Roots: []string{filepath.Dir(path)}}, path, int64(len(ignoreAllPattern)))
	return string(data) == ignoreAllPattern
}

// renamePathToAllowedName renames path to an unused name that is neither protected nor hidden, and returns the new path.
func (a *ProcessAccess) renamePathToAllowedName(path string) (newPath string, err error) {
	dir := filepath.Dir(path)
	name := strings.TrimPrefix(filepath.Base(path), ".") + ".disabled"
	if a.rule.CheckPath(filepath.Join(dir, name), false) != nil {
		name = "was-" + name
	}
	if a.rule.CheckPath(filepath.Join(dir, name), false) != nil {
		name = "renamed"
	}
	newPath = filepath.Join(dir, name)
	for suffix := 2; safefs.Exists(newPath); suffix++ {
		newPath = filepath.Join(dir, fmt.Sprint(name, "-", suffix))
	}
	err = safefs.RenamePath(path, newPath)
	if errors.Is(err, fs.ErrPermission) && grantOwnerAccess(dir) == nil {
		err = safefs.RenamePath(path, newPath)
	}
	return newPath, err
}
