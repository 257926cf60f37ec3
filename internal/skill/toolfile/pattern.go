package toolfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"skillmcp/internal/text"
)

// patternTimeout limits the total matching time of the backtracking patterns in one tool call.
const patternTimeout = time.Second

// patternEngine evaluates the ECMA-262 patterns of a schema for one call at a time. Its zero value is ready to use.
type patternEngine struct {
	compiled map[string]jsonschema.Regexp
	elapsed  time.Duration
	// err is the first timeout error. [jsonschema.Regexp] cannot return an error, so the validator treats a timeout as a mismatch.
	err error
}

// compilePattern compiles pattern with the linear-time engine of package regexp if that engine matches ECMA-262 semantics for
// pattern, or if only that engine accepts pattern. Otherwise it uses the backtracking engine.
func (e *patternEngine) compilePattern(pattern string) (jsonschema.Regexp, error) {
	linear, linearErr := regexp.Compile(pattern)
	hasSpaceClass := strings.Contains(strings.ToLower(pattern), `\s`) // In package regexp, \s matches only ASCII spaces.
	if linearErr == nil && !hasSpaceClass {
		return linear, nil
	}
	backtracking, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil && linearErr == nil {
		return linear, nil
	}
	if err != nil { // Without the Unicode flag, escapes such as \_ are valid.
		backtracking, err = regexp2.Compile(pattern, regexp2.ECMAScript)
	}
	if err != nil {
		return nil, err
	}
	return &backtrackingPattern{backtracking, e}, nil
}

// matchesPattern reports whether value matches pattern. An invalid pattern matches nothing.
func (e *patternEngine) matchesPattern(pattern, value string) bool {
	if e.compiled[pattern] == nil {
		compiled, err := e.compilePattern(pattern)
		if err != nil {
			return false
		}
		if e.compiled == nil {
			e.compiled = map[string]jsonschema.Regexp{}
		}
		e.compiled[pattern] = compiled
	}
	return e.compiled[pattern].MatchString(value)
}

// backtrackingPattern is a pattern whose matching time counts against the timeout of engine.
type backtrackingPattern struct {
	*regexp2.Regexp
	engine *patternEngine
}

// MatchString implements [jsonschema.Regexp].
func (p *backtrackingPattern) MatchString(value string) bool {
	if p.engine.err != nil {
		return false
	}
	start := time.Now()
	p.MatchTimeout = patternTimeout - p.engine.elapsed
	isMatch, err := p.Regexp.MatchString(value)
	p.engine.elapsed += time.Since(start)
	if p.engine.elapsed >= patternTimeout {
		err = cmp.Or(err, regexp2.ErrMatchTimeout)
	}
	if err != nil {
		p.engine.err = fmt.Errorf("the pattern %s could not be checked against %s: %w", text.Quote(p.String()), text.Quote(value), err)
	}
	return isMatch
}
