package render

import (
	"bytes"
	"slices"
)

// Prices and the parameters of shell, awk and SQL also have the form $1. An ambiguous $N is not replaced: the model
// still receives the arguments at the end of the body, but it could not restore a replaced price or parameter.

// contextSize is the number of bytes that are examined on each side of a token.
const contextSize = 120

// getLineContext returns up to contextSize bytes before and after t, within the line of t.
func getLineContext(body []byte, t token) (before, after []byte) {
	before = body[max(0, t.start-contextSize):t.start]
	after, _, _ = bytes.Cut(body[t.end:min(len(body), t.end+contextSize)], []byte("\n"))
	return before[bytes.LastIndexByte(before, '\n')+1:], after
}

func hasCodePunctuation(s []byte) bool { return bytes.ContainsAny(s, `{}'"=()|;\`) }

// numberedUsage describes how a body uses $0 to $9.
type numberedUsage struct {
	// isPlaceholder is indexed like renderer.tokens.
	isPlaceholder []bool
	// isUsed[N] is true if any $N is a placeholder. isInExample[N] is true if an unreplaced $N occurs in a simple example command,
	// which still indicates whether the numbering is zero-based or one-based.
	isUsed, isInExample [10]bool
	hasPrice            bool
}

// classifyNumberedTokens determines whether each $N in r.tokens can be a placeholder, based on its region and surrounding text.
func (r *renderer) classifyNumberedTokens() numberedUsage {
	usage := numberedUsage{isPlaceholder: make([]bool, len(r.tokens))}
	hasAllArguments := slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind == allArguments })
	for i, t := range r.tokens {
		if t.kind != numbered || t.isEscaped {
			continue
		}
		before, after := getLineContext(r.body, t)
		region := r.regions.findRegion(t.start)
		switch region.kind {
		case prose:
			isAmount := isPrice(before, after)
			// A table row or a word about money also indicates a price if no arguments are declared,
			// if $ARGUMENTS makes $N unnecessary, or for $0, which would shift all other numbers.
			if !isAmount && (!r.DeclaresArguments || hasAllArguments || t.position == 0) {
				isInTable := bytes.HasPrefix(before, []byte("|"))
				isAmount = isInTable || mentionsMoney(before) || mentionsMoney(after) ||
					!r.DeclaresArguments && t.position == 0 && isZeroAmount(before, after)
			}
			usage.hasPrice = usage.hasPrice || isAmount
			usage.isPlaceholder[i] = !isAmount
		case codeSpan: // The span must be a name or a path, not a statement.
			span := r.body[max(region.start, t.start-contextSize):min(region.end, t.end+contextSize)]
			usage.isPlaceholder[i] = r.DeclaresArguments && !hasCodePunctuation(span) && !bytes.ContainsAny(span, " \n") &&
				!amountSuffix().Match(after)
		case injectedCommand:
			usage.isPlaceholder[i] = !r.isSingleQuoted[t.start] && !amountSuffix().Match(after)
		case codeBlock:
		}
		if usage.isPlaceholder[i] {
			usage.isUsed[t.position] = true
		} else if region.kind != prose && !amountSuffix().Match(after) &&
			!hasCodePunctuation(before) && !hasCodePunctuation(after) && !bytes.Contains(before, []byte("name")) {
			usage.isInExample[t.position] = true
		}
	}
	return usage
}

// filterNumberedPlaceholders removes from r.tokens each $N that is not a placeholder, and makes the position of
// each remaining $N zero-based.
func (r *renderer) filterNumberedPlaceholders() {
	usage := r.classifyNumberedTokens()
	// If the frontmatter declares no arguments, $N is a placeholder only if the body uses $0 and contains no price.
	expectsArguments := r.DeclaresArguments || usage.isUsed[0] && !usage.hasPrice
	hasIndexZero := slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind == indexed && t.position == 0 })
	first := 1
	if hasIndexZero || usage.isUsed[0] || usage.isInExample[0] {
		first = 0
	}
	// A number is a placeholder only if the lower numbers are declared or also occur in the body.
	last := max(1, first+len(r.ArgumentNames)-1)
	for last+1 < len(usage.isUsed) && usage.isUsed[last+1] && (usage.isUsed[last] || usage.isInExample[last] || last == 1 && usage.isUsed[0]) {
		last++
	}
	kept := r.tokens[:0]
	for i, t := range r.tokens {
		switch {
		case t.kind != numbered:
		case t.isEscaped: // In code, the backslash may be a shell escape that must be preserved.
			if kind := r.regions.findRegion(t.start).kind; kind != prose && (!r.DeclaresArguments || kind == injectedCommand) {
				continue
			}
		case expectsArguments && usage.isPlaceholder[i] && t.position <= last:
			t.position -= first
		default:
			continue
		}
		kept = append(kept, t)
	}
	r.tokens = kept
}
