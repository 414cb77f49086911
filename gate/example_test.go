package gate_test

import (
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func ExampleReadAnswer() {
	want := gate.Expected{Token: "0123456789abcdef"}
	message := `Looks fine. {"verdict": "APPROVED_UNCONDITIONALLY", "review_token": "0123456789abcdef",
		"inspected": ["pay.go"], "findings": [], "conditions": ["the migration runs first"]}`

	answer := gate.ReadAnswer(message, want)
	fmt.Println(answer.Verdict)
	fmt.Println(answer.Findings[0].Issue)
	fmt.Println(gate.ReadAnswer("LGTM", want).Flaw)
	// Output:
	// CHANGES_REQUIRED
	// Approval depends on a condition: the migration runs first
	// the message has no verdict object
}

func ExamplePolicy_Require() {
	policy, err := gate.ParsePolicy([]byte(`
reviewers = ["claude", "codex"]

[[rule]]
paths = ["internal/auth/"]
reviewers = ["grok"]
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(policy.Require([]string{"README.md"}).Roster)
	fmt.Println(policy.Require([]string{"internal/auth/login.go"}).Roster)
	// Output:
	// [claude codex]
	// [claude codex grok]
}

func ExampleDecide() {
	tally := gate.Tally{
		Roster:  []string{"claude", "codex"},
		Reviews: []gate.Review{{Name: "claude", Verdict: gate.Approved}},
	}
	fmt.Println(gate.Decide(tally))

	tally.Reviews = append(tally.Reviews, gate.Review{Name: "codex", Verdict: gate.Approved})
	fmt.Println(gate.Decide(tally))
	// Output:
	// BLOCKED_EXTERNAL
	// APPROVED_UNCONDITIONALLY
}

func ExampleIdentity() {
	emptyFile := gate.Blob{Mode: "100644", ID: "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"}
	fmt.Println(gate.Identity([]gate.Delta{{Path: "empty.txt", After: emptyFile}}))
	// Output: b067ab4d31c50f1cba42a38812f0f39d0cfcde86154039cca703711481cbab64
}
