package mcpserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops/resources"
)

const (
	// maxLinkCount limits the resource links of one result. It equals the number of files that the text of a run lists.
	maxLinkCount = 50
	// maxInlinedLinkCount applies to Claude Code and Codex, which give each link to the model as about 150 bytes of text.
	maxInlinedLinkCount = 3
)

// addResources registers one handler for all resources, and adds the hooks that list them.
func (s *Server) addResources(hooks *server.Hooks) {
	s.mcp.AddResourceTemplate(mcp.NewResourceTemplate("skill://{+path}", "skill-file",
		mcp.WithTemplateDescription("Any file of any skill, as skill://NAME/PATH")), s.readResource)
	// The template matching of mcp-go would reject a URI with an unescaped space or non-ASCII character.
	hooks.AddBeforeReadResource(func(_ context.Context, _ any, r *mcp.ReadResourceRequest) {
		redirectRequest(&r.Params.URI, &r.Params.Meta, "skill://any")
	})
	hooks.AddBeforeListResources(func(_ context.Context, _ any, r *mcp.ListResourcesRequest) { validateCursor(&r.Params.Cursor) })
	hooks.AddAfterListResources(func(ctx context.Context, _ any, r *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
		list := resources.ListSkills(s.service.GetListView(getCaller(ctx)))
		result.Resources, result.NextCursor = buildPage(list, r.Params.Cursor, convertResource)
	})
}

func convertResource(r resources.Resource) mcp.Resource {
	converted := mcp.Resource{URI: r.URI, Name: r.Name, Title: r.Title, Description: r.Description, MIMEType: r.MIMEType}
	if r.Size > 0 {
		converted.Size = &r.Size
	}
	return converted
}

// supportsResourceLinks reports whether the protocol revision of a request has resource links. An older client rejects the whole result.
// Without a session, only header has the revision.
func supportsResourceLinks(ctx context.Context, header http.Header) bool {
	return cmp.Or(server.RequestProtocolVersion(ctx), header.Get(server.HeaderKeyProtocolVersion)) >= "2025-06-18"
}

// appendFileLinks appends a resource link to result for each workspace file in paths. The last one counts the omitted links.
func (s *Server) appendFileLinks(ctx context.Context, result *mcp.CallToolResult, paths []string) {
	if len(paths) == 0 {
		return
	}
	maxCount := maxLinkCount
	if name := getClientName(ctx); name == claudeCodeClientName || name == codexClientName {
		maxCount = maxInlinedLinkCount
	}
	files, omittedCount := resources.ListFileLinks(s.service.GetPartialView(getCaller(ctx)), paths, maxCount)
	for i, file := range files {
		link := mcp.ResourceLink{Type: mcp.ContentTypeLink, URI: file.URI, Name: file.Name, MIMEType: file.MIMEType, Size: &file.Size}
		if omittedCount > 0 && i == len(files)-1 {
			link.Description = fmt.Sprintf("%d more files have no link. list_files shows them.", omittedCount)
			link.Meta = &mcp.Meta{AdditionalFields: map[string]any{"skillmcp/omitted-links": omittedCount}}
		}
		result.Content = append(result.Content, link)
	}
}

func (s *Server) readResource(ctx context.Context, r mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	uri := getRequestedName(r.Params.Meta)
	if uri == previewPageURI {
		return readPreviewPage(), nil
	}
	maxSize := int64(engine.MaxResourceSize)
	if getClientName(ctx) == claudeCodeClientName {
		maxSize = resources.MaxPortableSize
	}
	content, err := resources.ReadFile(ctx, s.service.GetPartialView(getCaller(ctx)), uri, maxSize)
	switch {
	case err != nil:
		return nil, server.NewHandlerError(invalidParamsError{err, uri})
	case content.IsText:
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: content.MIMEType, Text: string(content.Data)}}, nil
	}
	blob := base64.StdEncoding.EncodeToString(content.Data)
	return []mcp.ResourceContents{mcp.BlobResourceContents{URI: uri, MIMEType: content.MIMEType, Blob: blob}}, nil
}

// CompleteResourceArgument implements [server.ResourceCompletionProvider].
func (s *Server) CompleteResourceArgument(
	ctx context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext,
) (*mcp.Completion, error) {
	return newCompletion(resources.CompleteURI(s.service.GetView(getCaller(ctx)), argument.Value)), nil
}
