package action_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

func TestApprovalIsShownEverywhereAndReused(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	run := f.Run(pull.Event("opened"), approved)
	f.wantCalls(1, 1)
	f.wantStatus(pull.Head(), "success", "ann and bob approved")
	if statuses := f.Hub.Statuses(pull.Head()); run.Exit != 0 || len(statuses) != 2 || statuses[0].State != "pending" {
		t.Errorf("exit %d, statuses %v", run.Exit, statuses)
	}
	var checks []string
	for _, check := range f.Hub.Checks(pull.Head()) {
		checks = append(checks, check.Name+" "+check.Conclusion)
	}
	if want := []string{"gtwy-gate: ann success", "gtwy-gate: bob success", "gtwy-gate: decision success"}; !slices.Equal(checks, want) {
		t.Errorf("checks %q", checks)
	}
	f.wantText(f.summary(pull).Body, "Approved")
	f.wantText(run.Summary(), "Approved")
	if r := run.Receipt(); r.Identity != run.Outputs()["identity"] || r.Change.Head != pull.Head() || r.PullRequest != 1 || r.Override != nil {
		t.Errorf("receipt %+v", r)
	}

	f.Run(pull.Event("opened"), approved)
	f.Run(pull.Push(nil), approved)
	f.wantCalls(0, 0)
	f.wantText(f.summary(pull).Body, "reused")
}

func TestAFindingIsPostedOnceAndClosedByItsFix(t *testing.T) {
	f := setUp(t)
	f.Hub.Permit("contents", "write")
	f.Gate.Reviewer("cyd", e2e.Approve)
	f.Inputs["reviewers"] = " Cyd,\n"
	finding := bug
	finding.Suggestion = "\treturn 2"
	f.ann.Follow(e2e.Steps(e2e.Reject(finding, e2e.Finding("README.md", 1, "The manual is out of date.")), e2e.Approve))
	pull := f.open()
	withinBudget := func(event fakegithub.Event, want string) workflow.Result {
		run := f.Run(event, want)
		if requests := f.Hub.Requests(); len(requests) > 26 {
			t.Errorf("%d requests: %q", len(requests), requests)
		}
		return run
	}
	for range 2 {
		if run := withinBudget(pull.Event("opened"), rejected); run.Exit != 1 {
			t.Errorf("exit %d", run.Exit)
		}
	}
	f.wantCalls(1, 1)
	f.wantStatus(pull.Head(), "failure", "2 open findings")
	f.wantText(f.summary(pull).Body, "wrong number", "out of date")
	if inline := pull.Inline(); len(inline) != 1 || inline[0].Line != 4 || !strings.Contains(inline[0].Body, "```suggestion\n\treturn 2\n```") {
		t.Fatalf("inline comments: %+v", inline)
	}

	withinBudget(pull.Push(fix), approved)
	f.wantText(f.ann.Take()[0].Prompt, "wrong number", "-\treturn 1")
	if thread := pull.Inline()[0]; !thread.Resolved || !strings.Contains(thread.Body, "**Fixed**") {
		t.Errorf("the thread: %+v", thread)
	}
	f.wantText(f.summary(pull).Body, "2 findings closed")
}

func TestRunAndActionAskTheSame(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Reject(bug))
	pull := f.Open(fakegithub.Pull{Title: "Trust me"}, code)
	f.Hub.Commit("main", files{"later.txt": "The base has moved on.\n"})
	run := f.Run(pull.Event("opened"), rejected)
	inCI := f.ann.Take()[0].Prompt

	clone := gitrepo.New(t).At(f.Hub.Dir).Clone()
	clone.Checkout("feature")
	local := f.Gate.Review(clone.Dir, gate.DecisionChangesRequired)
	if local.Identity != run.Outputs()["identity"] || f.ann.Take()[0].Prompt != inCI || local.Findings[0].ID != run.Receipt().Findings[0].ID {
		t.Error("the identity, prompt or finding differs")
	}
}

