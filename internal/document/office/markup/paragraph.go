package markup

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/document/office/container"
)

// Script is the vertical position of text.
type Script uint8

// The vertical positions.
const (
	Baseline Script = iota
	Superscript
	Subscript
)

// ParseScript converts the value of a vertAlign element.
func ParseScript(alignment string) Script {
	switch alignment {
	case "superscript":
		return Superscript
	case "subscript":
		return Subscript
	}
	return Baseline
}

// Style has the character properties that change the meaning of text. Bold and italic are not among them, because their markup would
// split the phrases that a search matches.
type Style struct {
	Link     string
	IsHidden bool
	IsStruck bool
	Script   Script
}

// HiddenPrefix precedes hidden text, and "]" follows it.
const HiddenPrefix = "[hidden: "

// softHyphen is removed, because it would split a word for a search.
const softHyphen = "\u00ad"

// minCountedSpanIndex is the first span of a paragraph that counts towards the limit on memory. The next paragraph reuses the spans.
const minCountedSpanIndex = 1000

// Paragraph builds the inline content of one paragraph at a time.
type Paragraph struct {
	archive *container.Archive
	text    []byte
	spans   []span
	out     []byte
}

// span is a range of Paragraph.text. Adjacent spans have different styles.
type span struct {
	start, end int
	style      Style
}

// NewParagraph returns an empty paragraph.
func NewParagraph(archive *container.Archive) *Paragraph { return &Paragraph{archive: archive} }

// IsEmpty reports whether nothing has been written since [Paragraph.Finish].
func (p *Paragraph) IsEmpty() bool { return len(p.text) == 0 }

// Write appends text of the document.
func (p *Paragraph) Write(text string, style Style) {
	if p.archive.IsPlainText {
		if style.IsHidden {
			p.archive.AddNote("Hidden text is not included.")
			return
		}
		if style.IsStruck && !p.archive.MarksStruckText {
			p.archive.AddNote("Struck-through text is included.")
		}
		style = Style{Script: style.Script, IsStruck: style.IsStruck && p.archive.MarksStruckText}
	}
	text = strings.ReplaceAll(text, softHyphen, "")
	if text == "" || !p.archive.ReserveText(len(text)) {
		return
	}
	start := len(p.text)
	p.text = append(p.text, text...)
	if last := len(p.spans) - 1; last >= 0 && p.spans[last].style == style {
		p.spans[last].end = len(p.text)
	} else if p.archive.ReserveText(len(style.Link) + 4) {
		if len(p.spans) >= minCountedSpanIndex {
			p.archive.ReserveMemory(container.ObjectSize)
		}
		p.spans = append(p.spans, span{start: start, end: len(p.text), style: style})
	}
}

// WriteMarkup appends generated text, such as a footnote mark, which plain text omits.
func (p *Paragraph) WriteMarkup(text string, style Style) {
	if !p.archive.IsPlainText {
		p.Write(text, Style{Link: style.Link, IsHidden: style.IsHidden})
	}
}

// WriteEquation appends an equation in linear form.
func (p *Paragraph) WriteEquation(equation string, style Style) {
	if equation = strings.TrimSpace(equation); equation != "" {
		p.WriteMarkup("$", style)
		p.Write(equation, Style{Link: style.Link, IsHidden: style.IsHidden})
		p.WriteMarkup("$", style)
	}
}

// Finish returns the content without surrounding ASCII white space, and empties the paragraph.
func (p *Paragraph) Finish() string {
	p.out = p.out[:0]
	p.renderSpans(p.spans, linkLayer)
	p.text, p.spans = p.text[:0], p.spans[:0]
	if len(bytes.TrimSpace(p.out)) == 0 {
		return ""
	}
	return string(bytes.Trim(p.out, " \t\r\n"))
}

// The properties of a style, from the outermost markup to the innermost.
const (
	linkLayer = iota
	hiddenLayer
	struckLayer
	scriptLayer
)

// getDelimiters returns the markup around text that has the property of layer.
func (s Style) getDelimiters(layer int) (opening, closing string) {
	switch {
	case layer == linkLayer && s.Link != "":
		return "[", s.Link
	case layer == hiddenLayer && s.IsHidden:
		return HiddenPrefix, "]"
	case layer == struckLayer && s.IsStruck:
		return "~~", "~~"
	}
	return "", ""
}

// renderSpans groups the spans that agree in the property of layer, and renders each group with the remaining layers.
func (p *Paragraph) renderSpans(spans []span, layer int) {
	if layer == scriptLayer {
		for _, span := range spans {
			p.renderScript(span)
		}
		return
	}
	for len(spans) > 0 {
		opening, closing := spans[0].style.getDelimiters(layer)
		count := 1
		for ; count < len(spans); count++ {
			if _, next := spans[count].style.getDelimiters(layer); next != closing {
				break
			}
		}
		start := len(p.out)
		p.renderSpans(spans[:count], layer+1)
		spans = spans[count:]
		if opening == "" {
			continue
		}
		content := bytes.TrimSpace(p.out[start:])
		if layer == linkLayer {
			if isSameAddress(string(content), closing) {
				continue
			}
			closing = "](" + strings.ReplaceAll(closing, " ", "%20") + ")"
		}
		if len(content) > 0 {
			start = len(p.out) - len(bytes.TrimLeftFunc(p.out[start:], unicode.IsSpace))
			p.out = slices.Insert(p.out, start+len(content), []byte(closing)...)
			p.out = slices.Insert(p.out, start, []byte(opening)...)
		}
	}
}

func isSameAddress(text, link string) bool {
	return strings.TrimSuffix(text, "/") == strings.TrimSuffix(strings.TrimPrefix(link, "mailto:"), "/")
}

// renderScript writes a superscript as 10^6, and a subscript after a digit as 101_2, so that neither becomes part of a number.
// Other subscripts, as in CO2, and ordinal suffixes stay in their word, so that a search finds it.
func (p *Paragraph) renderScript(span span) {
	text := p.text[span.start:span.end]
	if span.style.Script == Baseline {
		p.out = append(p.out, text...)
		return
	}
	content := bytes.TrimSpace(text)
	previous, _ := utf8.DecodeLastRune(p.out)
	operator := byte('^')
	if span.style.Script == Subscript {
		operator = '_'
	}
	if !bytes.ContainsFunc(content, isAlphanumeric) || operator == '_' && !unicode.IsDigit(previous) ||
		slices.Contains([]string{"st", "nd", "rd", "th", "er", "ère", "ème"}, string(content)) {
		p.out = append(p.out, text...)
		return
	}
	start := span.start + bytes.Index(text, content)
	end := start + len(content)
	next, _ := utf8.DecodeRune(p.text[end:])
	p.out = append(append(p.out, p.text[span.start:start]...), operator)
	if isAlphanumeric(next) || bytes.ContainsFunc(bytes.TrimLeft(content, "-−+"), func(r rune) bool { return !isAlphanumeric(r) }) {
		p.out = append(append(append(p.out, '('), content...), ')')
	} else {
		p.out = append(p.out, content...)
	}
	p.out = append(p.out, p.text[end:span.end]...)
}

func isAlphanumeric(character rune) bool {
	return unicode.IsLetter(character) || unicode.IsDigit(character)
}
