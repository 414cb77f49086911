package store

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

func addJob(t *testing.T, s *Store, id string) (worker string, leave func()) {
	worker, leave, err := s.Attend(t.Context())
	check(t, err)
	check(t, s.AddJob(t.Context(), Job{ID: id, Worker: worker, Spec: []byte("spec"), Progress: []byte("1")}))
	return worker, leave
}

func answers(t *testing.T, want bool) func(bool, error) {
	return func(got bool, err error) {
		t.Helper()
		check(t, err)
		equal(t, got, want)
	}
}

func testJobs(t *testing.T, s *Store) {
	ctx, stranger := t.Context(), s.As("stranger")
	worker, leave := addJob(t, s, "one")
	defer leave()
	if err := stranger.AddJob(ctx, Job{ID: "one", Spec: []byte("x"), Progress: []byte("x")}); !errors.Is(err, ErrExists) {
		t.Errorf("got %v", err)
	}
	for _, write := range []struct{ by, text string }{{worker, "first"}, {worker, "2"}, {"another worker", "stale"}} {
		check(t, s.SetProgress(ctx, "one", write.by, []byte(write.text)))
		check(t, s.SetJobValue(ctx, "one", write.by, "name", []byte(write.text)))
	}
	running, err := s.JobsOf(ctx, worker)
	check(t, err)
	equal(t, running, []string{"one"})

	end := Job{ID: "one", Worker: worker, State: Failed, Failure: []byte("why")}
	answers(t, false)(stranger.EndJob(ctx, end))
	answers(t, true)(s.EndJob(ctx, end))
	answers(t, false)(s.EndJob(ctx, Job{ID: "one", Worker: worker, State: Completed}))
	check(t, s.SetJobValue(ctx, "one", worker, "name", []byte("too late")))
	check(t, s.expireRows(ctx))

	got, err := s.Job(ctx, "one")
	check(t, err)
	end.Spec, end.Progress, end.StartedAt, end.FinishedAt = []byte("spec"), []byte("2"), got.StartedAt, got.FinishedAt
	equal(t, got, end)
	value, err := s.JobValue(ctx, "one", "name")
	check(t, err)
	equal(t, string(value), "2")
	_, err = stranger.Job(ctx, "one")
	notFound(t, err)
	_, err = stranger.JobValue(ctx, "one", "name")
	notFound(t, err)

	s.retention = -time.Second
	check(t, s.expireRows(ctx))
	_, err = first(ctx, s, scanValue[string], `SELECT job FROM job_values`)
	notFound(t, err)
}

func testWorkers(t *testing.T, s *Store) {
	ctx := t.Context()
	gone, leaveFirst := addJob(t, s, "one")
	heir, leave := addJob(t, s, "two")
	defer leave()
	claims := func(id, want string) {
		t.Helper()
		got, err := s.ClaimSubject(ctx, id, "subject")
		check(t, err)
		equal(t, got, want)
	}
	claims("one", "one")
	claims("two", "one")
	if leaveFirst(); !s.Durable() {
		return // its jobs end with its process
	}
	orphan, err := s.Job(ctx, "one")
	check(t, err)
	equal(t, orphan.State, Orphaned)
	claims("two", "two")
	answers(t, true)(s.HandOver(ctx, "one", gone, heir))
	answers(t, false)(s.HandOver(ctx, "one", gone, "a slower one"))
	adopted, err := s.Job(ctx, "one")
	check(t, err)
	equal(t, adopted.State, Running)
	claims("one", "two")
}

func TestClaimSubject_ConcurrentCallersAgree(t *testing.T) {
	testConcurrentClaims(t, backend(config.SQLite))
}

// testConcurrentClaims gives each caller its own Store, as separate servers have.
func testConcurrentClaims(t *testing.T, settings config.Persistence) {
	const serverCount, subjectCount = 4, 30
	dir := t.TempDir()
	var servers []*Store
	for range serverCount {
		servers = append(servers, open(t, settings, dir))
	}
	for subject := range subjectCount {
		holders, start := make([]string, serverCount), make(chan struct{})
		var callers sync.WaitGroup
		for index, s := range servers {
			id := fmt.Sprint(subject, "-", index)
			_, leave := addJob(t, s, id)
			t.Cleanup(leave)
			callers.Go(func() {
				<-start
				var err error
				if holders[index], err = s.ClaimSubject(t.Context(), id, fmt.Sprint(subject)); err != nil {
					t.Error(err)
				}
			})
		}
		close(start)
		callers.Wait()
		if distinct := slices.Compact(holders); len(distinct) != 1 {
			t.Fatalf("subject %d: expected one holder, got %q", subject, distinct)
		}
	}
	_, err := servers[0].ClaimSubject(t.Context(), "missing", "unclaimed")
	notFound(t, err)
}

func testCalls(t *testing.T, s *Store) {
	ctx, now := t.Context(), time.Now().UTC().Round(0)
	check(t, s.RecordCall(ctx, Call{At: now.AddDate(0, 0, -31), Tool: "old"}))
	check(t, s.RecordCall(ctx, Call{At: now.Add(-time.Hour), Tool: "earlier"}))
	check(t, s.As("ann").RecordCall(ctx, Call{At: now, Tool: "later"}))
	check(t, s.expireRows(ctx))
	calls, err := s.Calls(ctx, 0)
	check(t, err)
	equal(t, calls, []Call{{At: now, Owner: "ann", Tool: "later"}, {At: now.Add(-time.Hour), Owner: Local, Tool: "earlier"}})
}

func testWorkspaces(t *testing.T, s *Store) {
	for _, w := range []Workspace{{"b", "/b", true}, {"a", "/a\xff", true}, {"c", "/c", false}} {
		check(t, s.AddWorkspace(t.Context(), w))
	}
	if err := s.AddWorkspace(t.Context(), Workspace{"c", "/other", true}); !errors.Is(err, ErrExists) {
		t.Errorf("got %v", err)
	}
	all, err := s.As("anyone").Workspaces(t.Context())
	check(t, err)
	equal(t, all, []Workspace{{"a", "/a\xff", true}, {"b", "/b", false}, {"c", "/c", false}})
}
