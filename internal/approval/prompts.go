package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

const (
	toolName     = "decide"
	maxToolBytes = 200
)

// prompt is what Claude asks.
type prompt struct {
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"input"`
}

// Serve answers a task's permission prompts on loopback until stop is called.
func Serve(ticket Ticket, seat provider.Seat, task provider.Task) (approver *provider.Approver, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot answer permission prompts: %w\nhint: allow this process to listen on 127.0.0.1", err)
	}
	protocol := server.NewMCPServer("approval", version.String(), server.WithToolCapabilities(false))
	protocol.AddTool(mcp.NewTool(toolName, mcp.WithString("tool_name"), mcp.WithObject("input")),
		mcp.NewTypedToolHandler(func(_ context.Context, _ mcp.CallToolRequest, asked prompt) (*mcp.CallToolResult, error) {
			text, err := json.Marshal(answer(ticket, need(asked, seat.Abilities, task), task.Access, asked))
			return mcp.NewToolResultText(string(text)), err
		}))
	handler := server.NewStreamableHTTPServer(protocol,
		server.WithStateLess(true), server.WithDisableStreaming(true), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	approver = &provider.Approver{URL: "http://" + listener.Addr().String() + "/mcp", Token: rand.Text(), Tool: toolName}
	web := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+approver.Token)) != 1 {
			http.Error(w, "the secret is wrong", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go web.Serve(listener) //nolint:errcheck // a prompt that gets no answer is denied
	return approver, func() { web.Close() }, nil
}

// reply is what Claude expects.
type reply struct {
	Behavior string          `json:"behavior"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Message  string          `json:"message,omitempty"`
}

// answer allows only what both the request and its policy allow.
func answer(ticket Ticket, needed, requested provider.Access, asked prompt) reply {
	decision := Decision{Ticket: ticket, Subject: plain.Shorten(asked.Tool, maxToolBytes), Reason: fmt.Sprintf("it needs %s access", needed)}
	switch decision.Status = denied; {
	case needed > requested:
		decision.Reason += ", which the request did not ask for"
	case needed > ticket.Policy.ceiling():
		decision.Reason += fmt.Sprintf(", which the %s policy does not allow", ticket.Policy)
	default:
		decision.Status = approved
	}
	if err := record(decision); err != nil {
		return reply{Behavior: "deny", Message: err.Error()}
	}
	if decision.Status == denied {
		return reply{Behavior: "deny", Message: "Denied: " + decision.Reason + "."}
	}
	return reply{Behavior: "allow", Input: asked.Input}
}

// need is the access that a tool call takes. What is not known to stay in the task's folders takes full access.
func need(asked prompt, abilities provider.Abilities, task provider.Task) provider.Access {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Path     string `json:"path"`
	}
	if json.Unmarshal(asked.Input, &input) != nil {
		return provider.Full
	}
	path := cmp.Or(input.File, input.Notebook, input.Path)
	components, inside := process.ResolveInside(task.Folders(), path)
	switch {
	case !inside:
	case slices.Contains(abilities.Tools[provider.ReadOnly], asked.Tool):
		return provider.ReadOnly
	case slices.Contains(abilities.Tools[provider.Edit], asked.Tool) && !slices.ContainsFunc(components, hidden):
		return provider.Edit
	}
	return provider.Full
}

// hidden covers .git, .claude, .envrc and their like, where an edit can make programs run.
func hidden(name string) bool { return strings.HasPrefix(name, ".") }
