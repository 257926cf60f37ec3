// Package render expands the placeholders in a skill's body: arguments, variables and injected commands.
// It makes one pass, so inserted text is never expanded or executed. Start at [ExpandBody].
package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// SkillDirVariable is the variable for the skill's directory. {baseDir} is an alias of it.
const SkillDirVariable = "CLAUDE_SKILL_DIR"

const (
	maxOutputSize = 8 << 20
	maxCommands   = 200
)

// Input contains the values and callbacks for one call of [ExpandBody].
type Input struct {
	Args Args
	// ArgumentNames and DeclaresArguments are derived from the frontmatter.
	ArgumentNames     []string
	DeclaresArguments bool
	Variables         map[string]string
	// CommandVariables overrides Variables inside injected commands. It may be nil.
	CommandVariables map[string]string
	// Layout is the cached layout of the body. If it is the zero value, the body is parsed when necessary.
	Layout Layout
	// RunCommands returns the replacement text of each command. It receives all commands, so that it can run them concurrently.
	RunCommands func([]Command) []string
	// FormatAttachments returns the text to append for the @ references in the body. It may be nil.
	FormatAttachments func(references []string) string
}

type renderer struct {
	Input
	body    []byte
	tokens  []token // tokens contains the placeholders that are not yet written, in source order.
	regions regionList
	// isSingleQuoted is the set of token offsets that are inside single quotes in an injected command.
	isSingleQuoted map[int]bool
	// isWordUsed[i] is true if a placeholder inserted Args.Words[i]. isRawUsed is true if $ARGUMENTS inserted Args.Raw.
	isWordUsed []bool
	isRawUsed  bool
}

// ExpandBody returns body with its placeholders and injected commands replaced.
// If no placeholder inserts one of in.Args.Words, it appends in.Args.Raw to the result.
func ExpandBody(body []byte, in Input) (string, error) {
	r := &renderer{Input: in, body: body, tokens: findTokens(body, in.ArgumentNames, in.Variables)}
	r.isWordUsed = make([]bool, len(in.Args.Words))
	if !r.needsRegions() {
		r.tokens = slices.DeleteFunc(r.tokens, func(t token) bool { return t.kind == numbered })
	} else if err := r.filterPlaceholders(); err != nil {
		return "", err
	}

	references := r.listReferences()
	var out strings.Builder
	out.Grow(len(body))
	offset := 0
	var commands []Command
	var commandOffsets []int
	for _, region := range r.regions {
		if region.kind == injectedCommand && out.Len() <= maxOutputSize {
			r.expandRange(&out, offset, region.outerStart, formatRawValue)
			commands = append(commands, r.buildCommand(region))
			commandOffsets = append(commandOffsets, out.Len())
			offset = region.outerEnd
		}
	}
	if len(commands) > maxCommands {
		return "", fmt.Errorf("the body injects over %d commands", maxCommands)
	}
	r.expandRange(&out, offset, len(body), formatRawValue)
	expanded := out.String()
	if commands != nil && len(expanded) <= maxOutputSize {
		expanded = insertTexts(expanded, commandOffsets, in.RunCommands(commands))
	}
	if len(expanded) > maxOutputSize {
		return "", fmt.Errorf("the body is over %s after its placeholders are expanded", text.FormatSize(maxOutputSize))
	}
	var suffix string
	if !r.isRawUsed && slices.Contains(r.isWordUsed, false) {
		suffix = "\n\nARGUMENTS: " + in.Args.Raw
	}
	if in.FormatAttachments != nil {
		suffix += in.FormatAttachments(references)
	}
	if suffix != "" {
		return strings.TrimRight(expanded, "\n") + suffix, nil
	}
	return expanded, nil
}

// filterPlaceholders removes from r.tokens the prices and the variables of example code. It also sets r.regions.
func (r *renderer) filterPlaceholders() (err error) {
	if r.Layout.getRegions == nil {
		r.Layout = NewLayout(r.body)
	}
	if r.regions, err = r.Layout.getRegions(); err != nil {
		return err
	}
	r.markSingleQuotedTokens()
	r.filterNumberedPlaceholders()
	r.filterNamedPlaceholders()
	return nil
}

// insertTexts returns s with texts[i] inserted at offsets[i]. offsets must be sorted.
func insertTexts(s string, offsets []int, texts []string) string {
	var out strings.Builder
	start := 0
	for i, offset := range offsets {
		out.WriteString(s[start:offset])
		out.WriteString(texts[i])
		start = offset
	}
	return out.String() + s[start:]
}

// ExpandVariables returns s with each variable placeholder replaced by its value in variables. Other placeholders are unchanged.
func ExpandVariables(s string, variables map[string]string) string {
	r := &renderer{Variables: variables, body: []byte(s)}
	r.tokens = slices.DeleteFunc(findTokens(r.body, nil, variables), func(t token) bool { return t.kind != variable })
	var out strings.Builder
	r.expandRange(&out, 0, len(s), formatRawValue)
	return out.String()
}

// needsRegions reports whether r.body may contain a command, a reference or a placeholder whose expansion depends on its region.
// This check avoids parsing Markdown for most bodies.
func (r *renderer) needsRegions() bool {
	for offset := range iterateOccurrences(r.body, "!") {
		before := bytes.TrimRight(r.body[:offset], " \t")
		if bytes.HasPrefix(r.body[offset:], []byte("!`")) && isEmptyOrEndsInSpace(r.body[:offset]) ||
			bytes.HasSuffix(before, []byte("```")) || bytes.HasSuffix(before, []byte("~~~")) {
			return true
		}
	}
	for offset := range iterateOccurrences(r.body, "@") {
		if isReference(r.body, offset) {
			return true
		}
	}
	return slices.ContainsFunc(r.tokens, func(t token) bool {
		return t.kind == named || t.kind == numbered && (t.isEscaped || len(r.Args.Words) > 0 && (r.DeclaresArguments || t.position == 0))
	})
}

// expandRange writes r.body[start:end] to out, and replaces each token with the result of formatValue.
// It consumes the tokens before end, so successive calls must have increasing ranges.
func (r *renderer) expandRange(out *strings.Builder, start, end int, formatValue func(t token, value string) string) {
	for ; len(r.tokens) > 0 && r.tokens[0].start < end && out.Len() <= maxOutputSize; r.tokens = r.tokens[1:] {
		t := r.tokens[0]
		if t.start < start || t.end > end {
			continue
		}
		if t.isEscaped {
			out.Write(r.body[start:max(start, t.start-1)])
			start = t.start
		} else if value, ok := r.resolveToken(t); ok {
			out.Write(r.body[start:t.start])
			out.WriteString(formatValue(t, value))
			start = t.end
		}
	}
	out.Write(r.body[start:end])
}

func formatRawValue(_ token, value string) string { return value }

// resolveToken returns the value of t and marks its argument as used. It returns false if t must not be replaced.
// If the argument is missing, a named placeholder resolves to "" and any other positional placeholder is not replaced.
func (r *renderer) resolveToken(t token) (string, bool) {
	switch {
	case t.kind == variable:
		value, ok := r.Variables[t.name]
		return value, ok
	case t.kind == allArguments:
		r.isRawUsed = true
		return r.Args.Raw, true
	case t.position < len(r.Args.Words):
		r.isWordUsed[t.position] = true
		return r.Args.Words[t.position], true
	}
	return "", t.kind == named
}
