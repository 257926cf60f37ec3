// Package inspect is an MCP client for inspecting a server. Start at [Connect].
package inspect

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// Target identifies a server by its URL or, if URL is empty, by the command that starts it.
type Target struct {
	URL, Token        string
	Command           []string
	Stderr            io.Writer // receives the command's standard error
	UseLegacyProtocol bool      // selects the handshake of the protocol versions before 2026-07-28
}

// Client is a connection to a server.
type Client struct {
	mcp              *client.Client
	initializeResult *mcp.InitializeResult
}

// Connect starts or connects to target and negotiates the protocol version. version is the client's own version.
func Connect(ctx context.Context, target Target, version string) (*Client, error) {
	clientTransport, err := target.newTransport()
	if err != nil {
		return nil, err
	}
	var options []client.ClientOption
	if target.UseLegacyProtocol {
		options = append(options, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	}
	c := &Client{mcp: client.NewClient(clientTransport, options...)}
	if err := c.mcp.Start(ctx); err != nil {
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	params := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "skillmcp-inspect", Version: version}}
	if c.initializeResult, err = c.mcp.Initialize(ctx, mcp.InitializeRequest{Params: params}); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot connect to the server: %w", err)
	}
	return c, nil
}

func (t Target) newTransport() (transport.Interface, error) {
	discardLogger := slog.New(slog.DiscardHandler) // The transport also returns each failure as an error.
	if t.URL == "" {
		return transport.NewStdioWithOptions(t.Command[0], nil, t.Command[1:],
			transport.WithCommandStderrWriter(t.Stderr), transport.WithCommandLogger(discardLogger)), nil
	}
	headers := map[string]string{}
	if t.Token != "" {
		headers["Authorization"] = "Bearer " + t.Token
	}
	return transport.NewStreamableHTTP(t.URL, transport.WithHTTPHeaders(headers), transport.WithHTTPLogger(discardLogger))
}

// Close closes the connection, and stops the server if [Connect] started it.
func (c *Client) Close() { _ = c.mcp.Close() }
