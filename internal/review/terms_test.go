package review_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// refuse checks that a command ends with exit 2 and the phrases, having sent nothing.
func (f *fixture) refuse(args []string, phrases ...string) {
	f.t.Helper()
	outcome := f.Run(f.repo.Dir, args...)
	if outcome.Exit != 2 {
		f.t.Errorf("%q: %+v", args, outcome)
	}
	wantText(f.t, outcome.Stderr, phrases...)
	f.wantCalls(0, 0)
}

func TestAChangeCannotEditItsOwnPolicy(t *testing.T) {
	f := newFixture(t)
	f.repo.Write(gate.PolicyFile, `reviewers = ["a"]`)
	f.repo.Commit("drop b")
	f.repo.Append("other.go", "// more\n")
	f.b.Follow(e2e.Fail("error 401"))
	for _, flags := range [][]string{nil, {"--base", "HEAD"}, {"--scope", "uncommitted"}, {"--scope", "commit"}} {
		if source := f.review(blocked, flags...).Terms.Policy; source != "main:"+gate.PolicyFile {
			t.Errorf("%q: the policy came from %s", flags, source)
		}
	}
}

func TestFlagsThatAskForLessGiveAPartialReview(t *testing.T) {
	f := newFixture(t, `stance = "adversarial"`)
	f.repo.Append("other.go", "// more\n")
	for want, flags := range map[string][]string{
		"requires b":         {"--reviewers", " A,"},
		"adversarial stance": {"--stance", "standard"},
		"left out other.go":  {"pay.go"},
		"summarized":         {"--policy", tempFile(t, "reviewers = ['a', 'b']\nstance = 'adversarial'\nsummarize = ['*.go']")},
	} {
		wantText(t, strings.Join(f.review(partial, flags...).LeftOut, "\n"), want)
	}
	f.review(approved, "--reviewers", "b,a,preflight", "--focus", "rounding", ".")
}

func TestTermsReachTheReviewer(t *testing.T) {
	f := newFixture(t, `min_severity = "minor"`, `summarize = ["deps.lock"]`,
		"[reviewer.a]\nmodel = 'large'",
		"[[rule]]\npaths = ['pay.go']\nreviewers = ['c']\ninstructions = 'Money is never a float.'",
		"[[rule]]\npaths = ['web/']\nreviewers = ['nobody']\ninstructions = 'Escape HTML.'")
	c := f.Reviewer("c", e2e.Approve)
	f.repo.Write("deps.lock", "a locked dependency\n")
	result := f.review(approved, "--stance", "Adversarial", "--focus", "rounding", "--report", tempFile(t, "3 tests passed\n"))

	call := f.wantCalls(1, 1)[0]
	wantText(t, call.Prompt, "Stance: adversarial", "The bar: minor", "Money is never a float.", "rounding", "3 tests passed", "deps.lock (added; NOT SHOWN")
	if strings.Contains(call.Prompt, "Escape HTML.") || strings.Contains(call.Prompt, "a locked dependency") || call.Model != "large" || len(c.Take()) != 1 {
		t.Errorf("model %q, prompt:\n%s", call.Model, call.Prompt)
	}
	if file := result.Evidence.Files[0]; file.Path != "deps.lock" || file.Shown {
		t.Errorf("the result says %+v", file)
	}
}

func TestSupersededContentIsReviewed(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("checkout", "main", "--", "pay.go")
	f.review(approved)
	wantText(t, f.wantCalls(1, 1)[0].Prompt, "SUPERSEDED: committed", "cents / 0")
}

func TestDryRunSendsNothing(t *testing.T) {
	f := newFixture(t)
	var plan gate.Plan
	outcome := f.Run(f.repo.Dir, "run", "--dry-run", "--format", "json")
	if err := json.Unmarshal([]byte(outcome.Stdout), &plan); err != nil || outcome.Exit != 0 {
		t.Fatalf("%v: %+v", err, outcome)
	}
	f.wantCalls(0, 0)
	f.review(approved)
	if sent, planned := len(f.wantCalls(1, 1)[0].Prompt), plan.Seats[0].PromptBytes; max(sent-planned, planned-sent) > sent/20 {
		t.Errorf("planned %d bytes and sent %d", planned, sent)
	}
}

func TestRefusalsNameTheNextStep(t *testing.T) {
	f := newFixture(t, "max_bytes = 2000")
	f.refuse([]string{"run", "--reviewers", "a,prefligth"}, `"preflight"`)
	f.refuse([]string{"run", "--scope", "uncommitted"}, "nothing to review")
	f.repo.Write("big.txt", strings.Repeat("line\n", 1000))
	f.refuse([]string{"run"}, "big.txt", "summarize")
}

func TestABrokenPolicyLeavesAWayForward(t *testing.T) {
	f := newFixture(t, `stanse = "adversarial"`)
	f.refuse([]string{"run"}, "stanse", "--policy")
	f.review(partial, "--policy", tempFile(t, `reviewers = ["a"]`))
}
