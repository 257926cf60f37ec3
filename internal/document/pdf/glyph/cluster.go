package glyph

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// SoftHyphen marks a position at which a word may be divided.
const SoftHyphen = '\u00AD'

// BuildClusters returns one glyph for each cluster of characters, in standard code points. It reuses the array of glyphs.
// A space becomes the flag HasSpaceBefore of the next glyph.
func BuildClusters(glyphs []Glyph, replacements []Replacement) []Glyph {
	for _, replacement := range replacements {
		replaceText(glyphs[replacement.Start:replacement.End], replacement.Text)
	}
	isJapanese := sync.OnceValue(func() bool { return ContainsCharacter(glyphs, IsKana) })
	clusters := glyphs[:0]
	hasSpace, hasOnlyASCII := false, true
	for i := range glyphs {
		g := &glyphs[i]
		if g.Character == ' ' && g.Suffix == "" && !g.IsContinuation {
			hasSpace = true
			continue
		}
		if needsNormalization(g.Character) || g.Suffix != "" {
			g.SetText(normalizeText(g.GetText(), isJapanese))
		}
		var previous *Glyph
		if len(clusters) > 0 && !hasSpace {
			previous = &clusters[len(clusters)-1]
		}
		switch {
		case isPlainASCII(g.Character) && !g.IsContinuation && (previous == nil || isPlainASCII(previous.Character)):
			clusters = clusters[:len(clusters)+1] // append would copy the glyph twice.
			clusters[len(clusters)-1] = *g
			clusters[len(clusters)-1].HasSpaceBefore = hasSpace
			hasSpace = false
		case g.Character == removedCharacter, isIgnorable(g.Character) && g.Suffix == "":
		case g.Character == SoftHyphen && isUndrawnHyphen(g, glyphs[i+1:]):
		case g.IsContinuation && previous != nil:
			previous.Suffix += g.GetText()
		case g.Suffix == "" && unicode.IsSpace(g.Character):
			hasSpace = true
		case IsMark(g.Character) && attachMark(g, previous, glyphs[i+1:]):
		case previous != nil && (attachAccent(previous, g) || attachAccent(g, previous)):
		default:
			g.HasSpaceBefore = hasSpace
			hasSpace, hasOnlyASCII = false, false
			clusters = clusters[:len(clusters)+1]
			clusters[len(clusters)-1] = *g
		}
	}
	if !hasOnlyASCII {
		reorderPrebaseVowels(clusters)
	}
	return clusters
}

// isUndrawnHyphen reports whether the soft hyphen g takes no space before following. If a hyphen is drawn there, it becomes soft.
func isUndrawnHyphen(g *Glyph, following []Glyph) bool {
	if len(following) == 0 {
		return false
	}
	next := &following[0]
	along, below := g.GetOffset(next)
	isUndrawn := Abs(below) < 0.1*g.Size && Abs(along) < 0.1*g.Size
	if isUndrawn && IsHyphen(next.Character) {
		next.Character = SoftHyphen
	}
	return isUndrawn
}

// removedCharacter is the character of a glyph whose text has moved to another glyph.
const removedCharacter = -1

// isPlainASCII reports whether r is a printable ASCII character that is never part of a cluster. Most characters are.
func isPlainASCII(r rune) bool { return r > ' ' && r <= '~' && r != '`' }

// ContainsCharacter reports whether glyphs have a non-ASCII character that satisfies isMatch.
func ContainsCharacter(glyphs []Glyph, isMatch func(rune) bool) bool {
	for i := range glyphs {
		if r := glyphs[i].Character; r > unicode.MaxASCII && isMatch(r) {
			return true
		}
	}
	return false
}

func isIgnorable(r rune) bool {
	return r < ' ' && !unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' || r >= '\u200E' && unicode.Is(unicode.Bidi_Control, r)
}

// IsMark reports whether r is a combining character that takes no space.
func IsMark(r rune) bool {
	return r >= 0x300 && !IsUnspaced(r) && unicode.Is(unicode.Mn, r) || r == 0x3099 || r == 0x309A
}

