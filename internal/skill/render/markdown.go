package render

import (
	"bytes"
	"fmt"
	"sort"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

type regionKind int

const (
	prose regionKind = iota
	codeSpan
	codeBlock
	injectedCommand
)

// region is a range of a body that contains code or an injected command.
type region struct {
	kind regionKind
	// start and end delimit the content, without backticks or fences.
	start, end int
	// outerStart and outerEnd also include the markers. They are set only for an injected command.
	outerStart, outerEnd int
}

// regionList is sorted by offset, and its regions do not overlap.
type regionList []region

// getBlockParser returns a Markdown parser for the block structure only. It omits HTML parsing, because skills
// wrap Markdown, including fenced code, in tags such as <example>. It omits inline parsing, because findCodeSpans
// finds code spans in linear time.
var getBlockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized[parser.BlockParser](depthLimitedParser{parser.NewListParser()}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized[parser.BlockParser](depthLimitedParser{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
})

// maxOpenBlocks bounds the parsing cost per line, because the parser visits every open block for each line.
// A block quote counts as one block and a list as two.
const maxOpenBlocks = 40

// depthLimitedParser parses a list or block quote that is nested deeper than maxOpenBlocks as plain text.
type depthLimitedParser struct{ parser.BlockParser }

// Open implements [parser.BlockParser].
func (p depthLimitedParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxOpenBlocks {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// maxBlocksPerLine bounds the number of lists and block quotes that one line opens, because parsing time is quadratic in that number.
const maxBlocksPerLine = 100

func exceedsBlocksPerLine(body []byte) bool {
	for line := range bytes.Lines(body) {
		markers := line[:len(line)-len(bytes.TrimLeft(line, " \t>-+*.)0123456789"))]
		if len(markers) > maxBlocksPerLine && bytes.Count(markers, []byte(">"))+len(bytes.Fields(markers)) > maxBlocksPerLine {
			return true
		}
	}
	return false
}

// Layout caches the positions of the code and commands in a body, so that repeated rendering parses the Markdown once.
type Layout struct{ getRegions func() (regionList, error) }

// NewLayout returns the layout of body, which is parsed on first use.
func NewLayout(body []byte) Layout {
	return Layout{sync.OnceValues(func() (regionList, error) {
		if exceedsBlocksPerLine(body) {
			return nil, fmt.Errorf("a line opens over %d lists or quotes", maxBlocksPerLine)
		}
		return parseRegions(body), nil
	})}
}

// parseRegions returns the regions of the code spans, code blocks and injected commands in body.
func parseRegions(body []byte) (regions regionList) {
	_ = ast.Walk(getBlockParser().Parse(body), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		block, isBlock := node.(ast.BlockNode)
		if !entering || !isBlock {
			return ast.WalkContinue, nil
		}
		lines := block.Source()
		code, isCode := node.(*ast.CodeBlock)
		if isCode {
			lines = code.Value.Segments()
		}
		if len(lines) == 0 {
			return ast.WalkContinue, nil
		}
		start, end := lines[0].Start, lines[len(lines)-1].Stop
		switch {
		case !isCode:
			regions = append(regions, findCodeSpans(body, start, end)...)
		case code.Info.Str(body) == "!":
			regions = append(regions, newCommandBlock(body, code.Info.Index().Start, start, end))
		default:
			regions = append(regions, region{kind: codeBlock, start: start, end: end})
		}
		return ast.WalkSkipChildren, nil
	})
	return regions
}

// newCommandBlock returns the region of a fenced command with the content body[start:end].
// infoOffset is the offset of the "!" after the opening fence.
func newCommandBlock(body []byte, infoOffset, start, end int) region {
	outerStart := len(bytes.TrimRight(bytes.TrimRight(body[:infoOffset], " \t"), "`~"))
	block := region{kind: injectedCommand, start: start, end: end, outerStart: outerStart, outerEnd: end}
	closingFence, _, _ := bytes.Cut(body[end:], []byte("\n"))
	if len(bytes.Trim(closingFence, "`~> \t")) == 0 {
		block.outerEnd += len(closingFence)
	}
	return block
}

// findCodeSpans returns the code spans in body[start:end]. Like CommonMark, it pairs each run of backticks with the next
// run of the same length. A span in single backticks is an injected command if it follows a "!" that starts a word.
func findCodeSpans(body []byte, start, end int) (spans regionList) {
	// nextIndex is the index in runs of the next run with the same length, or 0.
	type backtickRun struct{ offset, length, nextIndex int }
	var runs []backtickRun
	lastIndexByLength := map[int]int{}
	for offset := start; ; {
		index := bytes.IndexByte(body[offset:end], '`')
		if index < 0 {
			break
		}
		offset += index
		length := end - offset - len(bytes.TrimLeft(body[offset:end], "`"))
		if previous, ok := lastIndexByLength[length]; ok {
			runs[previous].nextIndex = len(runs)
		}
		lastIndexByLength[length] = len(runs)
		runs = append(runs, backtickRun{offset: offset, length: length})
		offset += length
	}
	for i := 0; i < len(runs); i++ {
		opening := runs[i]
		if opening.nextIndex == 0 || opening.offset > 0 && body[opening.offset-1] == '\\' {
			continue
		}
		i = opening.nextIndex
		span := region{kind: codeSpan, start: opening.offset + opening.length, end: runs[i].offset}
		if before, ok := bytes.CutSuffix(body[:opening.offset], []byte("!")); ok && opening.length == 1 && isEmptyOrEndsInSpace(before) {
			span = region{kind: injectedCommand, start: span.start, end: span.end, outerStart: len(before), outerEnd: span.end + 1}
		}
		spans = append(spans, span)
	}
	return spans
}

func isEmptyOrEndsInSpace(s []byte) bool {
	return len(s) == 0 || bytes.IndexByte([]byte(" \t\n"), s[len(s)-1]) >= 0 || bytes.HasSuffix(s, []byte("\u3000"))
}

// findRegion returns the region that contains offset. If no region does, it returns an empty region whose kind is prose.
func (list regionList) findRegion(offset int) region {
	i := sort.Search(len(list), func(i int) bool { return list[i].end > offset })
	if i < len(list) && list[i].start <= offset {
		return list[i]
	}
	return region{kind: prose}
}
