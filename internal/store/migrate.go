package store

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

//go:embed migrations/*.sql
var migrations embed.FS // numbered from 1, without gaps apart from goMigrations

const versionTable = "gtwy_gate_version"

var errNewer = errors.New("the store was written by a newer gtwy-gate\nhint: upgrade this one")

// migrate costs one query when the schema is current. Otherwise processes take turns.
func (s *Store) migrate(ctx context.Context) error {
	files, _ := fs.Glob(migrations, "migrations/*") // the pattern is valid
	latest := len(files) + len(goMigrations())
	switch version, _ := first(ctx, s, scanValue[int], `SELECT max(version_id) FROM `+versionTable); {
	case version == latest:
		return nil
	case version > latest:
		return errNewer
	}

	dialect, options := goose.DialectSQLite3, []goose.ProviderOption{goose.WithTableName(versionTable), goose.WithGoMigrations(goMigrations()...)}
	switch s.backend {
	case config.Postgres:
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, options = goose.DialectPostgres, append(options, goose.WithSessionLocker(locker))
	case config.SQLite:
		turn := flock.New(s.file() + ".lock")
		if _, err := turn.TryLockContext(ctx, 5*time.Millisecond); err != nil {
			return err
		}
		defer turn.Close()
		if _, err := s.exec(ctx, `PRAGMA journal_mode = wal`); err != nil {
			return err
		}
	}
	folder, _ := fs.Sub(migrations, "migrations") // the name is valid
	provider, err := goose.NewProvider(dialect, s.db, folder, options...)
	if err == nil {
		_, err = provider.Up(s.bound(ctx))
	}
	return err
}
