package layout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// BenchmarkFormatText reports the time per glyph for kinds of pages at two sizes. It should not grow much with the size.
func BenchmarkFormatText(b *testing.B) {
	pages := map[string]func(c *canvas, lineCount int){
		"prose": func(c *canvas, lineCount int) {
			c.drawLines(50, 100, strings.Repeat("and an employee can claim the fares, meals and rooms of a journey as reim-\n", lineCount))
		},
		"table": func(c *canvas, lineCount int) {
			c.drawRows(80, 14, slices.Repeat([]string{"Salary|900||1,200|paid"}, lineCount)...)
		},
		"grid": func(c *canvas, lineCount int) {
			c.drawRows(80, 14, slices.Repeat([]string{"Salary|900||1,200|paid"}, lineCount)...)
			c.drawGrid(80, 14, 5, lineCount)
		},
		"map": func(c *canvas, lineCount int) {
			random := rand.New(rand.NewPCG(1, 2))
			for range 10 * lineCount {
				x, y := random.Float32()*2000, random.Float32()*float32(lineCount)*4
				c.drawText(x, y, "Hill 42")
				c.drawRule(x, y+5, x+50, y+5)
				c.annotate(Link, Box{x, y - 10, x + 20, y}, "https://example.com", "")
			}
		},
	}
	for name, draw := range pages {
		for _, lineCount := range []int{50, 2500} {
			b.Run(fmt.Sprint(name, "/", lineCount), func(b *testing.B) {
				c := newCanvas()
				draw(c, lineCount)
				glyphs := slices.Clone(c.Glyphs)
				for b.Loop() {
					copy(c.Glyphs, glyphs)
					c.FormatText()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(glyphs)), "ns/glyph")
			})
		}
	}
}
