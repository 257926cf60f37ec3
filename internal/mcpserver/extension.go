package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops/resources"
	"skillmcp/internal/parallel"
)

// extensionMethods maps the methods of the Skills extension to their handlers. mcp-go does not implement these methods:
// workarounds.go explains how a request reaches [Server.handleExtensionRequest].
var extensionMethods = map[string]func(*engine.View, extensionParams, *extensionResult) error{
	"skills/list":              listSkills,
	"skills/get":               getSkill,
	"resources/directory/read": readDirectory,
}

type extensionParams struct {
	URI    string     `json:"uri"`
	Cursor mcp.Cursor `json:"cursor"`
}

type extensionResult struct {
	mcp.PaginatedResult
	Skills    []json.RawMessage   `json:"skills,omitzero"`
	Skill     *resources.Manifest `json:"skill,omitzero"`
	Resources []mcp.Resource      `json:"resources,omitzero"`
}

// handleExtensionRequest returns the response to message, whose method must be in extensionMethods.
func (s *Server) handleExtensionRequest(ctx context.Context, message clientMessage) *rpcResponse {
	var request struct {
		Params extensionParams `json:"params"`
	}
	result := &extensionResult{}
	err := errors.New("params must be an object in which uri and cursor are strings")
	if json.Unmarshal(message.body, &request) == nil {
		err = extensionMethods[message.Method](s.service.GetPartialView(getCaller(ctx)), request.Params, result)
	}
	if err != nil {
		details := invalidParamsError{err, request.Params.URI}.JSONRPCError().Error
		return &rpcResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: message.ID, Error: &details}
	}
	result.ResultType = mcp.ResultTypeComplete
	result.TTLMs = new(int64)
	result.CacheScope = mcp.CacheScopePrivate
	result.EnsureResultMeta().SetServerInfo(s.info)
	return &rpcResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: message.ID, Result: result}
}

// listSkills stores the page of manifests at params.Cursor in result.
func listSkills(view *engine.View, params extensionParams, result *extensionResult) error {
	// Building a manifest reads all files of its skill, so pages are smaller than in other lists.
	const minManifestCount, maxPageBytes = 100, 8 << 20
	position, err := decodeCursor(params.Cursor)
	if err != nil {
		return err
	}
	list := resources.ListManifests(view.WaitForScan())
	start, end := getPageBounds(list, position, minManifestCount)
	indexes := make([]int, end-start)
	for i := range indexes {
		indexes[i] = start + i
	}
	errs := make([]error, len(indexes))
	entries := parallel.Map(indexes, func(index int) (entry json.RawMessage) {
		item := list.GetItem(index)
		errs[index-start] = item.Err
		if item.Manifest != nil {
			entry, _ = json.Marshal(item.Manifest) // The frontmatter is already validated as JSON.
		}
		return entry
	})
	err = cmp.Or(errs...)
	if err != nil {
		return fmt.Errorf("cannot read the skills: %w", err)
	}
	result.Skills = []json.RawMessage{}
	pageBytes := 0
	for i, entry := range entries {
		if pageBytes > maxPageBytes {
			end = start + i
			break
		}
		pageBytes += len(entry)
		if entry != nil {
			result.Skills = append(result.Skills, entry)
		}
	}
	result.NextCursor = getNextCursor(list, end)
	return nil
}

// getSkill stores the manifest of the skill at params.URI in result.
func getSkill(view *engine.View, params extensionParams, result *extensionResult) (err error) {
	result.Skill, err = resources.GetManifest(view, params.URI)
	return err
}

// readDirectory stores one page of the entries of the directory at params.URI in result.
func readDirectory(view *engine.View, params extensionParams, result *extensionResult) error {
	if _, err := decodeCursor(params.Cursor); err != nil {
		return err
	}
	list, err := resources.ReadDir(view, params.URI)
	result.Resources, result.NextCursor = buildPage(list, params.Cursor, convertResource)
	return err
}
