package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// suite is what every backend must pass, each test on an empty store.
var suite = map[string]func(*testing.T, *Store){
	"history": testHistory, "reviews": testReviews, "prompts": testPrompts, "concurrent appends": testConcurrentAppends,
	"jobs": testJobs, "workers": testWorkers, "calls": testCalls, "workspaces": testWorkspaces,
}

func runSuite(t *testing.T, settings func(*testing.T) config.Persistence) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, open(t, settings(t), t.TempDir())) })
	}
}

func backend(name config.Backend) config.Persistence {
	return config.Persistence{Backend: name, RetentionDays: 30}
}

func TestSQLite(t *testing.T) {
	runSuite(t, func(*testing.T) config.Persistence { return backend(config.SQLite) })
}

func TestMemory(t *testing.T) {
	runSuite(t, func(*testing.T) config.Persistence { return backend(config.Memory) })
}

func open(t testing.TB, settings config.Persistence, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), settings, dir)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[Value any](t testing.TB, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func notFound(t testing.TB, err error) {
	t.Helper()
	if !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

var thread = review.Thread{Repository: review.Repository{Path: "/src/caf\xe9'/.git"}, WorkTree: "/src/caf\xe9'", Target: "main", Branch: "work"}

func testHistory(t *testing.T, s *Store) {
	ctx := t.Context()
	origin := &gate.Origin{Base: "base", Head: "head", Lines: gate.Fingerprints{7}}
	marks := []gate.Mark{{Finding: gate.Finding{ID: "f", Issue: "a\x00b"}, Bytes: "x"}}
	clone := review.Thread{Repository: review.Repository{Path: "/clone"}}
	replay := review.Thread{Repository: thread.Repository, Target: review.ReplayOf + "head"}
	var expected gate.History
	for i, c := range []struct {
		owner  string
		thread review.Thread
		entry  gate.Entry
		loaded bool
	}{
		{Local, thread, gate.Entry{ID: "same identity", Identity: "now"}, true},
		{Local, thread, gate.Entry{ID: "same identity", Identity: "stored twice"}, false},
		{Local, thread, gate.Entry{ID: "by key", Identity: "old", Origin: origin, Marks: marks}, true},
		{Local, thread, gate.Entry{ID: "same identity as one found by key", Identity: "old"}, true},
		{Local, thread, gate.Entry{ID: "rebuttal of its finding", Identity: "else", Rebuttal: &gate.Rebuttal{Finding: "f"}}, true},
		{Local, thread, gate.Entry{ID: "another rebuttal", Identity: "far", Rebuttal: &gate.Rebuttal{Finding: "g"}}, false},
		{Local, clone, gate.Entry{ID: "another path", Identity: "now"}, true},
		{"other", thread, gate.Entry{ID: "another owner", Identity: "now"}, true},
		{"other", clone, gate.Entry{ID: "another owner at another path", Identity: "now"}, false},
		{Local, replay, gate.Entry{ID: "a replay", Identity: "now"}, false},
	} {
		c.entry.At = time.Unix(int64(i), 0).UTC()
		check(t, s.As(c.owner).Append(ctx, c.thread, c.entry))
		if c.loaded {
			expected = append(expected, c.entry)
		}
	}
	history, err := s.Load(ctx, thread, "now", gate.Work{Commits: []string{"head"}}.Keys(nil))
	check(t, err)
	equal(t, history, expected)
}

func testReviews(t *testing.T, s *Store) {
	ctx := t.Context()
	elsewhere := review.Repository{Path: "/else", Root: "root"}
	older := gate.Result{ID: "older", Identity: "one", Findings: []gate.Finding{{ID: "f1", Also: []gate.Finding{{ID: "f2"}}}}}
	check(t, s.SaveResult(ctx, thread, older))
	check(t, s.SaveResult(ctx, thread, gate.Result{ID: "newer", Identity: "two"}))
	check(t, s.SaveResult(ctx, review.Thread{Repository: elsewhere}, gate.Result{ID: "else", Identity: "one"}))
	older.Judge = &gate.Judgement{Name: "judge"}
	check(t, s.SaveResult(ctx, thread, older))
	check(t, s.As("other").SaveResult(ctx, thread, gate.Result{ID: "older"}))

	found, err := s.Review(ctx, " OLDER\n")
	check(t, err)
	equal(t, found, Review{Thread: thread, At: found.At, Result: older})
	for filter, want := range map[Filter]string{
		{}: "else newer older", {Limit: 1}: "else", {Repository: thread.Repository}: "newer older",
		{Repository: thread.Repository, Identity: "one"}:                                      "older",
		{Repository: review.Repository{Path: "/clone", Root: "root"}}:                         "else",
		{Repository: review.Repository{Path: "/else", Root: "another"}}:                       "",
		{Repository: review.Repository{Path: thread.Repository.Path, Root: "root"}, Limit: 2}: "else newer",
	} {
		reviews, err := s.Reviews(ctx, filter)
		check(t, err)
		var ids []string
		for _, r := range reviews {
			ids = append(ids, r.Result.ID)
		}
		equal(t, strings.Join(ids, " "), want)
	}
	found, err = s.ReviewWithFinding(ctx, thread.Repository, "F2")
	check(t, err)
	equal(t, found.Result.ID, "older")

	_, err = s.ReviewWithFinding(ctx, elsewhere, "f2")
	notFound(t, err)
	_, err = s.As("other").Review(ctx, "older")
	notFound(t, err)
	_, err = s.Review(ctx, "\x00\xff")
	notFound(t, err)
}

func testPrompts(t *testing.T, s *Store) {
	ctx := t.Context()
	const text = "bytes \x00\xff as they were"
	check(t, s.SavePrompt(ctx, "digest", []byte(text)))
	check(t, s.SavePrompt(ctx, "digest", []byte(text)))
	check(t, s.expireRows(ctx))
	got, err := s.Prompt(ctx, "digest")
	check(t, err)
	equal(t, got, text)

	impatient := *s
	impatient.retention = -time.Second
	_, err = impatient.Prompt(ctx, "digest")
	notFound(t, err)
	check(t, impatient.expireRows(ctx))
	_, err = s.Prompt(ctx, "digest")
	notFound(t, err)
}

func testConcurrentAppends(t *testing.T, s *Store) {
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			if err := s.Append(t.Context(), thread, gate.Entry{ID: fmt.Sprint(i / 2), At: time.Now()}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	history, err := s.Load(t.Context(), thread, "", nil)
	check(t, err)
	equal(t, len(history), 25)
}

// firstOpens has several connections race to create the schema, and each write to it.
func firstOpens(t *testing.T, settings config.Persistence) {
	const racers = 12
	dir := filepath.Join(t.TempDir(), "a folder?#%20")
	var group sync.WaitGroup
	for i := range racers {
		group.Go(func() {
			s, err := Open(t.Context(), settings, dir)
			if err == nil {
				err = s.SaveResult(t.Context(), thread, gate.Result{ID: fmt.Sprint(i)})
				s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	reviews, err := open(t, settings, dir).Reviews(t.Context(), Filter{})
	check(t, err)
	equal(t, len(reviews), racers)
}

func TestFirstOpensRace(t *testing.T) { firstOpens(t, backend(config.SQLite)) }

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	check(t, open(t, backend(config.SQLite), dir).SavePrompt(t.Context(), "digest", []byte("text")))
	check(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestKeptObjectsExpire(t *testing.T) {
	dir := t.TempDir()
	old, recent := filepath.Join(dir, "objects", "old"), filepath.Join(dir, "objects", "recent")
	for folder, days := range map[string]int{old: 31, recent: 29} {
		check(t, os.MkdirAll(filepath.Join(folder, "ab"), 0o700))
		check(t, os.Chtimes(folder, time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	open(t, backend(config.SQLite), dir)
	left, _ := filepath.Glob(filepath.Join(dir, "objects", "*"))
	equal(t, left, []string{recent})
}

func TestRefusals(t *testing.T) {
	newer, damaged := t.TempDir(), t.TempDir()
	_, err := open(t, backend(config.SQLite), newer).exec(t.Context(), `INSERT INTO `+versionTable+` (version_id, is_applied) VALUES (999, true)`)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(damaged, "store.db"), []byte(strings.Repeat("not a database", 99)), 0o600))
	for _, c := range []struct {
		settings  config.Persistence
		dir, want string
	}{
		{backend(config.SQLite), newer, "hint: upgrade"},
		{backend(config.SQLite), damaged, "move it away"},
		{backend(config.None), "", `"none"`},
		{config.Persistence{Backend: config.Postgres, DSN: "postgres://u:hunter2@[bad"}, t.TempDir(), "not a connection string"},
	} {
		if _, err := Open(t.Context(), c.settings, c.dir); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// BenchmarkRun is the store's share of one run, among 10,000 earlier reviews.
func BenchmarkRun(b *testing.B) {
	ctx, dir := b.Context(), b.TempDir()
	result := gate.Result{Notices: []string{strings.Repeat("x", 2000)}}
	round := func(s *Store, n int) {
		own := review.Thread{Repository: review.Repository{Path: "/src/.git", Root: "root"}, Target: "main", Branch: fmt.Sprint(n)}
		result.ID, result.Identity = fmt.Sprint(n), gate.Digest(fmt.Sprint(n))
		_, err := s.Load(ctx, own, result.Identity, nil)
		check(b, err)
		check(b, s.Append(ctx, own, gate.Entry{ID: result.ID, Identity: result.Identity, At: time.Now()}))
		check(b, s.SaveResult(ctx, own, result))
	}
	s, n := open(b, backend(config.SQLite), dir), 0
	for ; n < 10_000; n++ {
		round(s, n)
	}
	s.Close()
	for ; b.Loop(); n++ {
		s := open(b, backend(config.SQLite), dir)
		round(s, n)
		s.Close()
	}
}
