package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// Both complete "the store PATH ...", in an error that has its own hint.
var (
	errDamaged      = errors.New("is damaged")
	errInaccessible = errors.New("is inaccessible")
)

// CheckIntegrity reads the whole store, and returns an error if it is damaged.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	if s.backend == config.SQLite {
		report, err := first(ctx, s, scanValue[string], `PRAGMA integrity_check(1)`)
		if err != nil {
			return err
		}
		if report != "ok" {
			return s.newDamageError(errors.New(report))
		}
	}
	if err := checkBodies[gate.Entry](ctx, s, "entries"); err != nil {
		return err
	}
	return checkBodies[gate.Result](ctx, s, "results")
}

// checkBodies decodes every body in table, because SQLite's integrity check does not cover the content of a value.
func checkBodies[Body any](ctx context.Context, s *Store, table string) error {
	_, err := list(ctx, s, func(rows *sql.Rows) (struct{}, error) {
		_, err := scanJSON[Body](rows)
		return struct{}{}, err
	}, `SELECT body FROM `+table)
	return err
}

// describeError adds the store's path and a hint to an error that SQLite reports about its file.
func (s *Store) describeError(err error) error {
	failure, isSQLite := errors.AsType[*sqlite.Error](err)
	if !isSQLite {
		return err
	}
	const primaryCodeMask = 0xff
	switch failure.Code() & primaryCodeMask {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return s.newDamageError(err)
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("the store %s %w: %w\nhint: make it writable and free some disk space", s.file(), errInaccessible, err)
	}
	return err
}

func (s *Store) newDamageError(cause error) error {
	if s.backend == config.Postgres {
		return fmt.Errorf("the PostgreSQL store %w: %w\nhint: restore the database that persistence.dsn names from a backup", errDamaged, cause)
	}
	return fmt.Errorf("the store %s %w: %w\nhint: restore it from a backup, or stop gtwy-gate and move it away, with its -wal and -shm files, "+
		"to start an empty one; that discards all verdicts and open findings", s.file(), errDamaged, cause)
}
