package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/parallel"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/script"
	"skillmcp/internal/text"
)

// maxCheckedSkills is the maximum number of skills whose scripts checkInterpreters reads.
const maxCheckedSkills = 2000

// checkInterpreters reports whether the interpreter of each script is installed, and which skills may not run scripts.
func (c *checker) checkInterpreters(context.Context) {
	entries := c.view.Entries[:min(len(c.view.Entries), maxCheckedSkills)]
	skillsByInterpreter := map[string][]string{"bash": nil} // Injected commands need bash.
	skillsByDenial := map[string][]string{}
	for i, interpreters := range parallel.Map(entries, detectInterpreters) {
		entry := entries[i]
		for interpreter := range interpreters {
			skillsByInterpreter[interpreter] = append(skillsByInterpreter[interpreter], entry.Name)
		}
		if err := c.view.CheckRunPermission(entry); err != nil && len(interpreters) > 0 {
			skillsByDenial[err.Error()] = append(skillsByDenial[err.Error()], entry.Name)
		}
	}
	for _, interpreter := range slices.Sorted(maps.Keys(skillsByInterpreter)) {
		if path, err := c.runner.Scripts.FindInterpreter(c.view.Settings, interpreter); err == nil {
			c.addSuccess("%s is %s", interpreter, text.FormatPath(path))
		} else {
			c.addFinding(Warning, interpreter+" is not installed, so "+describeScripts(skillsByInterpreter[interpreter])+" cannot run",
				"install "+interpreter+" in the client's PATH or in a standard directory")
		}
	}
	for _, denial := range slices.Sorted(maps.Keys(skillsByDenial)) {
		c.addFinding(Warning, describeScripts(skillsByDenial[denial])+" may not run", denial)
	}
	if len(c.view.Entries) > len(entries) {
		c.addSuccess("only the scripts of the first %d skills were checked", len(entries))
	}
}

// detectInterpreters returns the set of interpreters that the scripts of entry need.
func detectInterpreters(entry *catalog.Entry) map[string]bool {
	interpreters := map[string]bool{}
	files, _ := entry.ListFiles(200)
	for _, file := range files {
		if _, isScript := script.Describe(&entry.Skill, file.Name); isScript {
			interpreters[script.DetectInterpreter(&entry.Skill, file.Name)] = true
		}
	}
	delete(interpreters, "")
	return interpreters
}

// describeScripts returns a short noun phrase for the scripts of skillNames.
func describeScripts(skillNames []string) string {
	switch len(skillNames) {
	case 0:
		return "the commands in skills"
	case 1:
		return "scripts of " + skillNames[0]
	}
	return fmt.Sprintf("scripts of %s and %d more", skillNames[0], len(skillNames)-1)
}

// checkFonts renders a test PDF without embedded fonts for each language, and reports the languages for
// which no font is installed.
func (c *checker) checkFonts(ctx context.Context) {
	renderer := pdf.NewRenderer(c.Startup.Env, &sandbox.Runner{})
	options := pdf.Options{
		FontDirs:   renderer.ListFontDirs(c.Startup.Env, c.Startup.Home),
		Unconfined: c.view != nil && !c.view.Settings.Sandbox,
	}
	var supported, unsupported []string
	for i, err := range parallel.Map(pdf.FontChecks, func(check pdf.FontCheck) error { return check.Run(ctx, renderer, options) }) {
		switch language := pdf.FontChecks[i].Language; {
		case err == nil:
			supported = append(supported, language)
		case errors.Is(err, pdf.ErrFontMissing):
			unsupported = append(unsupported, language)
		default:
			c.addFinding(Failed, "a test PDF was not rendered: "+err.Error(), "fix the cause; pdf_to_images fails in the same way")
			return
		}
	}
	if supported != nil {
		c.addSuccess("PDFs that embed no font can be rendered in %s", strings.Join(supported, ", "))
	}
	if unsupported != nil {
		c.addFinding(Warning, "PDFs that embed no font cannot be rendered in "+strings.Join(unsupported, ", "), "install "+pdf.DescribeFontToInstall())
	}
}
