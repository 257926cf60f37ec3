package layout

import (
	"testing"

	"skillmcp/internal/document/pdf/glyph"
)

func TestWords(t *testing.T) {
	runLayoutCases(t, []layoutCase{
		{"empty page", func(*canvas) {}, ""},
		{"letter spacing", func(c *canvas) { c.spacing = 3; c.drawText(50, 100, "ANNUAL REPORT OF 2026") }, "ANNUAL REPORT OF 2026"},
		{"wide letter spacing", func(c *canvas) { c.spacing = 8; c.drawText(50, 100, "ANNUAL REPORT 2026") }, "ANNUAL REPORT 2026"},
		{"typed letter spacing", func(c *canvas) { c.drawText(50, 100, "A N N U A L   R E P O R T") }, "ANNUAL REPORT"},
		{"single letters", func(c *canvas) { c.drawText(50, 100, "A B C D") }, "A B C D"},
		{"single digits", func(c *canvas) { c.drawText(50, 100, "3 1 4 1 5") }, "3 1 4 1 5"},
		{"spaced kanji", func(c *canvas) { c.spacing = 10; c.drawText(50, 100, "請求書") }, "請求書"},
		{"ligature and radicals", func(c *canvas) { c.drawLines(50, 100, "oﬃce\n⽇本の⻑い⼾") }, "office\n日本の長い戸"},
		{"repeated word", func(c *canvas) { c.drawText(50, 100, "all Bold"); c.drawText(50.4, 100.3, "all Bold") }, "all Bold"},
		{"repeated glyphs", func(c *canvas) {
			for i, text := range []string{"太", "字"} {
				c.drawText(50+10*float32(i), 100, text)
				c.drawText(50.3+10*float32(i), 100, text)
			}
		}, "太字"},
		{"glyph drawn into a gap", func(c *canvas) { c.drawText(50, 100, "1 9"); c.drawText(55.5, 100, ".") }, "1.9"},
		{"accent over a letter", func(c *canvas) { c.drawText(c.drawText(50, 100, "caf´")-5.5, 100, "e") }, "café"},
		{"ActualText", func(c *canvas) {
			c.drawText(50, 100, "a XY b")
			c.Replacements = []glyph.Replacement{{Start: 2, End: 4, Text: "ck"}}
		}, "a ck b"},
		{"ActualText with spaces", func(c *canvas) {
			c.drawText(50, 100, "aXb")
			c.Replacements = []glyph.Replacement{{Start: 1, End: 2, Text: " and "}}
		}, "a and b"},
		{"drop cap", func(c *canvas) {
			c.size = 30
			x := c.drawText(50, 112, "T")
			c.size = 10
			c.drawLines(x+1, 100, "he start\nof it")
		}, "The start\nof it"},
		{"undrawn soft hyphen", func(c *canvas) { c.drawText(c.drawText(50, 100, "de\u00AD")-5.5, 100, "part") }, "depart"},
		{"leader", func(c *canvas) { c.drawText(50, 100, "Wait... Scope ............ 4") }, "Wait... Scope 4"},
	})
}

