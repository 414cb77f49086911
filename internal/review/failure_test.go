package review_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func says(text string) e2e.Script { return func(e2e.Call) e2e.Reply { return e2e.Reply{Stdout: text} } }

func TestAReviewerWithoutAVerdictBlocksWithItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		script e2e.Script
		cause  string
	}{
		"silent":     {says(""), "no verdict object"},
		"chatty":     {says("LGTM!"), "no verdict object"},
		"logged out": {e2e.Fail("error 401: key revoked"), "key revoked"},
		"overloaded": {e2e.Fail("overloaded, again"), "overloaded, again"},
		"blocked":    {says(`{"verdict": "BLOCKED_EXTERNAL", "error": "the search tool fails"}`), "the search tool fails"},
		"approves and crashes": {func(c e2e.Call) e2e.Reply {
			return e2e.Reply{Stdout: e2e.Approve(c).Stdout, Stderr: "segmentation fault", Exit: 139}
		}, "segmentation fault"},
		"echoes the prompt": {func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: c.Prompt} }, "no verdict"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.b.Follow(c.script)
			seats := f.review(blocked).Reviewers
			if seats[0].Verdict != gate.Approved || seats[1].Verdict != gate.Blocked || !strings.Contains(seats[1].Error, c.cause) {
				t.Errorf("reviewers: %+v", seats)
			}
		})
	}
}

func TestPassingFaultsAndMalformedAnswersAreTriedAgain(t *testing.T) {
	f := newFixture(t)
	f.a.Follow(e2e.Steps(e2e.Fail("429 too many requests"), says("LGTM!"), e2e.Approve))
	f.review(approved)
	wantText(t, f.wantCalls(3, 1)[2].Prompt, "the message has no verdict object")
}

func TestAskingAgainNeverErasesARejection(t *testing.T) {
	for name, first := range map[string]e2e.Script{
		"malformed": says(`{"verdict": "CHANGES_REQUIRED", "findings": [{"issue": "It divides`),
		"crashed": func(c e2e.Call) e2e.Reply {
			return e2e.Reply{Stdout: c.Answer(gate.Open, divisionByZero).Stdout, Exit: 1}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.a.Follow(e2e.Steps(first, e2e.Approve))
			if found := f.review(rejected).Findings; len(found) != 1 {
				t.Errorf("findings: %+v", found)
			}
		})
	}
}

// interrupt runs a review until a gets a prompt that hang picks, then signals the gate and waits for a's process to go.
func (f *fixture) interrupt(signal os.Signal, before e2e.Script, hang func(e2e.Call) bool) e2e.Outcome {
	f.t.Helper()
	if runtime.GOOS == "windows" {
		f.t.Skip("Windows has no signals")
	}
	hanging := make(chan e2e.Call, 1)
	f.a.Follow(func(c e2e.Call) e2e.Reply {
		if !hang(c) {
			return before(c)
		}
		hanging <- c
		return e2e.Hang(c)
	})
	cmd := f.Command(f.repo.Dir, "run")
	wait := e2e.Start(f.t, cmd)
	call := <-hanging
	if err := cmd.Process.Signal(signal); err != nil {
		f.t.Fatal(err)
	}
	<-call.Done()
	return wait()
}

func TestCtrlCEndsReviewersAndGivesNoDecision(t *testing.T) {
	f := newFixture(t)
	outcome := f.interrupt(os.Interrupt, nil, func(e2e.Call) bool { return true })
	if left, _ := os.ReadDir(f.Temp); outcome.Exit != 130 || outcome.Stdout != "" || len(left) > 0 {
		t.Errorf("got %+v, leaving %v", outcome, left)
	}
}
