package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/pressly/goose/v3"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// goMigrations are the steps that SQL cannot express. They share one numbering with the files in migrations/.
func goMigrations() []*goose.Migration {
	return []*goose.Migration{goose.NewGoMigration(5, &goose.GoFunc{RunTx: indexEntries}, nil)}
}

// indexEntries gives each entry of schema 3 the origin that its row and conclusion imply, and its keys.
func indexEntries(ctx context.Context, tx *sql.Tx) error {
	rows, err := readEntryRows(ctx, tx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		var entry gate.Entry
		if err := json.Unmarshal(row.Body, &entry); err != nil {
			return fmt.Errorf("entry %s: %w", row.ID, err)
		}
		if entry.Rebuttal == nil && entry.Judgement == nil {
			entry.Origin = &gate.Origin{Branch: string(row.Branch)}
		}
		if c := entry.Conclusion; c != nil {
			entry.Origin.Base, entry.Origin.Head, entry.Origin.Dirty = c.Change.Base, c.Change.Head, c.Change.Dirty
		}
		body, err := encode(entry)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE entries SET body = $1 WHERE repository = $2 AND target = $3 AND branch = $4 AND id = $5`,
				body, notNull(row.Repository), notNull(row.Target), notNull(row.Branch), row.ID)
		}
		if keys := entry.Keys(); err == nil && len(keys) > 0 {
			_, err = tx.ExecContext(ctx, buildKeyInsert(keys), row.Identity)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readEntryRows(ctx context.Context, tx *sql.Tx) (all []entryRow, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT repository, target, branch, id, identity, body FROM entries`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row entryRow
		if err := rows.Scan(&row.Repository, &row.Target, &row.Branch, &row.ID, &row.Identity, &row.Body); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
