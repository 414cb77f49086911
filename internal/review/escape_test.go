package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func withdraw(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) }

func TestANarrowerReviewClosesNothingInAPartThatIsNotSentAgain(t *testing.T) {
	lax := tempFile(t, `reviewers = ["a", "b"]`)
	for want, args := range map[gate.Decision][]string{approved: {"--scope", "uncommitted"}, partial: {"--policy", lax}} {
		t.Run(args[0], func(t *testing.T) {
			f := newFixture(t, "[[rule]]", `paths = ["pay.go"]`, `instructions = "Never divide by zero."`)
			f.pad(400)
			f.repo.Commit("many files")
			f.a.Follow(onTheBug(e2e.Reject(divisionByZero)))
			f.review(rejected)

			f.repo.Write("a.go", "package pay\n")
			f.a.Follow(withdraw)
			f.review(want, args...)
			f.a.Follow(func(c e2e.Call) e2e.Reply { return c.Answer(gate.Open) })
			f.review(rejected)
		})
	}
}

func TestAClosingCountsAlsoWhenOtherReviewersWereLeftOut(t *testing.T) {
	f := newFixture(t)
	f.rebut(f.rejectOnce(), "Nobody calls Fee.")
	f.review(partial, "--reviewers", "a")
	f.wantCalls(1, 0)
	f.review(approved)
	f.wantCalls(0, 0)
}

func TestARejectionStandsAgainstAnotherBaseWithTheSameChange(t *testing.T) {
	f := newFixture(t)
	f.rejectOnce()
	f.repo.Git("branch", "other", "main")
	f.review(rejected, "--base", "other")
}

func TestARebuttalIsHeardAfterTheBranchIsRenamed(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	f.a.Follow(e2e.Reject())
	f.rebut(id, "Nobody calls Fee.")
	f.review(rejected)
	f.repo.Write("new.go", "package pay\n")
	f.review(rejected)
	f.repo.Git("branch", "--move", "renamed")
	f.review(rejected)

	f.rebut(id, "It is a constant, so it can't compile.")
	f.a.Follow(withdraw)
	f.review(approved)
}

func TestAKeyBesideAFindingIsNotQuoted(t *testing.T) {
	f := newFixture(t, `not_secret = ["other.go"]`)
	material := "MC4CAQAwBQYDK2VwBCIEI" + strings.Repeat("q7Zr", 10) + "x4T"
	f.repo.Write("other.go", fmt.Sprintf("const key = `\n-----BEGIN %[1]s-----\n%s\n-----END %[1]s-----`\n", "PRIVATE KEY", material))
	f.a.Follow(e2e.Reject(e2e.Finding("other.go", 2, "It holds a key.")))
	source := f.review(rejected).Findings[0].Source
	if len(source) != 4 || strings.Contains(fmt.Sprint(source), material[:20]) || !strings.Contains(source[3].Text, "END") {
		t.Errorf("the source is %+v", source)
	}
}
