package yamlmap

import (
	"fmt"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const (
	// maxExpandedSize limits the size of a file with its aliases expanded. The size of a node is the length of its value plus nodeSize.
	maxExpandedSize = 8 << 20
	nodeSize        = 32
	// maxDepth exceeds the depth of every valid file, and terminates the traversal of a recursive alias.
	maxDepth = 16
	// The time to resolve a path is quadratic in its depth, and the time to merge lists of paths is quadratic in their length.
	maxPathDepth, maxPathCount = 64, 1000
)

const backslashFix = `in double quotes, write \\ for a backslash, or use single quotes`

// getEscapedPathPattern matches a Windows path in which YAML has decoded an escape sequence, as in "D:\tools".
var getEscapedPathPattern = text.NewLazyRegexp(`^([A-Za-z]:|~|\.\.?)(\\.*)?[\pC\x{2028}\x{2029}]`)

// checkNode returns an error if n or a descendant is invalid for every key, so that handlers do not need these checks. depth is the
// nesting depth of n. It subtracts the expanded size of n from remainingSize.
func checkNode(n *yaml.Node, depth int, remainingSize *int) error {
	*remainingSize -= nodeSize + len(n.Value)
	switch {
	case *remainingSize < 0:
		return &text.LineError{Line: n.Line, Cause: "with its aliases expanded, the file is over the limit of " + text.FormatSize(maxExpandedSize)}
	case depth > maxDepth:
		return &text.LineError{Line: n.Line, Cause: "the value is nested too deeply, or contains itself"}
	case strings.ContainsRune(n.Value, 0):
		return &text.LineError{Line: n.Line, Cause: "the value contains a NUL character", Fix: backslashFix}
	case n.Style&yaml.DoubleQuotedStyle != 0 && getEscapedPathPattern().MatchString(n.Value):
		return &text.LineError{Line: n.Line, Cause: "the path " + text.Quote(n.Value) + " contains a control character", Fix: backslashFix}
	case n.Tag == "!!binary", n.Tag == "!!null" && n.Style&yaml.TaggedStyle != 0 && (n.Kind != yaml.ScalarNode || n.Value != ""):
		return &text.LineError{Line: n.Line, Cause: "the tag " + n.Tag + " is not supported", Fix: "remove the tag"}
	case n.Alias != nil:
		return checkNode(n.Alias, depth+1, remainingSize)
	}
	for _, child := range n.Content {
		if err := checkNode(child, depth+1, remainingSize); err != nil {
			return err
		}
	}
	return nil
}

// CheckPathSize returns an error if path is too long or contains more than maxPathDepth separators.
func CheckPathSize(path string) error {
	if len(path) > safefs.MaxPathLength || strings.Count(filepath.ToSlash(path), "/") > maxPathDepth {
		return fmt.Errorf("accepts paths of at most %d bytes and %d directories", safefs.MaxPathLength, maxPathDepth)
	}
	return nil
}
