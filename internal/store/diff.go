package store

import (
	"fmt"
	"iter"

	"skillmcp/internal/review"
	"skillmcp/internal/text"
)

// IsCompared reports whether c lists only the differences from a previous version.
func (c Change) IsCompared() bool { return c.oldVersion.Files != nil }

// IsOutside reports whether the file at name is not part of a served skill. For a removed file, it uses the previous version.
func (c Change) IsOutside(name string) bool {
	if file, exists := c.newVersion.Files[name]; exists {
		return file.IsOutside
	}
	return c.oldVersion.Files[name].IsOutside
}

// ListChangedLines calls [review.ListChangedLines] for an update. It is valid only during the call of the [ApproveFunc].
func (c Change) ListChangedLines(limit int) (lines []review.ChangedLine, totalCount int, isComplete bool) {
	if !c.IsCompared() {
		return nil, 0, true
	}
	return review.ListChangedLines(c.oldVersion, c.newVersion, c.Facts, limit)
}

// GenerateDiffs returns the unified diff of each changed file, those of the served skills first. For a new source, or one with selected
// skills, it only counts the other files, unless includesOutside is true.
// It is valid only during the call of the [ApproveFunc].
func (c Change) GenerateDiffs(includesOutside bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		var servedNames, outsideNames []string
		for _, name := range review.ListChangedFiles(c.oldVersion, c.newVersion) {
			if c.IsOutside(name) {
				outsideNames = append(outsideNames, name)
			} else {
				servedNames = append(servedNames, name)
			}
		}
		if includesOutside || c.IsCompared() && len(c.Source.Skills) == 0 {
			servedNames, outsideNames = append(servedNames, outsideNames...), nil
		}
		for _, name := range servedNames {
			if !yield(review.DiffFile(c.oldVersion, c.newVersion, name)) {
				return
			}
		}
		if outsideNames != nil {
			yield(fmt.Sprintf("\\ Not shown: %s outside the served skills. Pass --all to show them.\n", text.FormatCount(len(outsideNames), "file")))
		}
	}
}
