package store

import (
	"context"
	"time"
)

// SavePrompt implements review.Archive. A prompt is kept once, however many rounds and reviewers it went to.
func (s *Store) SavePrompt(ctx context.Context, sha256 string, text []byte) error {
	_, err := s.exec(ctx, `
		INSERT INTO prompts (sha256, at, body) VALUES ($1, $2, $3) ON CONFLICT (sha256) DO UPDATE SET at = excluded.at`,
		sha256, time.Now().UnixNano(), text)
	return err
}

// Prompt returns the prompt with the given digest, or ErrNotFound once it has expired.
func (s *Store) Prompt(ctx context.Context, sha256 string) (string, error) {
	return first(ctx, s, scanValue[string], `SELECT body FROM prompts WHERE sha256 = $1 AND at >= $2`, sha256, s.horizon().UnixNano())
}
