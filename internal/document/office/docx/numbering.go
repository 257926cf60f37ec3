package docx

import (
	"cmp"
	"strings"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/numeral"
	"skillmcp/internal/document/office/xmlscan"
)

const (
	listLevelCount = 9
	// maxTemplateSize bounds the work for one label. Word allows 255 characters.
	maxTemplateSize = 1 << 10
)

// listLevel is a w:lvl element.
type listLevel struct {
	system   string
	template string // In the template, %1 is the number of the first level.
	styleID  string
	start    int
	// restartLevel is the number of outer levels that restart this level.
	restartLevel int
	isLegal      bool // All numbers in the label are decimal.
}

// listDefinition is a w:abstractNum element, or the overrides of a w:num element.
type listDefinition struct {
	levels [listLevelCount]*listLevel
	// linkedStyleID names a numbering style whose list has the levels.
	linkedStyleID string
	abstractID    string
	// startOverrides are applied to the first paragraph of the list at each level.
	startOverrides map[int]int
	// Lists with the same abstract definition share its counters.
	counters  [listLevelCount]int
	isStarted [listLevelCount]bool
}

// numbering computes the labels of list items, which a document does not store.
type numbering struct {
	styles           styleSheet
	abstracts, lists map[string]*listDefinition
}

func readNumbering(archive *container.Archive, part string, styles styleSheet) *numbering {
	result := &numbering{styles: styles, abstracts: map[string]*listDefinition{}, lists: map[string]*listDefinition{}}
	archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Children() {
			switch name {
			case "abstractNum":
				id := scanner.GetString("abstractNumId")
				result.abstracts[id] = readListDefinition(archive, scanner)
			case "num":
				id := scanner.GetString("numId")
				result.lists[id] = readListDefinition(archive, scanner)
			}
		}
	})
	return result
}

func readListDefinition(archive *container.Archive, scanner *xmlscan.Scanner) *listDefinition {
	archive.ReserveDefinition()
	definition := &listDefinition{startOverrides: map[int]int{}}
	index := 0
	for name := range scanner.Descendants() {
		switch name {
		case "numStyleLink":
			definition.linkedStyleID = scanner.GetString("val")
		case "abstractNumId":
			definition.abstractID = scanner.GetString("val")
		case "lvlOverride", "lvl":
			index = scanner.GetInt("ilvl", index)
			if name == "lvl" && index >= 0 && index < listLevelCount && archive.ReserveEntry() {
				definition.levels[index] = readListLevel(scanner, index)
			}
		case "startOverride":
			archive.ReserveEntry()
			definition.startOverrides[index] = scanner.GetInt("val", 1)
		}
	}
	return definition
}

func readListLevel(scanner *xmlscan.Scanner, index int) *listLevel {
	level := &listLevel{restartLevel: index}
	for name := range scanner.Descendants() {
		switch name {
		case "start":
			level.start = scanner.GetInt("val", 0)
		case "numFmt": // A custom format precedes its fallback.
			if level.system = cmp.Or(level.system, scanner.GetString("val")); level.system == "custom" {
				level.system = numeral.FindSystem(scanner.GetString("format"))
			}
		case "lvlText":
			level.template = scanner.GetString("val")
			level.template = level.template[:min(len(level.template), maxTemplateSize)]
		case "pStyle":
			level.styleID = scanner.GetString("val")
		case "lvlRestart":
			level.restartLevel = scanner.GetInt("val", index)
		case "isLgl":
			level.isLegal = scanner.GetBool("val", true)
		}
	}
	return level
}

// findLevels returns the levels of a list, and the definition that has its counters, which is nil if the list is undefined.
func (n *numbering) findLevels(list *listDefinition) (levels [listLevelCount]*listLevel, abstract *listDefinition) {
	if list == nil || n.abstracts[list.abstractID] == nil {
		return levels, nil
	}
	abstract = n.abstracts[list.abstractID]
	if abstract.linkedStyleID != "" {
		if linked := n.lists[n.styles[abstract.linkedStyleID].paragraph.listID]; linked != nil {
			abstract = cmp.Or(n.abstracts[linked.abstractID], abstract)
		}
	}
	for index := range levels {
		levels[index] = cmp.Or(list.levels[index], abstract.levels[index])
	}
	return levels, abstract
}

// advanceList counts a paragraph, and returns its label and its 0-based level. The label is "" if it is not a list item.
func (n *numbering) advanceList(properties paragraphProperties) (label string, index int) {
	list := n.lists[properties.listID]
	levels, state := n.findLevels(list)
	index = max(properties.listLevel-1, 0)
	for candidate, level := range levels {
		if properties.listLevel == 0 && level != nil && level.styleID != "" && level.styleID == properties.styleID {
			index = candidate
		}
	}
	if levels[index] == nil || properties.listID == "0" {
		return "", 0
	}
	for current, level := range levels {
		switch {
		case level == nil:
		case current > index:
			state.isStarted[current] = state.isStarted[current] && index >= level.restartLevel
		case current == index || !state.isStarted[current]:
			start, isOverridden := list.startOverrides[current]
			if !isOverridden {
				start = level.start
			}
			state.counters[current]++
			// In a list, isStarted records that the override has been applied.
			if !state.isStarted[current] || isOverridden && !list.isStarted[current] {
				state.counters[current] = start
			}
			state.isStarted[current], list.isStarted[current] = true, true
		}
	}
	return formatLabel(levels, index, state.counters), index
}

func formatLabel(levels [listLevelCount]*listLevel, index int, counters [listLevelCount]int) string {
	template := levels[index].template
	if levels[index].system == "bullet" {
		return markup.FormatBullet(template)
	}
	var label strings.Builder
	for offset := 0; offset < len(template); offset++ {
		if template[offset] != '%' || offset+1 == len(template) || template[offset+1] < '1' || template[offset+1] > '9' {
			label.WriteByte(template[offset])
			continue
		}
		offset++
		if source := int(template[offset] - '1'); source <= index && levels[source] != nil {
			system := levels[source].system
			if levels[index].isLegal && system != "decimalZero" {
				system = "decimal"
			}
			label.WriteString(numeral.Format(counters[source], system))
		}
	}
	return strings.TrimSpace(label.String())
}
