package scan

import (
	"errors"
	"slices"
	"strings"

	"skillmcp/internal/catalog/diagnostic"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

// isToolFile reports whether child is called tools.yaml or has a similar name, such as tools.yml.
func isToolFile(child dirEntry) bool {
	return strings.EqualFold(child.name, toolfile.FileName) || strings.HasPrefix(child.name, "tools.y")
}

// readTools parses tools.yaml and adds its tools to the skill in r, if any. An error disables only the affected tools. children are
// the entries of the skill's directory, or nil if they are unknown.
func (r *Result) readTools(children []dirEntry) {
	e := r.getEntry()
	if e == nil || e.Flat {
		return
	}
	reportError := func(fileName string, err error) {
		fileErr := text.NewFileError(e.ResolvePath(fileName), err)
		r.Diagnostics = append(r.Diagnostics, diagnostic.New(diagnostic.Ignored, e.Base, fileErr))
		e.ToolErrors = append(e.ToolErrors, fileErr)
	}
	path := e.ResolvePath(toolfile.FileName)
	if !e.IsBundled() {
		r.watchPath(path)
	}
	data, err := e.ReadFile(toolfile.FileName, toolfile.MaxFileSize)
	r.recordTransientError(path, err)
	if index := slices.IndexFunc(children, isToolFile); safefs.IsNotExist(err) && index >= 0 {
		reportError(children[index].name, errors.New("the file name must be "+toolfile.FileName))
	} else if err != nil && !safefs.IsNotExist(err) {
		reportError(toolfile.FileName, err)
	}
	tools, errs := toolfile.Parse(data)
	for _, tool := range tools {
		// Tests validate the schemas of the bundled tools, because validation here would slow every startup.
		if !e.IsBundled() {
			if err := tool.ValidateSchema(); err != nil {
				errs = append(errs, err)
				continue
			}
		}
		e.Tools = append(e.Tools, tool)
		if tool.IncompatibleReason != "" {
			cause := tool.Name + " is not listed, and only run_skill_script runs it, because " + tool.IncompatibleReason
			errs = append(errs, &text.LineError{Line: tool.Line, Cause: cause})
		}
	}
	for _, err := range errs {
		reportError(toolfile.FileName, err)
	}
}
