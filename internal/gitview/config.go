package gitview

import (
	"fmt"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// allowedKeyPattern matches the keys that affect git's output. Any other setting may contain a credential.
var allowedKeyPattern = text.NewLazyRegexp(`^(user\.(name|email)|` +
	`(diff|status|log|pretty|format|grep|blame|branch|tag|merge|init|i18n|safe|submodule)\.[a-z]+|` +
	`alias\.[^.]+|filter\.lfs\.required|push\.default|mailmap\.file|diff\..+\.(xfuncname|wordregex|binary)|` +
	`remote\..+\.(url|pushurl|fetch)|remote\.pushdefault|branch\..+\.(remote|pushremote|merge|rebase|description)|` +
	`submodule\..+\.(url|active|ignore|branch)|` +
	`core\.(abbrev|attributesfile|autocrlf|checkstat|eol|excludesfile|filemode|hookspath|ignorecase|precomposeunicode|quotepath|safecrlf|` +
	`sparsecheckout|sparsecheckoutcone|symlinks|trustctime|whitespace))$`)

// allowedFilterPattern matches a filter setting whose command has no argument that could be a secret,
// such as "git-lfs clean -- %f" but not "sed s/TOKEN/x/". Without the filter, git reports a file with a new mtime as modified.
var allowedFilterPattern = text.NewLazyRegexp(`^filter\.[^\n]+\.(clean|smudge|process)\n\S+( -m [\w.]+| [a-z][a-z-]*)?( --[a-z-]*| %f)*$`)

func isAllowedSetting(key, value string) bool {
	switch section, _, _ := strings.Cut(key, "."); {
	case key == "diff.external":
		return false
	case key == "diff.submodule", key == "submodule.recurse": // Git would open the submodule's hidden git directory.
		return false
	case section == "alias" && (strings.HasPrefix(value, "!") || strings.Contains(" "+value, " -c ") || strings.Contains(value, "--config")):
		return false
	}
	return allowedKeyPattern().MatchString(key) || allowedFilterPattern().MatchString(key+"\n"+value)
}

// AppendSetting appends setting to config with URL credentials redacted, if sandboxed git may read it.
// setting consists of a key, a newline and a value, as printed by git config --null.
func AppendSetting(config []byte, setting string) []byte {
	key, value, hasValue := strings.Cut(setting, "\n")
	if !hasValue {
		value = "true"
	}
	if !isAllowedSetting(key, value) {
		return config
	}
	section, rest, _ := strings.Cut(key, ".")
	if subsection, name, hasSubsection := strings.CutLast(rest, "."); hasSubsection {
		section += " " + quoteValue(safefs.RedactURLs(subsection))
		rest = name
	}
	return fmt.Appendf(config, "[%s]\n%s = %s\n", section, rest, quoteValue(safefs.RedactURLs(value)))
}

// AppendCoreSetting appends the setting core.<name> = value to config. Unlike [AppendSetting], it applies no allowlist.
func AppendCoreSetting(config []byte, name, value string) []byte {
	return fmt.Appendf(config, "[core]\n%s = %s\n", name, quoteValue(value))
}

func quoteValue(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}
