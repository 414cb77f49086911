package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func ExampleNewStatement() {
	result := gate.Result{
		Decision: gate.DecisionBlocked,
		Identity: "9f86d081",
		Change:   gate.Change{Base: "1111111", Head: "2222222", Tree: "3333333"},
		Reviewers: []gate.Review{
			{Name: "claude", Verdict: gate.Approved},
			{Name: "codex", Verdict: gate.Blocked, Error: "not logged in"},
		},
	}
	statement := gate.NewStatement(result, gate.Issuance{GateVersion: "v1.0.0"})
	fmt.Println(statement.Predicate.Roster, statement.Check())

	statement.Predicate.Decision = gate.DecisionApproved
	fmt.Println(statement.Check())
	// Output:
	// [claude codex] <nil>
	// it states the decision "APPROVED_UNCONDITIONALLY", and its verdicts give BLOCKED_EXTERNAL
}

func resultForReceipt() gate.Result {
	return gate.Result{
		Decision: gate.DecisionApproved, Identity: "identity", Change: gate.Change{Base: "base", Head: "head", Tree: "tree"},
		Evidence:  gate.Evidence{Files: []gate.File{{Path: "a.go", Shown: true}, {Path: "logo.png", Reason: "not text"}}},
		Reviewers: []gate.Review{{Name: "claude", Verdict: gate.Approved}, {Name: "codex", Verdict: gate.Approved}},
	}
}

func TestStatementCheckRefusesContradictions(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*gate.Statement)
		want string
	}{
		"a seat is missing": {func(s *gate.Statement) { s.Predicate.Reviewers = s.Predicate.Reviewers[:1] }, "give BLOCKED_EXTERNAL"},
		"no roster":         {func(s *gate.Statement) { s.Predicate.Roster = nil }, "give BLOCKED_EXTERNAL"},
		"a rejection":       {func(s *gate.Statement) { s.Predicate.Reviewers[1].Verdict = gate.ChangesRequired }, "give CHANGES_REQUIRED"},
		"an open finding":   {func(s *gate.Statement) { s.Predicate.Findings = []gate.Finding{{ID: "f"}} }, "give CHANGES_REQUIRED"},
		"another subject":   {func(s *gate.Statement) { s.Subject[2].Digest.GitCommit = "other" }, "subjects"},
		"another kind":      {func(s *gate.Statement) { s.PredicateType = "https://slsa.dev/provenance/v1" }, "not a receipt"},
		"no change":         {func(s *gate.Statement) { s.Predicate.Change.Base = "" }, "names no change"},
	} {
		statement := gate.NewStatement(resultForReceipt(), gate.Issuance{})
		c.edit(&statement)
		if err := statement.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestStatementNamesTheCommitOnlyWhenItWasReviewed(t *testing.T) {
	clean, dirty, filtered := resultForReceipt(), resultForReceipt(), resultForReceipt()
	dirty.Change.Dirty = true
	filtered.LeftOut = []string{"The path filter left out b.go."}
	for i, result := range []gate.Result{clean, dirty, filtered} {
		subjects := gate.NewStatement(result, gate.Issuance{}).Subject
		if named := subjects[len(subjects)-1].Digest.GitCommit == "head"; named != (i == 0) {
			t.Errorf("result %d has the subjects %v", i, subjects)
		}
	}
}

func TestReceiptNamesWhatWasNotShownAndHoldsNoSource(t *testing.T) {
	result := resultForReceipt()
	result.Findings = []gate.Finding{{ID: "f", Issue: "wrong", Evidence: "SOURCE", Suggestion: "SOURCE", Source: []gate.SourceLine{{Text: "SOURCE"}}}}
	result.Reviewers[0].Notes = []string{"SOURCE"}
	receipt := gate.NewStatement(result, gate.Issuance{}).Predicate
	if len(receipt.NotShown) != 1 || receipt.NotShown[0].Path != "logo.png" || strings.Contains(fmt.Sprint(receipt), "SOURCE") {
		t.Errorf("got %+v", receipt)
	}
}
