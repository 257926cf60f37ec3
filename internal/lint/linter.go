package lint

import (
	"context"
	"slices"
	"sync"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/lint/scriptsyntax"
	"skillmcp/internal/parallel"
	"skillmcp/internal/safefs"
)

// Linter adds to [CheckSkill] the checks that start interpreters or compare skills, and caches their results by content.
// The zero value is ready to use and safe for concurrent use.
type Linter struct {
	// UntrustedDirs lists further directories from which no interpreter may be started, besides the project and the skills' repositories.
	UntrustedDirs []string
	// IsForArchive is true if the checked directory is published alone, so that every path outside of it is missing.
	IsForArchive bool

	syntax       scriptsyntax.Checker
	descriptions descriptionCache
}

// Request selects the skills for [Linter.CheckSkills].
type Request struct {
	Startup *config.StartupConfig
	// Entries are the skills to check, and AllEntries are those with which their descriptions are compared.
	Entries, AllEntries []*catalog.Entry
	// CheckExtension returns a non-nil error if the MCP Skills extension excludes the skill.
	CheckExtension func(*catalog.Entry) error
}

// skillsPerBatch bounds the number of skills whose scripts are in memory together.
const skillsPerBatch = 500

// CheckSkills returns the findings for request.Entries, except those that [ConvertDiagnostics] returns.
func (l *Linter) CheckSkills(ctx context.Context, request Request) []Finding {
	findings := l.checkSimilarDescriptions(request.Entries, request.AllEntries)
	untrustedDirs := append(listUntrustedDirs(request), l.UntrustedDirs...)
	for entries := range slices.Chunk(request.Entries, skillsPerBatch) {
		checkers := parallel.Map(entries, func(entry *catalog.Entry) *checker {
			return runChecks(entry, l.IsForArchive, func() error { return request.CheckExtension(entry) })
		})
		scriptLists := parallel.Map(checkers, (*checker).listScripts)
		var results []scriptsyntax.Result
		var interpreters sync.WaitGroup // They run during the scan for facts, because few scripts cannot use all cores.
		interpreters.Go(func() {
			results = l.syntax.CheckScripts(ctx, request.Startup, untrustedDirs, slices.Concat(scriptLists...))
		})
		findings = append(findings, slices.Concat(parallel.Map(entries, checkFacts)...)...)
		interpreters.Wait()
		for i, c := range checkers {
			c.reportSyntaxResults(scriptLists[i], results[:len(scriptLists[i])])
			results = results[len(scriptLists[i]):]
			findings = append(findings, c.findings...)
		}
	}
	return findings
}

// listUntrustedDirs returns the repositories of the project and of the skills, from which no interpreter may be started.
func listUntrustedDirs(request Request) (dirs []string) {
	startup := request.Startup
	isListed := map[string]bool{"": true}
	addRepository := func(dir string) {
		if isListed[dir] {
			return
		}
		isListed[dir] = true
		if root, err := startup.FindTrustRoot(dir); err == nil && !safefs.IsHomeOrAncestor(root, startup.Home) {
			dirs = append(dirs, root)
		}
	}
	addRepository(startup.Project)
	addRepository(startup.Env.WorkingDir)
	for _, entry := range request.Entries {
		switch {
		case entry.IsBundled():
		case entry.Source.Path == entry.Path:
			addRepository(entry.Dir)
		default:
			addRepository(entry.Source.Path)
		}
	}
	return dirs
}
