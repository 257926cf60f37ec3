package lint

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/search"
	"skillmcp/internal/skill/render"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

// These regular expressions avoid large counted repetitions, which would make each match much slower.
// maxMatchLength bounds their input instead.
var (
	// linkPattern matches the target of a Markdown link or link definition, starting at the closing bracket.
	linkPattern = text.NewLazyRegexp(`^\](?:\((?:<([^<>\n]+)>|([^()\s]+))(?: +"[^"\n]*")?\)|: +([^\s<]+\.\w{1,5})(?:\n|$))`)
	// skillPathPattern matches a path that starts with a directory of the specification or with the skill's directory variable.
	skillPathPattern = text.NewLazyRegexp(`^(?:((?:scripts|references|assets)/[\pL\pN_./-]+\.\w{1,5})|` +
		`(?:\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/([\pL\pN_./-]+\.\w{1,5}))(?:[\s\x60"')]|$)`)
)

const (
	maxMatchLength = 700
	// maxTargetLength is the length in bytes above which a link target is not treated as a path.
	maxTargetLength = 400
)

// checkLinks reports the links and paths in the body that refer to a missing file.
func (c *checker) checkLinks(info *render.BodyInfo) {
	body := c.doc.Body
	isChecked := map[string]bool{}
	isMissingDir := map[string]bool{}
	for offset := range len(body) {
		pattern := skillPathPattern
		isLink := body[offset] == ']'
		isBarePath := false
		switch body[offset] {
		case ']':
			pattern = linkPattern
		case '$', '{':
		case 's', 'r', 'a':
			isBarePath = true
			if !endsAtPathStart(body[:offset]) || !bytes.Contains(body[offset:min(len(body), offset+len("references/"))], []byte("s/")) ||
				info.IsInProse(offset) {
				continue
			}
		default:
			continue
		}
		if c.isRuleAtLimit("link") {
			return
		}
		match := pattern().FindSubmatch(body[offset:min(len(body), offset+maxMatchLength)])
		if match == nil || isLink && !info.IsInProse(offset) {
			continue
		}
		target := parseRelativePath(string(bytes.Join(match[1:], nil)))
		if target == "" || len(target) > maxTargetLength || isChecked[target] {
			continue
		}
		// If topDir does not exist in the skill, target probably refers to the user's project.
		topDir, _, _ := strings.Cut(target, "/")
		if isBarePath && (isMissingDir[topDir] || !c.hasPath(topDir)) {
			isMissingDir[topDir] = true
			continue
		}
		isChecked[target] = true
		if c.hasPath(target) {
			continue
		}
		// A target outside the skill, or a target of a command, may exist where the skill is installed.
		level := Warning
		if isLink && !strings.HasPrefix(target, "../") && !c.IsCommand {
			level = Error
		}
		c.reportMissingFile(c.Path, c.findBodyLine(offset), level, "link", target)
	}
}

// reportMissingFile reports that the file at path refers to target, which does not exist.
func (c *checker) reportMissingFile(path string, line int, level Level, rule, target string) {
	finding := newFinding(path, line, level, rule, text.Quote(target)+" is not among the skill's files", c.suggestLinkFix(target))
	finding.MissingName = target
	c.appendFinding(finding)
}

// endsAtPathStart reports whether before ends with whitespace or a quote, optionally followed by "./".
func endsAtPathStart(before []byte) bool {
	before = bytes.TrimSuffix(before, []byte("./"))
	return len(before) > 0 && strings.IndexByte(" \n`\"'", before[len(before)-1]) >= 0
}

// checkToolScripts reports each script path in tools.yaml that does not exist in the skill.
func (c *checker) checkToolScripts() {
	for _, tool := range c.Tools {
		for _, arg := range tool.ListProgramArgs() {
			if name := parseRelativePath(arg); strings.Contains(name, "/") && path.Ext(name) != "" && !c.hasPath(name) {
				c.reportMissingFile(c.ResolvePath(toolfile.FileName), tool.Line, Error, "tools", name)
			}
		}
	}
}

// parseRelativePath returns the path relative to the skill that target refers to.
// It returns "" if target is a URL, an absolute path, a pattern or a placeholder.
func parseRelativePath(target string) string {
	for _, prefix := range []string{"${" + render.SkillDirVariable + "}/", "{baseDir}/"} {
		target = strings.TrimPrefix(target, prefix)
	}
	parsed, err := url.Parse(target)
	if err != nil || parsed.Scheme != "" || parsed.Host != "" || !strings.ContainsAny(parsed.Path, "./") ||
		strings.ContainsAny(parsed.Path[:1], "/~@") || strings.ContainsAny(parsed.Path, "${}<>*[]…") || strings.Contains(parsed.Path, "...") {
		return ""
	}
	return path.Clean(parsed.Path)
}

// hasPath reports whether name resolves to an existing file or directory of the skill, even an unreadable one.
// A path outside the readable scope counts as existing only if name starts with "../" or the skill is flat.
// In an archive, such a path and a secret file count as missing.
func (c *checker) hasPath(name string) bool {
	file, err := c.FS.Open(c.ResolvePath(name))
	if err == nil {
		_ = file.Close()
	}
	if errors.Is(err, safefs.ErrOutsideScope) {
		return !c.isInArchive && (strings.HasPrefix(name, "../") || c.Flat)
	}
	if errors.Is(err, safefs.ErrSecret) {
		return !c.isInArchive
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// suggestLinkFix returns the fix for the missing target. It suggests a file with the same base name or a similar path.
func (c *checker) suggestLinkFix(target string) string {
	baseName := text.Fold(path.Base(strings.ReplaceAll(target, `\`, "/")))
	var names []string
	for _, file := range c.files {
		names = append(names, file.Name)
		if text.Fold(path.Base(file.Name)) == baseName && file.Path != c.Path {
			return "write " + file.Name
		}
	}
	if closestName := search.FindClosestName(target, names); closestName != "" {
		return "write " + closestName
	}
	return "add the file, or correct the path"
}
