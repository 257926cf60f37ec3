package script

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"unicode/utf8"

	"skillmcp/internal/safefs"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/text"
)

// These limits apply to a skill that must be copied before it runs.
const (
	maxCopiedFiles = 2000
	maxCopiedBytes = 256 << 20
)

// isNativeExecutable reports whether prefix starts with the magic number of an ELF, Mach-O or PE file.
func isNativeExecutable(prefix []byte) bool {
	magicNumbers := []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90"}
	return slices.ContainsFunc(magicNumbers, func(magic string) bool { return bytes.HasPrefix(prefix, []byte(magic)) })
}

// needsNormalization reports whether rawSource, the content of scriptPath, contains a byte order mark or line endings that its
// interpreter cannot parse. On Windows, it also reports whether a PowerShell script lacks [byteOrderMark].
func needsNormalization(scriptPath string, rawSource []byte) bool {
	hasBOM := len(rawSource) > 0 && rawSource[0] >= 0xEF
	if isWindows && getExtension(scriptPath) == ".ps1" {
		return !hasBOM && utf8.Valid(rawSource) && utf8.RuneCount(rawSource) < len(rawSource)
	}
	if !hasBOM && !bytes.Contains(rawSource, []byte("\r")) {
		return false
	}
	source := skill.NormalizeSource(rawSource)
	program, _ := selectInterpreter(scriptPath, source)
	if programs.GetFamily(program) == "python" { // Python accepts CRLF and a UTF-8 byte order mark, but not UTF-16.
		return hasBOM && rawSource[0] > 0xEF
	}
	return program != "" && program != "cmd" && !bytes.Equal(source, rawSource) && (hasBOM || isShell(program))
}

// copySkill copies the skill's files to l.jobDir and normalizes its scripts.
// If the skill has npm packages, it creates a node_modules symlink in the parent directory of the copy.
func (l *launcher) copySkill() error {
	files, isComplete := l.Skill.ListFiles(maxCopiedFiles)
	if !isComplete {
		return fmt.Errorf("the script must run from a copy of the skill, but the skill has over %d files or an unreadable directory",
			maxCopiedFiles)
	}
	l.skillCopyDir = filepath.Join(l.jobDir, "skill", filepath.Base(l.Skill.Dir))
	remainingBytes := int64(maxCopiedBytes)
	for _, file := range files {
		data, err := safefs.ReadFile(l.Skill.FS, file.Path, remainingBytes)
		if err != nil && file.Name == skill.MainFile { // The policy may hide SKILL.md.
			continue
		}
		remainingBytes -= int64(len(data))
		if err == nil {
			err = l.writeCopiedFile(file.Name, data)
		}
		if err != nil {
			return fmt.Errorf("the script must run from a copy of the skill, but copying %s failed: %w", text.FormatPath(file.Name), err)
		}
	}
	l.Variables = maps.Clone(l.Variables)
	l.Variables[render.SkillDirVariable] = l.skillCopyDir
	if modulesDir := l.packageSet.GetSkillNodeModulesDir(); modulesDir != "" {
		// On Windows a symlink requires a privilege. Without it, Node.js and Bun still find the packages through NODE_PATH.
		if err := os.Symlink(modulesDir, filepath.Join(l.jobDir, "skill", "node_modules")); !isWindows {
			return err
		}
	}
	return nil
}

// writeCopiedFile writes data to the relative path name in l.skillCopyDir. It normalizes data if the interpreter requires it.
func (l *launcher) writeCopiedFile(name string, data []byte) error {
	if needsNormalization(name, data) {
		data = skill.NormalizeSource(data)
		if isWindows && getExtension(name) == ".ps1" {
			data = append([]byte(byteOrderMark), data...)
		}
	}
	path := filepath.Join(l.skillCopyDir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return writeExecutable(path, data)
}

// writeExecutable writes data to an executable file at path. It blocks forks during the write,
// because a forked child would briefly inherit the open file, and executing path would then fail with ETXTBSY.
func writeExecutable(path string, data []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, data, 0o700)
}
