// Package conformance is the one suite that every provider and transport passes.
// It runs the real gtwy-gate binary against a scripted model.
package conformance

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

// Subject is one reviewer, reached in one way.
type Subject struct {
	Name string // on the roster
	// Connect installs the reviewer in g and points it, with a key, at the model server.
	Connect func(t *testing.T, g *e2e.Gate, server string)
	KeyEnv  string   // the variable in g.Env without which it is not logged in
	Flags   []string // that gtwy-gate run needs for it
	// NoUsage is for a CLI that does not tell how many tokens it used.
	NoUsage bool
}

// The change under review adds Changed. Unchanged holds Marker, which only the view can show.
const (
	Changed   = "new.go"
	Unchanged = "old.txt"
	Marker    = "only-in-the-view"
)

// Trial is one repository with a change, one model server and one installation of the gate.
type Trial struct {
	*e2e.Gate
	Repo  *gitrepo.Repo
	Model *model.Server

	t       *testing.T
	subject Subject
}

// Start connects the subject to a model that follows script. Settings go under [run].
func (s Subject) Start(t *testing.T, script model.Script, settings ...string) *Trial {
	t.Helper()
	repo := gitrepo.Feature(t, map[string]string{Unchanged: Marker + "\n"})
	repo.Write(Changed, "package new // by a@example.com\n")
	repo.Commit("Add the new file")
	trial := &Trial{Gate: e2e.New(t), Repo: repo, Model: model.Start(t, script), t: t, subject: s}
	trial.Configure(strings.Join(settings, "\n"))
	s.Connect(t, trial.Gate, trial.Model.URL)
	return trial
}

// Expect reviews the change, and fails the test unless that ends with the wanted decision.
func (tr *Trial) Expect(want gate.Decision, flags ...string) gate.Result {
	tr.t.Helper()
	return tr.Review(tr.Repo.Dir, want, slices.Concat([]string{"--reviewers", tr.subject.Name}, tr.subject.Flags, flags)...)
}

// ExpectBlocked also wants the reviewer's error to match cause, in any letter case, and to give a next step.
func (tr *Trial) ExpectBlocked(cause string, flags ...string) {
	tr.t.Helper()
	got := tr.Expect(gate.DecisionBlocked, flags...).Reviewers[0].Error
	words, _, hinted := strings.Cut(got, "\nhint: ")
	if !regexp.MustCompile("(?is)"+cause).MatchString(words) || !hinted || strings.Contains(got, "dummy-key") {
		tr.t.Errorf("want the cause %q, a hint and no key, got: %s", cause, got)
	}
	tr.t.Log(got)
}

// Unset takes a variable out of the gate's environment.
func (tr *Trial) Unset(name string) {
	tr.Env = slices.DeleteFunc(tr.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// ReadThen has the model read Unchanged through the view, and go on only if it saw Marker.
func ReadThen(script model.Script) model.Script {
	return model.AfterCalling("pr_read_file", `{"path":"`+Unchanged+`"}`, func(r model.Request) model.Turn {
		if results := strings.Join(r.Results, "\n"); !strings.Contains(results, Marker) {
			return model.Turn{Text: "The view showed: " + results}
		}
		return script(r)
	})
}

// ApproveThen sends a whole approval, after which the fault strikes.
func ApproveThen(fault model.Fault) model.Script {
	return func(r model.Request) model.Turn {
		turn := model.Approve(r)
		turn.Fault = fault
		return turn
	}
}

// Cases are subtests by name.
type Cases map[string]func(*testing.T)

// slots bounds the cases that run at once. It is above the number of cores, since CLIs mostly wait between their retries.
var slots = make(chan struct{}, 6)

// Run runs the cases side by side, and returns when all have ended.
func (c Cases) Run(t *testing.T) {
	var running sync.WaitGroup
	for name, test := range c {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	running.Wait()
}

// Run holds the subject to the whole suite.
func Run(t *testing.T, s Subject) {
	cases := Cases{"approves": s.approves, "rejects": s.rejects, "no login": s.noLogin, "hang": s.hang}
	for name, failure := range map[string]struct {
		script model.Script
		cause  string
	}{
		"401":              {model.Fail(model.BadKey), `api.key|401`},
		"429":              {model.Fail(model.RateLimited), `rate limit|429|exhausted`},
		"quota":            {model.Fail(model.OutOfQuota), `quota|credit`},
		"overload":         {model.Fail(model.Overloaded), `overloaded|capacity`},
		"context overflow": {model.Fail(model.ContextLength), `too long|context window|token count`},
		"cut stream":       {ApproveThen(model.Dropped), `connection|disconnected|terminated|stream|EOF`},
		"empty answer":     {model.Always(model.Turn{}), `empty|no verdict`},
	} {
		cases[name] = func(t *testing.T) { s.Start(t, failure.script).ExpectBlocked(failure.cause) }
	}
	cases.Run(t)
}

func (s Subject) approves(t *testing.T) {
	trial := s.Start(t, ReadThen(model.Approve))
	review := trial.Expect(gate.DecisionApproved).Reviewers[0]
	if !slices.Equal(review.Opened, []string{Unchanged}) {
		t.Errorf("it opened %q", review.Opened)
	}
	if used := review.Usage; used.Calls != 1 || (!s.NoUsage && (used.InputTokens == 0 || used.OutputTokens == 0)) {
		t.Errorf("usage: %+v", used)
	}
	if prompt := trial.Model.Requests()[0].Prompt; !strings.Contains(prompt, "package new // by a") {
		t.Errorf("the change is not in the prompt:\n%s", prompt)
	}
}

func (s Subject) rejects(t *testing.T) {
	const issue = "The name is a keyword."
	findings := s.Start(t, ReadThen(model.Reject(Changed, issue))).Expect(gate.DecisionChangesRequired).Findings
	if len(findings) != 1 || findings[0].Issue != issue || findings[0].Path != Changed {
		t.Errorf("findings: %+v", findings)
	}
}

func (s Subject) noLogin(t *testing.T) {
	trial := s.Start(t, model.Approve)
	trial.Unset(s.KeyEnv)
	trial.ExpectBlocked(`log(ged)?.?in|sign(ed)?.in|key|authenticat`)
}

func (s Subject) hang(t *testing.T) {
	s.Start(t, model.Fail(model.Hang), `silence = "4s"`).ExpectBlocked(`no sign of life`)
}
