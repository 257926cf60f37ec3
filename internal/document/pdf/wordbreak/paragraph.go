package wordbreak

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const paragraphSeparator = "\n\n"

// maxParagraphDistance allows for footnotes, a footer, a header and a figure between the parts of a word.
const maxParagraphDistance = 6

// JoinAcrossParagraphs returns the Markdown texts page and nextPage, with the rest of each word that is hyphenated at the end of
// a paragraph of page moved to that paragraph. The rest is the first word of the next paragraph that starts in lowercase.
func JoinAcrossParagraphs(page, nextPage string) (joinedPage, joinedNextPage string) {
	if !strings.HasSuffix(page, "-") && !strings.Contains(page, "-"+paragraphSeparator) {
		return page, nextPage
	}
	paragraphs := strings.Split(page, paragraphSeparator)
	count := len(paragraphs)
	paragraphs = append(paragraphs, strings.SplitN(nextPage, paragraphSeparator, maxParagraphDistance+1)...)
	var words Vocabulary
	isInListing := false
	for i, paragraph := range paragraphs[:count] {
		isInListing = isInListing != (strings.Count(paragraph, "```")%2 == 1)
		stem, hasHyphen := strings.CutSuffix(paragraph, "-")
		before := strings.TrimRightFunc(stem, unicode.IsLetter)
		if !hasHyphen || isInListing || len(stem)-len(before) < 2 || !strings.Contains(before, " ") {
			continue
		}
		next := findContinuation(paragraphs[i+1:])
		if next == nil {
			continue
		}
		if words == nil {
			words = Vocabulary{}
			for line := range strings.Lines(page + "\n" + nextPage) {
				words.AddLine(line)
			}
		}
		word := (*next)[:strings.IndexAny(*next+" ", " \n")]
		after := strings.TrimLeftFunc(word, unicode.IsLetter)
		head, tail := stem[len(before):], word[:len(word)-len(after)]
		if words.IsSuspendedHyphen(head, tail) || word == nextPage { // An empty page would be reported as a scan.
			continue
		}
		if words.IsDividedWord(head, tail, strings.HasSuffix(before, "-") || strings.HasPrefix(after, "-")) {
			paragraph = stem
		}
		paragraphs[i] = paragraph + word
		*next = strings.TrimLeft((*next)[len(word):], " \n")
	}
	return strings.Join(paragraphs[:count], paragraphSeparator), strings.Join(paragraphs[count:], paragraphSeparator)
}

// findContinuation returns the first of paragraphs that starts with a lowercase word and continues a sentence, or nil.
func findContinuation(paragraphs []string) *string {
	for i, paragraph := range paragraphs[:min(len(paragraphs), maxParagraphDistance)] {
		if strings.HasPrefix(paragraph, "```") {
			return nil
		}
		first, _ := utf8.DecodeRuneInString(paragraph)
		word, _, hasSpace := strings.Cut(paragraph, " ")
		isPageNumber := strings.Trim(word, "ivxl") == ""
		isWord := len(word) > 1 && !strings.ContainsAny(strings.TrimRight(word, ".,;:!?)"), "./@_[~0123456789")
		if unicode.IsLower(first) && isWord && !isPageNumber && (hasSpace || strings.HasSuffix(word, ".")) {
			return &paragraphs[i]
		}
	}
	return nil
}
