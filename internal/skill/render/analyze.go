package render

import "slices"

// BodyInfo describes the placeholders and commands of a body, for the linter.
type BodyInfo struct {
	HasArgumentPlaceholder, HasCommand bool
	// LiteralOffsets contains the offset of each $N that is not replaced, and OneBasedOffsets the offset of each one-based $N.
	// Claude Code differs in both cases: it replaces every $N, and N is zero-based.
	LiteralOffsets, OneBasedOffsets []int

	regions regionList
}

// AnalyzeBody reports how [ExpandBody] would expand body if an argument were passed for each $N. It runs no commands.
func AnalyzeBody(body []byte, argumentNames []string, declaresArguments bool) (*BodyInfo, error) {
	in := Input{Args: Args{Words: make([]string, 10)}, ArgumentNames: argumentNames, DeclaresArguments: declaresArguments}
	r := &renderer{Input: in, body: body, tokens: findTokens(body, argumentNames, nil)}
	allTokens := slices.Clone(r.tokens)
	if err := r.filterPlaceholders(); err != nil {
		return nil, err
	}
	info := &BodyInfo{
		HasArgumentPlaceholder: slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind != variable && !t.isEscaped }),
		HasCommand:             slices.ContainsFunc(r.regions, func(candidate region) bool { return candidate.kind == injectedCommand }),
		regions:                r.regions,
	}
	positionByOffset := map[int]int{}
	for _, t := range r.tokens {
		positionByOffset[t.start] = t.position
	}
	for _, t := range allTokens {
		switch position, isReplaced := positionByOffset[t.start]; {
		case t.kind != numbered, t.isEscaped:
		case t.end < len(body) && isDigit(body[t.end]): // $10 and above are not reported, because few calls have 11 arguments.
		case !isReplaced:
			info.LiteralOffsets = append(info.LiteralOffsets, t.start)
		case position != t.position:
			info.OneBasedOffsets = append(info.OneBasedOffsets, t.start)
		}
	}
	return info, nil
}

// IsInProse reports whether offset is outside all code and commands.
func (b *BodyInfo) IsInProse(offset int) bool { return b.regions.findRegion(offset).kind == prose }
