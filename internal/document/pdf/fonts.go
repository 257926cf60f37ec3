//go:build cgo

package pdf

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// script identifies a CJK writing system by MuPDF's number for its Adobe character collection.
type script int

const (
	noScript script = iota - 1
	traditionalChinese
	simplifiedChinese
	japanese
	korean
)

var scripts = [...]struct {
	name string
	// sample contains the characters for which a font for the script must have glyphs.
	sample string
	// notoFaceIndex is the index of the script's face in a Noto font collection.
	notoFaceIndex int
	// fontNames contains keywords from the file names of common fonts, in order of preference.
	fontNames string
}{
	traditionalChinese: {"Chinese", "中體繁", 3, "notosanstc notoseriftc msjh mingliu stheiti songti wqy uming"},
	simplifiedChinese:  {"Chinese", "中简这", 2, "notosanssc notoserifsc msyh simsun simhei stheiti songti wqy uming"},
	japanese:           {"Japanese", "あア込働", 0, "notosansjp notoserifjp w3. ipa takao yugoth yumin msgothic msmincho meiryo"},
	korean:             {"Korean", "한글", 1, "notosanskr notoserifkr nanumgothic. nanummyeongjo. malgun. batang applesdgothic applemyungjo"},
}

// nonCJKFontNames contains keywords from the file names of common fonts for all other scripts, in order of preference.
const nonCJKFontNames = "notosans- dejavusans. dejavuserif. liberationsans- arial. segoeui. seguisym. tahoma. notosans"

var cjkLetters = []*unicode.RangeTable{unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo}

// isCJK reports whether r is a CJK letter, punctuation mark, unit symbol or full-width form.
func isCJK(r rune) bool {
	return unicode.In(r, cjkLetters...) || 0x3000 <= r && r <= 0x33FF || 0xFF00 <= r && r <= 0xFFEF
}

// detectScript returns the CJK script of text, which is set in the font fontName, or noScript.
// The CJK languages use different glyphs for the same characters, so font selection depends on the script.
func detectScript(fontName, text string) script {
	containsAny := func(tables ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, tables...) })
	}
	switch {
	case containsAny(unicode.Hangul):
		return korean
	case containsAny(unicode.Hiragana, unicode.Katakana):
		return japanese
	case !strings.ContainsFunc(text, isCJK):
		return noScript
	}
	fileName := strings.NewReplacer("-", "", " ", "").Replace(fontName) + "."
	for _, s := range []script{japanese, korean, simplifiedChinese, traditionalChinese} {
		if findKeywordIndex(fileName, scripts[s].fontNames) >= 0 {
			return s
		}
	}
	return simplifiedChinese // Simplified Chinese fonts have the widest character coverage.
}

// findKeywordIndex returns the index of the first of the space-separated keywords that name contains, ignoring case, or -1.
func findKeywordIndex(name, keywords string) int {
	name = strings.ToLower(name)
	return slices.IndexFunc(strings.Fields(keywords), func(keyword string) bool { return strings.Contains(name, keyword) })
}

// fontCache finds and caches installed fonts. All documents of a worker share one fontCache.
type fontCache struct {
	dirs []string

	mu                    sync.Mutex // guards the fields below
	files                 []string
	facesByPath           map[string]face // the font files that are in use
	facesByStyle          map[fontStyle]face
	unavailableCharacters map[rune]bool // a negative cache of the characters for which no font has a glyph
}

type fontStyle struct {
	script  script
	isSerif bool
}

func newFontCache(dirs []string) *fontCache {
	return &fontCache{
		dirs: dirs, facesByPath: map[string]face{}, facesByStyle: map[fontStyle]face{}, unavailableCharacters: map[rune]bool{},
	}
}

