package text

import "unicode/utf8"

// Cost is the size of a text in a model's context.
type Cost struct {
	Bytes int `json:"bytes"`
	// Tokens is an estimate that counts four ASCII characters, or one other character, as one token.
	Tokens int `json:"estimatedTokens"`
}

// EstimateCost returns the size of s in bytes and in estimated tokens.
func EstimateCost(s string) Cost {
	quarterTokens := 0
	for _, r := range s {
		quarterTokens++
		if r >= utf8.RuneSelf {
			quarterTokens += 3
		}
	}
	return Cost{Bytes: len(s), Tokens: (quarterTokens + 3) / 4}
}