func TestEachBaseHasItsOwnStatusAndPolicy(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Reject(bug))
	f.Hub.Commit("lenient", files{gate.PolicyFile: `reviewers = ["bob"]`})
	pull := f.Open(fakegithub.Pull{Base: "lenient"}, code)
	f.Run(pull.Event("opened"), approved)
	f.wantCalls(0, 1)
	f.wantStatus(pull.Head(), "", "")
	if status := f.Hub.Status(pull.Head(), "gtwy-gate/lenient"); status.State != "success" {
		t.Errorf("got %+v", status)
	}

	f.Run(pull.Event("edited"), notAsked)
	f.Run(pull.Retarget("main"), rejected)
	f.wantCalls(1, 1)
	f.Run(f.Hub.Open(fakegithub.Pull{Branch: "feature", Base: "lenient"}).Event("opened"), approved)
	f.wantStatus(pull.Head(), "failure", "")
}

func TestThePullRequestThatSetsTheGateUp(t *testing.T) {
	f := setUp(t)
	f.Policy(fakegithub.Deleted)
	pull := f.Open(fakegithub.Pull{}, files{gate.PolicyFile: roster})
	f.wantText(f.Run(pull.Event("opened"), failed).Summary(), "set the reviewers input")
	f.Inputs["reviewers"] = "ann"
	f.Run(pull.Event("opened"), approved)
	f.wantCalls(1, 0)
}

func TestAChangedPolicyIsJudgedByTheOldOne(t *testing.T) {
	f := setUp(t)
	pull := f.Open(fakegithub.Pull{}, files{gate.PolicyFile: `reviewrs = ["bob"]`})
	f.wantText(f.Run(pull.Event("opened"), rejected).Summary(), "new policy is invalid", "reviewrs")
	f.Run(pull.Push(files{gate.PolicyFile: `reviewers = ["bob"]`}), approved)
	f.wantCalls(1, 1)
	f.wantText(f.summary(pull).Body, "judged by the old one")
}

func TestAnEmptyPullRequestPassesAsThat(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	run := f.Run(pull.Push(files{"a.go": fakegithub.Deleted}), "NO_CHANGES")
	f.wantCalls(0, 0)
	f.wantStatus(pull.Head(), "success", "No changes")
	if run.Exit != 0 || strings.Contains(strings.ToLower(f.summary(pull).Body), "approved") {
		t.Errorf("exit %d, comment %s", run.Exit, f.summary(pull).Body)
	}
}

func TestAdvisoryModeLeavesNoRedMark(t *testing.T) {
	f := setUp(t)
	f.Inputs["advisory"] = "True"
	pull := f.rejectedOnce()
	run := f.Run(pull.Event("opened"), rejected)
	f.wantStatus(pull.Head(), "", "")
	status := f.Hub.Status(pull.Head(), "gtwy-gate-advisory")
	if run.Exit != 0 || status.State != "success" || !strings.Contains(status.Description, "Changes required") || slices.Contains(fakegithub.Commands(run.Stdout), "error") {
		t.Errorf("exit %d, status %+v\n%s", run.Exit, status, run.Stdout)
	}
	if slices.ContainsFunc(f.Hub.Checks(pull.Head()), func(c fakegithub.Check) bool { return c.Conclusion == "failure" }) {
		t.Error("a check run failed")
	}
}

func TestMergeQueue(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	queue := func(extra files, want, state string) {
		t.Helper()
		f.Hub.Commit("main", files{"other.txt": want + state})
		event, commit := pull.Enqueue(extra)
		f.Run(event, want)
		f.wantStatus(commit, state, "")
	}
	queue(nil, blocked, "error")
	f.Run(pull.Event("opened"), approved)
	f.wantCalls(1, 1)
	queue(nil, approved, "success")
	queue(files{"smuggled.txt": "x"}, blocked, "error")
	f.Hub.SetStatus(pull.Head(), fakegithub.Status{Context: "gtwy-gate", State: "success", Creator: fakegithub.Writer})
	queue(nil, blocked, "error")
	f.Run(pull.Say(fakegithub.Admin, "/gtwy-gate override "+pull.Head()+" outage"), overridden)
	queue(nil, overridden, "success")
	f.wantCalls(0, 0)
}
