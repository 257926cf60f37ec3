package pack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/lint"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

// lintCopy lints copyDir, which contains the files of entry. The findings have the paths of the original files.
func lintCopy(ctx context.Context, startup *config.StartupConfig, entry *catalog.Entry, copyDir string, files *fileSet) lint.Report {
	report := preview.LintPaths(ctx, &lint.Linter{IsForArchive: true, UntrustedDirs: []string{files.rootDir}}, startup, copyDir)
	for i := range report.Findings {
		finding := &report.Findings[i]
		name := filepath.ToSlash(safefs.TrimDirPrefix(copyDir, finding.Path))
		finding.Path = cmp.Or(files.pathByName[name], entry.Path)
		finding.Message = strings.ReplaceAll(finding.Message, copyDir, entry.Dir)
		if finding.MissingName == "" {
			continue
		}
		target := path.Join(path.Dir(name), finding.MissingName)
		if omission := files.findOmission(target); omission != nil {
			finding.Message = fmt.Sprintf("%s is left out of the archive (%s)", text.Quote(target), omission.Reason)
			finding.Fix = "remove the reference, or put the content in a file that is packed, such as one in references/"
		} else if strings.HasPrefix(target, "../") {
			finding.Message = text.Quote(target) + " is outside the skill, so the archive does not contain it"
			finding.Fix = "copy or symlink the file into the skill and refer to it there, unless users install it separately"
		}
	}
	report.Findings = lint.SortFindings(report.Findings)
	return report
}

// These are the limits of the skill upload in Claude's apps.
const (
	maxUploadFiles = 200
	maxUploadBytes = 30 << 20
)

// uploadKeys are the frontmatter keys of the specification, which are the only ones that Anthropic's packager accepts.
var uploadKeys = []string{"name", "description", "license", "allowed-tools", "metadata", "compatibility"}

// listUploadWarnings returns the reasons why Claude's upload may reject an archive of entry with files.
func listUploadWarnings(entry *catalog.Entry, files []unpack.Entry) (warnings []string) {
	addWarning := func(cause string) {
		warnings = append(warnings, "Claude's upload may reject the archive, because "+cause)
	}
	var totalBytes int64
	for _, file := range files {
		totalBytes += file.Size
		if file.Name != skill.MainFile && path.Base(file.Name) == skill.MainFile {
			addWarning("it has a second SKILL.md: " + text.FormatPath(file.Name))
		}
	}
	if len(files) > maxUploadFiles || totalBytes > maxUploadBytes {
		addWarning(fmt.Sprintf("it has over %d files or over %s", maxUploadFiles, text.FormatSize(maxUploadBytes)))
	}
	if strings.ContainsAny(entry.Description, "<>") {
		addWarning("the description contains < or >")
	}
	data, _ := entry.ReadFile(skill.MainFile, skill.MaxFileSize) // Lint has reported an unreadable file.
	fields, err := skill.ParseStrictFrontmatter(data)
	if err != nil {
		addWarning(err.Error())
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool { return slices.Contains(uploadKeys, key) })
	if len(keys) > 0 {
		addWarning("the specification does not define " + text.Quote(strings.Join(keys, ", ")))
	}
	return warnings
}
