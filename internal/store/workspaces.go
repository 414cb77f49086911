package store

import (
	"context"
	"database/sql"
	"time"
)

// Workspace is a folder that an administrator has registered. All owners share them.
type Workspace struct {
	Alias, Path string
	Default     bool
}

// AddWorkspace registers a workspace, or returns ErrExists.
func (s *Store) AddWorkspace(ctx context.Context, w Workspace) error {
	var defaultAt int64
	if w.Default {
		defaultAt = time.Now().UnixNano()
	}
	added, err := s.exec(ctx, `INSERT INTO workspaces (alias, path, default_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, w.Alias, []byte(w.Path), defaultAt)
	if err == nil && !added {
		return ErrExists
	}
	return err
}

// Workspaces lists the registered workspaces by alias. The default is the last one that was made so.
func (s *Store) Workspaces(ctx context.Context) ([]Workspace, error) {
	scan := func(rows *sql.Rows) (w Workspace, err error) {
		err = rows.Scan(&w.Alias, &w.Path, &w.Default)
		return w, err
	}
	return list(ctx, s, scan, `
		SELECT alias, path, default_at > 0 AND default_at = (SELECT max(default_at) FROM workspaces) FROM workspaces ORDER BY alias`)
}
