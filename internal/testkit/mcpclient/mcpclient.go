// Package mcpclient calls the tools of a real `gtwy-gate mcp` through mcp-go's client.
package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// Client is connected to one server. Its errors are returned, since a test may kill that server.
type Client struct {
	Process *exec.Cmd

	client    *client.Client
	greet     sync.Once
	greetFail error
}

// Start starts the server. The first call shakes hands with it.
func Start(t testing.TB, server *exec.Cmd, stderr io.Writer) *Client {
	t.Helper()
	stdin, inErr := server.StdinPipe()
	stdout, outErr := server.StdoutPipe()
	server.Stderr = stderr
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		t.Fatal(err)
	}
	return &Client{Process: server, client: client.NewClient(transport.NewIO(stdout, stdin, io.NopCloser(strings.NewReader(""))))}
}

func (c *Client) ready(ctx context.Context) error {
	c.greet.Do(func() {
		if c.greetFail = c.client.Start(ctx); c.greetFail == nil {
			_, c.greetFail = c.client.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
				ProtocolVersion: "2025-06-18", ClientInfo: mcp.Implementation{Name: "test", Version: "1"},
			}})
		}
	})
	return c.greetFail
}

// Tools lists the server's tools.
func (c *Client) Tools(ctx context.Context) ([]mcp.Tool, error) {
	if err := c.ready(ctx); err != nil {
		return nil, err
	}
	list, err := c.client.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	return list.Tools, nil
}

// Call returns a tool's structured reply to JSON arguments, as JSON. A refusal is an error.
func (c *Client) Call(ctx context.Context, tool, arguments string) (string, error) {
	if err := c.ready(ctx); err != nil {
		return "", err
	}
	result, err := c.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}})
	if err != nil {
		return "", err
	}
	reply, err := json.Marshal(result.StructuredContent)
	if result.IsError {
		return "", errors.New(string(reply))
	}
	return string(reply), err
}

// Kill ends the server as kill -9 does.
func (c *Client) Kill() { _ = c.Process.Process.Kill() }

// Close hangs up, and waits for the server to end.
func (c *Client) Close() {
	_ = c.client.Close()
	_ = c.Process.Wait()
}
