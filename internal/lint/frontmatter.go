package lint

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/search"
	"skillmcp/internal/skill"
	"skillmcp/internal/text"
)

// SuggestPortableName converts name to a skill name that every host accepts. It returns "" if name contains no ASCII letter or digit.
func SuggestPortableName(name string) string {
	words := strings.FieldsFunc(text.Fold(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name = strings.Join(words, "-")
	return strings.TrimRight(name[:min(len(name), 64)], "-")
}

func (c *checker) checkName() {
	name := c.findKey("name")
	dirName := filepath.Base(c.Dir)
	if c.Flat {
		dirName = strings.TrimSuffix(filepath.Base(c.Path), filepath.Ext(c.Path))
	}
	fix := "write name: " + cmp.Or(SuggestPortableName(dirName), SuggestPortableName(name.Value), "my-skill")
	if !skill.IsPortableName(dirName) {
		fix += ", and give the directory the same name"
	}
	// The specification's reference validator accepts letters of any language, so non-ASCII letters are replaced
	// with "a" for this check.
	asciiName := strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Digit) && !unicode.IsUpper(r) {
			return 'a'
		}
		return r
	}, name.Value)
	switch {
	case name.Value == "" && c.Flat: // The specification does not define flat skills.
	case name.Value == "":
		c.addFinding(name.Line, Error, "name", "the frontmatter has no name, which the specification requires", fix)
	case !skill.IsPortableName(asciiName):
		c.addFinding(name.Line, Error, "name",
			"the name "+text.Quote(name.Value)+" is not 1 to 64 lowercase letters and digits with single hyphens", fix)
	case !c.Flat && text.Fold(name.Value) != text.Fold(dirName):
		c.addFinding(name.Line, Error, "name",
			fmt.Sprintf("the name %s differs from the directory name %s", text.Quote(name.Value), text.Quote(dirName)),
			"rename the directory, or "+fix)
	}
}

const (
	// maxSummaryLength is the length at which Claude Code truncates a description together with its when_to_use.
	maxSummaryLength = 1536
	minContentWords  = 3
	descriptionFix   = "describe what the skill does and when to use it, with the words that a user would type"
)

// PlaceholderDescription is the start of the description that package scaffold writes for the author to replace.
const PlaceholderDescription = "TODO Say what this does."

func (c *checker) checkDescription() {
	key := c.findKey("description")
	length := utf8.RuneCountInString(c.doc.Description)
	summaryLength := utf8.RuneCountInString(c.doc.FormatSummary())
	switch {
	case !c.doc.HasDescription && c.hasMisspelledKey("description"): // checkKeys reports it.
	case !c.doc.HasDescription && c.doc.Metadata["description"] != nil:
		c.addFinding(c.findKey("metadata").Line, Error, "description", "the description is indented under metadata, where no host reads it",
			"remove the whitespace before description")
	case !c.doc.HasDescription:
		c.addFinding(key.Line, Error, "description", "the frontmatter has no description, which a model needs to select the skill",
			"add the key description, and "+descriptionFix)
	case length > skill.MaxDescriptionLength:
		c.addFinding(key.Line, Error, "description",
			fmt.Sprintf("the description has %d characters, and the specification allows %d", length, skill.MaxDescriptionLength),
			"keep what the skill does and when to use it, and move the rest to the body")
	case summaryLength > maxSummaryLength:
		c.addFinding(key.Line, Warning, "description",
			fmt.Sprintf("description and when_to_use have %d characters, and Claude Code shows %d", summaryLength, maxSummaryLength),
			"shorten when_to_use")
	case key.HasComment:
		c.addFinding(key.Line, Warning, "yaml", "other hosts truncate the description at the #, which starts a YAML comment",
			"put the description in quotes")
	case strings.HasPrefix(c.doc.Description, PlaceholderDescription):
		c.addFinding(key.Line, Warning, "description", "the description is still the placeholder text", descriptionFix)
	case !c.doc.UserOnly && countContentWords(c.doc.FormatSummary(), c.Base) < minContentWords:
		c.addFinding(key.Line, Warning, "description", "the description is too vague, so a model may never select the skill", descriptionFix)
	}
}

var (
	stopWords = strings.Fields(`a an and any are assist assistant assists be description do does for general handle handles
		help helper helpful helps here in is it misc my needed of on or related skill skills some stuff task tasks that the
		things this to tool tools use used useful utilities utility various when with work works you your`)
	japaneseStopWordRemover = strings.NewReplacer(
		"スキル", "", "ツール", "", "便利", "", "色々", "", "作業", "", "手伝", "", "支援", "", "説明", "", "いろいろ", "", "です", "", "ます", "")
)

// countContentWords counts the words of description that are neither stop words nor part of name.
// For writing systems without spaces, it estimates the count from the number of characters.
func countContentWords(description, name string) (wordCount int) {
	const weightPerWord = 5
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	ignoredWords := append(strings.FieldsFunc(text.Fold(name), isSeparator), stopWords...)
	totalWeight := 0
	for word := range strings.FieldsFuncSeq(japaneseStopWordRemover.Replace(text.Fold(description)), isSeparator) {
		weight := 0
		for _, r := range word {
			if unicode.In(r, unicode.Han, unicode.Katakana, unicode.Thai) {
				weight += 2
			} else if unicode.Is(unicode.Hiragana, r) {
				weight++
			}
		}
		totalWeight += weight
		if weight == 0 && !slices.Contains(ignoredWords, word) {
			wordCount++
		}
	}
	return wordCount + totalWeight/weightPerWord
}

