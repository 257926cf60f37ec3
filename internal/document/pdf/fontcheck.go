package pdf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
)

// ErrFontMissing matches the error of [Renderer.Render] for CJK text whose font is neither embedded nor installed.
var ErrFontMissing = errors.New("no suitable font is installed")

// DescribeFontToInstall returns the name of a font that resolves [ErrFontMissing], and its source on this system.
func DescribeFontToInstall() string {
	switch runtime.GOOS {
	case "darwin":
		return "Noto Sans CJK (brew install --cask font-noto-sans-cjk)"
	case "windows":
		return "Noto Sans CJK, or the supplemental fonts of the language under Optional features in the Windows settings"
	}
	return "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu, google-noto-sans-cjk-fonts on Fedora)"
}

// FontCheck tests whether text in one language can be rendered from a PDF that embeds no font.
type FontCheck struct {
	Language             string
	collection, encoding string
	character            rune
}

// FontChecks contains one check for each language whose fonts are often not embedded.
var FontChecks = []FontCheck{
	{"Japanese", "Japan1", "UniJIS", 'あ'},
	{"Chinese", "GB1", "UniGB", '这'},
	{"Korean", "Korea1", "UniKS", '한'},
}

// fontCheckPDF is the format string for a PDF with one character. It omits the cross-reference table, which MuPDF rebuilds.
const fontCheckPDF = `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 20 20]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <</Length 24>> stream
BT /F 9 Tf <%X> Tj ET
endstream endobj
5 0 obj <</Type/Font/Subtype/Type0/BaseFont/Trial/Encoding/%s-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/Trial
/CIDSystemInfo<</Registry(Adobe)/Ordering(%s)/Supplement 0>>/FontDescriptor<</Type/FontDescriptor/FontName/Trial/Flags 4>>>>]>> endobj
trailer <</Root 1 0 R>>
`

// Run renders a temporary PDF that contains c.character, using r and options.
func (c FontCheck) Run(ctx context.Context, r *Renderer, options Options) error {
	file, err := os.CreateTemp(r.env.TempDir, "skillmcp-*.pdf")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	defer file.Close()
	if _, err := fmt.Fprintf(file, fontCheckPDF, c.character, c.encoding, c.collection); err != nil {
		return err
	}
	return r.Render(ctx, file, options, func(Page) error { return nil })
}
