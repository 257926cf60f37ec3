package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/mcpserver"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// Report lists the instructions, tools, prompts, resources and skills of a server.
type Report struct {
	Server       string `json:"server"`
	Version      string `json:"version"`
	Protocol     string `json:"protocol"`
	Instructions Item   `json:"instructions"`
	Tools        []Item `json:"tools"`
	Prompts      []Item `json:"prompts"`
	Resources    []Item `json:"resources"`
	Templates    []Item `json:"templates"`
	Skills       []Item `json:"skills"` // listed by the Skills extension
	// Context is the size of the instructions and tool definitions, which a model receives before any call.
	Context text.Cost `json:"context"`
}

// Item is one entry of a list in a [Report].
type Item struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema,omitempty"`
	Arguments   []string        `json:"arguments,omitempty"`
	Cost        text.Cost       `json:"cost,omitzero"`
}

// FetchReport fetches every list that the server declares in its capabilities.
func (c *Client) FetchReport(ctx context.Context) (*Report, error) {
	server := c.initializeResult
	r := &Report{
		Server: server.ServerInfo.Name, Version: server.ServerInfo.Version, Protocol: server.ProtocolVersion,
		Instructions: convertInstructions(server.Instructions),
		// An empty list is encoded as [], not as null.
		Tools: []Item{}, Prompts: []Item{}, Resources: []Item{}, Templates: []Item{}, Skills: []Item{},
	}
	var err error
	if server.Capabilities.Tools != nil {
		err = collectItems(&r.Tools, err, c.mcp.IterTools(ctx, mcp.ListToolsRequest{}), convertTool)
	}
	if server.Capabilities.Prompts != nil {
		err = collectItems(&r.Prompts, err, c.mcp.IterPrompts(ctx, mcp.ListPromptsRequest{}), convertPrompt)
	}
	if server.Capabilities.Resources != nil {
		err = collectItems(&r.Resources, err, c.mcp.IterResources(ctx, mcp.ListResourcesRequest{}), convertResource)
		err = collectItems(&r.Templates, err, c.mcp.IterResourceTemplates(ctx, mcp.ListResourceTemplatesRequest{}), convertTemplate)
	}
	if _, ok := server.Capabilities.Extensions[mcp.ExtensionSkills]; ok && mcp.IsModernProtocol(server.ProtocolVersion) {
		err = collectItems(&r.Skills, err, c.mcp.IterSkills(ctx, mcp.ListSkillsRequest{}), convertSkill)
	}
	r.sumContext()
	return r, err
}

// BuildLocalReport returns the instructions, tools and context size that [Client.FetchReport] would return for a server that
// lists definitions. It needs no connection.
func BuildLocalReport(definitions []tools.Definition) (*Report, error) {
	r := &Report{Instructions: convertInstructions(mcpserver.Instructions)}
	for _, definition := range definitions {
		tool := mcp.Tool{Name: definition.Name, Description: definition.Description}
		if err := json.Unmarshal(definition.Schema, &tool.InputSchema); err != nil {
			return nil, fmt.Errorf("cannot decode the schema of the tool %s: %w", definition.Name, err)
		}
		r.Tools = append(r.Tools, convertTool(tool))
	}
	r.sumContext()
	return r, nil
}

// sumContext sets r.Context from r.Instructions and r.Tools.
func (r *Report) sumContext() {
	for _, item := range append(slices.Clip(r.Tools), r.Instructions) {
		r.Context.Bytes += item.Cost.Bytes
		r.Context.Tokens += item.Cost.Tokens
	}
}

// collectItems converts each value of list and appends it to *items. If previousErr is not nil, it returns
// previousErr without iterating.
func collectItems[T any](items *[]Item, previousErr error, list iter.Seq2[T, error], convert func(T) Item) error {
	if previousErr != nil {
		return previousErr
	}
	for value, err := range list {
		if err != nil {
			return fmt.Errorf("cannot fetch a list from the server: %w", err)
		}
		*items = append(*items, convert(value))
	}
	return nil
}

func convertInstructions(instructions string) Item {
	return Item{Name: "instructions", Description: instructions, Cost: text.EstimateCost(instructions)}
}

func convertResource(r mcp.Resource) Item { return Item{Name: r.URI, Description: r.Description} }

func convertSkill(s mcp.Skill) Item {
	description, _ := s.Frontmatter["description"].(string)
	return Item{Name: s.URI, Description: description}
}

func convertTool(t mcp.Tool) Item {
	schema, _ := json.Marshal(t.InputSchema) // This cannot fail, because the schema was decoded from JSON.
	return Item{Name: t.Name, Description: t.Description, Schema: schema, Cost: text.EstimateCost(t.Name + t.Description + string(schema))}
}

func convertPrompt(p mcp.Prompt) Item {
	item := Item{Name: p.Name, Description: p.Description}
	for _, argument := range p.Arguments {
		item.Arguments = append(item.Arguments, argument.Name)
	}
	return item
}

func convertTemplate(t mcp.ResourceTemplate) Item {
	item := Item{Name: t.Name, Description: t.Description}
	if t.URITemplate != nil && t.URITemplate.Template != nil {
		item.Name = t.URITemplate.Raw()
	}
	return item
}
