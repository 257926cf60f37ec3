package tools

import (
	"skillmcp/internal/config"
	"skillmcp/internal/skillindex"
)

// measureBuiltInTools returns the size in the tools/list result of the built-in tools that settings enable, without the skill index.
func (s *Service) measureBuiltInTools(settings *config.Settings) (size int) {
	for _, tool := range s.builtInTools {
		if tool.checkEnabled(settings) == nil {
			size += skillindex.MeasureTool(tool.Name, tool.Title, tool.getDefinition(settings).Description, tool.Schema)
		}
	}
	return size
}