func TestLineEnds(t *testing.T) {
	var cases []layoutCase
	for _, pair := range [][2]string{
		{"ask for reim-\nbursement", "ask for reimbursement"},
		{"a price-\ndetermining factor", "a price-determining factor"},
		{"the time-\nline", "the timeline"},
		{"a fact-\nual claim", "a factual claim"},
		{"a state-of-the-\nart tool", "a state-of-the-art tool"},
		{"an e-\nmail", "an e-mail"},
		{"Anglo-\nSaxon", "Anglo-Saxon"},
		{"pages 10-\n12", "pages 10-12"},
		{"COVID-\n19", "COVID-19"},
		{"pre-\nand post-war", "pre- and post-war"},
		{"in one re-sent, one re-\nsent", "in one re-sent, one re-sent"},
		{"for self\u00AD\nish", "for selfish"},
		{"from 2019–\n2024", "from 2019–2024"},
		{"https://example.com/travel-\nand-meals", "https://example.com/travel-and-meals"},
		{"金額は12,0\n00円とする。", "金額は12,000円とする。"},
		{"請求番号：第一二三四五号\n請求日：一月八日", "請求番号：第一二三四五号\n請求日：一月八日"},
		{"the store room must be kept \nat all times of the day above -\n20 degrees", "the store room must be kept at all times of the day above -20 degrees"},
		{"the store room must be kept \nat all times of the day cold - \n20 degrees", "the store room must be kept at all times of the day cold - 20 degrees"},
		{"a dash -\nand more", "a dash -\nand more"},
		{"出張した社員には日\n当を支給する。", "出張した社員には日当を支給する。"},
		{"make install\nmake clean", "make install\nmake clean"},
		{"山田太郎\n佐藤花子", "山田太郎\n佐藤花子"},
		{"First item\nSecond item", "First item\nSecond item"},
		{"This sentence is so long that it does not fit on a\nsingle line.", "This sentence is so long that it does not fit on a single line."},
		{"One paragraph.\nIts second line.\n\nThe next.", "One paragraph.\nIts second line.\n\nThe next."},
	} {
		cases = append(cases, layoutCase{pair[1], func(c *canvas) { c.drawLines(50, 100, pair[0]) }, pair[1]})
	}
	cases = append(cases, layoutCase{"hanging label", func(c *canvas) {
		c.drawText(50, 100, "2")
		c.drawLines(95, 100, "宿泊料は、上限を超えないも\nのとする。")
	}, "2 宿泊料は、上限を超えないものとする。"}, layoutCase{"narrow paragraph", func(c *canvas) {
		c.drawText(50, 50, "A title that is much wider than the paragraph that follows it")
		c.drawLines(50, 100, "The rule applies to all of the\nstaff who travel for work and\nwho ask for the fare within a\nmonth.")
	}, "A title that is much wider than the paragraph that follows it\n\n" +
		"The rule applies to all of the staff who travel for work and who ask for the fare within a month."})
	runLayoutCases(t, append(cases, layoutCase{"listing", func(c *canvas) {
		c.isMonospaced = true
		c.drawLines(50, 100, "if limit {\n    count--\n\n    x  = 1\n}")
	}, "```\nif limit {\n    count--\n\n    x  = 1\n}\n```"}))
}

func TestScripts(t *testing.T) {
	drawScript := func(before, script, after string, rise float32) func(*canvas) {
		return func(c *canvas) {
			c.drawText(c.drawSmallText(c.drawText(50, 100, before), 100-rise, script), 100, after)
		}
	}
	runLayoutCases(t, []layoutCase{
		{"footnote mark", drawScript("40", "1", " days", 3.5), "40^1 days"},
		{"negative exponent", drawScript("10", "-6", "m", 3.5), "10^(-6)m"},
		{"reference mark", drawScript("40", "※1", "時間", 3.5), "40^(※1)時間"},
		{"stacked fraction", func(c *canvas) {
			x := c.drawText(50, 100, "3") + 1
			right := c.drawSmallText(x, 96, "1")
			c.drawSmallText(x, 103.5, "4")
			c.drawRule(x, 97.5, right, 97.5)
			c.drawText(right+1, 100, " inches")
		}, "3 1/4 inches"},
		{"ordinal", drawScript("1", "st", " May", 3.5), "1st May"},
		{"base of a number", drawScript("101", "2", "", -2), "101_2"},
		{"formula", drawScript("H", "2", "O", -2), "H2O"},
		{"mark drawn last", func(c *canvas) {
			x := c.drawText(50, 100, "40")
			c.drawText(x+3.3, 100, " days")
			c.drawSmallText(x, 96, "1")
		}, "40^1 days"},
		{"mark of the same size", func(c *canvas) { c.drawText(c.drawText(50, 100, "10"), 96, "6") }, "10^6"},
	})
}

