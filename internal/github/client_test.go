package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

type fixture struct {
	*github.Client
	hub   *fakegithub.Server
	pull  *fakegithub.Pull
	clock *fakegithub.Clock
}

func setUp(t *testing.T) fixture {
	t.Helper()
	f := fixture{hub: fakegithub.New(t), clock: &fakegithub.Clock{}}
	f.hub.Commit("feature", fakegithub.Files{"a.txt": "one\ntwo\n"})
	f.pull = f.hub.Open(fakegithub.Pull{Branch: "feature"})
	f.Client = must(github.New(github.Config{
		ServerURL: f.hub.URL, APIURL: f.hub.URL + "/api/v3", GraphQLURL: f.hub.URL + "/api/graphql",
		Repository: fakegithub.Repository, Token: f.hub.Token, Clock: f.clock, Waiting: func(time.Duration, error) {},
	}))
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func remark(body string, first, last int) []github.Remark {
	return []github.Remark{{Anchor: github.Anchor{Path: "a.txt", First: first, Last: last}, Body: body}}
}

func TestWaitsAsGitHubAsks(t *testing.T) {
	reset := fmt.Sprint(new(fakegithub.Clock).Now().Unix() + 90)
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}
	for name, c := range map[string]struct {
		fault fakegithub.Fault
		want  []time.Duration
	}{
		"403 with retry-after": {fakegithub.Fault{Status: 403, Header: http.Header{"Retry-After": {"7"}}, Times: 1}, []time.Duration{7 * time.Second}},
		"429 with retry-after": {fakegithub.Fault{Status: 429, Header: http.Header{"Retry-After": {"7"}}, Times: 1}, []time.Duration{7 * time.Second}},
		"403 with no quota":    {fakegithub.Fault{Status: 403, Header: spent, Times: 1}, []time.Duration{91 * time.Second}},
		"429 with no quota":    {fakegithub.Fault{Status: 429, Header: spent, Times: 1}, []time.Duration{91 * time.Second}},
		"429 alone":            {fakegithub.Fault{Status: 429, Times: 2}, []time.Duration{time.Minute, 2 * time.Minute}},
		"502":                  {fakegithub.Fault{Status: 502, Times: 2}, []time.Duration{time.Second, 2 * time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.hub.Inject(c.fault)
			if pull, err := f.Pull(t.Context(), 1); err != nil || pull.Head != f.pull.Head() {
				t.Fatalf("got %+v, %v", pull, err)
			}
			if !slices.Equal(f.clock.Slept(), c.want) {
				t.Errorf("waited %v, want %v", f.clock.Slept(), c.want)
			}
		})
	}
}

