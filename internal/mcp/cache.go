package mcp

import (
	"context"
	"encoding/json"
	"strings"

	wire "github.com/mark3labs/mcp-go/mcp"

	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

const (
	cacheScheme    = "cache-state://"
	jsonType       = "application/json"
	prefixesListed = 100
)

// cacheState has hashes and counts, and never a prompt's text.
type cacheState struct {
	Requests     int64            `json:"requestCount"`
	InputTokens  int64            `json:"inputTokens"`
	CachedTokens int64            `json:"cacheReadTokens"`
	OutputTokens int64            `json:"outputTokens"`
	PrefixCount  int              `json:"prefixCount"`
	Prefixes     []store.CacheUse `json:"prefixes"` // the most recently used
}

func addCacheState(s *Server) {
	const about = "Hashes of stable prompt prefixes, with token counts"
	s.protocol.AddResource(wire.NewResource(cacheScheme+"global", "Cache state", wire.WithResourceDescription(about), wire.WithMIMEType(jsonType)), s.readCacheState)
	for _, name := range []string{"session/{sessionId}", "prefix/{hash}"} {
		template := wire.NewResourceTemplate(cacheScheme+name, "Cache state of one "+name[:strings.IndexByte(name, '/')],
			wire.WithTemplateDescription(about), wire.WithTemplateMIMEType(jsonType))
		s.protocol.AddResourceTemplate(template, s.readCacheState)
	}
}

func (s *Server) readCacheState(ctx context.Context, request wire.ReadResourceRequest) ([]wire.ResourceContents, error) {
	kind, value, _ := strings.Cut(strings.TrimPrefix(request.Params.URI, cacheScheme), "/")
	by := map[string]string{kind: value}
	uses, err := s.newCall(ctx).store.CacheUses(ctx, by["session"], by["prefix"])
	if err != nil {
		return nil, err
	}
	state := cacheState{PrefixCount: len(uses), Prefixes: append([]store.CacheUse{}, uses[:min(len(uses), prefixesListed)]...)}
	for _, use := range uses {
		state.Requests += use.Requests
		state.InputTokens += use.InputTokens
		state.CachedTokens += use.CachedTokens
		state.OutputTokens += use.OutputTokens
	}
	text, err := json.Marshal(state)
	return []wire.ResourceContents{wire.TextResourceContents{URI: request.Params.URI, MIMEType: jsonType, Text: string(text)}}, err
}
