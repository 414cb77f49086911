package review_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

const (
	approved = gate.DecisionApproved
	rejected = gate.DecisionChangesRequired
	blocked  = gate.DecisionBlocked
	partial  = gate.DecisionPartial
)

// fixture is a branch with one committed change, and a policy that requires the scripted reviewers a and b.
type fixture struct {
	*e2e.Gate
	t    *testing.T
	repo *gitrepo.Repo
	a, b *e2e.Reviewer
}

func newFixture(t *testing.T, morePolicy ...string) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Gate: e2e.New(t), t: t}
	f.repo = gitrepo.Feature(t, map[string]string{
		gate.PolicyFile: "reviewers = [\"a\", \"b\"]\n" + strings.Join(morePolicy, "\n"),
		"pay.go":        "package pay\n\nfunc Fee(cents int) int { return cents / 100 }\n",
		"other.go":      "package pay\n",
	})
	f.repo.Write("pay.go", "package pay\n\nfunc Fee(cents int) int { return cents / 0 }\n")
	f.repo.Commit("change the fee")
	f.a, f.b = f.Reviewer("a", e2e.Approve), f.Reviewer("b", e2e.Approve)
	return f
}

var divisionByZero = e2e.Finding("pay.go", 3, "The fee divides by zero.")

func (f *fixture) review(want gate.Decision, args ...string) gate.Result {
	f.t.Helper()
	return f.Review(f.repo.Dir, want, args...)
}

// wantCalls checks how many prompts a and b got since the last check, and returns a's.
func (f *fixture) wantCalls(a, b int) []e2e.Call {
	f.t.Helper()
	gotA, gotB := f.a.Take(), f.b.Take()
	if len(gotA) != a || len(gotB) != b {
		f.t.Fatalf("a got %d prompts and b %d, want %d and %d", len(gotA), len(gotB), a, b)
	}
	return gotA
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text[max(0, len(text)-3000):])
		}
	}
}

func TestUnanimousApprovalPasses(t *testing.T) {
	f := newFixture(t)
	f.a.Follow(func(c e2e.Call) e2e.Reply {
		if text, err := c.View("pr_read_file", `{"path":"other.go"}`); err != nil || !strings.Contains(text, "package pay") {
			t.Errorf("the view gave %q, %v", text, err)
		}
		return e2e.Approve(c)
	})
	result := f.review(approved)
	wantText(t, f.wantCalls(1, 1)[0].Prompt, "=== pay.go (modified)", "3 +func Fee(cents int) int { return cents / 0 }")
	if opened := result.Reviewers[0].Opened; len(opened) != 1 || !strings.Contains(opened[0], "other.go") {
		t.Errorf("a opened %q", opened)
	}
}

func TestOneRejectionFails(t *testing.T) {
	f := newFixture(t)
	f.b.Follow(e2e.Reject(divisionByZero))
	found := f.review(rejected).Findings
	if len(found) != 1 || found[0].Reviewers[0] != "b" || len(found[0].Source) != 3 {
		t.Errorf("findings: %+v", found)
	}
}
