package action_test

import (
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

const largerRoster = "reviewers = [\"ann\", \"bob\", \"cyd\"]\n"

func TestMergeQueue_RequiresCurrentPolicy(t *testing.T) {
	f := setUp(t)
	f.Gate.Reviewer("cyd", e2e.Approve)
	pull := f.open()
	f.Run(pull.Event("opened"), approved)
	for policy, expected := range map[string]string{
		largerRoster:                                                    blocked,
		roster + `stance = "adversarial"`:                               blocked,
		roster + `min_severity = "minor"`:                               blocked,
		roster + "[reviewer.ann]\nmodel = \"larger\"":                   blocked,
		roster + "[[rule]]\npaths = [\"*.go\"]\nreviewers = [\"cyd\"]":  blocked,
		roster + "[[rule]]\npaths = [\"*.go\"]\ninstructions = \"No.\"": blocked,
		roster + "[[rule]]\npaths = [\"*.md\"]\nreviewers = [\"cyd\"]":  approved,
		roster + "# A comment.":                                         approved,
		`reviewers = ["bob"]`:                                           approved,
		"reviewers = [":                                                 failed,
	} {
		f.Policy(policy)
		event, _ := pull.Enqueue(nil)
		if run := f.Step(event, nil).Start()(); run.Decision != expected {
			t.Errorf("policy %q: expected %s, got %s", policy, expected, run.Decision)
		}
	}

	f.Policy(roster)
	event, _ := pull.Enqueue(nil)
	f.Step(event, workflow.Inputs{"reviewers": "cyd"}).Run(blocked)
	f.Policy(largerRoster)
	command := "/gtwy-gate review " + pull.Head()
	f.wantText(f.Run(event, blocked).Summary(), command)
	f.Run(pull.Say(fakegithub.Writer, command), approved)
	event, _ = pull.Enqueue(nil)
	f.Run(event, approved)
}

func TestMergeQueue_PolicyFromEntryAhead(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	f.Run(pull.Event("opened"), approved)
	tip := f.Hub.Tip("main")
	f.Hub.Commit("main", files{gate.PolicyFile: largerRoster})
	event, commit := pull.Enqueue(nil)
	f.Hub.Git("update-ref", "refs/heads/main", tip)
	f.Run(event, blocked)
	f.wantNeverGreen(commit)
}
