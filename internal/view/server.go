// Package view gives reviewers their only tools: four read-only ones over a
// snapshot, served by MCP on loopback or called directly.
package view

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

// Name is the MCP server's name, from which CLIs derive the names of its tools.
const Name = "gate"

const (
	endpointPath    = "/mcp"
	maxRequestBytes = 1 << 20
)

// Server answers for one snapshot, to the holders of its grants.
type Server struct {
	snapshot *evidence.Snapshot
	endpoint string
	http     *http.Server
	protocol func() http.Handler // built on the first request, which many reviews never make

	mu     sync.Mutex
	grants map[string]*Grant // the open ones, by token
}

// Start listens on a free loopback port. Close the server before the snapshot.
func Start(snapshot *evidence.Snapshot) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("can't open the reviewers' view of the repository: %w\nhint: allow this process to listen on 127.0.0.1", err)
	}
	s := &Server{
		snapshot: snapshot,
		endpoint: "http://" + listener.Addr().String() + endpointPath,
		protocol: sync.OnceValue(newProtocol),
		grants:   map[string]*Grant{},
	}
	s.http = &http.Server{Handler: http.MaxBytesHandler(http.HandlerFunc(s.admit), maxRequestBytes), ReadHeaderTimeout: time.Minute}
	go s.http.Serve(listener) //nolint:errcheck // a dead listener shows as a grant that was never listed
	return s, nil
}

// Grant admits one attempt of one reviewer, under a secret of its own.
func (s *Server) Grant() *Grant {
	g := &Grant{server: s, token: rand.Text(), opened: map[string]bool{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants[g.token] = g
	return g
}

// Close stops listening and ends every grant.
func (s *Server) Close() {
	s.mu.Lock()
	clear(s.grants)
	s.mu.Unlock()
	s.http.Close()
}

func (s *Server) holder(token string) *Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.grants[token]
}

type grantKey struct{}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) {
	rest, ours := strings.CutPrefix(r.URL.Path, endpointPath)
	if !ours {
		http.NotFound(w, r)
		return
	}
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	grant := s.holder(cmp.Or(strings.Trim(rest, "/"), bearer))
	if grant == nil {
		// Not 401, which would send an MCP client looking for an OAuth server.
		http.Error(w, errClosed.Error(), http.StatusForbidden)
		return
	}
	s.protocol().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), grantKey{}, grant)))
}

func newProtocol() http.Handler {
	// Some clients open with initialize and others with server/discover, but all of them list the tools.
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, _ *mcp.ListToolsResult) {
		ctx.Value(grantKey{}).(*Grant).listed.Store(true)
	})
	protocol := server.NewMCPServer(Name, version.String(), server.WithToolCapabilities(false), server.WithHooks(hooks))
	for _, t := range tools() {
		protocol.AddTool(advertise(t.describe()), handleCall)
	}
	return server.NewStreamableHTTPServer(protocol,
		server.WithStateLess(true),
		server.WithDisableStreaming(true),
		server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
}

func advertise(t Tool) mcp.Tool {
	advertised := mcp.NewToolWithRawSchema(t.Name, t.Description, t.Schema)
	advertised.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint: new(true), IdempotentHint: new(true), DestructiveHint: new(false), OpenWorldHint: new(false),
	}
	// Without this, Claude Code may replace a long result with a preview.
	advertised.Meta = mcp.NewMetaFromMap(map[string]any{"anthropic/maxResultSizeChars": 500_000})
	return advertised
}

func handleCall(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	args, err := json.Marshal(request.GetRawArguments())
	if err != nil {
		return nil, err
	}
	text, isError := ctx.Value(grantKey{}).(*Grant).Call(ctx, request.Params.Name, args)
	result := mcp.NewToolResultText(text)
	result.IsError = isError
	return result, nil
}
