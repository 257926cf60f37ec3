package load

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/script"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// These limits ensure that the preamble plus one page fits in the result size that clients display inline.
const (
	maxScannedFiles = 300
	maxListedItems  = 60
	maxListedBytes  = 2500
	// maxDescriptionBytes limits the total size of the script descriptions and, separately, of the tool descriptions.
	maxDescriptionBytes = 3000
	// maxUncollapsedFiles is the largest number of unmentioned files in a directory that are listed individually.
	maxUncollapsedFiles = 10
	maxExtensionBytes   = 40
)

// evalsPrefix starts the paths of a skill's trigger sets and evals. They are for its author, and contain expected answers.
const evalsPrefix = "evals/"

// listItem is a file of a skill, or a directory that represents several files.
type listItem struct {
	name, description string
	isScript          bool
	isMentioned       bool // true if the skill's body contains the file's base name
}

func (item listItem) isCollapsible() bool { return !item.isScript && !item.isMentioned }

// formatFileLines returns lines that list the files and scripts of entry, with usage instructions. entry must be guarded.
func formatFileLines(view *engine.View, entry *catalog.Entry, body []byte) (lines []string) {
	items, isComplete := listFiles(view, entry, body)
	var scriptLines, otherLines []string
	var nameBytes, descriptionBytes int
	for i, item := range collapseDirectories(items) {
		nameBytes += len(item.name)
		if i == maxListedItems || nameBytes > maxListedBytes {
			isComplete = false
			break
		}
		line := "- " + text.FormatPath(item.name)
		descriptionBytes += len(item.description)
		if item.description != "" && (descriptionBytes <= maxDescriptionBytes || !item.isScript) {
			line += ": " + item.description
		}
		if item.isScript {
			scriptLines = append(scriptLines, line)
		} else {
			otherLines = append(otherLines, line)
		}
	}
	if scriptLines != nil || otherLines != nil {
		lines = append(lines, fmt.Sprintf("To read a file of the skill, call read_skill_file with skill %q and the file's path.", entry.Name))
	}
	if otherLines != nil {
		lines = slices.Concat(lines, []string{"Files:"}, otherLines)
	}
	if scriptLines != nil {
		lines = slices.Concat(lines, []string{formatScriptsHeading(view, entry)}, scriptLines)
	}
	if !isComplete {
		lines = append(lines, `This list may be incomplete: read_skill_file lists a directory, such as ".".`)
	}
	return lines
}

func formatScriptsHeading(view *engine.View, entry *catalog.Entry) string {
	if err := view.CheckRunPermission(entry); err != nil {
		return "Scripts, which this server does not run, because " + err.Error() + ":"
	}
	return fmt.Sprintf("Scripts. To run one, call run_skill_script with skill %q, its path as script and a list of args:", entry.Name)
}

// listFiles returns one item for each file of entry, except its main file, and except its evals unless body refers to them.
// isComplete is false if other files were omitted.
func listFiles(view *engine.View, entry *catalog.Entry, body []byte) (items []listItem, isComplete bool) {
	files, isComplete := entry.ListFiles(maxScannedFiles)
	usesEvals := bytes.Contains(body, []byte(evalsPrefix))
	for _, file := range files {
		isUnusedEval := !usesEvals && strings.HasPrefix(file.Name, evalsPrefix)
		if file.Name == skill.MainFile || isUnusedEval || view.IsBundledTest(entry, file.Name) {
			continue
		}
		item := listItem{name: file.Name, isMentioned: bytes.Contains(body, []byte(path.Base(file.Name)))}
		item.description, item.isScript = script.Describe(&entry.Skill, file.Name)
		items = append(items, item)
	}
	return items, isComplete
}

// collapseDirectories replaces each group of over maxUncollapsedFiles collapsible files with one item for their directory.
func collapseDirectories(files []listItem) (items []listItem) {
	isExpanded := map[string]bool{".": true}
	for _, file := range files {
		for dir := path.Dir(file.name); !file.isCollapsible() && !isExpanded[dir]; dir = path.Dir(dir) {
			isExpanded[dir] = true
		}
	}
	namesByDir := map[string][]string{}
	for _, file := range files {
		if file.isCollapsible() {
			dir := findGroupDir(file.name, isExpanded)
			namesByDir[dir] = append(namesByDir[dir], file.name)
		}
	}
	for _, file := range files {
		dir := findGroupDir(file.name, isExpanded)
		switch names := namesByDir[dir]; {
		case !file.isCollapsible() || len(names) <= maxUncollapsedFiles:
			items = append(items, file)
		case file.name == names[0]:
			items = append(items, listItem{name: dir + "/", description: describeGroup(names)})
		}
	}
	return items
}

// findGroupDir returns the outermost ancestor of the file name that is not in isExpanded, or its parent if all ancestors are.
func findGroupDir(name string, isExpanded map[string]bool) string {
	dir := path.Dir(name)
	for !isExpanded[path.Dir(dir)] {
		dir = path.Dir(dir)
	}
	return dir
}

// describeGroup returns the count and the first extensions of the files in names.
func describeGroup(names []string) string {
	var extensions []string
	for _, name := range names {
		if extension := text.FormatPath(path.Ext(name)); path.Ext(name) != "" && !slices.Contains(extensions, extension) {
			extensions = append(extensions, extension)
		}
	}
	description := fmt.Sprintf("%d more files", len(names))
	if extensions != nil {
		description += " (" + text.Truncate(strings.Join(extensions, " "), maxExtensionBytes) + ")"
	}
	return description + ", which read_skill_file lists"
}