// replaceText makes text the text of glyphs. The glyphs that already match the start or the end of text keep their positions.
func replaceText(glyphs []Glyph, text string) {
	const maxClusterGlyphs = 8
	if len(glyphs) > maxClusterGlyphs {
		for len(glyphs) > 1 && len(text) > utf8.UTFMax && trimMatch(&text, glyphs[0].Character, strings.CutPrefix) {
			glyphs = glyphs[1:]
		}
		for len(glyphs) > 1 && len(text) > utf8.UTFMax && trimMatch(&text, glyphs[len(glyphs)-1].Character, strings.CutSuffix) {
			glyphs = glyphs[:len(glyphs)-1]
		}
	}
	if len(glyphs) == 0 || strings.ContainsRune(text, utf8.RuneError) || text == "" && len(glyphs) > maxClusterGlyphs {
		return
	}
	if text == "" && len(glyphs) == 1 && IsHyphen(glyphs[0].Character) {
		text = string(SoftHyphen)
	}
	// The widest glyph is the base, whose baseline the cluster takes. A mark can be above or below that line.
	cluster := glyphs[0]
	for _, g := range glyphs {
		if cluster.Advance < 0.1*cluster.Size && g.Advance > cluster.Advance {
			cluster = g
		}
	}
	var left, right float32 = 0, cluster.Advance
	for i := range glyphs {
		if along, below := cluster.GetOffset(&glyphs[i]); Abs(below) < cluster.Size/2 && glyphs[i].Advance > 0 && !cluster.IsVertical {
			left = min(left, along)
			right = max(right, along+glyphs[i].Advance)
		}
		glyphs[i].Character = removedCharacter
	}
	if text == "" {
		return
	}
	offsetX, offsetY := NewRotation(-cluster.Angle).RotatePoint(left, 0)
	cluster.X += offsetX
	cluster.Y += offsetY
	cluster.Advance = right - left
	cluster.IsContinuation = false
	cluster.SetText(text)
	glyphs[0] = cluster
}

// trimMatch removes character from text with cut, and reports whether it was present.
func trimMatch(text *string, character rune, cut func(s, affix string) (string, bool)) bool {
	rest, isPresent := cut(*text, string(character))
	if !isPresent { // A space in text need not have a glyph.
		rest, isPresent = cut(strings.Trim(*text, " "), string(character))
	}
	if isPresent {
		*text = rest
	}
	return isPresent
}

// attachMark appends the combining character mark to its base, and reports whether it has one.
// Right-to-left text is drawn in reverse, so there the base can be the next letter in following.
func attachMark(mark, previous *Glyph, following []Glyph) bool {
	const maxMarkCount = 4
	if mark.Character == '\u0338' && len(following) > 0 && Abs(following[0].X-mark.X) < 0.1*mark.Size { // TeX draws this slash first.
		following[0].SetText(norm.NFC.String(following[0].GetText() + mark.GetText()))
		return true
	}
	if IsRightToLeft(mark.Character) {
		for i := range following[:min(len(following), maxMarkCount)] {
			next := &following[i]
			if IsMark(next.Character) || next.Character == removedCharacter {
				continue
			}
			if along, _ := next.GetOffset(mark); along > -0.2*next.Size && along < next.Advance && unicode.IsLetter(next.Character) {
				for i+1 < len(following) && following[i+1].IsContinuation {
					i++
				}
				following[i].Suffix += mark.GetText()
				return true
			}
			break
		}
	}
	if previous == nil || len(previous.Suffix) > maxMarkCount*2*utf8.UTFMax {
		return false
	}
	along, below := previous.GetOffset(mark)
	if Abs(along) > previous.Advance+previous.Size || Abs(below) > previous.Size {
		return false
	}
	previous.SetText(norm.NFC.String(previous.GetText() + mark.GetText()))
	previous.Advance = max(previous.Advance, min(along+mark.Advance, previous.Advance+mark.Advance))
	return true
}

// spacingAccents contains pairs of an accent that TeX draws over a letter, and its combining form.
const spacingAccents = "`\u0300´\u0301ˆ\u0302˜\u0303¯\u0304˘\u0306˙\u0307¨\u0308˚\u030A˝\u030Bˇ\u030C¸\u0327˛\u0328"

// attachAccent sets both accent and letter to the accented letter if accent is drawn over letter, and reports whether it is.
func attachAccent(accent, letter *Glyph) bool {
	if accent.Character != '`' && (accent.Character < '¨' || accent.Character > '˝') || !unicode.IsLetter(letter.Character) {
		return false
	}
	combining, isAccent := LookUpPair(spacingAccents, accent.Character)
	along, below := letter.GetOffset(accent)
	center := along + accent.Advance/2
	if !isAccent || center < 0 || center > letter.Advance || Abs(below) > letter.Size/2 {
		return false
	}
	letter.SetText(norm.NFC.String(strings.ReplaceAll(letter.GetText(), "ı", "i") + string(combining)))
	letter.HasSpaceBefore = letter.HasSpaceBefore || accent.HasSpaceBefore
	*accent = *letter
	return true
}
