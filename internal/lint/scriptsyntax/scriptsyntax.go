// Package scriptsyntax finds the syntax errors of scripts without executing them. Start at [Checker.CheckScripts].
//
// Shell scripts are parsed in this process. Python, JavaScript and TypeScript are compiled by the installed interpreter, which
// receives only the source text. A parser library for them would be linked into every start of the server.
package scriptsyntax

import (
	"context"
	"crypto/sha256"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"skillmcp/internal/cache"
	"skillmcp/internal/config"
	"skillmcp/internal/parallel"
	"skillmcp/internal/script/programs"
)

// Script is a source text to check.
type Script struct {
	Name string
	// Interpreter is the name of the program that runs the script, or "TypeScript".
	Interpreter string
	// Source is UTF-8 with LF line endings.
	Source []byte
}

// Result is the outcome of a check. The zero value indicates a valid script.
type Result struct {
	// Line and Message describe the first syntax error.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// SkipCause is the reason why the script was not checked, and SkipFix is the corrective action.
	SkipCause string `json:"skipCause"`
	SkipFix   string `json:"skipFix"`
}

// Checker checks scripts, and caches the results by content. The zero value is ready to use and safe for concurrent use.
type Checker struct {
	programs    programs.Cache
	resultsOnce sync.Once
	results     cache.LRU[cacheKey, Result]
}

const (
	maxCachedResults = 20_000
	// These limit the number of scripts for each interpreter process. Batches run in parallel.
	minBatchSize, maxBatchSize = 20, 250
)

// language identifies the parser for a script.
type language struct {
	program string // program is the family of the interpreter that parses the script.
	dialect string // dialect selects the grammar of Node.js.
}

type cacheKey struct {
	language
	sourceHash [sha256.Size]byte
}

// request is a script whose result is not cached.
type request struct {
	key    cacheKey
	source []byte
	result *Result
}

// detectLanguage returns the language of script.
func detectLanguage(script Script) language {
	extension := strings.ToLower(path.Ext(script.Name))
	switch family := programs.GetFamily(script.Interpreter); {
	case strings.HasPrefix(script.Interpreter, "python2"):
		return language{program: "python2"}
	case family == "bun" && !strings.HasSuffix(extension, "ts"): // Bun accepts JSX in such a file.
		return language{"node", "tsx"}
	case family == "TypeScript", family == "deno", family == "bun":
		return language{"node", "typescript"}
	case family == "node", family == "nodejs":
		return language{"node", map[string]string{".mjs": "module", ".cjs": "commonjs"}[extension]}
	case family == "dash", family == "ash":
		return language{program: "bash"}
	default:
		return language{program: family}
	}
}

// CheckScripts returns one result for each of scripts. It starts no program that is in one of untrustedDirs.
func (c *Checker) CheckScripts(ctx context.Context, startup *config.StartupConfig, untrustedDirs []string, scripts []Script) []Result {
	c.resultsOnce.Do(func() { c.results = cache.NewLRU[cacheKey, Result](maxCachedResults) })
	results := make([]Result, len(scripts))
	requestsByProgram := map[string][]request{}
	for i, script := range scripts {
		key := cacheKey{detectLanguage(script), sha256.Sum256(script.Source)}
		var isCached bool
		if results[i], isCached = c.results.Get(key); !isCached {
			requestsByProgram[key.program] = append(requestsByProgram[key.program], request{key, script.Source, &results[i]})
		}
	}
	var batches [][]request
	for _, requests := range requestsByProgram {
		batchSize := min(max(len(requests)/runtime.GOMAXPROCS(0)+1, minBatchSize), maxBatchSize)
		batches = slices.AppendSeq(batches, slices.Chunk(requests, batchSize))
	}
	launcher := &launcher{startup, sync.OnceValue(func() *programs.Finder { return newFinder(&c.programs, startup, untrustedDirs) })}
	parallel.Map(batches, func(batch []request) struct{} {
		c.checkBatch(ctx, launcher, batch)
		return struct{}{}
	})
	return results
}

// checkBatch sets the result of each request in batch, which all have the same program. If the program is missing or fails,
// the remaining results are not cached, so that the next call tries again.
func (c *Checker) checkBatch(ctx context.Context, launcher *launcher, batch []request) {
	var results []Result
	var failure Result
	switch program := batch[0].key.program; program {
	case "python", "node":
		results, failure = launcher.compileBatch(ctx, program, batch)
	case "bash", "zsh":
		for _, request := range batch {
			results = append(results, launcher.checkShellScript(ctx, program, request.source))
		}
	default:
		failure = Result{SkipCause: "lint has no parser for " + program, SkipFix: "check the syntax with the tools of " + program}
	}
	for i, request := range batch {
		*request.result = failure
		if i < len(results) {
			*request.result = results[i]
		}
		isShellFailure := request.key.program == "bash" && request.result.SkipCause != ""
		if i < len(results) && ctx.Err() == nil && !isShellFailure {
			c.results.Add(request.key, results[i])
		}
	}
}
