package markup

import (
	"strings"

	"skillmcp/internal/document/office/container"
)

// TrackedChangesNote is the note for a document with tracked changes.
const TrackedChangesNote = "The document has tracked changes. The text is shown as if all of them were accepted."

// FormatPlaceholder returns the text that stands for an object, such as "[Image: A map]". description can be empty.
func FormatPlaceholder(objectType, description string) string {
	if description = strings.Join(strings.Fields(description), " "); description == "" {
		return "[" + objectType + "]"
	}
	return "[" + objectType + ": " + description + "]"
}

// FormatEmbeddedObject returns the placeholder of an object whose content is not extracted, and adds a note about it.
// application and part can be empty.
func FormatEmbeddedObject(archive *container.Archive, application, part string) string {
	archive.AddOmission("The content of each [Embedded object] is not included. To read one, extract the part that it names with unzip.")
	return FormatPlaceholder("Embedded object", application+" "+part)
}

// FormatCommentPrefix returns the text that precedes a comment. anchor, such as " on B2", and author can be empty.
func FormatCommentPrefix(anchor, author string) string {
	if author != "" {
		author = " by " + author
	}
	return "Comment" + anchor + author + ": "
}

// FormatCheckBox returns the character for the state of a check box.
func FormatCheckBox(isChecked bool) string {
	if isChecked {
		return "☒"
	}
	return "☐"
}

// FormatBullet returns the label of an item whose bullet is character. A check box is kept, because it has a state.
func FormatBullet(character string) string {
	if character == "☐" || character == "☑" || character == "☒" {
		return Bullet + " " + character
	}
	return Bullet
}

// MarkHidden labels the content of a hidden object, such as a "shape". Plain text omits that content.
func MarkHidden(archive *container.Archive, objectType string, blocks []Block) []Block {
	if archive.IsPlainText {
		return nil
	}
	return AddPrefix(archive, "[Hidden "+objectType+"] ", blocks)
}

// DescribeChart returns the placeholder of a chart and the tables of its data. Plain text has only the titles.
func DescribeChart(archive *container.Archive, titles []string, tables []Block) []Block {
	if archive.IsPlainText {
		return NewTextCell(strings.Join(titles, "\n")).Blocks
	}
	for _, block := range tables {
		block.Table.IsChartData = true
	}
	archive.ReserveEntry()
	return append([]Block{{Text: FormatPlaceholder("Chart", strings.Join(titles, "; "))}}, tables...)
}
