package view

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

var errClosed = errors.New("this view is closed, or the secret is wrong")

// Grant is one attempt's access to the view, and the record of what it did there. It is safe for concurrent use.
type Grant struct {
	server *Server
	token  string
	listed atomic.Bool
	onUse  atomic.Pointer[func()]

	mu     sync.Mutex
	opened map[string]bool
	broken error
}

// URL is the MCP endpoint with the secret in its path.
func (g *Grant) URL() string { return g.server.endpoint + "/" + g.token }

// Endpoint is the MCP endpoint for a client that sends [Grant.Token] as a bearer token.
func (g *Grant) Endpoint() string { return g.server.endpoint }

// Token is the secret.
func (g *Grant) Token() string { return g.token }

// Listed reports whether an MCP client has fetched the tools. A CLI that has not was working blind.
func (g *Grant) Listed() bool { return g.listed.Load() }

// Opened lists, in order of path, the files whose text or diff was handed out.
func (g *Grant) Opened() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Sorted(maps.Keys(g.opened))
}

// Broken is the first failure that was the snapshot's and not the caller's. An approval given after one is void.
func (g *Grant) Broken() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.broken
}

// OnUse has notify called at the start of each tool call, from any goroutine.
func (g *Grant) OnUse(notify func()) { g.onUse.Store(&notify) }

// Close refuses all further calls. The record stays readable.
func (g *Grant) Close() {
	g.server.mu.Lock()
	defer g.server.mu.Unlock()
	delete(g.server.grants, g.token)
}

// Tools describes the tools to a model that is not reached through MCP.
func (g *Grant) Tools() []Tool {
	var described []Tool
	for _, t := range tools() {
		described = append(described, t.describe())
	}
	return described
}

// Call runs one tool. The text is meant for the model, also when it is an error.
func (g *Grant) Call(ctx context.Context, name string, args json.RawMessage) (text string, isError bool) {
	if g.server.holder(g.token) == nil {
		return errClosed.Error(), true
	}
	if notify := g.onUse.Load(); notify != nil {
		(*notify)()
	}
	answer, err := callTool(ctx, g.server.snapshot, name, args)

	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		if answer.opened != "" {
			g.opened[answer.opened] = true
		}
		return secret.RedactCode(answer.String()), false // the snapshot redacts contents, but not paths
	}
	text = plain.Text(plain.Shorten(secret.Redact(err.Error()), maxQuoteBytes))
	if isMistake(err) || ctx.Err() != nil {
		return text, true
	}
	if g.broken == nil {
		g.broken = err
	}
	return "The repository could not be read, so this says nothing about its contents: " + text, true
}

// mistake is an error in a call, which the model can put right.
type mistake string

func (m mistake) Error() string { return string(m) }

func isMistake(err error) bool {
	if failure, ok := errors.AsType[*evidence.Error](err); ok && failure.Category == evidence.InvalidInput {
		return true
	}
	_, ours := errors.AsType[mistake](err)
	return ours || errors.Is(err, fs.ErrNotExist)
}
