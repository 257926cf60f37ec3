package lint

import (
	"bytes"
	"fmt"

	"skillmcp/internal/skill/render"
	"skillmcp/internal/text"
)

// taskPattern matches text that assigns a task to a subagent: a step list, a procedure heading, a request or an imperative.
var taskPattern = text.NewLazyRegexp(`(?im)^\s*(1[.)．]|- \[ \]) ?\S|` +
	`^#+ .*(task|step|workflow|process|procedure|instruction|phase|手順|タスク|步骤)|` +
	`\byour (task|job)\b|\bplease\b|ください|せよ|[るう]こと|[すせ]る。|` +
	`^[-* ]*(analy[sz]e|assess|audit|build|check|collect|compare|create|draft|examine|explain|explore|find|fix|generate|` +
	`identify|look|inspect|investigate|list|read|report|research|review|run|scan|search|summari[sz]e|test|translate|update|write)\b`)

// maxBodyLines is the maximum line count of a body that the specification recommends.
const maxBodyLines = 500

func (c *checker) checkBody() {
	body := c.doc.Body
	info, err := render.AnalyzeBody(body, c.doc.Arguments, c.doc.DeclaresArguments())
	if err != nil {
		c.addFinding(c.findBodyLine(0), Error, "unserved", "the skill cannot be loaded: "+err.Error(), "use less nesting")
		return
	}
	if c.doc.Fork && !info.HasArgumentPlaceholder && !info.HasCommand && !taskPattern().Match(body) {
		c.addFinding(c.findKey("context").Line, Warning, "fork",
			"the body seems to contain no task, and a subagent receives only the body, not the conversation",
			`state the task, as in "Review $ARGUMENTS", or remove context: fork`)
	} else if len(bytes.TrimSpace(body)) == 0 {
		c.addFinding(c.findBodyLine(0), Warning, "size", "the skill has no instructions", "write instructions below the frontmatter")
	}
	if lineCount := bytes.Count(body, []byte("\n")); lineCount > maxBodyLines {
		c.addFinding(c.findBodyLine(0), Note, "size",
			fmt.Sprintf("the body has %d lines, and the specification recommends under %d", lineCount, maxBodyLines),
			"move rarely needed content to files in references/")
	}
	c.checkPlaceholders(info)
	c.checkLinks(info)
}

// checkPlaceholders reports each $N that Claude Code expands differently.
func (c *checker) checkPlaceholders(info *render.BodyInfo) {
	reportFirstOffset := func(offsets []int, level Level, problem, fix string) {
		if len(offsets) > 0 {
			message := string(c.doc.Body[offsets[0]:][:len("$N")]) + " " + problem
			c.addFinding(c.findBodyLine(offsets[0]), level, "placeholder", appendCount(message, len(offsets)), fix)
		}
	}
	level := Note // Users rarely pass arguments to a skill that expects none.
	if info.HasArgumentPlaceholder || c.doc.DeclaresArguments() {
		level = Warning
	}
	reportFirstOffset(info.LiteralOffsets, level, "is literal text in skillmcp, but Claude Code replaces it with an argument",
		"write a backslash before the $ for literal text, or $ARGUMENTS[N] for an argument")
	reportFirstOffset(info.OneBasedOffsets, Warning, "counts from 1 in skillmcp, but from 0 in Claude Code",
		"write $ARGUMENTS[0] for the first argument, $ARGUMENTS[1] for the second, and so on")
}
