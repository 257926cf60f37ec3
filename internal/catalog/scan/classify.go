package scan

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/catalog/layout"
	"skillmcp/internal/catalog/omission"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// classifyDir sets dir.omission if the skills at and below the directory target must be omitted. result contains the skill of the
// directory's SKILL.md, and receives a watch target for each path on which the classification depends.
func classifyDir(target Target, dir *DirContext, result *Result) {
	parent := target.Parent
	if dir.omission != nil || target.isSourceRoot() || target.isDeclared() {
		return
	}
	isSkill := dir.mainFileName != ""
	ownPlugin := dir.findOwnPlugin()
	// In a commands directory, only hidden names are classified, because any word can be a namespace.
	if !parent.isCommandsDir || target.Name[0] == '.' {
		e := result.getEntry()
		dir.omission = omission.ClassifyLocation(omission.Location{
			Name:                   target.Name,
			ParentName:             parent.name,
			IsSkillOrPlugin:        isSkill || ownPlugin != nil,
			DeclaresName:           e != nil && strings.EqualFold(e.DeclaredName, target.Name),
			IsInSkill:              parent.isInSkill,
			IsBelowSkillsDir:       parent.isBelowSkillsDir,
			ParentAllowsFlatSkills: parent.allowsFlatSkills,
		})
	}
	if dir.omission == nil {
		dir.omission, dir.originalPath = classifyCopy(target, "", isSkill || ownPlugin != nil && ownPlugin.Name == target.Name, result)
	}
}

// classifyFile sets result.omission if the flat skill or command at target must be omitted.
func classifyFile(target Target, result *Result) {
	if target.Parent.omission != nil || target.isSourceRoot() || target.isDeclared() {
		return
	}
	if !target.Parent.isCommandsDir {
		result.omission = classifyDocs(target)
	}
	if result.omission == nil {
		result.omission, _ = classifyCopy(target, filepath.Ext(target.Name), true, result)
	}
}

// classifyDocs returns an omission if target, a flat skill or a directory of commands, is in a project's documentation.
func classifyDocs(target Target) *omission.Omission {
	parentDir := target.Parent.relativePath
	isDocsDir := func(name string) bool { return strings.EqualFold(name, "docs") || strings.EqualFold(name, "doc") }
	if target.isDeclared() || strings.Contains(parentDir, ".claude") || !slices.ContainsFunc(strings.Split(parentDir, "/"), isDocsDir) {
		return nil
	}
	return omission.NewDirOmission(diagnostic.Document, parentDir, "documentation")
}

// classifyCopy returns an omission if target is a backup. extension is the file extension in target.Name, or "" for a directory.
// isSkillOrPlugin is false for a directory that only groups skills. result contains the skill at target, and receives a watch
// target for each path on which the classification depends.
//
// If each skill below target must be compared separately, originalPath is the directory that would contain their originals.
func classifyCopy(target Target, extension string, isSkillOrPlugin bool, result *Result) (o *omission.Omission, originalPath string) {
	parent := target.Parent
	stem := strings.TrimSuffix(target.Name, extension)
	declaredName := ""
	if e := result.getEntry(); e != nil {
		declaredName = e.DeclaredName
	}
	if parent.originalPath != "" {
		originalPath = filepath.Join(parent.originalPath, target.Name)
		if result.matchesOriginal(originalPath, true) {
			return omission.NewCopyOmission(stem, extension, originalPath), ""
		}
	} else if !isSkillOrPlugin && strings.EqualFold(stem, "backup") {
		originalPath = parent.path
	}
	for _, name := range omission.ParseCopyNames(stem, declaredName) {
		siblingPath := filepath.Join(parent.path, name.Original+extension)
		result.watchPath(siblingPath)
		info, err := os.Stat(siblingPath)
		result.recordTransientError(siblingPath, err)
		switch {
		case err != nil, info.IsDir() != (extension == ""):
		case name.IsUnambiguous && (!name.IsJoined || !isSkillOrPlugin), result.matchesOriginal(siblingPath, name.IsUnambiguous):
			return omission.NewCopyOmission(stem, extension, siblingPath), ""
		case !isSkillOrPlugin:
			originalPath = siblingPath
		}
	}
	if strings.EqualFold(declaredName, stem) {
		return nil, originalPath
	}
	return omission.ClassifyBackupName(stem), originalPath
}

// matchesOriginal reports whether the skill of r is a version of the skill whose directory or file is at originalPath.
// A skill that declares no name matches if isLikelyCopy is set or if the descriptions are equal.
func (r *Result) matchesOriginal(originalPath string, isLikelyCopy bool) bool {
	e := r.getEntry()
	if e == nil {
		return false
	}
	originalName := filepath.Base(originalPath)
	path := filepath.Join(originalPath, skill.MainFile)
	if e.Flat {
		originalName = layout.TrimExtension(originalName)
		path = originalPath
	}
	r.watchPath(path)
	original, _, err := parseFile(safefs.ResolveSymlinks(path), safefs.OpenFile)
	r.recordTransientError(path, err)
	switch {
	case err != nil:
		return false
	case e.DeclaredName == "":
		return isLikelyCopy || original.header.Description == e.Description
	}
	return e.DeclaredName == cmp.Or(original.header.DeclaredName, originalName)
}
