package skillindex

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"skillmcp/internal/catalog"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

// maxToolNameLength limits a tool name so that, with the server name prefix, it fits Cursor's limit of 60 characters.
const maxToolNameLength = 40

// Tool is a skill's typed tool, with the name under which it is listed to clients.
type Tool struct {
	ListedName string
	Entry      *catalog.Entry
	*toolfile.Tool
}

// FormatTitle returns the title under which t is listed.
func (t Tool) FormatTitle() string { return t.Entry.Name + ": " + t.Name }

// ToolList contains the typed tools that are listed to clients.
type ToolList struct {
	Tools []Tool
	// IndexBudget is the number of bytes that remain for the skill index.
	IndexBudget int
}

// SelectTools selects the tools of entries for which canWork is true and that fit in budget, starting with pinned skills.
// It assigns names that are not in reservedNames.
func SelectTools(entries []*catalog.Entry, reservedNames []string, budget Budget, canWork func(Tool) bool) ToolList {
	var pinned, unpinned []*catalog.Entry
	for _, entry := range entries {
		if entry.Decision.Pinned {
			pinned = append(pinned, entry)
		} else {
			unpinned = append(unpinned, entry)
		}
	}
	var tools []Tool
	usedNames := slices.Clone(reservedNames)
	usedSize := 0
	for _, entry := range append(pinned, unpinned...) {
		for _, declared := range entry.Tools {
			tool := Tool{Entry: entry, Tool: declared}
			// minSize avoids encoding the remaining tools of a large catalog after the budget is exhausted.
			minSize := toolOverhead + len(tool.Description) + len(tool.ListedSchema)
			if len(tools) == budget.MaxToolCount || usedSize+minSize > budget.MaxToolsSize || tool.IncompatibleReason != "" || !canWork(tool) {
				continue
			}
			names := slices.DeleteFunc(listToolNames(entry, declared), func(name string) bool { return slices.Contains(usedNames, name) })
			if len(names) == 0 {
				continue
			}
			tool.ListedName = names[0]
			size := MeasureTool(tool.ListedName, tool.FormatTitle(), tool.Description, tool.ListedSchema)
			if usedSize+size <= budget.MaxToolsSize {
				tools = append(tools, tool)
				usedNames = append(usedNames, tool.ListedName)
				usedSize += size
			}
		}
	}
	return ToolList{Tools: tools, IndexBudget: min(budget.MaxIndexSize, budget.TotalSize-usedSize)}
}

// FindTool returns the tool of entry whose declared name or candidate listed name equals name, or nil if no tool matches.
func FindTool(entry *catalog.Entry, name string) *toolfile.Tool {
	for _, tool := range entry.Tools {
		if tool.Name == name {
			return tool
		}
	}
	for _, tool := range entry.Tools {
		if slices.Contains(listToolNames(entry, tool), name) {
			return tool
		}
	}
	return nil
}

// listToolNames returns the candidate listed names for tool, in preference order. They use only characters that all clients accept.
func listToolNames(entry *catalog.Entry, tool *toolfile.Tool) (names []string) {
	isASCII := !strings.ContainsFunc(text.Fold(tool.Name), func(r rune) bool { return r > unicode.MaxASCII })
	qualifiedName := sanitizeToolName(entry.Name + " " + tool.Name)
	for _, name := range []string{sanitizeToolName(tool.Name), qualifiedName} {
		if isASCII && len(name) <= maxToolNameLength && startsWithLetter(name) {
			names = append(names, name)
		}
	}
	if !startsWithLetter(qualifiedName) {
		qualifiedName = "tool_" + qualifiedName
	}
	hash := sha256.Sum256([]byte(entry.Name + "\n" + tool.Name))
	suffix := fmt.Sprintf("_%x", hash[:3])
	prefix := qualifiedName[:min(len(qualifiedName), maxToolNameLength-len(suffix))]
	return append(names, strings.TrimRight(prefix, "_")+suffix)
}

// sanitizeToolName joins the runs of ASCII letters and digits in the case-folded name with underscores.
func sanitizeToolName(name string) string {
	isSeparator := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(text.Fold(name), isSeparator), "_")
}

func startsWithLetter(name string) bool { return name != "" && unicode.IsLetter(rune(name[0])) }
