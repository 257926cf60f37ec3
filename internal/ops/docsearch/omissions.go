package docsearch

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

const (
	// maxProblemsSize limits the bytes of the lines that give a cause, and maxNamesSize those of a list of names.
	maxProblemsSize, maxNamesSize = 3000, 1000
	// maxNamesPerType is the largest number of files of one unsearched type that are named instead of counted.
	maxNamesPerType = 3
	// maxNamedFiles is the largest number of files of unsearched types that are all named.
	maxNamedFiles = 20
)

// omission is a file or directory that is not searched, or only in part. name is its path in citations.
type omission struct{ name, cause string }

// formatOmissions returns the paragraphs that name what was not searched in c. failures lists the documents that could not be read.
func (c *collection) formatOmissions(failures []omission) (paragraphs []string) {
	if failures = slices.Concat(c.listingFailures, failures); len(failures) > 0 {
		heading := "Not searched, or only in part: " + text.FormatCount(len(failures), "file")
		paragraphs = append(paragraphs, heading+"\n"+c.formatFailures(failures))
	}
	if c.otherFiles != nil {
		heading := "Not searched because of their type: " + text.FormatCount(len(c.otherFiles), "file")
		paragraphs = append(paragraphs, heading+". To search a text file, give it as dir_path.\n"+c.formatOtherFiles())
	}
	if c.excludedPaths != nil {
		paragraphs = append(paragraphs, "Searched only if given as dir_path: "+joinWithinLimit(c.shortenNames(c.excludedPaths), maxNamesSize/4))
	}
	return paragraphs
}

// formatFailures returns one line for each cause in failures. Past maxProblemsSize, it gives only the names.
func (c *collection) formatFailures(failures []omission) string {
	var causes []string
	namesByCause := map[string][]string{}
	for _, failure := range failures {
		cause := text.Truncate(text.CollapseWhitespace(failure.cause), 500)
		if namesByCause[cause] == nil {
			causes = append(causes, cause)
		}
		namesByCause[cause] = append(namesByCause[cause], text.FormatPath(failure.name))
	}
	var lines, otherNames []string
	size := 0
	for _, cause := range causes {
		if size > maxProblemsSize {
			otherNames = append(otherNames, namesByCause[cause]...)
			continue
		}
		line := "- " + joinWithinLimit(namesByCause[cause], maxNamesSize) + ": " + cause
		lines = append(lines, line)
		size += len(line)
	}
	if otherNames != nil {
		lines = append(lines, "- "+joinWithinLimit(c.shortenNames(otherNames), maxNamesSize)+": read_file gives the cause")
	}
	return strings.Join(lines, "\n")
}

// formatOtherFiles names c.otherFiles. If they are many, it counts the files of each frequent type, which come first.
func (c *collection) formatOtherFiles() string {
	names := c.shortenNames(c.otherFiles)
	if len(names) <= maxNamedFiles {
		return joinWithinLimit(names, maxNamesSize)
	}
	namesByType := map[string][]string{}
	for _, name := range names {
		extension := cmp.Or(strings.ToLower(filepath.Ext(name)), "without extension")
		namesByType[extension] = append(namesByType[extension], name)
	}
	compareTypes := func(a, b string) int { return cmp.Or(len(namesByType[b])-len(namesByType[a]), strings.Compare(a, b)) }
	var items []string
	for _, extension := range slices.SortedFunc(maps.Keys(namesByType), compareTypes) {
		if count := len(namesByType[extension]); count > maxNamesPerType {
			items = append(items, fmt.Sprint(count, " ", extension))
		} else {
			items = append(items, namesByType[extension]...)
		}
	}
	return joinWithinLimit(items, maxNamesSize)
}

// shortenNames returns names relative to the root of c, and printable.
func (c *collection) shortenNames(names []string) []string {
	shortNames := make([]string, len(names))
	for i, name := range names {
		shortNames[i] = text.FormatPath(strings.TrimPrefix(name, c.name+string(filepath.Separator)))
	}
	return shortNames
}

// joinWithinLimit joins items with commas. It counts the items that follow the first maxSize bytes.
func joinWithinLimit(items []string, maxSize int) string {
	size := 0
	for i, item := range items {
		if size > maxSize {
			return fmt.Sprintf("%s and %d more", strings.Join(items[:i], ", "), len(items)-i)
		}
		size += len(item) + len(", ")
	}
	return strings.Join(items, ", ")
}
