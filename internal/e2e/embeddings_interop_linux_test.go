//go:build interop

package e2e

import "testing"

func TestClaudeCodeFindsSkillAndPassageByMeaning(t *testing.T) {
	e := newTestEnv(t, files{"garage.md": formatDescribedSkill("Automobile repair", "")})
	e.writeFiles(e.project, files{"a.txt": "Automobile insurance", "b.txt": "Bread recipes", "c.txt": "Tax forms"})
	e.startEmbeddingsServer(carModel, "")
	e.registerWithClaude()
	results := e.runClaude("Fix my car", []string{"EMBEDDINGS_KEY=dummy"},
		toolCall{"ToolSearch", object{"query": "select:mcp__skills__search_skills,mcp__skills__search_documents"}},
		toolCall{"mcp__skills__search_skills", object{"query": "car", "limit": 1}},
		toolCall{"mcp__skills__search_documents", object{"query": "car"}},
	).listToolResults()
	assertContains(t, results[1].Content.joinText(), "garage")
	assertContains(t, results[2].Content.joinText(), "Automobile insurance")
}
