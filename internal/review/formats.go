package review

import (
	"bytes"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/text"
)

var (
	programRule        = rule{Unreadable, 86, "is %s, which cannot be read as text"}
	archiveRule        = rule{Unreadable, 68, "is %s, whose content was not scanned"}
	tooLargeRule       = rule{Unreadable, 66, "was not scanned, because it is over %s"}
	readErrorRule      = rule{Unreadable, 66, "was not scanned: %s"}
	binaryRule         = rule{Unreadable, 60, "is binary data, which cannot be read as text"}
	encodingRule       = rule{Unreadable, 39, "is not UTF-8, so only its ASCII text was scanned"}
	legacyEncodingRule = rule{Unreadable, 25, "is in the encoding %s"}
	documentRule       = rule{Unreadable, 32, "is %s, whose content was not scanned"}
	minifiedRule       = rule{Unreadable, 32, "is minified, or has a line of over %s"}
	mediaRule          = rule{Unreadable, routineScore, "is %s, whose content was not scanned"}
)

// binaryFormats lists formats by their signature or their extension. The first match applies, so a program is recognized under
// any name. An entry with both requires both.
var binaryFormats = []struct {
	signatures, extensions string
	rule                   rule
	name                   string
}{
	{"\x7fELF MZ \xcf\xfa\xed\xfe \xce\xfa\xed\xfe \xca\xfe\xba\xbe", "", programRule, "a compiled program"},
	{"\x00asm \x1bLua", "", programRule, "bytecode"},
	{"", ".pyc .pyo .class .jsc", programRule, "bytecode"},
	{"", ".pkl .pickle .pt .pth .joblib", programRule, "a pickle that can run code"},
	{"", ".docm .xlsm .pptm .xlam", programRule, "a document with macros"},
	{"PK", ".docx .xlsx .pptx .dotx .xltx .potx .odt .ods .odp", documentRule, "an Office document"},
	{"\x00\x00\x00\x01Bud1", ".ds_store", mediaRule, "metadata of the macOS Finder"},
	{"%PDF-", "", documentRule, "a PDF document"},
	{"PK \x1f\x8b BZh \xfd7zXZ 7z\xbc\xaf Rar! \x28\xb5\x2f\xfd !<arch> xar!", "", archiveRule, "an archive"},
	{"", ".tar .dmg .iso .msi .rpm", archiveRule, "an archive"},
}

// maxLineLength is the length in bytes above which a line of code is considered unreadable.
const maxLineLength = 2048

var codeExtensions = strings.Fields(".js .mjs .cjs .ts .py .sh .ps1 .rb .pl .php")

// NewReadErrorFact returns the fact that the file at name could not be read because of err.
func NewReadErrorFact(name string, err error) Fact { return readErrorRule.newFact(name, err.Error()) }

// decodeFile returns the text of data, which is empty for a binary file, and a fact if a person cannot read the file.
func decodeFile(name string, data []byte) (content string, facts []Fact) {
	if len(data) > MaxFileSize {
		return "", []Fact{tooLargeRule.newFact(name, text.FormatSize(MaxFileSize))}
	}
	extension := strings.ToLower(path.Ext(name))
	content, legacyEncoding, isValid := decodeText(data)
	if legacyEncoding != "" {
		return content, []Fact{legacyEncodingRule.newFact(name, legacyEncoding)}
	}
	if isValid {
		for line := range strings.Lines(content) {
			if len(line) > maxLineLength && slices.Contains(codeExtensions, extension) {
				return content, []Fact{minifiedRule.newFact(name, text.FormatSize(maxLineLength))}
			}
		}
		return content, nil
	}
	r, format := identifyFormat(extension, data)
	// An interpreter runs the text of a script even if the script also contains binary data.
	if r != encodingRule && !bytes.HasPrefix(data, []byte("#!")) && !slices.Contains(codeExtensions, extension) &&
		!slices.Contains(proseExtensions, extension) {
		content = ""
	}
	return content, []Fact{r.newFact(name, format)}
}

// identifyFormat returns the rule and the name of the format of data, which is not valid text.
func identifyFormat(extension string, data []byte) (r rule, name string) {
	hasSignature := func(signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }
	for _, format := range binaryFormats {
		if (format.signatures == "" || slices.ContainsFunc(strings.Split(format.signatures, " "), hasSignature)) &&
			(format.extensions == "" || slices.Contains(strings.Fields(format.extensions), extension)) {
			return format.rule, format.name
		}
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(data), "/")
	switch {
	case mediaType == "image":
		return mediaRule, "an image"
	case mediaType == "font":
		return mediaRule, "a font"
	case mediaType == "audio" || mediaType == "video":
		return mediaRule, "a recording"
	case mediaType == "text" && !utf8.Valid(data):
		return encodingRule, ""
	}
	return binaryRule, ""
}
