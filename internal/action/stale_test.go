package action_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func TestAQueuedHeadCannotUndoWhatTheBaseGotFromIt(t *testing.T) {
	f := setUp(t)
	below := f.Open(fakegithub.Pull{Branch: "below"}, files{"guard.go": "package guard\n"})
	f.Hub.Git("branch", "above", "below")
	above := f.Open(fakegithub.Pull{Branch: "above"}, files{"guard.go": fakegithub.Deleted, "doc.txt": "typo\n"})
	f.Run(above.Event("opened"), approved)
	f.Hub.Git("update-ref", "refs/heads/main", below.Head())

	event, commit := above.Enqueue(nil)
	f.Run(event, blocked)
	f.wantNeverGreen(commit)
	f.wantCalls(1, 1)

	f.Run(above.Say(fakegithub.Writer, "/gtwy-gate review "+above.Head()), approved)
	f.wantCalls(1, 1)
	f.Run(event, approved)
}

func TestAnAppDoesNotRepeatAnotherAccountsOverride(t *testing.T) {
	f := setUp(t)
	f.Hub.App = "gate-app[bot]"
	pull := f.open()
	f.Hub.SetStatus(pull.Head(), fakegithub.Status{Context: "gtwy-gate", State: "success", Description: "Overridden by admin: ok", Creator: fakegithub.Bot})
	f.Hub.Inject(fakegithub.Fault{Request: "POST /statuses", Times: 5, Status: 502})
	f.Run(pull.Event("opened"), failed)
	f.wantStatus(pull.Head(), "error", "")
}

func TestAClosedPullRequestDoesNotPassTheJob(t *testing.T) {
	f := setUp(t)
	pull := f.rejectedOnce()
	event := pull.Event("opened")
	pull.Closed = true
	f.Run(event, notReviewed)
	f.wantStatus(pull.Head(), "failure", "")
}

func TestACancelledRunTakesBackAnApprovalOfWhatItHeardRejected(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	f.ann.Follow(e2e.Reject(bug))
	reached, _ := pause(f.bob, e2e.Approve)
	step := f.Step(pull.Event("opened"), nil)
	wait := step.Start()
	<-reached
	e2e.Eventually(t, "the rejection is saved", func() bool { return len(pull.Comments()) > 0 })
	f.Hub.SetStatus(pull.Head(), fakegithub.Status{Context: "gtwy-gate", State: "success", URL: "https://another.run/?change=abc", Creator: fakegithub.Bot})
	if err := step.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	wait()
	f.wantStatus(pull.Head(), "error", "Cancelled")
}

func TestAnApprovalThatLosesToARejectionLeavesNoReceiptOrGreenCheck(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	reached, resume := pause(f.ann, e2e.Approve)
	step := f.Step(pull.Event("opened"), nil)
	wait := step.Start()
	<-reached
	anchor := fmt.Sprintf("%d-1-%.16s-%016d-%s", pull.Number, pull.Head(), 0, strings.Repeat("a", 24))
	f.Hub.SetStatus(pull.Head(), fakegithub.Status{Context: "gtwy-gate", State: "failure", URL: "https://another.run/?ledger=" + anchor, Creator: fakegithub.Bot})
	resume()
	if got := wait().Decision; got != rejected {
		t.Errorf("the slower run ended with %s", got)
	}
	checks := f.Hub.Checks(pull.Head())
	if last := checks[len(checks)-1]; last.Name != "gtwy-gate: decision" || last.Conclusion != "failure" {
		t.Errorf("the last check is %+v", last)
	}
	if receipt, err := os.ReadFile(filepath.Join(step.Env["GITHUB_WORKSPACE"], "gtwy-gate-receipt.json")); err == nil {
		t.Errorf("there is the receipt %s", receipt)
	}
}
