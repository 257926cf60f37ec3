package odf

import (
	"cmp"
	"strings"

	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numeral"
	"skillmcp/internal/document/office/xmlscan"
)

const listLevelCount = 10

type listLevel struct {
	// system is a name that package numeral accepts, or "" for a bullet.
	system, prefix, suffix string
	start, displayedCount  int
	bulletCharacter        string
}

type listStyle [listLevelCount]listLevel

func readListStyle(scanner *xmlscan.Scanner) *listStyle {
	style := &listStyle{}
	for name := range scanner.Children() {
		index := scanner.GetInt("level", 1) - 1
		if index >= 0 && index < listLevelCount {
			style[index] = listLevel{
				system: numeral.FindSystem(scanner.GetString("num-format")), prefix: scanner.GetString("num-prefix"),
				suffix: scanner.GetString("num-suffix"), start: scanner.GetInt("start-value", 1), displayedCount: scanner.GetInt("display-levels", 1),
			}
			if name != "list-level-style-number" && name != "outline-level-style" {
				style[index] = listLevel{bulletCharacter: scanner.GetString("bullet-char")}
			}
		}
	}
	return style
}

// listCounter numbers the items of one list, or the headings.
type listCounter struct {
	style *listStyle
	// counts has the number of items at each level since its start.
	counts [listLevelCount]int
}

// listItem is the item whose label the next paragraph gets.
type listItem struct {
	counter *listCounter
	style   *listStyle
	level   int
	// startValue overrides the number unless it is negative.
	startValue int
	// isHeader is true for an item without a label.
	isHeader bool
}

// createLabel counts the item and returns its label.
func (i listItem) createLabel() string {
	counts := &i.counter.counts
	counts[i.level]++
	clear(counts[i.level+1:])
	if i.style == nil {
		return markup.Bullet
	}
	level := i.style[i.level]
	if level.system == "" {
		return markup.FormatBullet(level.bulletCharacter)
	}
	if i.startValue >= 0 {
		counts[i.level] = i.startValue - level.start + 1
	}
	var numbers []string
	for outer := max(i.level-level.displayedCount+1, 0); outer <= i.level; outer++ {
		if outer < i.level {
			counts[outer] = cmp.Or(counts[outer], 1)
		}
		if number := numeral.Format(i.style[outer].start+counts[outer]-1, i.style[outer].system); number != "" {
			numbers = append(numbers, number)
		}
	}
	return strings.TrimSpace(level.prefix + strings.Join(numbers, ".") + level.suffix)
}

// startList returns the counter and the style of a top-level text:list element, which can continue an earlier list.
func (d *document) startList(scanner *xmlscan.Scanner) listItem {
	styleName := scanner.GetString("style-name")
	counter := d.listsByID[scanner.GetString("continue-list")]
	if counter == nil && scanner.GetBool("continue-numbering", false) {
		counter = d.lastListByStyle[styleName]
	}
	counter = cmp.Or(counter, &listCounter{})
	counter.style = cmp.Or(d.listStyles[styleName], counter.style)
	d.lastListByStyle[styleName] = counter
	if id := scanner.GetString("id"); id != "" && d.archive.ReserveEntry() {
		d.listsByID[id] = counter
	}
	return listItem{counter: counter, style: counter.style}
}

// readList reads a text:list element. list has the values that its items inherit.
func (s *story) readList(scanner *xmlscan.Scanner, list listItem) {
	list.style = cmp.Or(s.listStyles[scanner.GetString("style-name")], list.style)
	for name := range scanner.Children() {
		style := cmp.Or(s.listStyles[scanner.GetString("style-override")], list.style)
		s.item = listItem{list.counter, style, list.level, scanner.GetInt("start-value", -1), name == "list-header"}
		for name := range scanner.Children() {
			if name == "list" {
				s.readList(scanner, listItem{counter: list.counter, style: list.style, level: min(list.level+1, listLevelCount-1)})
			} else {
				s.readBlock(scanner, name)
			}
		}
	}
	s.item = listItem{}
}
