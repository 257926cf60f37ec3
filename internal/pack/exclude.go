package pack

import (
	"path"
	"path/filepath"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
)

// Omission is a file or directory that is left out of the archive.
type Omission struct {
	Name   string `json:"name"` // Name is relative to the skill. That of a directory ends with a slash.
	Reason string `json:"reason"`
}

// exclusions lists the files and directories that are never packed. patterns is a space-separated list. A pattern that starts with a
// slash matches a lowercase path from the root of the skill, and any other matches a lowercase base name.
var exclusions = []struct{ reason, patterns string }{
	{"tests", "/tests /test /scripts/tests /scripts/test __tests__ *.test.[jt]s *.test.[cm][jt]s"},
	{"evals", "/evals /eval /evals.json /eval.yaml /*trigger*eval*.json /*eval*trigger*.json /eval?queries.json /trigger?tests.*"},
	{"version control", ".git .gitignore .gitattributes .gitmodules .hg .svn .jj /.github"},
	{"cache", "__pycache__ *.py[co] .*_cache .cache .tox .coverage .eslintcache .ipynb_checkpoints"},
	{"installed packages", "node_modules .venv"},
	{"editor file", "*~ .*.sw[a-p] .#* #*# ~$* .~lock.* *.bak *.orig *.rej .idea .vscode"},
	{"system file", "desktop.ini *:zone.identifier"},
	{"archive of a skill", "*.skill"},
}

const secretReason = "secret file"

// findExclusionReason returns why the file or directory at filePath, which has name in the skill, is left out, or "".
func findExclusionReason(name, filePath string, isDir bool) string {
	for _, exclusion := range exclusions {
		for pattern := range strings.FieldsSeq(exclusion.patterns) {
			subject := path.Base(name)
			if pattern[0] == '/' {
				subject = "/" + name
			}
			if isMatch, _ := path.Match(pattern, strings.ToLower(subject)); isMatch {
				return exclusion.reason
			}
		}
	}
	switch {
	case skill.IsIgnoredName(path.Base(name)):
		return "system file"
	case isDir && safefs.Exists(filepath.Join(filePath, "pyvenv.cfg")):
		return "installed packages"
	case isDir && safefs.IsSecretEntry(filePath, true), !isDir && safefs.IsSecretPath(filePath):
		return secretReason
	}
	return ""
}