func TestALastingLimitIsNotAMissingPermission(t *testing.T) {
	f := setUp(t)
	f.hub.Inject(fakegithub.Fault{Status: 403, Header: http.Header{"Retry-After": {"1"}}})
	if _, err := f.PostComment(t.Context(), 1, "hello"); err == nil || errors.Is(err, github.ErrDenied) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingPermissionIsNamedAtOnce(t *testing.T) {
	f := setUp(t)
	f.hub.ReadOnly()
	_, err := f.PostStatus(t.Context(), f.pull.Head(), github.Status{Context: "c", State: github.Pending})
	if !errors.Is(err, github.ErrDenied) || !strings.Contains(err.Error(), "`statuses: write`") || len(f.hub.Requests()) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestAWriteHappensOnceWhateverBecameOfTheAnswer(t *testing.T) {
	for _, applied := range []bool{true, false} {
		f := setUp(t)
		for _, request := range []string{"POST /issues", "POST /pulls", "POST /check-runs"} {
			f.hub.Inject(fakegithub.Fault{Request: request, Status: 502, Applied: applied, Times: 1})
		}
		head := f.pull.Head()
		posted, err := f.PostComment(t.Context(), 1, "hello")
		err = errors.Join(err,
			f.PostReview(t.Context(), 1, head, "review", remark("here", 1, 2)),
			f.PostCheck(t.Context(), head, github.Check{Name: "c", Conclusion: "success", Title: "t", Summary: "s"}))
		if err != nil || len(f.pull.Comments()) != 1 || len(f.pull.Inline()) != 1 || len(f.hub.Checks(head)) != 1 || posted.ID != f.pull.Comments()[0].ID {
			t.Errorf("applied %v: %v; %v, %v, %v", applied, err, f.pull.Comments(), f.pull.Inline(), f.hub.Checks(head))
		}
	}
}

func TestNewContentAndManyWritesAreASecondApart(t *testing.T) {
	f := setUp(t)
	first := must(f.PostComment(t.Context(), 1, "one"))
	must(f.PostComment(t.Context(), 1, "two"))
	if got := f.clock.Slept(); !slices.Equal(got, []time.Duration{time.Second}) {
		t.Fatalf("waited %v between two comments", got)
	}
	for range 20 {
		if err := f.EditComment(t.Context(), first.ID, "again"); err != nil {
			t.Fatal(err)
		}
	}
	if got := len(f.clock.Slept()); got != 1+7 {
		t.Errorf("waited %d times, want once and then before each write after the fifteenth", got)
	}
}

func TestReadsEveryPage(t *testing.T) {
	f := setUp(t)
	for i := range 250 {
		f.pull.Say(fakegithub.Outsider, fmt.Sprint(i))
	}
	if all := must(f.Comments(t.Context(), 1)); len(all) != 250 || all[249].Body != "249" || len(f.hub.Requests()) != 3 {
		t.Errorf("got %d comments", len(all))
	}
}

func TestAnyDescriptionFitsAStatus(t *testing.T) {
	f := setUp(t)
	status := github.Status{Context: "Gate", State: github.Failure, Description: strings.Repeat("🚀é\n", 100)}
	if self := must(f.PostStatus(t.Context(), f.pull.Head(), status)); self != fakegithub.Bot {
		t.Errorf("the token acts as %q", self)
	}
	if got := must(f.Statuses(t.Context(), f.pull.Head(), "gate")); len(got) != 1 || got[0].State != github.Failure {
		t.Errorf("got %v", got)
	}
}

func TestWithinAgreesWithTheServer(t *testing.T) {
	f := setUp(t)
	lines := make([]string, 30)
	for i := range lines {
		lines[i] = fmt.Sprintln("line", i+1)
	}
	f.hub.Commit("main", fakegithub.Files{"a.txt": strings.Join(lines, "")})
	lines[4], lines[19] = "new\nlines\n", ""
	head := f.hub.Commit("edit", fakegithub.Files{"a.txt": strings.Join(lines, "")})
	pull := f.hub.Open(fakegithub.Pull{Branch: "edit"})
	hunks := f.hub.Git("diff", "main", "edit")
	for _, span := range [][2]int{{1, 1}, {2, 2}, {2, 8}, {9, 9}, {9, 10}, {8, 18}, {17, 17}, {18, 23}, {24, 24}} {
		for _, removed := range []bool{false, true} {
			remarks := remark("here", span[0], span[1])
			remarks[0].Removed = removed
			err := f.PostReview(t.Context(), pull.Number, head, "review", remarks)
			if within := remarks[0].Within(hunks); within != (err == nil) || (!within && !errors.Is(err, github.ErrInvalid)) {
				t.Errorf("%+v: Within is %v, and the server says %v", remarks[0].Anchor, within, err)
			}
		}
	}
}

func TestThreadsAreMarkedEvenWhereTheyCannotBeResolved(t *testing.T) {
	for _, contents := range []string{"read", "write"} {
		f := setUp(t)
		f.hub.Permit("contents", contents)
		if err := f.PostReview(t.Context(), 1, f.pull.Head(), "review", slices.Repeat(remark("open", 1, 1), 101)); err != nil {
			t.Fatal(err)
		}
		last := must(f.InlineComments(t.Context(), 1))[100]
		err := f.UpdateThreads(t.Context(), 1, []github.ThreadUpdate{{Comment: last.NodeID, Body: "closed", Resolve: true}})
		got, may := f.pull.Inline(), contents == "write"
		if got[100].Body != "closed" || got[100].Resolved != may || got[0].Resolved || errors.Is(err, github.ErrDenied) == may {
			t.Errorf("contents: %s gave %+v, %v", contents, got[100], err)
		}
	}
}
