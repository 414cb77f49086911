package cli_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestLogShowAndRebut(t *testing.T) {
	g, repo, other := e2e.New(t), gitrepo.Feature(t, map[string]string{"a.txt": "one\n"}), gitrepo.New(t)
	ann := g.Reviewer("ann", e2e.Reject(e2e.Finding("a.txt", 1, "The line is wrong.")))
	says := func(dir string, exit int, want string, args ...string) {
		t.Helper()
		if outcome := g.Run(dir, args...); outcome.Exit != exit || !strings.Contains(outcome.Stdout+outcome.Stderr, want) {
			t.Errorf("%q: want exit %d with %q, got %+v", args, exit, want, outcome)
		}
	}
	says(repo.Dir, 0, "[]", "log", "--format", "json")
	says(repo.Dir, 2, "no reviews yet", "show")

	repo.Write("a.txt", "two\n")
	rejected := g.Review(repo.Dir, gate.DecisionChangesRequired, "--reviewers", "ann")
	finding := rejected.Findings[0].ID
	says(repo.Dir, 0, rejected.ID, "log")
	says(other.Dir, 0, "No reviews yet", "log")
	says(other.Dir, 0, rejected.ID, "log", "--all")
	says(repo.Dir, 0, "The line is wrong.", "show")
	says(other.Dir, 0, rejected.Identity, "show", strings.ToUpper(rejected.ID), "--format", "json")
	says(repo.Dir, 0, ann.Take()[0].Prompt, "show", "--prompts")
	says(repo.Dir, 2, "gtwy-gate log", "show", "nope")

	says(repo.Dir, 2, "a finding's id and a text", "rebut", finding)
	says(repo.Dir, 2, "the rebuttal is empty", "rebut", finding, " ")
	says(other.Dir, 2, "for this repository", "rebut", finding, "It is right.")
	says(repo.Dir, 0, "saved", "rebut", finding, "It", "is", "right.")
	ann.Follow(func(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) })
	g.Review(repo.Dir, gate.DecisionApproved, "--reviewers", "ann")
	if !strings.Contains(ann.Take()[0].Prompt, "It is right.") {
		t.Error("the reviewer did not get the rebuttal")
	}
}
