package store

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// Engine returns an engine that keeps its rounds, results and reviewed work here.
func (s *Store) Engine(providers *provider.Registry) *review.Engine {
	engine := &review.Engine{Providers: providers, Memory: s, Archive: s, Identify: s.Identify}
	if s.Durable() {
		engine.Objects = s.objects()
	}
	return engine
}

func (s *Store) objects() string { return filepath.Join(s.dir, "objects") }

// Identify returns the name under which the store knows repo. Finding a first commit reads a whole
// history, so that of the last review at the same path is used for as long as the repository has it.
func (s *Store) Identify(ctx context.Context, repo *evidence.Repo) (review.Repository, error) {
	root, err := first(ctx, s, scanValue[string], `SELECT root FROM results WHERE repository = $1 ORDER BY at DESC LIMIT 1`, []byte(repo.CommonDir))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return review.Repository{}, err
	}
	present, err := repo.HasCommit(ctx, root)
	if err == nil && !present {
		root, err = repo.FindRoot(ctx)
	}
	return review.Repository{Path: repo.CommonDir, Root: root}, err
}
