package lint

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/lint/scriptsyntax"
	"skillmcp/internal/script"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/shell"
	"skillmcp/internal/text"
)

var (
	// templatePathPattern matches the path of a file that is copied or read instead of run, and may be incomplete on purpose.
	templatePathPattern = text.NewLazyRegexp(`(?i)(^|/)(assets|references?|resources|docs|examples?|samples?|snippets?|fixtures?|testdata|evals)/|` +
		`(^|[/._-])(templates?|tmpl|tpl)[/._-]`)
	// declarationNamePattern matches the name of a file of type declarations, which have a grammar of their own.
	declarationNamePattern = text.NewLazyRegexp(`\.d\.[cm]?ts$`)
	// placeholderPattern matches the placeholders of common template engines, and those that a reader replaces.
	placeholderPattern = text.NewLazyRegexp(`\{\{ *[#/.]?[\w. |-]+\}\}|\{%|<%|<[A-Za-z][\w -]*[_ -]\w+>|<[A-Z]{2,}>|@@?[A-Z_]{3,}@|%[A-Z_]{3,}%`)
)

// listScripts returns the scripts among the skill's files. It reports those that are too large to check.
func (c *checker) listScripts() (scripts []scriptsyntax.Script) {
	interpreterByExtension := shell.MapExtensions()
	for _, file := range c.files {
		extension := strings.ToLower(path.Ext(file.Name))
		topDir, _, _ := strings.Cut(file.Name, "/")
		isScript := interpreterByExtension[extension] != "" || slices.Contains(strings.Fields(shell.TypeScriptExtensions), extension)
		mayHaveShebang := extension == "" && (skill.IsProgramDir(topDir) || topDir == file.Name)
		if !isScript && !mayHaveShebang || declarationNamePattern().MatchString(file.Name) {
			continue
		}
		interpreter := script.DetectInterpreter(&c.Skill, file.Name)
		if interpreter == "" {
			continue
		}
		data, err := c.ReadFile(file.Name, skill.MaxFileSize)
		if err != nil {
			c.addFileFinding(c.ResolvePath(file.Name), 1, Note, "syntax", "the script was not checked: "+err.Error(),
				"check the syntax with the tools of "+interpreter)
			continue
		}
		// checkFiles reports an invalid encoding. Videos, which contain NUL, and Qt's XML translations also have the extension .ts.
		source := skill.NormalizeSource(data)
		if utf8.Valid(source) && bytes.IndexByte(source, 0) < 0 && !bytes.HasPrefix(source, []byte("<?xml")) {
			scripts = append(scripts, scriptsyntax.Script{Name: file.Name, Interpreter: interpreter, Source: source})
		}
	}
	return scripts
}

// reportSyntaxResults reports each syntax error in results, and then each reason why scripts were not checked.
// results has one element for each of scripts.
func (c *checker) reportSyntaxResults(scripts []scriptsyntax.Script, results []scriptsyntax.Result) {
	countByCause := map[string]int{}
	for i := range results {
		result := &results[i]
		switch {
		case result.Message != "" && mayBeTemplate(scripts[i], result.Line):
			result.SkipCause = "it does not parse, and seems to be a template or an example"
			result.SkipFix = "if the script must run as it is, correct this line: " + text.Truncate(result.Message, 200)
		case result.Message != "":
			c.addFileFinding(c.ResolvePath(scripts[i].Name), result.Line, Error, "syntax",
				"the script does not parse: "+text.Truncate(result.Message, 200),
				"correct this line or the one before it, or move the file to assets/ if it is a template")
		}
		countByCause[result.SkipCause]++
	}
	for i, result := range results {
		if count := countByCause[result.SkipCause]; result.SkipCause != "" && count > 0 {
			c.addFileFinding(c.ResolvePath(scripts[i].Name), max(1, result.Line), Note, "syntax",
				appendCount("the script", count)+" was not checked: "+result.SkipCause, result.SkipFix)
			delete(countByCause, result.SkipCause)
		}
	}
}

// mayBeTemplate reports whether the path of s, or a placeholder on the line with the number errorLine, suggests a template.
func mayBeTemplate(s scriptsyntax.Script, errorLine int) bool {
	lines := bytes.SplitN(s.Source, []byte("\n"), errorLine+1)
	return templatePathPattern().MatchString(s.Name) || errorLine <= len(lines) && placeholderPattern().Match(lines[errorLine-1])
}
