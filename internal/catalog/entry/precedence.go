package entry

import (
	"cmp"
	"slices"
	"strings"

	"skillmcp/internal/catalog/discovery"
)

// comparePrecedence orders skills with the same name by decreasing precedence. A skill precedes a command, unless the command is
// managed or the skill is bundled. Within one source the criteria are, in order: a plugin declares the skill, the skill is a
// directory, the skill's name is that of its directory, and the skill has a smaller directory depth.
func comparePrecedence(a, b *Entry) int {
	getDepth := func(e *Entry) int { return strings.Count(e.ParentDir, "/") + min(len(e.ParentDir), 1) }
	return cmp.Or(
		CompareBools(a.Omission != nil, b.Omission != nil),
		CompareBools(a.Source.Origin != discovery.OriginManaged, b.Source.Origin != discovery.OriginManaged),
		// A nested source is added when a file is accessed, which must not rename a served skill.
		CompareBools(a.Source.IsNested, b.Source.IsNested),
		CompareBools(a.IsBundled(), b.IsBundled()),
		CompareBools(a.IsCommand, b.IsCommand),
		discovery.CompareSources(a.Source, b.Source),
		CompareBools(a.isUndeclared, b.isUndeclared),
		CompareBools(a.Flat, b.Flat),
		CompareBools(a.PathName != a.Base, b.PathName != b.Base),
		cmp.Compare(getDepth(a), getDepth(b)),
		strings.Compare(cmp.Or(a.SymlinkPath, a.Path), cmp.Or(b.SymlinkPath, b.Path)),
		strings.Compare(a.Source.Path, b.Source.Path),
	)
}

// compareDuplicates orders entries with identical content, with the primary entry first. An entry that an
// excluded client loads precedes all entries except those of managed and named sources, so that the server does
// not serve that client the same skill through another path.
func compareDuplicates(a, b *Entry) int {
	getRank := func(e *Entry) int {
		switch {
		case e.LoadingClient != "":
			return 1
		case e.Source.Origin <= discovery.OriginNamed:
			return 0
		case e.Source.IsUntrusted:
			return 3
		}
		return 2
	}
	return cmp.Or(CompareBools(a.Omission != nil, b.Omission != nil), cmp.Compare(getRank(a), getRank(b)))
}

// SelectPrimaryEntry returns the highest-precedence element of entries, which all share one Markdown file, or nil if entries is
// empty. Within one source, a direct path has precedence over a symlink.
func SelectPrimaryEntry(entries []*Entry) *Entry {
	if len(entries) == 0 {
		return nil
	}
	return slices.MinFunc(entries, func(a, b *Entry) int {
		return cmp.Or(
			compareDuplicates(a, b),
			discovery.CompareSources(a.Source, b.Source),
			CompareBools(a.SymlinkPath != "", b.SymlinkPath != ""),
			comparePrecedence(a, b),
		)
	})
}

// CompareIndexOrder orders served skills by source and then by name. Shadowed skills sort last.
func CompareIndexOrder(a, b *Entry) int {
	if a.Source == b.Source && a.Outcome == b.Outcome { // the usual case
		return strings.Compare(a.Name, b.Name)
	}
	return cmp.Or(
		CompareBools(a.Outcome != nil, b.Outcome != nil),
		discovery.CompareSources(a.Source, b.Source),
		strings.Compare(a.Name, b.Name),
	)
}

// CompareBools orders false before true.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
