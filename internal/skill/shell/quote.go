package shell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoteVariables returns in.Script with each unquoted ${NAME} reference to a variable of in enclosed in double
// quotes, which prevents word splitting and globbing. file is the syntax tree of in.Script. variables contains
// every variable that is passed to script.
func (in *Input) quoteVariables(file *syntax.File) (script string, variables map[string]string) {
	variables = map[string]string{}
	maps.Copy(variables, in.Variables)
	maps.Copy(variables, in.Arguments)
	var out strings.Builder
	offset := 0
	for _, expansion := range findUnquotedExpansions(file) {
		name := expansion.Param.Value
		start := int(expansion.Pos().Offset())
		reference := "${" + name + "}"
		if variables[name] == "" || start < offset || !strings.HasPrefix(in.Script[min(start, len(in.Script)):], reference) {
			continue
		}
		names := []string{name}
		if name == AllArgumentsVariable { // Each word is assigned to a separate variable, so that it remains a separate argument.
			names = nil
			for i, word := range in.ArgumentWords {
				names = append(names, fmt.Sprint("ARGUMENT_", i))
				variables[names[i]] = word
			}
		}
		out.WriteString(in.Script[offset:start] + `"${` + strings.Join(names, `}" "${`) + `}"`)
		offset = start + len(reference)
	}
	return out.String() + in.Script[offset:], variables
}

// findUnquotedExpansions returns the unquoted parameter expansions in the commands and for-loop lists of file, in source order.
func findUnquotedExpansions(file *syntax.File) (expansions []*syntax.ParamExp) {
	for node := range syntax.Preorder(file) {
		var words []*syntax.Word
		switch n := node.(type) {
		case *syntax.CallExpr:
			words = n.Args
		case *syntax.WordIter:
			words = n.Items
		}
		for _, word := range words {
			for _, part := range word.Parts {
				if expansion, ok := part.(*syntax.ParamExp); ok && expansion.Param != nil {
					expansions = append(expansions, expansion)
				}
			}
		}
	}
	slices.SortFunc(expansions, func(a, b *syntax.ParamExp) int { return cmp.Compare(a.Pos().Offset(), b.Pos().Offset()) })
	return expansions
}
