package script

import (
	"bytes"
	"iter"
	"slices"
)

// maxModuleBytes is the size of the largest file that is classified as a library module. A larger file is treated as a script.
const maxModuleBytes = 128 << 10

// These patterns, except pythonRefusalPattern, match one line. An unanchored pattern is much slower for a whole file.
var (
	pythonDefinitionPattern = newLazyPattern(`^(def|async def|class) \w`)
	// pythonStatementPattern matches a top-level call or control statement.
	// A method call on an uppercase name initializes a constant, and is not matched.
	pythonStatementPattern = newLazyPattern(`^([a-z_][\w.]*\(|[A-Z][a-z]\w*\(|(for|while|with|if) .*[:(]\s*$)`)
	// pythonSetupPattern matches the start of a top-level call that only configures a library.
	pythonSetupPattern = newLazyPattern(`^(sys\.path|os\.environ|logging|warnings|codecs|csv|matplotlib)\.\w+\(`)
	// pythonRefusalPattern matches a main block that only raises an error, to say that the file must be imported.
	pythonRefusalPattern    = newLazyPattern(`^if __name__ == .__main__.:\s+raise \w+Error\b`)
	javaScriptExportPattern = newLazyPattern(`^(export |module\.exports\b|exports\.)`)
	// javaScriptStatementPattern matches a top-level call or control statement.
	javaScriptStatementPattern = newLazyPattern(`^([\w.]+\(|\(|await |void |try\b|(for|while|if) \()`)
	argvPattern                = newLazyPattern(`\.argv\b`)
)

// isLibraryModule reports whether source, the complete content of the file name, has definitions for other files to import and no
// entry point. It returns false for languages other than Python, JavaScript and TypeScript.
func isLibraryModule(name string, source []byte) bool {
	extension := getExtension(name)
	switch {
	case extension == ".py":
		return isPythonLibrary(source)
	case slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, extension):
		return isJavaScriptLibrary(source)
	}
	return false
}

// isPythonLibrary reports whether source refuses to run, or has a definition and no entry point. An entry point is a use of __main__
// or of the process's input, or a top-level statement.
func isPythonLibrary(source []byte) bool {
	hasDefinition := false
	hasEntryPoint := containsAnyText(source, "__main__", "sys.argv", "sys.stdin", ".parse_args(")
	for offset, line := range iterateTopLevelLines(source) {
		if bytes.HasPrefix(line, []byte("if __name__")) && pythonRefusalPattern().Match(source[offset:]) {
			return true
		}
		if !hasEntryPoint {
			hasDefinition = hasDefinition || pythonDefinitionPattern().Match(line)
			hasEntryPoint = pythonStatementPattern().Match(line) && !pythonSetupPattern().Match(line)
		}
	}
	return hasDefinition && !hasEntryPoint
}

// isJavaScriptLibrary reports whether source has an export and no entry point. An entry point is a shebang line, a main module test,
// a use of the process's input, or a top-level statement.
func isJavaScriptLibrary(source []byte) bool {
	usesInput := argvPattern().Match(source) || containsAnyText(source, "Deno.args", "process.stdin")
	if usesInput || bytes.HasPrefix(source, []byte("#!")) || containsAnyText(source, "require.main", "import.meta.main") {
		return false
	}
	hasExport := false
	for _, line := range iterateTopLevelLines(source) {
		if javaScriptStatementPattern().Match(line) {
			return false
		}
		hasExport = hasExport || javaScriptExportPattern().Match(line)
	}
	return hasExport
}

// iterateTopLevelLines yields the offset and the text of each line of source that starts with a visible character.
func iterateTopLevelLines(source []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		offset := 0
		for line := range bytes.Lines(source) {
			if line[0] > ' ' && !yield(offset, line) {
				return
			}
			offset += len(line)
		}
	}
}

func containsAnyText(source []byte, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(source, []byte(text)) })
}
