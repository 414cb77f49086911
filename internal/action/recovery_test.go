package action_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

const withheld = "Approval withheld"

var (
	codeWithBlankLine = files{"a.go": code["a.go"] + "\n"}
	bugOutsideDiff    = e2e.Finding("README.md", 1, "The manual is out of date.")
)

// openRejected returns a pull request with findings from ann. From then on she upholds those that she is shown and raises none.
func (f fixture) openRejected(findings ...gate.Finding) *fakegithub.Pull {
	f.t.Helper()
	f.ann.Follow(e2e.Steps(e2e.Reject(findings...), func(c e2e.Call) e2e.Reply {
		if strings.Contains(c.Prompt, "Earlier finding, id ") {
			return c.Answer(gate.Open)
		}
		return e2e.Approve(c)
	}))
	pull := f.open()
	f.Run(pull.Event("opened"), rejected)
	f.wantCalls(1, 1)
	return pull
}

func (f fixture) deleteComments(comments []fakegithub.Comment) {
	for _, comment := range comments {
		f.Hub.DeleteComment(comment.ID)
	}
}

// expectUpheld runs event, and expects that only ann is shown each of issues and that the commit is rejected.
func (f fixture) expectUpheld(event fakegithub.Event, issues ...string) {
	f.t.Helper()
	f.wantText(f.Run(event, rejected).Summary(), issues...)
	f.wantText(strings.Join(prompts(f.ann), ""), issues...)
	if strings.Contains(strings.Join(prompts(f.bob), ""), "Earlier finding, id ") {
		f.t.Error("bob was asked about ann's finding")
	}
}

func TestRecovery_DeletedSummary(t *testing.T) {
	t.Parallel()
	for name, push := range map[string]func(*fakegithub.Pull) fakegithub.Event{
		"push":       func(p *fakegithub.Pull) fakegithub.Event { return p.Push(codeWithBlankLine) },
		"force-push": func(p *fakegithub.Pull) fakegithub.Event { return p.ForcePush(codeWithBlankLine) },
		"push without a run": func(p *fakegithub.Pull) fakegithub.Event {
			p.Push(codeWithBlankLine)
			return p.Push(nil)
		},
		"force-push without a run": func(p *fakegithub.Pull) fakegithub.Event {
			p.Push(nil)
			p.ForcePush(codeWithBlankLine)
			return p.Event("reopened")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			pull := f.openRejected(bug, bugOutsideDiff)
			f.deleteComments(append(pull.Comments(), pull.Inline()...))
			f.expectUpheld(push(pull), bug.Issue, bugOutsideDiff.Issue)
			f.ann.Follow(e2e.Approve)
			f.Run(pull.Push(fix), approved)
		})
	}
}

func TestRecovery_RestoredFindingCanBeRebutted(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		pull := f.openRejected(bug)
		f.deleteComments(pull.Comments())
		f.ann.Follow(withdraw)
		f.Run(pull.Reply(pull.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut One is right."), approved)
	})
}

func TestRecovery_InlineComments(t *testing.T) {
	t.Parallel()
	for name, hasRecord := range map[string]bool{"with a record": true, "with text only": false} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.Hub.Permit("checks", "none")
			pull := f.openRejected(bug)
			f.deleteComments(pull.Comments())
			if thread := pull.Inline()[0]; !hasRecord {
				f.Hub.EditComment(thread.ID, regexp.MustCompile(`\n<!-- gtwy-gate entries .*\n`).ReplaceAllString(thread.Body, ""))
			}
			f.wantText(f.Run(pull.Push(nil), rejected).Summary(), "earlier rejection stands", bug.Issue)
			f.wantCalls(0, 0)
			f.expectUpheld(pull.Push(codeWithBlankLine), bug.Issue)
			f.ann.Follow(e2e.Approve)
			f.Run(pull.Push(fix), approved)
			if inline := pull.Inline(); len(inline) != 1 || !strings.Contains(inline[0].Body, "**Fixed**") {
				t.Errorf("expected one thread, marked fixed, got %+v", inline)
			}
		})
	}
}

func TestRecovery_UnrestorableFindingWithholdsApproval(t *testing.T) {
	f := setUp(t)
	f.Hub.Permit("checks", "none")
	pull := f.openRejected(bug, bugOutsideDiff)
	f.deleteComments(pull.Comments())
	f.expectUpheld(pull.Push(codeWithBlankLine), bug.Issue)

	f.ann.Follow(e2e.Approve)
	pull.Push(fix)
	command := "/gtwy-gate review " + pull.Head()
	run := f.Run(pull.Say(fakegithub.Writer, command), notReviewed) // no status has reported the gap yet
	f.wantText(run.Summary(), withheld, command)
	f.wantNeverGreen(pull.Head())
	if receipt := run.Outputs()["receipt"]; receipt != "" {
		t.Errorf("expected no receipt, got %s", receipt)
	}
	f.wantCalls(1, 1)
	f.Run(pull.Say(fakegithub.Writer, command), approved)
	f.Run(pull.Push(nil), approved)
	f.wantCalls(0, 0)
}

func TestRecovery_StatusWithoutState(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	anchor := fmt.Sprintf("%d-1-%.16s-%016d-%s", pull.Number, pull.Head(), 0, strings.Repeat("a", 24))
	f.Hub.SetStatus(pull.Head(), fakegithub.Status{
		Context: "gtwy-gate", State: "failure", Creator: fakegithub.Bot,
		Description: "Changes required: 1 open finding: 1 blocker.", URL: "https://another.run/?ledger=" + anchor,
	})
	f.wantText(f.Run(pull.Push(codeWithBlankLine), notReviewed).Summary(), withheld)
}

