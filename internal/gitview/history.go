package gitview

import (
	"strconv"
	"strings"
)

// history contains a range of commits and the objects that they add.
type history struct {
	commits []string
	entries []entry // Each root tree has the path ".".
}

// readHistory returns the commits and objects that are reachable from tips and not from knownTips.
// Comparing each commit with its first parent yields every path at which each object was ever stored.
func readHistory(git gitRunner, tips, knownTips []string) (h history, err error) {
	if len(tips) == 0 {
		return h, nil
	}
	output, err := git.runCommand(formatRange(tips, knownTips), "log", "--ignore-missing", "--stdin", "-z", "--format=%H %T",
		"--raw", "-t", "--root", "--no-renames", "--no-abbrev", "--diff-merges=first-parent")
	if err != nil {
		return h, err
	}
	for output != "" {
		var record string
		record, output, _ = strings.Cut(output, "\x00")
		fields := strings.Fields(record)
		switch len(fields) {
		case 2: // The fields are the commit ID and the tree ID.
			h.commits = append(h.commits, fields[0])
			h.entries = append(h.entries, entry{".", fields[1], treeMode})
		case 5: // The fields are old mode, new mode, old ID, new ID and status.
			var relativePath string
			relativePath, output, _ = strings.Cut(output, "\x00")
			if mode, _ := strconv.ParseUint(fields[1], 8, 32); mode != 0 && mode != gitlinkMode {
				h.entries = append(h.entries, entry{relativePath, fields[3], uint32(mode)})
			}
		}
	}
	return h, nil
}

// readTreelessHistory returns the commits that are reachable from tips and not from knownTips, in a clone without the trees of
// earlier commits. h.entries contains only the entries of the commit headID.
func readTreelessHistory(git gitRunner, tips, knownTips []string, headID string) (h history, err error) {
	if len(tips) == 0 || headID == "" {
		return h, nil
	}
	output, err := git.runCommand(formatRange(tips, knownTips), "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return h, err
	}
	h.commits = strings.Fields(output)
	rootID, err := git.runCommand("", "rev-parse", headID+"^{tree}")
	if err != nil {
		return h, err
	}
	h.entries, err = listTree(git, headID, "-t")
	h.entries = append(h.entries, entry{".", strings.TrimSpace(rootID), treeMode})
	return h, err
}

func formatRange(tips, knownTips []string) string {
	if len(knownTips) == 0 {
		return joinLines(tips)
	}
	return joinLines(tips) + "^" + strings.Join(knownTips, "\n^") + "\n"
}

// listTree returns the entries of the commit commitID that git ls-tree prints with option, except for submodules.
func listTree(git gitRunner, commitID, option string) (entries []entry, err error) {
	output, err := git.runCommand("", "ls-tree", "-r", "-z", option, commitID)
	for record := range strings.SplitSeq(output, "\x00") {
		metadata, relativePath, _ := strings.Cut(record, "\t")
		fields := strings.Fields(metadata) // The fields are mode, type and ID.
		if len(fields) == 3 && fields[1] != "commit" {
			mode, _ := strconv.ParseUint(fields[0], 8, 32)
			entries = append(entries, entry{relativePath, fields[2], uint32(mode)})
		}
	}
	return entries, err
}