// hasMisspelledKey reports whether an unknown frontmatter key is a typo of canonicalName.
func (c *checker) hasMisspelledKey(canonicalName string) bool {
	return slices.ContainsFunc(c.keys, func(key skill.Key) bool {
		return key.CanonicalName == "" && search.FindClosestName(key.Name, []string{canonicalName}) != ""
	})
}

// checkKeys reports misspelled and unknown frontmatter keys.
func (c *checker) checkKeys() {
	var unknownNames []string
	firstUnknownLine := 0
	unsetNames := slices.DeleteFunc(skill.ListKnownKeys(), func(name string) bool { return c.findKey(name).Name != "" })
	for _, key := range c.keys {
		if key.CanonicalName == key.Name || c.isRuleAtLimit("key") {
			continue
		}
		switch intendedName := search.FindClosestName(strings.ReplaceAll(key.Name, "_", "-"), unsetNames); {
		case key.CanonicalName != "":
			c.addFinding(key.Line, Warning, "key", "other hosts ignore the spelling "+key.Name, "write "+key.CanonicalName)
		case intendedName != "" && key.Name != "agents": // Some skills list their target hosts under "agents".
			level := Error
			if len(key.Name) < len("argument") { // A short key is more likely a custom key than a typo.
				level = Warning
			}
			c.addFinding(key.Line, level, "key", "the key "+text.Quote(key.Name)+" is unknown, so it has no effect",
				"write "+intendedName+", or move the key under metadata")
		case key.Name == "tools" && slices.Contains(unsetNames, "allowed-tools"):
			c.addFinding(key.Line, Warning, "key", "tools is a key for subagents, and has no effect in a skill",
				"write allowed-tools, or declare the skill's own tools in tools.yaml")
		default:
			unknownNames = append(unknownNames, key.Name)
			firstUnknownLine = cmp.Or(firstUnknownLine, key.Line)
		}
	}
	if unknownNames != nil && !c.IsCommand {
		c.addFinding(firstUnknownLine, Note, "key",
			"neither the specification nor Claude Code defines "+text.Truncate(strings.Join(unknownNames, ", "), 200),
			"move custom keys under metadata")
	}
}

// maxCompatibilityLength is the specification's maximum length of the compatibility value, in characters.
const maxCompatibilityLength = 500

var (
	allowedValuesByKey = map[string][]string{
		"context": {"fork"},
		"effort":  {"low", "medium", "high", "xhigh", "max"},
		"shell":   {"bash", "powershell"},
	}
	// unrestrictedToolRules are the entries of allowed-tools, without spaces, that approve every command.
	unrestrictedToolRules = []string{"*", "Bash", "Bash(*)", "Bash(:*)", "Bash(*:*)", "Bash(**)"}
)

// checkValues reports frontmatter values that are invalid, contradictory or unsafe.
func (c *checker) checkValues() {
	for name, allowedValues := range allowedValuesByKey {
		if key := c.findKey(name); key.Value != "" && !slices.Contains(allowedValues, key.Value) {
			c.addFinding(key.Line, Warning, "value", name+" cannot be "+text.Quote(key.Value),
				"write "+strings.Join(allowedValues, " or ")+", or remove the key")
		}
	}
	if c.doc.Agent != "" && !c.doc.Fork {
		c.addFinding(c.findKey("agent").Line, Warning, "value", "agent has no effect without context: fork", "add context: fork, or remove agent")
	}
	if c.doc.UserOnly && c.doc.ModelOnly {
		c.addFinding(c.findKey("user-invocable").Line, Warning, "value", "neither the model nor the user can invoke the skill",
			"remove user-invocable or disable-model-invocation")
	}
	if length := utf8.RuneCountInString(c.doc.Compatibility); length > maxCompatibilityLength {
		c.addFinding(c.findKey("compatibility").Line, Error, "value",
			fmt.Sprintf("compatibility has %d characters, and the specification allows %d", length, maxCompatibilityLength),
			"move the details to the body")
	}
	for _, name := range slices.Sorted(maps.Keys(c.doc.Metadata)) {
		if _, isString := c.doc.Metadata[name].(string); !isString {
			c.addFinding(c.findKey("metadata").Line, Note, "value",
				"the value of "+text.Quote(name)+" in metadata is not a string, which the specification requires", "put the value in quotes")
			break
		}
	}
	for _, tool := range c.doc.AllowedTools {
		if slices.Contains(unrestrictedToolRules, strings.ReplaceAll(tool, " ", "")) {
			c.addFinding(c.findKey("allowed-tools").Line, Warning, "allowed-tools", tool+" lets the model run any command without asking the user",
				"name the commands, as in Bash(git diff *)")
			break
		}
	}
}
