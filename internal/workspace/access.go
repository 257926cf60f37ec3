package workspace

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"skillmcp/internal/errclass"
	"skillmcp/internal/gitview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/withhold"
)

const (
	unlimitedBudget = math.MaxInt
	// maxSkillDirs limits the number of directories of other skills that are searched for hidden paths, so that the cost of a run
	// does not grow with the catalog. A source that is not searched is not readable.
	maxSkillDirs = 1000
)

// AccessRequest specifies the access that a process needs in addition to the directories that the file tools can read.
type AccessRequest struct {
	ReadPaths []string
	// ProgramPaths lists installed programs and their data, which are not searched for hidden paths.
	ProgramPaths []string
	// ListSystemPaths, if non-nil, returns more ProgramPaths. It is called last, because its first call waits for a scan.
	ListSystemPaths func() []string
	// ProgramDirs lists the directories of installed programs that are searched, because they may also contain other files.
	ProgramDirs []string
	// SourceDirs are searched before the directories of other skills, within the same maxSkillDirs budget.
	SourceDirs []string
	// ApprovedSkillPath is the Markdown file of the running skill.
	// The process may read it even if loading the skill requires approval.
	ApprovedSkillPath string
	// CanWrite grants write access to the workspace, the --allow-write directories and WriteDirs.
	CanWrite  bool
	WriteDirs []string
	Network   bool
	// HiddenFiles lists more files to hide.
	HiddenFiles []string
	// IsCommand is true for code that the model wrote. Such a process and one with HasGrant cannot write a directory at the same time.
	IsCommand, HasGrant bool
}

// ProcessAccess contains the paths that a process may use, and the state of its writable directories before it starts.
type ProcessAccess struct {
	sandbox.Access
	// Git describes the repositories that the process can read through git.
	Git gitview.Scope

	state                             *State
	rule                              *withhold.Rule
	reservedPaths                     map[string]bool
	initialSnapshot                   Snapshot
	gitignorePath                     string // empty unless the workspace has the generated .gitignore
	isUnconfined, isCommand, hasGrant bool
	monitor                           protectionMonitor
}

// PrepareProcessAccess applies the rules of the file tools to a process. If request.CanWrite is set, it creates
// the workspace, and the caller must call [ProcessAccess.FinishRun] after the process exits.
func (f *Files) PrepareProcessAccess(request AccessRequest) (*ProcessAccess, error) {
	a := &ProcessAccess{
		Network: request.Network, state: f.state, rule: f.rule.WithApproval(request.ApprovedSkillPath),
		reservedPaths: map[string]bool{}, isUnconfined: !f.settings.Sandbox, isCommand: request.IsCommand, hasGrant: request.HasGrant,
	}
	var hidden withhold.HiddenPaths
	if request.CanWrite {
		err := a.prepareWritableDirs(f, request.WriteDirs)
		if err != nil {
			return nil, err
		}
		hidden, err = a.beginRun()
		if err != nil {
			return nil, err
		}
	}
	searched := map[string]bool{}
	for _, dir := range a.WritePaths {
		searched[dir] = true
	}
	skillRoots := f.skillRoots[:min(len(f.skillRoots), maxSkillDirs)]
	a.addReadPaths(f.getUserRoots(), unlimitedBudget, searched, &hidden)
	// A cached search applies to one set of skipped directories. The sources do not skip the skill, so that all skills share the cache.
	searchedUserDirs := maps.Clone(searched)
	a.addReadPaths(request.ReadPaths, unlimitedBudget, searched, &hidden)
	a.addReadPaths(slices.Concat(request.SourceDirs, skillRoots), maxSkillDirs, searchedUserDirs, &hidden)
	a.addProgramPaths(f, request, searched, &hidden)
	if hidden.TransientError != nil { // Otherwise the process would be denied access to readable paths.
		a.abortRun()
		return nil, hidden.TransientError
	}
	a.addSymlinkTargets(&hidden)
	a.HiddenPaths = slices.Concat(hidden.Files, hidden.Dirs)
	a.UnlistableDirs = hidden.Dirs
	if f.settings.Mode.HidesGit { // The callers of a shared server do not need the git history of the sources.
		a.HiddenPaths = append(a.HiddenPaths, hidden.GitEntries...)
	} else {
		a.addRepositories(f, hidden)
	}
	a.HiddenPaths = append(a.HiddenPaths, request.HiddenFiles...)
	a.startMonitor()
	return a, nil
}

// PrepareProgramAccess returns the access of a process that reads the programs in request, and none of the user's directories.
func (f *Files) PrepareProgramAccess(request AccessRequest) (sandbox.Access, error) {
	a := &ProcessAccess{rule: f.rule}
	var hidden withhold.HiddenPaths
	a.addProgramPaths(f, request, map[string]bool{}, &hidden)
	a.addSymlinkTargets(&hidden)
	a.HiddenPaths = slices.Concat(hidden.Files, hidden.Dirs)
	a.UnlistableDirs = hidden.Dirs
	return a.Access, hidden.TransientError
}

