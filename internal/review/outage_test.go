package review_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestRejection_SurvivesLockedDatabase(t *testing.T) {
	f := newFixture(t)
	db, err := sql.Open("sqlite", "file:"+filepath.ToSlash(filepath.Join(f.Home, "store.db"))+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	f.a.Follow(e2e.Steps(func(c e2e.Call) e2e.Reply {
		if _, err := db.ExecContext(t.Context(), "BEGIN IMMEDIATE"); err != nil {
			t.Error(err)
		}
		return e2e.Reject(divisionByZero)(c)
	}, e2e.Approve))
	cmd := f.Command(f.repo.Dir, "run", "--reviewers", "a")
	wait := e2e.Start(t, cmd)
	e2e.Eventually(t, "the rejection is spooled", func() bool {
		files, _ := filepath.Glob(filepath.Join(f.Home, "spool", "*.json"))
		return len(files) > 0
	})
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	wait()
	db.Close()

	f.review(rejected)
	f.wantCalls(1, 1)
}
