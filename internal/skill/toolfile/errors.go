package toolfile

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

// errorPrefixStart is the prefix of the cause of every tool-level error. It distinguishes those errors from file-level errors.
const errorPrefixStart = `tool "`

// formatErrorPrefix returns the prefix for the cause of each error in the tool named toolName.
func formatErrorPrefix(toolName string) string {
	return errorPrefixStart + text.Truncate(text.CollapseWhitespace(toolName), maxNameLength) + `": `
}

// addToolName prefixes the cause of err with the name that item declares, which may be empty, and returns err.
func addToolName(err *text.LineError, item *yaml.Node) error {
	name := ""
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		if strings.EqualFold(item.Content[i].Value, "name") {
			name = item.Content[i+1].Value
		}
	}
	err.Cause = formatErrorPrefix(name) + err.Cause
	return err
}

// FindToolError returns the element of fileErrors that explains why the tool toolName is missing, or nil. The result is an error
// for that tool or, if hasTools is false, a file-level error. It compares the prefix of each cause, because [text.FileError] has
// no field for the tool name.
func FindToolError(fileErrors []text.FileError, toolName string, hasTools bool) error {
	for _, fileError := range fileErrors {
		isAboutFile := !hasTools && !strings.HasPrefix(fileError.Cause, errorPrefixStart)
		if isAboutFile || strings.HasPrefix(fileError.Cause, formatErrorPrefix(toolName)) {
			return fileError
		}
	}
	return nil
}

// newNodeError returns an error with the line number of node and with fix. Its cause is formatted from format and args.
func newNodeError(node *yaml.Node, fix, format string, args ...any) *text.LineError {
	return &text.LineError{Line: node.Line, Cause: fmt.Sprintf(format, args...), Fix: fix}
}

// newFixableError returns an error with fix, whose cause is formatted from format and args. The caller adds the line number.
func newFixableError(fix, format string, args ...any) error {
	return text.WithFix(fmt.Errorf(format, args...), fix)
}