// addProgramPaths grants read access to the programs in request, and adds the hidden paths in the searched ones to hidden.
func (a *ProcessAccess) addProgramPaths(f *Files, request AccessRequest, searched map[string]bool, hidden *withhold.HiddenPaths) {
	privatePaths := f.settings.ListServerPrivatePaths()
	searchedRoots := slices.Concat(a.ReadPaths, a.WritePaths)
	// A path in a searched directory is already readable, unless it is hidden.
	isSkipped := func(path string) bool {
		isInPath := func(privatePath string) bool { return safefs.IsWithinDir(path, privatePath) }
		return safefs.IsWithinAnyDir(searchedRoots, path) || slices.ContainsFunc(privatePaths, isInPath)
	}
	searchedDirs := slices.DeleteFunc(slices.Clone(request.ProgramDirs), isSkipped)
	if request.ListSystemPaths != nil {
		request.ProgramPaths = slices.Concat(request.ProgramPaths, request.ListSystemPaths())
	}
	for _, path := range request.ProgramPaths {
		switch rules := f.settings.Policy.Paths; {
		case isSkipped(path) || safefs.IsSecretPath(path) || rules.Match(path, true) != nil:
		case rules.NamesPathInDir(path):
			searchedDirs = append(searchedDirs, path)
		default:
			a.ReadPaths = append(a.ReadPaths, path)
		}
	}
	var found withhold.HiddenPaths
	a.addReadPaths(searchedDirs, unlimitedBudget, searched, &found)
	// The history of an installed program is not needed, so its repository gets no view.
	found.Files = append(found.Files, found.GitEntries...)
	found.GitEntries = nil
	hidden.Merge(found)
}

// addReadPaths grants read access to each of roots that is not hidden and that can be searched within budget, the maximum total
// directory count. It adds the granted roots to searched, and the hidden paths below them to hidden.
func (a *ProcessAccess) addReadPaths(roots []string, budget int, searched map[string]bool, hidden *withhold.HiddenPaths) {
	for _, root := range roots {
		if budget == 0 {
			return
		}
		info, err := os.Stat(root)
		if !searched[root] && err == nil {
			err = a.rule.CheckPath(root, info.IsDir())
		}
		errclass.RecordTransient(&hidden.TransientError, err)
		if searched[root] || err != nil {
			continue
		}
		if hiddenInRoot, isComplete := a.rule.FindHiddenPaths(root, searched, &budget); isComplete {
			a.ReadPaths = append(a.ReadPaths, root)
			searched[root] = true
			hidden.Merge(hiddenInRoot)
		}
	}
}

// addSymlinkTargets adds the readable paths in hidden.SymlinkTargets to hidden, because the kernel follows a symlink regardless of
// its name.
func (a *ProcessAccess) addSymlinkTargets(hidden *withhold.HiddenPaths) {
	for _, target := range hidden.SymlinkTargets {
		containsRoot := slices.ContainsFunc(a.ReadPaths, func(root string) bool { return safefs.IsWithinDir(target, root) })
		info, err := os.Stat(target)
		isReadable := safefs.IsWithinAnyDir(a.ReadPaths, target) || safefs.IsWithinAnyDir(a.WritePaths, target)
		if err == nil && !containsRoot && isReadable && !safefs.IsWithinDir(a.OutputDir, target) && !safefs.IsWithinDir(target, a.OutputDir) {
			hidden.AddPathHiddenByContent(target, info.IsDir())
		}
	}
}

// addRepositories hides each git directory except for its refs, and sets a.Git so that git reads a filtered view
// instead.
func (a *ProcessAccess) addRepositories(f *Files, hidden withhold.HiddenPaths) {
	a.Git = gitview.Scope{Rule: f.rule, Withheld: hidden, ReadPaths: slices.Concat(a.ReadPaths, a.WritePaths)}
	entries := hidden.GitEntries
	if root := f.settings.GetProjectRoot(); root != "" && f.rule.CheckPath(root, true) == nil {
		entries = append(entries, filepath.Join(root, ".git"))
	}
	slices.Sort(entries)
	for _, entry := range slices.Compact(entries) {
		repository := gitview.LocateRepository(filepath.Dir(entry))
		if repository.GitDir == entry {
			a.HiddenPaths = append(a.HiddenPaths, entry)
		}
		if repository.GitDir != "" {
			a.ReadPaths = append(a.ReadPaths, repository.ListPublicPaths()...)
			a.RequiredDirs = append(a.RequiredDirs, filepath.Join(repository.CommonDir, "objects")) // Git requires it in a submodule.
			a.Git.Repositories = append(a.Git.Repositories, repository)
		}
	}
}