func TestRecentPulls_SameBytesStayRejected(t *testing.T) {
	t.Parallel()
	for name, alter := range map[string]func(fixture, *fakegithub.Pull){
		"open":            func(fixture, *fakegithub.Pull) {},
		"closed":          func(_ fixture, p *fakegithub.Pull) { p.Closed = true },
		"deleted summary": func(f fixture, p *fakegithub.Pull) { f.deleteComments(p.Comments()) },
		"beyond the comment pages": func(f fixture, _ *fakegithub.Pull) {
			other := f.Open(fakegithub.Pull{Branch: "busy", Author: fakegithub.Outsider}, files{"b.go": "package a\n"})
			for range 300 {
				other.Say(fakegithub.Outsider, "+1")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			alter(f, f.openRejected(bug))
			second := f.Open(fakegithub.Pull{Branch: "second"}, code)
			f.wantText(f.Run(second.Event("opened"), rejected).Summary(), bug.Issue)
			f.wantCalls(0, 1) // bob's approval is not imported
			f.ann.Follow(e2e.Approve)
			f.Run(second.Push(fix), approved)
			f.Run(second.Event("reopened"), approved)
			f.wantCalls(1, 1)
		})
	}
}

func TestRecentPulls_RejectedCommitIsAnAncestor(t *testing.T) {
	f := setUp(t)
	first := f.openRejected(bug)
	f.Hub.Git("branch", "second", first.Head())
	first.ForcePush(files{"b.go": "package a\n"})
	for range 5 {
		f.Hub.Commit("second", nil)
	}
	f.expectUpheld(f.Open(fakegithub.Pull{Branch: "second", Author: fakegithub.Admin}, codeWithBlankLine).Event("opened"), bug.Issue)
}

func TestRecentPulls_ChangeContainsRejectedLines(t *testing.T) {
	t.Parallel()
	for _, fixedThere := range []bool{false, true} {
		t.Run(fmt.Sprint("fixed in the other pull request=", fixedThere), func(t *testing.T) {
			f := setUp(t)
			first := f.openRejected(bug)
			if fixedThere {
				f.ann.Follow(e2e.Steps(e2e.Approve, e2e.Reject()))
				f.Run(first.Push(fix), approved)
				f.wantCalls(1, 1)
			}
			second := f.Open(fakegithub.Pull{Branch: "second"}, files{"moved.go": "// A comment.\n" + code["a.go"]})
			f.expectUpheld(second.Event("opened"), bug.Issue, "moved.go")
		})
	}
}

func TestRecentPulls_UpheldFindingCanBeRebuttedAgain(t *testing.T) {
	f := setUp(t)
	first := f.openRejected(bug)
	f.Run(first.Reply(first.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut One is right."), rejected)
	second := f.Open(fakegithub.Pull{Branch: "second"}, code)
	f.Run(second.Event("opened"), rejected)
	f.ann.Follow(withdraw)
	f.Run(second.Reply(second.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut See the test."), approved)
	f.Run(second.Event("reopened"), approved)
}

func TestRecentPulls_NothingInherited(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(fixture, *fakegithub.Pull) files{
		"unrelated change": func(fixture, *fakegithub.Pull) files { return files{"a.go": "package other\n"} },
		"withdrawn finding": func(f fixture, first *fakegithub.Pull) files {
			f.ann.Follow(withdraw)
			f.Run(first.Reply(first.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut One is right."), approved)
			return code
		},
		"stacked on the fix": func(f fixture, first *fakegithub.Pull) files {
			f.ann.Follow(e2e.Approve)
			f.Run(first.Push(fix), approved)
			f.Hub.Git("branch", "second", first.Head())
			return files{"b.go": "package a\n"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			second := f.Open(fakegithub.Pull{Branch: "second"}, prepare(f, f.openRejected(bug)))
			f.ann.Take()
			f.Run(second.Event("opened"), approved)
			if sent := prompts(f.ann); len(sent) != 1 || strings.Contains(sent[0], bug.Issue) {
				t.Errorf("expected one prompt without the finding, got %q", sent)
			}
		})
	}
}

func TestRecentPulls_RequestBudget(t *testing.T) {
	f := setUp(t)
	f.Gate.Reviewer("cyd", e2e.Approve)
	f.Inputs["reviewers"] = "cyd"
	f.Hub.Commit("other", files{"b.go": "package a\n"})
	for range 60 {
		other := f.Hub.Open(fakegithub.Pull{Branch: "other"})
		for range 10 {
			other.Say(fakegithub.Outsider, "+1")
		}
	}
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
	expectBudget := func(event fakegithub.Event, decision string) {
		f.Run(event, decision)
		requests := f.Hub.Requests()
		if t.Logf("%d requests", len(requests)); len(requests) > 32 {
			t.Errorf("expected at most 32 requests, got %q", requests)
		}
	}
	pull := f.open()
	expectBudget(pull.Event("opened"), rejected)
	expectBudget(pull.Push(fix), approved)
}

func TestRetarget_WithdrawalUnderAnotherPolicyDoesNotCount(t *testing.T) {
	f := setUp(t)
	pull := f.openRejected(bug)
	f.Hub.Git("branch", "lenient", "main")
	f.Hub.Commit("lenient", files{gate.PolicyFile: "reviewers = [\"bob\"]\n"})
	f.Run(pull.Retarget("lenient"), rejected)
	f.bob.Follow(e2e.Steps(withdraw, e2e.Approve))
	f.Run(pull.Reply(pull.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut One is right."), approved)
	f.bob.Take()
	f.expectUpheld(pull.Retarget("main"), bug.Issue)
}
