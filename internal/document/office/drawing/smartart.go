package drawing

import (
	"cmp"
	"slices"

	"skillmcp/internal/document/office/container"
	"skillmcp/internal/document/office/markup"
	"skillmcp/internal/document/office/xmlscan"
)

type diagramEdge struct {
	childID string
	order   int
}

// ReadSmartArt returns the nodes of the diagram data in part as a nested list.
func ReadSmartArt(archive *container.Archive, part string) []markup.Block {
	var nodeIDs []string
	texts := map[string]string{}
	edges := map[string][]diagramEdge{}
	hasParent := map[string]bool{}
	reader := NewReader(archive, container.Relationships{})
	archive.ReadOptional(part, func(scanner *xmlscan.Scanner) {
		for name := range scanner.Descendants() {
			elementType := scanner.GetString("type")
			switch {
			case name == "pt" && elementType != "pres" && archive.ReserveEntry():
				id := scanner.GetString("modelId")
				nodeIDs = append(nodeIDs, id)
				for child := range scanner.Children() {
					if child == "t" {
						texts[id] = markup.JoinText(reader.ReadTextBody(scanner, nil), "\n")
					}
				}
			case name == "cxn" && cmp.Or(elementType, "parOf") == "parOf" && archive.ReserveEntry():
				parentID, edge := scanner.GetString("srcId"), diagramEdge{scanner.GetString("destId"), scanner.GetInt("srcOrd", 0)}
				edges[parentID] = append(edges[parentID], edge)
				hasParent[edge.childID] = true
			}
		}
	})
	var blocks []markup.Block
	var visitNode func(id string, level uint8, depth int)
	visitNode = func(id string, level uint8, depth int) {
		if text := texts[id]; text != "" {
			blocks = append(blocks, markup.Block{Text: text, Label: markup.Bullet, ListLevel: min(level, maxListLevel)})
			level++
		}
		children := edges[id]
		// The deletions end a cycle.
		delete(texts, id)
		delete(edges, id)
		slices.SortStableFunc(children, func(a, b diagramEdge) int { return cmp.Compare(a.order, b.order) })
		for _, edge := range children {
			if depth < xmlscan.MaxDepth {
				visitNode(edge.childID, level, depth+1)
			}
		}
	}
	// The second pass has the nodes that no root reaches.
	for _, isChild := range []bool{false, true} {
		for _, id := range nodeIDs {
			if hasParent[id] == isChild {
				visitNode(id, 0, 0)
			}
		}
	}
	return markup.AddPrefix(archive, "[SmartArt]", blocks)
}
