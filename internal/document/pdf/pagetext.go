package pdf

import "skillmcp/internal/document/pdf/wordbreak"

// PageText contains the text that was extracted from one page.
type PageText struct {
	Text string
	// IsScan reports that the page is mostly an image and has little or no text. A scan with an OCR layer is text.
	IsScan bool
	// Notes are sentences for the model about content that is not in Text, such as embedded files. Each one gives
	// a next step. Notes about the whole document are on its first page.
	Notes []string
}

// JoinDividedWords completes each word that is hyphenated at the end of a column or a page. pages are consecutive.
func JoinDividedWords(pages []Page) {
	for i := range pages {
		nextText := new(string)
		if i+1 < len(pages) {
			nextText = &pages[i+1].Text
		}
		pages[i].Text, *nextText = wordbreak.JoinAcrossParagraphs(pages[i].Text, *nextText)
	}
}
