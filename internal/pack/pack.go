// Package pack writes one skill to a reproducible archive. Start at [WriteArchive].
package pack

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/lint"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/text"
)

// Options are the flags of "skillmcp pack".
type Options struct {
	// Output is the path of the archive, or of a directory for NAME.skill. The default is the working directory.
	Output       string
	IgnoredRules []string
	// Force allows replacing a file that is not an archive of the same skill.
	Force bool
	// NoTopDir puts SKILL.md at the root of the archive, as a site's index requires.
	NoTopDir bool
}

// Result describes an archive. If lint finds an error, the archive is not written, and Path, Digest and Size are zero.
type Result struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path,omitempty"`
	Digest      string `json:"digest,omitempty"`
	Size        int64  `json:"size,omitempty"`
	// IsReplaced is true if a file existed at Path.
	IsReplaced bool `json:"replaced"`
	// Files lists the packed files, relative to the skill.
	Files    []string       `json:"files"`
	Omitted  []Omission     `json:"omitted"`
	Findings []lint.Finding `json:"findings"`
	// Warnings describes what may surprise the author: copied symlink targets, and what Claude's upload rejects.
	Warnings []string `json:"warnings"`
}

// WriteArchive lints the skill with the path or name argument, and writes its archive.
// If the returned result is non-nil, print it even if there is an error.
//
// The files are first copied to a temporary directory, by the code that "skillmcp add" unpacks them with. Lint checks that copy,
// and the archive is made from it, so lint sees exactly what is published.
func WriteArchive(ctx context.Context, startup *config.StartupConfig, argument string, options Options) (*Result, error) {
	entry, err := findSkill(ctx, startup, argument)
	if err != nil {
		return nil, err
	}
	outputPath, err := resolveOutputPath(startup.Env, options.Output, entry.Base)
	if err != nil {
		return nil, err
	}
	isReplaced, err := checkExistingOutput(outputPath, entry.Base, options.Force)
	if err != nil {
		return nil, err
	}
	files, err := collectFiles(startup, entry, outputPath)
	if err != nil {
		return nil, err
	}
	temporaryDir, err := tempdir.Create(startup.Env.TempDir)
	if err != nil {
		return nil, err
	}
	defer temporaryDir.Remove()
	copyDir := filepath.Join(safefs.ResolveSymlinks(temporaryDir.Path), getDirName(entry))
	if _, err := unpack.WriteEntries(ctx, copyDir, files.entries); err != nil {
		return nil, fmt.Errorf("cannot pack %s: %w", text.FormatPath(entry.Dir), err)
	}
	report := lintCopy(ctx, startup, entry, copyDir, files)
	report.PrepareOutput(options.IgnoredRules, startup.Env.WorkingDir)
	result := &Result{
		Name: entry.Base, Description: entry.Description, Files: files.listNames(), Omitted: files.omissions, Findings: report.Findings,
		Warnings: files.warnings,
	}
	if errorCount := report.CountFindings(lint.Error); errorCount > 0 {
		return result, fmt.Errorf("no archive was written, because lint found %s; apply each fix, or pass --ignore RULE",
			text.FormatCount(errorCount, "error"))
	}
	topDir := entry.Base + "/"
	if options.NoTopDir {
		topDir = ""
	} else {
		result.Warnings = append(result.Warnings, listUploadWarnings(entry, files.entries)...)
	}
	if result.Digest, result.Size, err = writeZipFile(ctx, outputPath, copyDir, topDir, files.entries); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", text.FormatPath(outputPath), safefs.UnwrapPathError(err))
	}
	result.Path, result.IsReplaced = outputPath, isReplaced
	return result, nil
}

// getDirName returns the name of the directory of entry, or for a flat skill that of its file without the extension.
func getDirName(entry *catalog.Entry) string {
	if entry.Flat {
		return strings.TrimSuffix(filepath.Base(entry.Path), filepath.Ext(entry.Path))
	}
	return filepath.Base(entry.Dir)
}

// String returns the report for a terminal.
func (r *Result) String() string {
	var lines []string
	for _, finding := range r.Findings {
		lines = append(lines, finding.String())
	}
	if r.Path != "" {
		for _, name := range r.Files {
			lines = append(lines, "packed    "+text.FormatPath(name))
		}
	}
	for _, omission := range r.Omitted {
		lines = append(lines, fmt.Sprintf("left out  %s (%s)", text.FormatPath(omission.Name), omission.Reason))
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	if r.Path != "" {
		verb := "Wrote"
		if r.IsReplaced {
			verb = "Replaced"
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s, %s", verb, text.FormatPath(r.Path), text.FormatCount(len(r.Files), "file"),
			text.FormatSize(r.Size)), r.Digest)
	}
	return strings.Join(lines, "\n")
}
