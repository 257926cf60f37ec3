package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/lint"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/text"
)

// maxFindingsPerKind is the maximum number of catalog diagnostics of one kind that are reported individually.
const maxFindingsPerKind = 10

// checkSources reports the number of skills in each source, and the sources that are unreachable or empty.
func (c *checker) checkSources(context.Context) {
	skillCounts := map[*catalog.Source]int{}
	for _, entry := range c.view.Entries {
		skillCounts[entry.Source]++
	}
	unreachable := c.view.ListUnreachableSources()
	for _, d := range unreachable {
		c.addFinding(Failed, text.FormatPath(d.Path)+": "+d.Cause, cmp.Or(d.Fix, "correct --skills, or skills in the config"))
	}
	for _, source := range c.view.Sources {
		isReported := slices.ContainsFunc(unreachable, func(d catalog.Diagnostic) bool { return d.Path == source.Path })
		switch count := skillCounts[source]; {
		case source.Origin == catalog.OriginBundled && count > 0:
			c.addSuccess("%s built in", text.FormatCount(count, "skill"))
		case count > 0:
			c.addSuccess("%s in %s (%s)", text.FormatCount(count, "skill"), text.FormatPath(source.Path), source.Origin)
		case source.Origin == catalog.OriginNamed && !isReported:
			c.addFinding(Warning, "no skill is served from "+text.FormatPath(source.Path),
				"a skill is a directory with a SKILL.md; to create one, run skillmcp new NAME --dir "+text.QuoteCommandArg(source.Path))
		}
	}
	if len(c.view.Sources) == 0 {
		c.addFinding(Failed, "no skill source is configured", "pass --skills, or omit --bare")
	}
}

// checkSkills reports the catalog diagnostics, the skills that are hidden from the model, and the number of
// skills omitted from the skill index.
func (c *checker) checkSkills(context.Context) {
	counts := map[catalog.Kind]int{}
	for _, d := range c.view.ListDiagnostics() {
		counts[d.Kind]++
		if counts[d.Kind] > maxFindingsPerKind || d.Kind == catalog.Unreachable {
			continue
		}
		for _, f := range lint.ConvertDiagnostics([]catalog.Diagnostic{d}) {
			c.addFinding(Warning, fmt.Sprintf("%s:%d: %s: %s", text.FormatPath(f.Path), f.Line, d.Kind, f.Message), f.Fix)
		}
	}
	for _, kind := range []catalog.Kind{catalog.Skipped, catalog.Repaired, catalog.Shadowed, catalog.Ignored} {
		if counts[kind] > maxFindingsPerKind {
			c.addFinding(Warning, fmt.Sprintf("%d more are %s", counts[kind]-maxFindingsPerKind, kind),
				"to see all of them, run "+c.formatCommand("list", "--problems"))
		}
	}
	var userOnlyCount, conditionalCount int
	for _, entry := range c.view.Entries {
		if entry.UserOnly {
			userOnlyCount++
		} else if skillindex.IsConditional(entry) {
			conditionalCount++
		}
	}
	summary := []string{text.FormatCount(len(c.view.Entries), "skill") + " served"}
	for _, hidden := range []struct {
		count  int
		reason string
	}{
		{userOnlyCount, "for the user only"},
		{conditionalCount, "only for some files"},
		{counts[catalog.Denied], "denied by a rule"},
		{counts[catalog.Excluded], "loaded by the client itself"},
	} {
		if hidden.count > 0 {
			summary = append(summary, fmt.Sprintf("%d %s", hidden.count, hidden.reason))
		}
	}
	c.addSuccess("%s", strings.Join(summary, "; "))
	if omittedCount := c.view.GetIndex().OmittedCount; omittedCount > 0 {
		c.addFinding(Warning, "the skill index omits "+text.FormatCount(omittedCount, "skill")+", which the model can find only by searching",
			"pin the important skills in config.yaml, or raise --index-budget")
	}
}
