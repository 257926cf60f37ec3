//go:build cgo

package pdf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// substituteFont is the state of one font that a document uses but does not embed.
// MuPDF loads one installed font instead, and fallbackFonts supply the glyphs that the installed font lacks.
type substituteFont struct {
	name          string
	script        script
	isSerif       bool
	fallbackFonts []font
	// missingCharacters contains the characters of the loaded page for which no loaded font has a glyph.
	missingCharacters map[rune]bool
	// usesGlyphIDs is true if the character codes are glyph IDs, which only the font's Unicode map can identify.
	usesGlyphIDs bool
	// hasCJKCollection is true if MuPDF has identified the font as Chinese, Japanese or Korean.
	hasCJKCollection bool
	// isUnmapped is true if the character codes cannot be mapped to Unicode.
	isUnmapped bool
}

// truncateFontName returns the prefix of name that MuPDF stores.
func truncateFontName(name string) string { return name[:min(len(name), 31)] }

// loadSubstituteFont records that the font name is not embedded, and returns an installed face for the script s.
// If s is not a CJK script, it returns an empty face, and MuPDF uses one of its built-in Latin fonts.
func (d *document) loadSubstituteFont(name string, s script, isSerif bool) face {
	substitute := d.substitutes[truncateFontName(name)]
	if substitute == nil {
		substitute = &substituteFont{name: name, script: noScript, missingCharacters: map[rune]bool{}}
		d.substitutes[truncateFontName(name)] = substitute
	}
	if s < 0 || int(s) >= len(scripts) {
		return face{}
	}
	substitute.script = s
	substitute.hasCJKCollection = true
	return d.fonts.findScriptFace(d, fontStyle{s, isSerif})
}

// handleFontWarning sets usesGlyphIDs on the font that message names, if message is MuPDF's identity encoding warning.
// MuPDF reports this condition only in the text of the warning.
func (d *document) handleFontWarning(message string) {
	details, ok := strings.CutPrefix(message, "non-embedded font using identity encoding: ")
	name, mapping, _ := strings.Cut(details, " (mapping via ")
	if substitute := d.substitutes[truncateFontName(name)]; ok && substitute != nil {
		substitute.usesGlyphIDs = true
		// TrueType-UCS2 is MuPDF's default for a font without a Unicode map.
		substitute.isUnmapped = substitute.isUnmapped || mapping == "TrueType-UCS2)"
	}
}

// findFallbackFont returns a loaded font with a glyph for character, or records character as missing and returns nil.
// It is called for each character that has no glyph in the font name, for which MuPDF has loaded primary.
func (d *document) findFallbackFont(name string, primary font, character rune, isSerif bool) font {
	substitute := d.substitutes[name]
	switch {
	case substitute == nil, unicode.IsSpace(character), unicode.In(character, unicode.Cc, unicode.Cf, unicode.Variation_Selector):
		return nil
	case character == unicode.ReplacementChar:
		substitute.isUnmapped = substitute.isUnmapped || substitute.usesGlyphIDs
		return nil
	case d.hasGlyph(primary, character): // For example, primary contains the glyphs for the components of a ligature.
		return primary
	}
	for _, fallback := range substitute.fallbackFonts {
		if d.hasGlyph(fallback, character) {
			return fallback
		}
	}
	substitute.missingCharacters[character] = true
	substitute.isSerif = isSerif
	return nil
}

// loadFallbackFonts loads fonts for the characters that were missing when the page was rendered.
// needsRender is true if any font was loaded, in which case the page must be rendered again.
// Otherwise missing contains the characters for which no installed font has a glyph.
func (d *document) loadFallbackFonts() (needsRender bool, missing string, err error) {
	for _, substitute := range d.substitutes {
		if len(substitute.missingCharacters) == 0 {
			continue
		}
		characters := slices.Sorted(maps.Keys(substitute.missingCharacters))
		clear(substitute.missingCharacters)
		if substitute.script == noScript {
			substitute.script = detectScript(substitute.name, string(characters))
		}
		style := fontStyle{substitute.script, substitute.isSerif}
		faces, uncovered := d.fonts.findCoveringFaces(d, characters, style)
		for _, found := range faces {
			substitute.fallbackFonts = append(substitute.fallbackFonts, d.getCachedFont(found))
			needsRender = true
		}
		if slices.ContainsFunc(uncovered, isCJK) && d.fonts.findScriptFace(d, style).data == nil {
			return false, "", fmt.Errorf("page %d has %s text whose font is not embedded, and %w; the user can install %s. "+
				"read_file returns the text", d.pageNumber, scripts[style.script].name, ErrFontMissing, DescribeFontToInstall())
		}
		missing += string(uncovered)
	}
	return needsRender, missing, nil
}

// listUnmappedFonts returns the names of the loaded fonts whose character codes cannot be mapped to Unicode.
// It detects a Shift-JIS font from the text of the loaded page.
func (d *document) listUnmappedFonts() (names []string) {
	hasMisdecodedText := sync.OnceValue(func() bool {
		text, _ := d.extractText() // An unreadable page has already been reported.
		return strings.ContainsAny(text.Text, shiftJISLeadBytes)
	})
	for _, substitute := range d.substitutes {
		// MuPDF renders the character codes of a symbol or Shift-JIS font as Latin letters.
		if !substitute.isUnmapped && !substitute.usesGlyphIDs && !substitute.hasCJKCollection {
			mayBeShiftJIS := !utf8.ValidString(substitute.name) || findKeywordIndex(substitute.name, shiftJISFonts) >= 0
			substitute.isUnmapped = findKeywordIndex(substitute.name, symbolFonts) >= 0 || mayBeShiftJIS && hasMisdecodedText()
		}
		if substitute.isUnmapped {
			names = append(names, escapePDFName(substitute.name))
		}
	}
	return names
}

// These constants are lists of keywords that occur in font names.
const (
	symbolFonts   = "wingding webding marlett"
	shiftJISFonts = "ms-gothic ms-pgothic ms-mincho ms-pmincho msgothic msmincho"
)

// shiftJISLeadBytes contains the characters that result from decoding Shift-JIS lead bytes as Latin text.
const shiftJISLeadBytes = "‚ƒˆ‰Š‹ŒŽ‘’“”•–—˜"

// escapePDFName returns name unchanged if it is valid UTF-8, and otherwise in the #XX escape syntax of PDF names.
func escapePDFName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return "#" + strings.ReplaceAll(fmt.Sprintf("% X", name), " ", "#")
}
