package e2e

import (
	"archive/zip"
	"encoding/xml"
	"html"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// officeReference is the content of an Office file according to a walk of its XML that shares no code with the extractor.
// It omits the numbers of an .xlsx file, whose display depends on their format.
type officeReference struct {
	words []string
	// rows has the words of each table row that has text in two cells or more.
	rows [][]string
}

type recallScore struct{ wordCount, keptWordCount, rowCount, keptRowCount int }

var (
	contentPartPattern = regexp.MustCompile(
		`^(content|word/(document|footnotes|endnotes|comments)|xl/(worksheets/\w+|comments\w*)|ppt/(slides|notesSlides)/\w+)\.xml$`)
	// A Chinese or Japanese character is one word.
	wordPattern = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]+|\p{Nd}+`)
	// htmlRowPattern matches a row of the HTML that pandoc writes for a complex table.
	htmlRowPattern = regexp.MustCompile(`(?s)<tr[ >].*?</tr>`)
	// inlineMarkupPattern matches the markup that can be inside a word.
	inlineMarkupPattern = regexp.MustCompile(`\*+|~~|\\|</?(u|em|strong|span|sub|sup|del|mark)\b[^>]*>|\x{AD}`)
)

func splitWords(text string) []string {
	return wordPattern.FindAllString(strings.ToLower(inlineMarkupPattern.ReplaceAllString(text, "")), -1)
}

func readOfficeReference(b *testing.B, path string) *officeReference {
	archive, err := zip.OpenReader(path)
	requireNoError(b, err)
	walker := &referenceWalker{}
	if part, err := archive.Open("xl/sharedStrings.xml"); err == nil {
		walker.walkPart(part)
	}
	reference := &officeReference{}
	for _, file := range archive.File {
		if contentPartPattern.MatchString(file.Name) {
			part, err := file.Open()
			requireNoError(b, err)
			reference.words = append(reference.words, splitWords(walker.walkPart(part))...)
		}
	}
	requireNoError(b, archive.Close())
	reference.rows = walker.rows
	return reference
}

type referenceWalker struct {
	decoder       *xml.Decoder
	sharedStrings []string
	rows          [][]string
}

func (w *referenceWalker) walkPart(part io.Reader) string {
	w.decoder = xml.NewDecoder(part)
	return w.walkElement(xml.StartElement{}, false)
}

// walkElement returns the text of an element. isText is true in an element whose character data is displayed.
func (w *referenceWalker) walkElement(element xml.StartElement, isText bool) string {
	name := element.Name.Local
	isSharedString := name == "c" && slices.Contains(element.Attr, xml.Attr{Name: xml.Name{Local: "t"}, Value: "s"})
	isText = isText || name == "t" || isSharedString || strings.HasSuffix(element.Name.Space, ":text:1.0") && (name == "p" || name == "h")
	var text strings.Builder
	cellCount := 0
	for {
		token, err := w.decoder.Token()
		if _, isEnd := token.(xml.EndElement); isEnd || err != nil {
			break
		}
		if data, isData := token.(xml.CharData); isData && isText {
			text.Write(data)
		} else if child, isStart := token.(xml.StartElement); isStart {
			// These have deleted text, readings, a second copy of a shape, or generated numbers and metadata.
			if slices.Contains([]string{"del", "moveFrom", "tracked-changes", "rt", "rPh", "ruby-text", "Fallback", "fld", "note-citation",
				"page-number", "date", "binary-data"}, child.Name.Local) {
				_ = w.decoder.Skip() // An error recurs at the next token.
			} else if childText := w.walkElement(child, isText); childText != "" {
				text.WriteString(childText)
				cellCount += min(len(strings.TrimSpace(childText)), 1)
			}
		}
	}
	switch name {
	case "si":
		w.sharedStrings = append(w.sharedStrings, text.String())
	case "tr", "row", "table-row":
		if words := splitWords(text.String()); cellCount > 1 && len(words) > 0 {
			w.rows = append(w.rows, words)
		}
	case "c":
		if index, err := strconv.Atoi(text.String()); isSharedString && err == nil && index < len(w.sharedStrings) {
			return w.sharedStrings[index] + " "
		}
		return text.String() + " "
	case "p", "h", "br", "cr", "tab", "s", "line-break", "noBreakHyphen", "comment", "creator":
		return " " + text.String() + " "
	}
	return text.String()
}

// addScore adds the score of a converter's output. A row is kept if one line has all its words in order.
func (r *officeReference) addScore(score recallScore, output string) recallScore {
	output = htmlRowPattern.ReplaceAllStringFunc(output, func(row string) string { return strings.ReplaceAll(row, "\n", " ") })
	wordCounts, linesByWord := map[string]int{}, map[string][][]string{}
	for line := range strings.Lines(html.UnescapeString(output)) {
		words := splitWords(line)
		for _, word := range words {
			wordCounts[word]++
			linesByWord[word] = append(linesByWord[word], words)
		}
	}
	for _, word := range r.words {
		if wordCounts[word]--; wordCounts[word] >= 0 {
			score.keptWordCount++
		}
	}
	for _, row := range r.rows {
		rarest := slices.MinFunc(row, func(a, b string) int { return len(linesByWord[a]) - len(linesByWord[b]) })
		if slices.ContainsFunc(linesByWord[rarest], func(line []string) bool { return isSubsequence(row, line) }) {
			score.keptRowCount++
		}
	}
	score.wordCount += len(r.words)
	score.rowCount += len(r.rows)
	return score
}

func isSubsequence(words, line []string) bool {
	for _, word := range line {
		if len(words) > 0 && word == words[0] {
			words = words[1:]
		}
	}
	return len(words) == 0
}
