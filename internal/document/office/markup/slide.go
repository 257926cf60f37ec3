package markup

import (
	"slices"
	"strings"

	"skillmcp/internal/document/office/container"
)

// Slide is the content of a slide.
type Slide struct {
	IsHidden bool
	Title    []Block
	Frames   []Frame
	Notes    []Block
	// Extras has labeled content that follows the frames, such as comments.
	Extras []Block
}

// ToSection returns the title, the frames in reading order, the extras and the speaker notes.
func (s Slide) ToSection(archive *container.Archive, number int) Section {
	const maxNameLength = 100
	var blocks []Block
	if s.IsHidden && !archive.IsPlainText {
		blocks = append(blocks, Block{Text: "[Hidden slide]"})
	}
	title := strings.ReplaceAll(JoinText(s.Title, " "), "\n", " ")
	if title != "" {
		blocks = append(blocks, Block{Text: title, HeadingLevel: 1})
	}
	// The name is printed in citations. The heading has the whole title.
	if characters := []rune(title); len(characters) > maxNameLength {
		title = string(characters[:maxNameLength]) + "…"
	}
	blocks = slices.Concat(blocks, ArrangeFrames(s.Frames), s.Extras, AddPrefix(archive, "Speaker notes: ", s.Notes))
	return Section{Number: number, Name: title, Blocks: blocks}
}
