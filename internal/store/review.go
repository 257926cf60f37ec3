package store

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/lint"
	"skillmcp/internal/parallel"
	"skillmcp/internal/review"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/store/unpack"
)

// Runnable is executable content in a source, or a declaration that requests execution permissions from a client.
type Runnable struct {
	// Kind is "script", "command", "tool", "hooks", "allowed-tools", or "file" for a possible dependency of a runnable.
	Kind string `json:"kind"`
	// Skill is empty for a script outside the served skills.
	Skill string `json:"skill,omitempty"`
	// Detail is the path, command line or frontmatter value.
	Detail string `json:"what"`
}

// sourcePreview is the catalog that the server would build from a source's content.
type sourcePreview struct {
	*catalog.Snapshot
	dir   string
	files manifest.Manifest
}

// newSourcePreview scans dir and returns its preview. It includes only the skills that version serves. files may be nil
// if the caller does not call listRunnables.
func newSourcePreview(dir string, files manifest.Manifest, version lockfile.Source) *sourcePreview {
	return &sourcePreview{catalog.PreviewVersion(dir, version), dir, files.ListStoredFiles(dir)}
}

// previewStoredSource returns the preview of the stored content of source, without a manifest.
func (s *Store) previewStoredSource(source lockfile.Source) *sourcePreview {
	return newSourcePreview(source.GetContentDir(s.dir), nil, source)
}

// getRelativePath returns file as a slash-separated path relative to preview.dir, or unchanged if file is outside preview.dir.
func (preview *sourcePreview) getRelativePath(file string) string {
	if !safefs.IsWithinDir(preview.dir, file) {
		return file
	}
	return filepath.ToSlash(safefs.TrimDirPrefix(preview.dir, file))
}

func (preview *sourcePreview) listSkillNames() (names []string) {
	for _, e := range preview.Entries {
		names = append(names, e.GetPreferredName())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (preview *sourcePreview) hasSkill(name string) bool {
	return slices.ContainsFunc(preview.Entries, catalog.NewSkillFilter(name).Matches)
}

// listRunnables returns the runnables that the skills declare, and every script in the source.
// Scripts outside the served skills are included, because a skill can reference them through "../".
func (preview *sourcePreview) listRunnables() []Runnable {
	runnables := slices.Concat(parallel.Map(preview.Entries, listDeclaredRunnables)...)
	sourceAsSkill := &skill.Skill{
		FS: &safefs.Scope{Roots: []string{preview.dir}}, Dir: preview.dir, Path: filepath.Join(preview.dir, skill.MainFile),
	}
	isScript := map[string]bool{}
	for name, file := range preview.files {
		if file.Kind != unpack.Executable && script.DetectInterpreter(sourceAsSkill, name) == "" {
			continue
		}
		isScript[name] = true
		if file.Kind == unpack.Symlink { // the target is executed, regardless of its name
			isScript[preview.getRelativePath(safefs.ResolveSymlinks(filepath.Join(preview.dir, name)))] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(isScript)) {
		runnable := Runnable{Kind: "script", Detail: name}
		if owner := preview.FindEnclosingSkill(filepath.Join(preview.dir, name)); owner != nil {
			runnable.Skill = owner.GetPreferredName()
		}
		runnables = append(runnables, runnable)
	}
	return runnables
}

// listDeclaredRunnables returns the runnables that the Markdown file and tools.yaml of entry declare.
func listDeclaredRunnables(entry *catalog.Entry) (runnables []Runnable) {
	addRunnable := func(kind, detail string) {
		runnables = append(runnables, Runnable{kind, entry.GetPreferredName(), review.Redact(detail)})
	}
	for _, tool := range entry.Tools {
		addRunnable("tool", tool.Name+": "+tool.FormatCommandLine())
	}
	document, err := entry.LoadDocument()
	if err != nil { // lint reports the error, and a skill that cannot be loaded runs no commands
		return runnables
	}
	recordCommands := func(commands []render.Command) []string {
		for _, command := range commands {
			addRunnable("command", command.Script)
		}
		return make([]string, len(commands))
	}
	_, _ = render.ExpandBody(document.Body, render.Input{Args: render.Args{Raw: "$ARGUMENTS"}, RunCommands: recordCommands})
	if len(document.AllowedTools) > 0 {
		addRunnable("allowed-tools", strings.Join(document.AllowedTools, ", "))
	}
	if len(document.Hooks) > 0 {
		hooks, _ := json.Marshal(document.Hooks) // the hooks were decoded as JSON values, so encoding cannot fail
		addRunnable("hooks", string(hooks))
	}
	return runnables
}

// selectAffectedSkills returns the skills whose directory contains one of the files at the slash-separated paths names.
func (preview *sourcePreview) selectAffectedSkills(names []string) []*catalog.Entry {
	isAffected := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !isAffected[dir]; dir = path.Dir(dir) {
			isAffected[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(preview.Entries), func(entry *catalog.Entry) bool {
		return !isAffected[path.Clean(preview.getRelativePath(entry.Dir))]
	})
}

// listFindings returns the lint errors of entries and of the source itself, and the findings about invisible characters.
func (preview *sourcePreview) listFindings(entries []*catalog.Entry) []lint.Finding {
	checkSkill := func(entry *catalog.Entry) []lint.Finding { return lint.CheckSkill(entry, func() error { return nil }) }
	findings := append(slices.Concat(parallel.Map(entries, checkSkill)...), lint.ConvertDiagnostics(preview.ListDiagnostics())...)
	findings = slices.DeleteFunc(findings, func(f lint.Finding) bool {
		// The store names the root directory of a source, so the skill's author cannot make the names match.
		isRootName := f.Path == filepath.Join(preview.dir, skill.MainFile) && strings.Contains(f.Message, "differs from the directory name")
		return f.Level != lint.Error && f.Rule != "invisible" || isRootName
	})
	for i := range findings {
		findings[i].Path = preview.getRelativePath(findings[i].Path)
		for _, message := range []*string{&findings[i].Message, &findings[i].Fix} {
			*message = review.Redact(strings.ReplaceAll(*message, preview.dir+string(filepath.Separator), ""))
		}
	}
	return lint.SortFindings(findings)
}

// passiveExtensions are the extensions of documents and images, which scripts are assumed not to execute.
var passiveExtensions = strings.Fields(".md .png .jpg .jpeg .gif .webp .pdf")

// affectsRunnables reports whether adding or modifying the file at name can change the executed code. A script can import any file
// or read it as configuration. Therefore, if runnables is not empty, it returns false only for a document or image that no
// runnable references.
func affectsRunnables(name string, runnables []Runnable) bool {
	if base := path.Base(name); base == toolfile.FileName || base == "requirements.txt" || base == "package.json" {
		return true
	}
	isPassive := slices.Contains(passiveExtensions, strings.ToLower(path.Ext(name)))
	return slices.ContainsFunc(runnables, func(r Runnable) bool {
		return !isPassive || r.Kind == "script" && r.Detail == name || r.Kind != "script" && strings.Contains(r.Detail, path.Base(name))
	})
}
