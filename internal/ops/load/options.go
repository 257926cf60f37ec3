package load

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/plugin"
	"skillmcp/internal/text"
)

var getOptionPattern = text.NewLazyRegexp(`\$\{user_config\.([A-Za-z_]\w*)\}`)

// rewriteOptions replaces each ${user_config.KEY} in body with a variable reference, and adds the option's value to variables.
// The renderer then quotes the value in commands and does not expand it recursively. A sensitive option is replaced with a
// placeholder. unset contains the references to unset options, which are not replaced.
func rewriteOptions(body []byte, entry *catalog.Entry, variables map[string]string) (rewritten []byte, unset []string) {
	if !bytes.Contains(body, []byte("${user_config.")) {
		return body, nil
	}
	var options map[string]plugin.Option
	if entry.Plugin != nil {
		options = entry.Plugin.Options
	}
	rewritten = getOptionPattern().ReplaceAllFunc(body, func(reference []byte) []byte {
		key := string(getOptionPattern().FindSubmatch(reference)[1])
		option := options[key]
		switch {
		case option.IsSensitive:
			return fmt.Appendf(nil, "[sensitive option %s is not available in skill content]", key)
		case option.IsSet:
			name := "CLAUDE_PLUGIN_OPTION_" + strings.ToUpper(key) // the same name as in Claude Code
			variables[name] = option.Value
			return []byte("${" + name + "}")
		case !slices.Contains(unset, string(reference)):
			unset = append(unset, string(reference))
		}
		return reference
	})
	return rewritten, unset
}
