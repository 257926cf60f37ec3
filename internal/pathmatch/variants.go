// Package pathmatch resolves a path from a model that is quoted, is a file URL, or contains confusable Unicode characters.
// Start at [ListPathVariants] and [Matcher].
package pathmatch

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var quotePairs = [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"「", "」"}, {"<", ">"}}

// UnwrapPath removes the whitespace and quotes around input, and converts a local file URL to a path.
func UnwrapPath(input string) string {
	path, isURL := cutFileScheme(trimQuotes(input))
	if isURL {
		return decodePercent(path)
	}
	return path
}

func trimQuotes(input string) string {
	trimmed := strings.TrimSpace(input)
	for _, pair := range quotePairs {
		rest, isOpened := strings.CutPrefix(trimmed, pair[0])
		inner, isClosed := strings.CutSuffix(rest, pair[1])
		if isOpened && isClosed {
			trimmed = inner
		}
	}
	if trimmed == "" { // An empty path would resolve to a default directory.
		return input
	}
	return trimmed
}

// cutFileScheme returns the path component of input if input is a file URL without a remote host.
// "?" and "#" are treated as part of the path, because models do not escape them.
func cutFileScheme(input string) (path string, isURL bool) {
	for _, prefix := range []string{"file://localhost/", "file:///", "file:/"} {
		if len(input) < len(prefix) || !strings.EqualFold(input[:len(prefix)], prefix) {
			continue
		}
		path = input[len(prefix):]
		switch {
		case prefix == "file:/" && strings.HasPrefix(path, "/") && len(filepath.VolumeName(path[1:])) == len("C:"): // file://C:/a
			return path[1:], true
		case prefix == "file:/" && strings.HasPrefix(path, "/"):
			return input, false
		case filepath.VolumeName(decodePercent(path)) != "": // a Windows path, such as file:///C:/a
			return path, true
		}
		return "/" + path, true
	}
	return input, false
}

// decodePercent decodes the percent escapes in path. It returns path unchanged if an escape is invalid.
func decodePercent(path string) string {
	decoded, err := url.PathUnescape(path)
	if err != nil {
		return path
	}
	return decoded
}

var shellUnescaper = strings.NewReplacer(`\ `, " ", `\'`, "'", `\(`, "(", `\)`, ")", `\&`, "&", `\[`, "[", `\]`, "]")

// ListPathVariants returns input, followed by its other possible interpretations: unwrapped, with percent or shell
// escapes decoded, and with backslashes replaced by slashes.
func ListPathVariants(input string) []string {
	path, _ := cutFileScheme(trimQuotes(input))
	variants := []string{input}
	for _, variant := range []string{
		UnwrapPath(input), path, decodePercent(path), shellUnescaper.Replace(path), strings.ReplaceAll(path, `\`, "/"),
	} {
		if !slices.Contains(variants, variant) {
			variants = append(variants, variant)
		}
	}
	return variants
}

// FoldTypography normalizes the confusable characters in name: spaces, quotes, dashes, full-width and half-width forms,
// and Unicode normalization forms.
func FoldTypography(name string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case strings.ContainsRune("‘’‚‛ʼ′´", r):
			return '\''
		case strings.ContainsRune("“”„‟″", r):
			return '"'
		case strings.ContainsRune("‐‑‒–—―−", r):
			return '-'
		case r == '〜':
			return '~'
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector): // These characters are not rendered.
			return -1
		}
		return r
	}, name))
}

// FoldTypographyAndCase applies [FoldTypography] to name and converts the result to lowercase.
func FoldTypographyAndCase(name string) string { return strings.ToLower(FoldTypography(name)) }