func TestWritingSystems(t *testing.T) {
	runLayoutCases(t, []layoutCase{
		{"Hebrew with a number", func(c *canvas) { c.drawText(50, 100, reverseText("מחיר 05.21 (כולל) שקל.")) }, "מחיר 12.50 (כולל) שקל."},
		{"Hebrew in English", func(c *canvas) { c.drawText(50, 100, "It says "+reverseText("שלום עולם")+" there") }, "It says שלום עולם there"},
		{"Arabic presentation forms", func(c *canvas) { c.drawText(50, 100, reverseText("\uFEB3\uFEFC\uFEE1")) }, "سلام"},
		{"Devanagari in visual order", func(c *canvas) { c.drawText(50, 100, "िकताब िस्थित") }, "किताब स्थिति"},
		{"Devanagari in logical order", func(c *canvas) { c.drawText(50, 100, "किताब स्थिति") }, "किताब स्थिति"},
		{"upright glyphs in vertical lines", func(c *canvas) {
			c.drawStack(200, 100, "出張した社員には日")
			c.drawStack(184, 100, "当を")
			c.drawText(183.5, 120, "12")
			c.drawStack(184, 130, "日に払う。")
		}, "出張した社員には日当を12日に払う。"},
		{"ruby", func(c *canvas) {
			c.drawText(50, 100, "私は")
			c.drawSmallText(70, 90, "とうきょう")
			c.drawText(75, 100, "東京")
			c.drawText(100, 100, "に住む")
		}, "私は東京に住む"},
		{"rotated page", func(c *canvas) { c.drawLines(50, 100, "First\nSecond"); c.rotateGlyphs(0, -90) }, "First\nSecond"},
		{"watermark", func(c *canvas) {
			c.drawText(50, 100, "DRAFT")
			c.rotateGlyphs(0, -45)
			c.drawText(50, 30, "The body of the page")
		}, "The body of the page\n\nDRAFT"},
	})
}

func TestAnnotations(t *testing.T) {
	word := Box{71, 91, 84, 103} // "30" in "Pay 30 60 days"
	drawWith := func(add func(*canvas)) func(*canvas) {
		return func(c *canvas) { c.drawText(52.7, 100, "Pay 30 60 days"); add(c) }
	}
	runLayoutCases(t, []layoutCase{
		{"strike line", drawWith(func(c *canvas) { c.drawRule(72, 97, 83, 97) }), "Pay ~~30~~ 60 days"},
		{"underline", drawWith(func(c *canvas) { c.drawRule(72, 101, 83, 101) }), "Pay 30 60 days"},
		{"grid line", drawWith(func(c *canvas) { c.drawRule(10, 97, 400, 97) }), "Pay 30 60 days"},
		{"strikeout", drawWith(func(c *canvas) { c.annotate(Deletion, word, "", "") }), "Pay ~~30~~ 60 days"},
		{"link", drawWith(func(c *canvas) { c.annotate(Link, word, "https://example.com/a b", "") }), "Pay [30](https://example.com/a%20b) 60 days"},
		{"link on an image", func(c *canvas) { c.annotate(Link, word, "https://example.com", "") }, "[Link: https://example.com]"},
		{"highlight", drawWith(func(c *canvas) { c.annotate(Markup, word, "Why?", "Legal") }), "Pay 30 60 days\n\n[Comment by Legal on \"30\": Why?]"},
		{"sticky note", drawWith(func(c *canvas) { c.annotate(Comment, Box{300, 90, 320, 110}, "Agreed", "") }),
			"Pay 30 60 days\n\n[Comment near \"Pay 30 60 days\": Agreed]"},
		{"fields on blanks", func(c *canvas) {
			c.drawText(50, 100, "City: ______ Code: ____")
			c.annotate(Field, Box{76, 90, 105, 103}, "Kobe", "f1")
			c.annotate(Field, Box{140, 90, 160, 103}, "650", "f2")
		}, "City: ______ Kobe Code: ____ 650"},
		{"field without a label", func(c *canvas) { c.annotate(Field, word, "Kobe", "City") }, "City: Kobe"},
		{"buttons", func(c *canvas) {
			c.drawLines(65, 100, "Receipt\nCatalog\nMonthly")
			c.annotate(Checkbox, Box{50, 92, 60, 102}, "on", "a")
			c.annotate(Checkbox, Box{50, 104, 60, 114}, "", "b")
			c.annotate(RadioButton, Box{50, 116, 60, 126}, "on", "c")
		}, "[x] Receipt\n[ ] Catalog\n(x) Monthly"},
		{"drawn boxes", func(c *canvas) {
			c.drawLines(65, 100, "Receipt\nCatalog\nLegend")
			c.Shapes = []Shape{{Box{50, 92, 59, 101}, Outline, false}, {Box{52, 94, 58, 99}, Mark, false},
				{Box{50, 104, 59, 113}, Outline, false}, {Box{50, 116, 59, 125}, Fill, false}}
		}, "[x] Receipt\n[ ] Catalog\nLegend"},
	})
}
