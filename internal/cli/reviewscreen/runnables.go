package reviewscreen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/store"
	"skillmcp/internal/text"
)

// addRunnables appends what c can run.
func (s *screen) addRunnables(c store.Change) {
	outside, runnables := partition(c.Runnables, func(r store.Runnable) bool { return r.Kind == "script" && c.IsOutside(r.Detail) })
	runnables = slices.DeleteFunc(runnables, func(r store.Runnable) bool { return r.Kind == "file" }) // addFiles lists them
	// The first runnable of each kind precedes the second of any kind. Declared commands come first, because they run without a
	// decision of the model. Many skills have similar allowed-tools, so only the first few are shown.
	kinds := []string{"hooks", "command", "tool", "script", "allowed-tools"}
	const maxAllowedTools = 3
	ranks := map[store.Runnable]int{}
	countByKind := map[string]int{}
	limit := len(runnables)
	for _, r := range runnables {
		ranks[r] = countByKind[r.Kind]*len(kinds) + slices.Index(kinds, r.Kind)
		countByKind[r.Kind]++
		if r.Kind == "allowed-tools" && countByKind[r.Kind] > maxAllowedTools {
			ranks[r] += len(runnables) * len(kinds)
			limit--
		}
	}
	slices.SortStableFunc(runnables, func(a, b store.Runnable) int { return cmp.Compare(ranks[a], ranks[b]) })
	properties := section{heading: "  Can run:", noun: "runnable item", getRank: rankLinearly(3, 3)}
	if c.IsCompared() {
		properties.heading = "  New or changed scripts, commands and tools:"
		outside = nil // addFiles lists them
	}
	addSection(s, properties, runnables, min(limit, maxHeight), s.formatRunnable)
	addSection(s, section{heading: "  Scripts outside the served skills:", isOutside: true, getRank: rankLinearly(0, 0)}, outside, 0,
		s.formatRunnable)
}

func (s *screen) formatRunnable(r store.Runnable) []string {
	const maxLineCount = 4
	if r.Kind == "hooks" && !s.showsAll {
		r.Detail = cmp.Or(extractHookCommands(r.Detail), r.Detail)
	}
	detail := strings.Split(strings.TrimRight(r.Detail, "\n"), "\n")
	if len(detail) > maxLineCount && !s.showsAll {
		detail = append(detail[:maxLineCount-1], fmt.Sprintf("(and %d more lines)", len(detail)-maxLineCount+1))
	}
	lines := s.formatLine("    %-7s %s%s", r.Kind, strings.TrimPrefix(r.Skill+": ", ": "), detail[0])
	for _, line := range detail[1:] {
		lines = append(lines, s.formatLine("            | %s", line)...)
	}
	return lines
}

var getHookCommandPattern = text.NewLazyRegexp(`"(?:command|url|prompt)":("(?:[^"\\]|\\.)*")`)

// extractHookCommands returns the distinct commands, URLs and prompts in hooksJSON, one on each line. The other keys would fill the line.
func extractHookCommands(hooksJSON string) string {
	var commands []string
	for _, match := range getHookCommandPattern().FindAllStringSubmatch(hooksJSON, -1) {
		command := match[1]
		_ = json.Unmarshal([]byte(command), &command) // an invalid string is shown in quotes
		commands = append(commands, command)
	}
	return strings.Join(slices.Compact(commands), "\n")
}
