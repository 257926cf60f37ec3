package preview

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"skillmcp/internal/config"
	"skillmcp/internal/lint"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/tempdir"
)

// HasArchiveExtension reports whether path ends with .skill or .zip.
func HasArchiveExtension(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".skill" || extension == ".zip"
}

func isArchive(path string) bool {
	info, err := os.Stat(path)
	return HasArchiveExtension(path) && err == nil && !info.IsDir()
}

// lintArchive lints a temporary copy of the content of the archive at path. The findings name the files in the archive.
func lintArchive(ctx context.Context, linter *lint.Linter, startup *config.StartupConfig, path string) lint.Report {
	path = safefs.ResolveSymlinks(path)
	newFinding := func(level lint.Level, message, fix string) lint.Finding {
		return lint.Finding{Path: path, Line: 1, Level: level, Rule: "unserved", Message: message, Fix: fix}
	}
	temporaryDir, err := tempdir.Create(startup.Env.TempDir)
	if err != nil {
		return lint.Report{Findings: []lint.Finding{newFinding(lint.Error, err.Error(), "set TMPDIR to a writable directory")}}
	}
	defer temporaryDir.Remove()
	dir := filepath.Join(safefs.ResolveSymlinks(temporaryDir.Path), "archive")
	tree, err := unpack.ExtractArchive(ctx, path, dir)
	if err != nil {
		return lint.Report{Findings: []lint.Finding{newFinding(lint.Error, err.Error(), "create the archive again with skillmcp pack")}}
	}
	dir = renameAfterRootSkill(startup, dir)
	report := LintPaths(ctx, linter, startup, dir)
	replacer := strings.NewReplacer(dir+string(filepath.Separator), path+lint.ArchiveSeparator, dir, path)
	for i, f := range report.Findings {
		report.Findings[i].Path = replacer.Replace(f.Path)
		report.Findings[i].Message = replacer.Replace(f.Message)
	}
	for _, name := range tree.SkippedLinks {
		note := fmt.Sprintf("the symlink %q resolves outside the archive, so add skips it", name)
		report.Findings = append(report.Findings, newFinding(lint.Warning, note, "put the file itself in the archive"))
	}
	if report.SkillCount == 0 && report.CountFindings(lint.Error) == 0 {
		report.Findings = append(report.Findings, newFinding(lint.Error, "the archive contains no skill", "add a directory with a SKILL.md"))
	}
	return report
}

// renameAfterRootSkill gives dir the name of the skill whose SKILL.md is directly in it, if there is one, and returns its path.
// Such an archive has no directory name that could differ from the skill's name.
func renameAfterRootSkill(startup *config.StartupConfig, dir string) string {
	if entry := ScanPaths(startup, dir).FindByDir(dir); entry != nil && !entry.Flat && filepath.IsLocal(entry.DeclaredName) {
		if renamedDir := filepath.Join(filepath.Dir(dir), filepath.Base(entry.DeclaredName)); os.Rename(dir, renamedDir) == nil {
			return renamedDir
		}
	}
	return dir
}
