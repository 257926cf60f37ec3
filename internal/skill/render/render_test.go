package render

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func joinRandomPieces(r *rand.Rand, pieces ...string) string {
	var s strings.Builder
	for range r.IntN(16) {
		s.WriteString(pieces[r.IntN(len(pieces))])
	}
	return s.String()
}

func generateBody(r *rand.Rand) string {
	return joinRandomPieces(r, "text ", "\n", "\n\n", "$0", "$1", "$2", "$1.50", "$ARGUMENTS", "$ARGUMENTS[1]", "$from",
		`\`, "`", "\n```\n", "\n```!\n", " !`", "'", "> ", "- ", "${CLAUDE_SKILL_DIR}")
}

// assertArgumentsPreserved checks that the rendered body contains each argument unchanged, and that no script contains one.
func assertArgumentsPreserved(t *testing.T, body string, declaresArguments bool) {
	words := []string{"⟦$1⟧", "⟦${CLAUDE_SKILL_DIR}⟧", "⟦!`date`⟧"}
	rendered, err := ExpandBody([]byte(body), Input{
		Args: JoinArgs(words), ArgumentNames: []string{"from"}, DeclaresArguments: declaresArguments,
		Variables: map[string]string{SkillDirVariable: "/dir"},
		RunCommands: func(commands []Command) (texts []string) {
			for _, c := range commands {
				if strings.Contains(c.Script, "⟦") && !strings.Contains(body, "⟦") {
					t.Fatalf("%q put an argument into the script %q", body, c.Script)
				}
				texts = append(texts, c.String())
			}
			return texts
		},
	})
	if err != nil {
		return // The body exceeds a limit.
	}
	for _, word := range words {
		if !strings.Contains(rendered, word) {
			t.Fatalf("%q lost %s: %q", body, word, rendered)
		}
	}
}

func TestArgumentsAreNeverLostOrExpanded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		assertArgumentsPreserved(t, generateBody(r), r.IntN(2) == 0)
	}
}

func FuzzExpandBody(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 20 {
		f.Add(generateBody(r), i%2 == 0)
	}
	f.Fuzz(assertArgumentsPreserved)
}

func TestParseArgsInvertsJoinArgs(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		words := make([]string, 1+r.IntN(4))
		for i := range words {
			words[i] = "a" + joinRandomPieces(r, "b", "語", " ", "it's", `C:\x`, "$1", "　") + "z"
		}
		if raw := JoinArgs(words).Raw; !slices.Equal(ParseArgs(raw).Words, words) {
			t.Fatalf("%q joined as %q and split as %q", words, raw, ParseArgs(raw).Words)
		}
	}
}

func FuzzParseArgs(f *testing.F) {
	f.Add(`--to="Search Bar" it's “a b” C:\dir\ my\ file`)
	f.Fuzz(func(t *testing.T, raw string) {
		stripSyntax := func(s string) string {
			quoteRemover := strings.NewReplacer(`"`, "", "'", "", `\`, "", "“", "", "”", "", "‘", "", "’", "")
			return strings.Join(strings.Fields(quoteRemover.Replace(s)), "")
		}
		raw = strings.ToValidUTF8(raw, "?") // Arguments are decoded from JSON, so they are valid UTF-8.
		if words := ParseArgs(raw).Words; stripSyntax(strings.Join(words, " ")) != stripSyntax(raw) {
			t.Fatalf("%q lost more than quotes and spaces: %q", raw, words)
		}
	})
}
