package store

import (
	"io/fs"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// testSchema3Upgrade checks on one backend that an entry of schema 3 is found by its finding's line, from another branch.
func testSchema3Upgrade(t *testing.T, settings config.Persistence, dialect goose.Dialect) {
	ctx, dir := t.Context(), t.TempDir()
	old := &Store{backend: settings.Backend, dir: dir}
	check(t, old.connect(settings.DSN))
	files, err := fs.Sub(migrations, "migrations")
	check(t, err)
	provider, err := goose.NewProvider(dialect, old.db, files, goose.WithTableName(versionTable))
	check(t, err)
	_, err = provider.UpTo(ctx, 3)
	check(t, err)
	const body = `{"id": "e", "identity": "old", "conclusion": {"change": {"base": "b", "head": "h"}},
		"marks": [{"finding": {"id": "f", "path": "a.go", "line": 1, "source": [{"number": 1, "text": "bad()"}]}}]}`
	_, err = old.exec(ctx, `INSERT INTO entries (repository, target, branch, id, identity, at, body) VALUES ($1, $2, $3, 'e', 'old', 1, $4)`,
		[]byte(thread.Repository.Path), []byte("main"), []byte{}, []byte(body))
	check(t, err)
	old.Close()

	history, err := open(t, settings, dir).Load(ctx, thread, "new", gate.Fingerprints{gate.NewLineFingerprint("a.go", "bad()")})
	check(t, err)
	if len(history) != 1 || len(history[0].Marks) != 1 {
		t.Fatalf("expected the entry with its mark, got %+v", history)
	}
	equal(t, history[0].Origin, &gate.Origin{Base: "b", Head: "h"})
}

func TestMigrate_IndexesSchema3Entries(t *testing.T) {
	testSchema3Upgrade(t, backend(config.SQLite), goose.DialectSQLite3)
}
