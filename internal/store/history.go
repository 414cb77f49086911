package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// Load implements [review.Memory]. It sees the owner's entries from any path, and every owner's from the thread's path.
func (s *Store) Load(ctx context.Context, thread review.Thread, identity string, keys gate.Fingerprints) (gate.History, error) {
	if err := s.drainSpool(ctx); err != nil {
		return nil, err
	}
	history, err := s.loadEntries(ctx, thread, `SELECT CAST($3 AS TEXT) AS identity UNION `+selectIdentities(keys), identity)
	if err != nil {
		return nil, err
	}
	var findingKeys []gate.Fingerprint
	for _, e := range history {
		for _, m := range e.Marks {
			findingKeys = append(findingKeys, gate.NewFindingKey(m.Finding.ID))
		}
	}
	if len(findingKeys) > 0 {
		query := selectIdentities(gate.NewFingerprints(findingKeys)) + ` AND identity <> $3 EXCEPT ` + selectIdentities(keys)
		others, err := s.loadEntries(ctx, thread, query, identity)
		if err != nil {
			return nil, err
		}
		history = append(history, others...)
	}
	slices.SortFunc(history, func(a, b gate.Entry) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	return history, nil
}

// selectIdentities writes the keys into the query, since they are numbers and can exceed the limit on parameters.
func selectIdentities(keys gate.Fingerprints) string {
	query := []byte(`SELECT DISTINCT identity FROM entry_keys WHERE fingerprint IN (-1`)
	for _, key := range keys {
		query = strconv.AppendUint(append(query, ','), uint64(key), 10)
	}
	return string(query) + `)`
}

// loadEntries returns the entries of the identities that a query selects, in which $3 is identity.
func (s *Store) loadEntries(ctx context.Context, thread review.Thread, identities, identity string) (gate.History, error) {
	scan := func(rows *sql.Rows) (entry *gate.Entry, err error) {
		var body sql.RawBytes
		var target string
		if err = rows.Scan(&body, &target); err == nil && thread.Hears(target) {
			err = json.Unmarshal(body, &entry)
		}
		return entry, err
	}
	// Without MATERIALIZED and CROSS JOIN, SQLite reads all entries.
	rows, err := list(ctx, s, scan, `
		WITH found AS MATERIALIZED (`+identities+`)
		SELECT body, target FROM found CROSS JOIN entries WHERE entries.identity = found.identity AND (owner = $1 OR repository = $2)`,
		s.owner, []byte(thread.Repository.Path), identity)
	var history gate.History
	for _, entry := range rows {
		if entry != nil {
			history = append(history, *entry)
		}
	}
	return history, err
}

// entryRow is an entry as it is inserted, and as the spool holds it.
type entryRow struct {
	Repository []byte            `json:"repository"`
	Target     []byte            `json:"target"`
	Branch     []byte            `json:"branch"`
	Owner      string            `json:"owner"`
	ID         string            `json:"id"`
	Identity   string            `json:"identity"`
	At         int64             `json:"at"`
	Body       []byte            `json:"body"`
	Keys       gate.Fingerprints `json:"keys"`
}

// Append implements [review.Memory]. An entry that the database does not take stays in the spool, and the error is returned.
func (s *Store) Append(ctx context.Context, thread review.Thread, entry gate.Entry) error {
	body, err := encode(entry)
	if err != nil {
		return err
	}
	row := entryRow{
		Repository: []byte(thread.Repository.Path), Target: []byte(thread.Target), Branch: []byte(thread.Branch),
		Owner: s.owner, ID: entry.ID, Identity: entry.Identity, At: entry.At.UnixNano(), Body: body, Keys: entry.Keys(),
	}
	return s.insertThroughSpool(ctx, row, len(entry.Marks) > 0)
}

// insertEntry can be repeated. The keys come first, so that no entry is ever without them.
func (s *Store) insertEntry(ctx context.Context, row entryRow) error {
	if len(row.Keys) > 0 {
		if _, err := s.exec(ctx, buildKeyInsert(row.Keys), row.Identity); err != nil {
			return err
		}
	}
	_, err := s.exec(ctx, `
		INSERT INTO entries (repository, target, branch, owner, id, identity, at, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT DO NOTHING`,
		notNull(row.Repository), notNull(row.Target), notNull(row.Branch), row.Owner, row.ID, row.Identity, row.At, row.Body)
	return err
}

// notNull keeps a driver from writing an empty value as NULL.
func notNull(value []byte) []byte { return append([]byte{}, value...) }

// buildKeyInsert returns the statement that indexes the identity $1 under keys, of which there is at least one.
func buildKeyInsert(keys gate.Fingerprints) string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = fmt.Sprintf("(%d)", key)
	}
	return `INSERT INTO entry_keys (fingerprint, identity) SELECT column1, CAST($1 AS TEXT) FROM (VALUES ` + strings.Join(values, ",") +
		`) AS given WHERE TRUE ON CONFLICT DO NOTHING`
}

// Rebut puts a rebuttal before the finding's reviewer in the next round.
// identity is that of the change on which the finding was last shown.
func (s *Store) Rebut(ctx context.Context, thread review.Thread, identity string, rebuttal gate.Rebuttal) error {
	history, err := s.Load(ctx, thread, identity, gate.Fingerprints{gate.NewFindingKey(tidyID(rebuttal.Finding))})
	if err != nil {
		return err
	}
	entries, err := review.Rebut(history, rebuttal)
	for _, entry := range entries {
		if err := s.Append(ctx, thread, entry); err != nil {
			return err
		}
	}
	return err
}