// findScriptFace returns the highest-ranked face for style that covers the script's sample, or an empty face if none is installed.
// It uses d to open fonts.
func (c *fontCache) findScriptFace(d *document, style fontStyle) face {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, isCached := c.facesByStyle[style]; !isCached {
		c.facesByStyle[style] = face{}
		c.searchFaces(d, style, func(candidate face, opened font) (isUsed, isDone bool) {
			if strings.ContainsFunc(scripts[style.script].sample, func(r rune) bool { return !d.hasGlyph(opened, r) }) {
				return false, false
			}
			c.facesByStyle[style] = candidate
			return true, true
		})
	}
	return c.facesByStyle[style]
}

// findCoveringFaces returns the highest-ranked faces for style that cover characters.
// uncovered contains the characters that no installed font covers.
func (c *fontCache) findCoveringFaces(d *document, characters []rune, style fontStyle) (faces []face, uncovered []rune) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var remaining []rune
	for _, r := range characters {
		// A private-use character has an unrelated glyph in another font.
		if c.unavailableCharacters[r] || unicode.Is(unicode.Co, r) {
			uncovered = append(uncovered, r)
		} else {
			remaining = append(remaining, r)
		}
	}
	if remaining != nil {
		c.searchFaces(d, style, func(candidate face, opened font) (isUsed, isDone bool) {
			previousCount := len(remaining)
			remaining = slices.DeleteFunc(remaining, func(r rune) bool { return d.hasGlyph(opened, r) })
			isUsed = len(remaining) < previousCount
			if isUsed {
				faces = append(faces, candidate)
			}
			return isUsed, len(remaining) == 0
		})
	}
	for _, r := range remaining {
		c.unavailableCharacters[r] = true
	}
	return faces, append(uncovered, remaining...)
}

// searchFaces calls visit for each installed font, starting with the best match for style, until visit returns isDone.
// A font file is cached in memory only if visit returns isUsed. The caller must hold c.mu.
func (c *fontCache) searchFaces(d *document, style fontStyle, visit func(face, font) (isUsed, isDone bool)) {
	if c.files == nil {
		c.files = listFontFiles(c.dirs)
	}
	ranks := map[string][]int{}
	for _, path := range c.files {
		ranks[path] = rankFontFile(path, style)
	}
	compareRanks := func(a, b string) int { return slices.Compare(ranks[a], ranks[b]) }
	for _, path := range slices.SortedStableFunc(slices.Values(c.files), compareRanks) {
		candidate, isCached := c.facesByPath[path]
		if !isCached {
			candidate = readFace(path)
		}
		index := 0
		name := strings.ToLower(filepath.Base(path))
		if style.script != noScript && strings.HasSuffix(name, ".ttc") && strings.HasPrefix(name, "noto") {
			index = scripts[style.script].notoFaceIndex
		}
		candidate = selectFace(candidate, index)
		opened := d.openFont(candidate)
		isUsed, isDone := visit(candidate, opened)
		d.closeFont(opened)
		if isUsed {
			c.facesByPath[path] = candidate
		} else if !isCached {
			freeFace(candidate)
		}
		if isDone {
			return
		}
	}
}

// rankFontFile returns a sort key for the font at path, based on its file name. A lower key is a better match for style.
// The criteria, in order, are: a common font, a regular weight, the serif style, and the order of the common fonts.
func rankFontFile(path string, style fontStyle) []int {
	findKeyword := func(keywords string) int { return findKeywordIndex(filepath.Base(path), keywords) }
	penalties := map[bool]int{true: 1}
	commonIndex := findKeyword(nonCJKFontNames)
	if style.script != noScript {
		commonIndex = findKeyword("cjk- " + scripts[style.script].fontNames + " cjk sourcehan fallback unicode")
	}
	isVariant := findKeyword("bold black heavy light thin medium mono italic oblique") >= 0
	isSerif := findKeyword("serif mincho 明朝 ipam ipaexm yumin ming song simsun myeongjo myungjo batang") >= 0
	return []int{penalties[commonIndex < 0], penalties[isVariant], penalties[isSerif != style.isSerif], commonIndex}
}
