package action_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func withdraw(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) }

func TestReply_StartsNoReview(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		pull := f.rejectedOnce()
		earlierCommand := pull.Say(fakegithub.Writer, "/gtwy-gate review "+pull.Head())
		statusCount := len(f.Hub.Statuses(pull.Head()))
		f.Run(pull.Reply(pull.Inline()[0], fakegithub.Writer, "."), notAsked)
		if got := len(f.Hub.Statuses(pull.Head())); got != statusCount {
			f.t.Errorf("expected %d statuses, got %d", statusCount, got)
		}
		f.Run(pull.Event("opened"), rejected)
		f.Run(earlierCommand, rejected)
		f.Run(pull.Push(nil), rejected)
		if callCount := len(f.ann.Take()); callCount > 0 {
			f.t.Errorf("expected no call to ann, got %d", callCount)
		}
	})
}

func TestReply_PassedOnWithNextRound(t *testing.T) {
	t.Parallel()
	const reply = "The caller expects one."
	for name, startRound := range map[string]func(*fakegithub.Pull) fakegithub.Event{
		"new bytes": func(p *fakegithub.Pull) fakegithub.Event { return p.Push(codeWithBlankLine) },
		"review": func(p *fakegithub.Pull) fakegithub.Event {
			return p.Say(fakegithub.Writer, "/gtwy-gate review "+p.Head())
		},
		"rebut": func(p *fakegithub.Pull) fakegithub.Event {
			return p.Reply(p.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut See above.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			delete(f.Inputs, "signing-key") // the rebuttals are then read from the comments in every run
			pull := f.openRejected(bug)
			f.Run(pull.Reply(pull.Inline()[0], fakegithub.Writer, reply), notAsked)
			f.expectUpheld(startRound(pull), reply)
			f.ann.Follow(withdraw)
			f.Run(pull.Event("reopened"), rejected)
			f.Run(pull.Reply(pull.Inline()[0], fakegithub.Writer, "/gtwy-gate rebut See the test."), approved)
		})
	}
}

func TestRebut_InThreadCallsOnlyThatReviewer(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Steps(e2e.Reject(e2e.Finding("a.go", 1, "The package has no comment.")), withdraw))
	f.bob.Follow(e2e.Steps(e2e.Reject(bug), withdraw))
	pull := f.open()
	f.Run(pull.Event("opened"), rejected)
	f.wantCalls(1, 1)
	annThread, bobThread := pull.Inline()[0], pull.Inline()[1]
	pull.Reply(bobThread, fakegithub.Writer, "Good catch, will fix.")

	f.Run(pull.Reply(annThread, fakegithub.Writer, "/gtwy-gate rebut"), notAsked)
	f.wantText(pull.Comments()[1].Body, "the rebuttal is empty")
	f.Run(pull.Reply(annThread, fakegithub.Writer, "/gtwy-gate rebut `Doc.go` has it."), rejected)
	f.wantText(strings.Join(prompts(f.ann), ""), "`Doc.go` has it.")
	f.wantCalls(0, 0)
}
