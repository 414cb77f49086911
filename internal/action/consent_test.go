package action_test

import (
	"regexp"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func asTarget(event fakegithub.Event) fakegithub.Event {
	event.Name = "pull_request_target"
	return event
}

func TestWhatWaitsToBeAsked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pull           fakegithub.Pull
		policy, lifted string
	}{
		"draft":               {fakegithub.Pull{Draft: true}, "", "drafts = true"},
		"no write permission": {fakegithub.Pull{Author: fakegithub.Outsider, Fork: true}, "", `trusted_authors = ["@Otto"]`},
		"above the policy":    {fakegithub.Pull{}, "auto_max_bytes = 10", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.Policy(roster + "[pull_request]\n" + c.policy)
			pull := f.Open(c.pull, code)
			run := f.Run(asTarget(pull.Event("opened")), notReviewed)
			f.wantText(run.Summary(), name, "/gtwy-gate review "+pull.Head())
			f.wantStatus(pull.Head(), "pending", name)
			f.wantCalls(0, 0)
			if run.Exit == 0 {
				t.Error("the step passed")
			}
			f.Policy(roster + "[pull_request]\n" + c.lifted)
			f.Run(asTarget(pull.Event("opened")), approved)
		})
	}
}

func TestAForkIsReviewedOnlyAtTheCommitThatAWriterNames(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), func(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) }))
	pull := f.Open(fakegithub.Pull{Author: fakegithub.Outsider, Fork: true}, fix)
	f.Hub.ReadOnly()
	f.wantText(f.Run(pull.Event("opened"), notReviewed).Summary(), "/gtwy-gate review "+pull.Head())
	f.Hub.Permit("statuses", "write")
	f.Hub.Permit("checks", "write")
	f.Hub.Permit("pull-requests", "write")

	f.Run(pull.Say(fakegithub.Outsider, "/gtwy-gate review "+pull.Head()), notAsked)
	f.Run(pull.Say(fakegithub.Writer, "Should I say /gtwy-gate review "+pull.Head()+"?"), notAsked)
	late := pull.Say(fakegithub.Writer, "/gtwy-gate review "+pull.Head())
	pull.Push(code)
	f.Run(late, notAsked)
	f.wantText(pull.Comments()[3].Body, "/gtwy-gate review "+pull.Head())
	f.wantStatus(pull.Head(), "", "")
	f.wantCalls(0, 0)

	review := pull.Say(fakegithub.Writer, "/gtwy-gate review "+pull.Head()[:7])
	f.Run(review, rejected)
	f.wantCalls(1, 1)
	id := regexp.MustCompile(`finding (\w+)`).FindStringSubmatch(pull.Inline()[0].Body)[1]
	f.Run(pull.Say(fakegithub.Outsider, "/gtwy-gate rebut "+id+" One is right."), notAsked)
	f.Run(asTarget(pull.Event("reopened")), notReviewed)
	f.wantCalls(0, 0)
	f.Run(review, approved)
	f.wantText(f.ann.Take()[0].Prompt, "One is right.")
	f.Run(asTarget(pull.Event("reopened")), approved)

	pull.Push(files{"unseen.go": "package a\n"})
	f.Run(pull.Say(fakegithub.Writer, "/gtwy-gate rebut "+id+" Indeed."), notReviewed)
	f.wantCalls(0, 0)
}

func TestDependabotWithoutSecretsIsToldWhatToDo(t *testing.T) {
	f := setUp(t)
	f.Policy(roster + "[pull_request]\ntrusted_authors = [\"dependabot[bot]\"]")
	f.ann.Follow(e2e.Fail("not logged in"))
	pull := f.Open(fakegithub.Pull{Author: "dependabot[bot]"}, code)
	f.wantText(f.Run(pull.Event("opened"), blocked).Summary(), "/gtwy-gate review "+pull.Head())
	f.Hub.ReadOnly()
	f.wantText(f.Run(pull.Event("opened"), notReviewed).Summary(), "/gtwy-gate review "+pull.Head())
}

func TestOverride(t *testing.T) {
	f := setUp(t)
	pull := f.rejectedOnce()
	order := "/gtwy-gate override " + pull.Head()
	f.Run(pull.Say(fakegithub.Writer, order+" please"), notAsked)
	f.Run(pull.Say(fakegithub.Admin, order), notAsked)
	f.Run(pull.Say(fakegithub.Admin, order[:len(order)-1]+" please"), notAsked)
	f.wantNeverGreen(pull.Head())

	f.Policy(roster + "[pull_request]\noverriders = [\"will\"]")
	for _, event := range []fakegithub.Event{pull.Say(fakegithub.Writer, order+" The site is down."), pull.Event("opened")} {
		run := f.Run(event, overridden)
		f.wantStatus(pull.Head(), "success", "Overridden by will: The site is down.")
		f.wantText(f.summary(pull).Body, "Overridden by will", bug.Issue)
		r := run.Receipt()
		if run.Exit != 0 || *r.Override != (gate.Override{By: "will", Reason: "The site is down."}) || r.Decision != gate.DecisionChangesRequired || len(r.Findings) != 1 {
			t.Errorf("exit %d, receipt %+v", run.Exit, r)
		}
	}
	f.wantCalls(0, 0)
	f.Run(pull.Push(nil), rejected)
}

func TestAnAdminCanOverrideWhateverIsBroken(t *testing.T) {
	f := setUp(t)
	f.Policy("reviewers = [")
	pull := f.open()
	f.wantText(f.Run(pull.Event("opened"), failed).Summary(), gate.PolicyFile, "/gtwy-gate override "+pull.Head())
	f.wantStatus(pull.Head(), "error", "policy")
	f.Inputs["config"] = "[nonsense"
	order := pull.Say(fakegithub.Admin, "/gtwy-gate override "+pull.Head()+" It mends the policy.")
	if r := f.Run(order, overridden).Receipt(); r.Override.By != fakegithub.Admin || r.Decision != gate.DecisionBlocked {
		t.Errorf("receipt %+v", r)
	}
	f.wantStatus(pull.Head(), "success", "Overridden")
}

func TestAReviewThatEndsAfterAnOverrideKeepsIt(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	reached, resume := pause(f.ann, e2e.Reject(bug))
	slow := f.Step(pull.Event("opened"), nil).Start()
	<-reached
	f.Run(pull.Say(fakegithub.Admin, "/gtwy-gate override "+pull.Head()+" No time."), overridden)
	resume()
	slow()
	f.wantStatus(pull.Head(), "success", "Overridden")
	f.wantText(f.summary(pull).Body, "Overridden by ada", bug.Issue)
}
