package action_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

// rejectInSecondRound returns a pull request whose second commit ann has rejected, and a function that reverts its summary to the first round.
func (f fixture) rejectInSecondRound() (pull *fakegithub.Pull, revertSummary func()) {
	pull = f.Open(fakegithub.Pull{}, files{"a.go": "package a\n"})
	f.Run(pull.Event("opened"), approved)
	older := f.summary(pull)
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
	f.Run(pull.Push(code), rejected)
	return pull, func() { f.Hub.EditComment(older.ID, older.Body) }
}

func TestRecentPulls_RevertedSummaryKeepsRejection(t *testing.T) {
	t.Parallel()
	for name, second := range map[string]fakegithub.Pull{
		"same author":    {Branch: "second"},
		"another author": {Branch: "second", Author: fakegithub.Admin},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			_, revertSummary := f.rejectInSecondRound()
			revertSummary()
			for i := range 3 { // newer pull requests with current ledgers must not use up the lookups
				name := fmt.Sprint("other", i)
				f.Run(f.Open(fakegithub.Pull{Branch: name}, files{name + ".txt": name + "\n"}).Event("opened"), approved)
			}
			f.wantText(f.Run(f.Open(second, code).Event("opened"), rejected).Summary(), bug.Issue)
		})
	}
}

func TestRecentPulls_RevertedSummaryKeepsRejectionOfEarlierVersion(t *testing.T) {
	f := setUp(t)
	first, revertSummary := f.rejectInSecondRound()
	f.ann.Follow(e2e.Steps(e2e.Reject(), e2e.Approve))
	f.Run(first.Push(codeWithBlankLine), rejected)
	f.Run(first.Push(fix), approved)
	revertSummary()
	f.wantText(f.Run(f.Open(fakegithub.Pull{Branch: "second"}, code).Event("opened"), rejected).Summary(), bug.Issue)
}

func TestRecentPulls_UnsavedPlanInSecondRoundWithholdsApproval(t *testing.T) {
	f := setUp(t)
	first := f.Open(fakegithub.Pull{}, files{"a.go": "package a\n"})
	f.plan(first.Event("opened")).review().decide(approved)
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
	f.plan(first.Push(code)).review()
	second := f.Open(fakegithub.Pull{Branch: "second"}, code)
	f.wantText(f.plan(second.Event("opened")).review().decide(notReviewed).Summary(), withheld)
	f.Run(f.Open(fakegithub.Pull{Branch: "unrelated"}, files{"b.go": "package b\n"}).Event("opened"), approved)
}

func TestImport_IgnoresEditedMarks(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]struct{ pattern, replacement string }{
		"closing": {`"status":"open"`, `"status":"withdrawn"`},
		"issue":   {bug.Issue, "Nothing is wrong."},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			first := f.rejectedOnce()
			second := f.Open(fakegithub.Pull{Branch: "second"}, files{"b.go": "package b\n"})
			f.Run(second.Event("opened"), approved)
			f.Hub.EditComment(f.summary(second).ID, rewrite(f.summary(first).Body, edit.pattern, edit.replacement))
			f.wantText(f.Run(second.ForcePush(code), rejected).Summary(), bug.Issue)
		})
	}
}

func TestImport_UnsignedClosingDoesNotHideThread(t *testing.T) {
	f := setUp(t)
	f.Hub.Permit("checks", "none")
	pull := f.openRejected(bug)
	summary := f.summary(pull)
	f.Hub.EditComment(summary.ID, rewrite(summary.Body, `"status":"open"`, `"status":"withdrawn"`))
	f.expectUpheld(pull.Push(codeWithBlankLine), bug.Issue)
}

func TestImport_IsIdempotent(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		f.openRejected(bug)
		second := f.Open(fakegithub.Pull{Branch: "second"}, code)
		countMarkEntries := func() int {
			f.Run(second.Event("reopened"), rejected)
			return strings.Count(unpacked(f.summary(second).Body), `"marks":`)
		}
		if expected, actual := countMarkEntries(), countMarkEntries(); actual != expected {
			f.t.Errorf("expected %d entries with marks, got %d", expected, actual)
		}
	})
}
