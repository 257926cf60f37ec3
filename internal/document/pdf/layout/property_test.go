package layout

import (
	"math/rand/v2"
	"strings"
	"testing"

	"skillmcp/internal/document/pdf/glyph"
)

// firstUniqueCharacter starts a range of letters that no normalization changes.
const firstUniqueCharacter = '一'

// buildRandomPage returns a page of tables, columns, scattered text and rules, and the letters that occur on it exactly once.
func buildRandomPage(random *rand.Rand) (c *canvas, letters []rune) {
	c = newCanvas()
	getNumber := func(limit float32) float32 { return random.Float32() * limit }
	fillers := []string{"", "", "word ", " 12.5", "-", "(", "1. ", "$", "שלום", "•", "\n", "_ ", "e\u0301"}
	buildText := func() string {
		var text strings.Builder
		for range random.IntN(5) {
			letter := firstUniqueCharacter + rune(len(letters))
			letters = append(letters, letter)
			text.WriteString(fillers[random.IntN(len(fillers))] + string(letter) + fillers[random.IntN(len(fillers))])
		}
		return text.String()
	}
	for range 1 + random.IntN(6) {
		start := len(c.Glyphs)
		c.size = 5 + getNumber(10)
		c.spacing = max(0, getNumber(20)-16)
		c.isMonospaced = random.IntN(4) == 0
		width, pitch, columnCount := 20+getNumber(200), 8+getNumber(30), 1+random.IntN(5)
		rows := make([]string, 1+random.IntN(8))
		switch random.IntN(4) {
		case 0:
			c.drawGrid(width, pitch, columnCount, len(rows))
			fallthrough
		case 1:
			for i := range rows {
				for range columnCount {
					rows[i] += buildText() + "|"
				}
			}
			c.drawRows(width, pitch, rows...)
		case 2:
			c.drawStack(getNumber(500), getNumber(300), buildText())
		default:
			for range rows {
				x, y := getNumber(500), getNumber(300)
				c.drawLines(x, y, buildText())
				c.drawRule(x, y-3, x+getNumber(200), y-3)
				c.drawRule(x, y-3, x, y+getNumber(100))
				c.annotate(AnnotationKind(random.IntN(int(RadioButton)+1)), Box{x, y - 10, x + getNumber(60), y + 3}, "", "")
			}
		}
		if random.IntN(4) == 0 {
			c.rotateGlyphs(start, []int16{90, -90, 180, 30}[random.IntN(4)])
		}
	}
	if random.IntN(4) == 0 {
		random.Shuffle(len(c.Glyphs), func(i, j int) { c.Glyphs[i], c.Glyphs[j] = c.Glyphs[j], c.Glyphs[i] })
	}
	return c, letters
}

func assertEachGlyphOccursOnce(t *testing.T, seed uint64) {
	t.Helper()
	c, letters := buildRandomPage(rand.New(rand.NewPCG(seed, 0)))
	text, _ := c.FormatText()
	counts := map[rune]int{}
	for _, r := range text {
		counts[r]++
	}
	for _, letter := range letters {
		if counts[letter] != 1 {
			t.Fatalf("seed %d: %c occurs %d times, expected once, in:\n%s", seed, letter, counts[letter], text)
		}
	}
}

func TestEachGlyphOccursOnce(t *testing.T) {
	for seed := range uint64(300) {
		assertEachGlyphOccursOnce(t, seed)
	}
}

func FuzzEachGlyphOccursOnce(f *testing.F) {
	f.Add(uint64(1000))
	f.Fuzz(assertEachGlyphOccursOnce)
}

// FuzzFormatText checks that no text, position or ActualText causes a panic.
func FuzzFormatText(f *testing.F) {
	f.Add("reim-\nbursement ´e ि שָׁ\u0338= 漢かん", []byte{0, 9, 200, 3, 77}, "fi")
	f.Fuzz(func(_ *testing.T, text string, offsets []byte, replacement string) {
		c := newCanvas()
		c.drawRows(60, 14, strings.Split(text, ";")...)
		c.drawGrid(60, 14, len(offsets)%4, 3)
		for i, offset := range offsets[:min(len(offsets), len(c.Glyphs))] {
			g := &c.Glyphs[i]
			g.X += float32(offset&7) * 3
			g.Y += float32(offset>>3&3) * 4
			g.IsContinuation = offset&32 != 0
			g.Advance *= float32(offset >> 6)
		}
		c.Replacements = []glyph.Replacement{{Start: 0, End: len(c.Glyphs) / 2, Text: replacement}}
		c.FormatText()
	})
}
