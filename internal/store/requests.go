package store

import (
	"context"
	"database/sql"
	"time"
)

// CacheUse is the tokens of the requests to one provider that began alike.
type CacheUse struct {
	Provider     string `json:"cli"`
	Prefix       string `json:"stablePrefixHash"` // empty for prompts without a stable part
	Requests     int64  `json:"requestCount"`
	InputTokens  int64  `json:"inputTokens"`
	CachedTokens int64  `json:"cacheReadTokens"`
	OutputTokens int64  `json:"outputTokens"`
}

// RecordCacheUse adds one of the owner's requests.
func (s *Store) RecordCacheUse(ctx context.Context, session string, use CacheUse) error {
	_, err := s.exec(ctx, `
		INSERT INTO requests (at, owner, provider, session, prefix, input_tokens, cached_tokens, output_tokens) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		time.Now().UnixNano(), s.owner, use.Provider, session, use.Prefix, use.InputTokens, use.CachedTokens, use.OutputTokens)
	return err
}

// CacheUses sums the owner's requests, the most recently used prefix first. A session or prefix that is not empty narrows them.
func (s *Store) CacheUses(ctx context.Context, session, prefix string) ([]CacheUse, error) {
	scan := func(rows *sql.Rows) (use CacheUse, err error) {
		err = rows.Scan(&use.Provider, &use.Prefix, &use.Requests, &use.InputTokens, &use.CachedTokens, &use.OutputTokens)
		return use, err
	}
	return list(ctx, s, scan, `
		SELECT provider, prefix, COUNT(*), CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(cached_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT)
		FROM requests WHERE owner = $1 AND $2 IN ('', session) AND $3 IN ('', prefix) GROUP BY provider, prefix ORDER BY MAX(at) DESC`,
		s.owner, session, prefix)
}
