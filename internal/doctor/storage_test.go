package doctor_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestDamagedStore_FailsWithPathAndHint(t *testing.T) {
	const pageSize = 4096
	for name, damage := range map[string]func(file []byte, entriesPage int) []byte{
		"header":    func(file []byte, _ int) []byte { return append([]byte("not a database"), file...) },
		"truncated": func(file []byte, _ int) []byte { return file[:len(file)/2] },
		"page": func(file []byte, entriesPage int) []byte {
			clear(file[(entriesPage-1)*pageSize : entriesPage*pageSize])
			return file
		},
		"value": func(file []byte, _ int) []byte {
			return bytes.ReplaceAll(file, []byte(`"marks":[`), []byte(`"marks":?`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, repo := e2e.New(t), withPolicy(t, `reviewers = ["ann"]`)
			g.Reviewer("ann", e2e.Steps(e2e.Reject(e2e.Finding("a.txt", 1, "The line is wrong.")), e2e.Approve))
			repo.Write("a.txt", "text\n")
			g.Review(repo.Dir, gate.DecisionChangesRequired)
			expect(t, g.Run(repo.Dir, "doctor"), 0, `^ok +storage`)

			path := filepath.Join(g.Home, "store.db")
			entriesPage := readRootPage(t, path, "entries")
			file, err := os.ReadFile(path)
			if err == nil {
				err = os.WriteFile(path, damage(file, entriesPage), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}

			expect(t, g.Run(repo.Dir, "doctor"), 1, `^FAIL +storage .*`+regexp.QuoteMeta(path)+` is damaged`, `fix: restore it`)
			outcome := g.Run(repo.Dir, "run")
			if outcome.Exit != 2 || !strings.Contains(outcome.Stderr, path+" is damaged") || strings.Count(outcome.Stderr, "hint: ") != 1 {
				t.Errorf("expected exit status 2 with the path and one hint, got %+v", outcome)
			}
		})
	}
}

func readRootPage(t *testing.T, path, table string) (page int) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.QueryRow(`SELECT rootpage FROM sqlite_schema WHERE name = $1`, table).Scan(&page); err != nil {
		t.Fatal(err)
	}
	return page
}
