package action_test

import (
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

func TestDecide_RerunKeepsNewerResult(t *testing.T) {
	f := setUp(t)
	f.Gate.Reviewer("cyd", e2e.Fail("HTTP 401"))
	pull := f.open()
	old := f.plan(pull.Event("opened")).review()
	old.decide(approved)
	old.decide(approved)
	f.Step(pull.Event("reopened"), workflow.Inputs{"reviewers": "cyd"}).Run(blocked)
	old.decide(notReviewed)
	f.wantStatus(pull.Head(), "error", "cyd")
}

func TestDecide_RerunKeepsNewerApproval(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Fail("HTTP 401"))
	pull := f.open()
	old := f.plan(pull.Event("opened")).review()
	old.decide(blocked)
	f.ann.Follow(e2e.Approve)
	f.plan(old.event).review().decide(approved)
	old.decide(notReviewed)
	f.wantStatus(pull.Head(), "success", "")
}

func TestDecide_FirstRunDoesNotApproveOverNewerResult(t *testing.T) {
	f := setUp(t)
	f.Gate.Reviewer("cyd", e2e.Fail("HTTP 401"))
	pull := f.open()
	old := f.plan(pull.Event("opened")).review()
	f.Step(pull.Event("reopened"), workflow.Inputs{"reviewers": "cyd"}).Run(blocked)
	old.decide(notReviewed)
	f.wantNeverGreen(pull.Head())
}

func TestDecide_RequiresCurrentPolicy(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	m := f.plan(pull.Event("opened")).review()
	f.Policy(largerRoster)
	f.wantText(m.decide(notReviewed).Summary(), "policy has changed", "/gtwy-gate review "+pull.Head())
	f.wantNeverGreen(pull.Head())
}

// planWithoutDecide returns a matrix run whose jobs have uploaded a rejection by ann, who approves from then on.
func (f fixture) planWithoutDecide() (*fakegithub.Pull, *matrix) {
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
	pull := f.open()
	return pull, f.plan(pull.Event("opened")).review()
}

func TestUnsavedPlan_WithholdsApproval(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(fixture, *fakegithub.Pull) *fakegithub.Pull{
		"same commit": func(_ fixture, p *fakegithub.Pull) *fakegithub.Pull { return p },
		"push": func(_ fixture, p *fakegithub.Pull) *fakegithub.Pull {
			p.Push(codeWithBlankLine)
			return p
		},
		"new pull request": func(f fixture, _ *fakegithub.Pull) *fakegithub.Pull {
			return f.Open(fakegithub.Pull{Branch: "second"}, code)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			first, _ := f.planWithoutDecide()
			pull := next(f, first)
			command := "/gtwy-gate review " + pull.Head()
			f.wantText(f.plan(pull.Event("reopened")).review().decide(notReviewed).Summary(), withheld, command)
			f.wantCalls(2, 2)

			comment := pull.Say(fakegithub.Writer, command)
			rerun := f.Step(comment, workflow.Inputs{"step": "plan"})
			rerun.Cmd.Env = append(rerun.Cmd.Env, "GITHUB_RUN_ATTEMPT=2")
			rerun.Run(notReviewed)
			f.wantNeverGreen(pull.Head())
			f.Step(comment, workflow.Inputs{"step": "plan"}).Run(approved)
			f.Run(pull.Push(nil), approved)
			f.wantCalls(0, 0)
		})
	}
}

func TestUnsavedPlan_LateDecideRejects(t *testing.T) {
	f := setUp(t)
	pull, old := f.planWithoutDecide()
	f.plan(old.event).review().decide(notReviewed)
	f.wantText(old.decide(rejected).Summary(), bug.Issue)
	f.wantNeverGreen(pull.Head())
	f.plan(pull.Push(fix)).review().decide(approved)
}

func TestUnsavedPlan_ResolvedOnEarlierCommit(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	old := f.plan(pull.Event("opened")).review()
	next := f.plan(pull.Push(fix)).review()
	old.decide(notReviewed)
	next.decide(approved)
}

func TestReviewStep_LogsFindings(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Reject(bug))
	m := f.plan(f.open().Event("opened"))
	f.wantText(m.step(workflow.Inputs{"step": "review", "job": "ann+verdict"}).Run(underWay).Stdout, bug.Issue)
}
