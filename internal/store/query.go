package store

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// bound keeps a cancellation from interrupting SQLite, whose statements are
// short, and whose connection, when dropped, takes a memory store with it.
func (s *Store) bound(ctx context.Context) context.Context {
	if s.backend == config.Postgres {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// exec runs a statement and reports whether it changed a row.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (changed bool, err error) {
	result, err := s.db.ExecContext(s.bound(ctx), statement, args...)
	if err != nil {
		return false, s.describeError(err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// list runs a query and reads each row with scan.
func list[Row any](ctx context.Context, s *Store, scan func(*sql.Rows) (Row, error), query string, args ...any) ([]Row, error) {
	rows, err := s.db.QueryContext(s.bound(ctx), query, args...)
	if err != nil {
		return nil, s.describeError(err)
	}
	defer rows.Close()
	var all []Row
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			// Scan also fails when the context is canceled. Otherwise the row is undecodable.
			return nil, cmp.Or(s.bound(ctx).Err(), s.newDamageError(err))
		}
		all = append(all, row)
	}
	return all, s.describeError(rows.Err())
}

// first is list for a single row. Without one it returns ErrNotFound.
func first[Row any](ctx context.Context, s *Store, scan func(*sql.Rows) (Row, error), query string, args ...any) (row Row, err error) {
	all, err := list(ctx, s, scan, query, args...)
	switch {
	case err != nil:
		return row, err
	case len(all) == 0:
		return row, ErrNotFound
	}
	return all[0], nil
}

func scanValue[Value any](rows *sql.Rows) (value Value, err error) {
	err = rows.Scan(&value)
	return value, err
}
