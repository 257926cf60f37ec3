package preview

import (
	"context"
	"slices"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/lint"
	"skillmcp/internal/ops/resources"
	"skillmcp/internal/safefs"
	"skillmcp/internal/watch"
)

// ListFindings returns the findings that [LintSkills] reports for s. Reuse linter, which caches the slow checks.
func (s *Skill) ListFindings(ctx context.Context, linter *lint.Linter) []lint.Finding {
	diagnostics := slices.DeleteFunc(s.view.FindDiagnostics(s.Name), func(diagnostic catalog.Diagnostic) bool {
		return diagnostic.Path != s.Path && (s.Flat || !safefs.IsWithinDir(s.Dir, diagnostic.Path))
	})
	if s.Outcome != nil { // FindDiagnostics omits it for the qualified name of a shadowed skill.
		diagnostics = append(diagnostics, *s.Outcome)
	}
	findings := linter.CheckSkills(ctx, lint.Request{
		Startup: s.view.Settings.StartupConfig, Entries: []*catalog.Entry{s.Entry}, AllEntries: s.view.Entries, CheckExtension: checkExtension,
	})
	return lint.SortFindings(append(findings, lint.ConvertDiagnostics(diagnostics)...))
}

// LintSkills lints the directories, files and archives in startup.Flags.Skills. It reads no settings files.
// Each archive is checked separately, so that two versions of a skill do not conflict.
func LintSkills(ctx context.Context, startup *config.StartupConfig) (report lint.Report) {
	archiveLinter := &lint.Linter{IsForArchive: true}
	var paths []string
	for _, path := range startup.Flags.Skills {
		if !isArchive(path) {
			paths = append(paths, path)
			continue
		}
		archiveReport := lintArchive(ctx, archiveLinter, startup, path)
		report.Findings = append(report.Findings, archiveReport.Findings...)
		report.SkillCount += archiveReport.SkillCount
	}
	pathReport := LintPaths(ctx, &lint.Linter{}, startup, paths...)
	return lint.Report{
		Findings: lint.SortFindings(append(report.Findings, pathReport.Findings...)), SkillCount: report.SkillCount + pathReport.SkillCount,
	}
}

// ScanPaths returns the skills in paths, regardless of any settings.
func ScanPaths(startup *config.StartupConfig, paths ...string) *catalog.Snapshot {
	skills := catalog.New(nil, nil)
	skills.Configure(&config.Settings{StartupConfig: startup, Bare: true, Skills: paths}, nil, &watch.Inputs{})
	return skills.BuildSnapshot()
}

// LintPaths lints the skills in paths, which are directories or Markdown files. The findings are not sorted.
func LintPaths(ctx context.Context, linter *lint.Linter, startup *config.StartupConfig, paths ...string) lint.Report {
	snapshot := ScanPaths(startup, paths...)
	findings := linter.CheckSkills(ctx, lint.Request{
		Startup: startup, Entries: snapshot.Entries, AllEntries: snapshot.Entries, CheckExtension: checkExtension,
	})
	return lint.Report{Findings: append(findings, lint.ConvertDiagnostics(snapshot.ListDiagnostics())...), SkillCount: len(snapshot.Entries)}
}

func checkExtension(entry *catalog.Entry) error {
	_, err := resources.BuildManifest(entry)
	return err
}
