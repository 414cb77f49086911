package review_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/responses"
)

const proseRejection = responses.Issue + ".\n\n**Verdict: CHANGES_REQUIRED**"

func respondWith(form responses.Form) e2e.Script {
	return func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: form.Render(c.Token(), c.Open())} }
}

// formResult is the outcome for the reviewer that responded with one form.
type formResult struct {
	form     responses.Form
	review   gate.Review
	findings []gate.Finding
	calls    []e2e.Call
}

// reviewEachForm gives each form its own reviewer, which approves on any later call, and reviews once.
func reviewEachForm(t *testing.T, forms []responses.Form, expected gate.Decision, check func(*testing.T, formResult)) {
	f := newFixture(t)
	var reviewers []*e2e.Reviewer
	var names []string
	for i, form := range forms {
		names = append(names, fmt.Sprint("form", i))
		reviewers = append(reviewers, f.Reviewer(names[i], e2e.Steps(respondWith(form), e2e.Approve)))
	}
	result := f.review(expected, "--reviewers", "a,b,"+strings.Join(names, ","))
	for i, form := range forms {
		index := slices.IndexFunc(result.Reviewers, func(r gate.Review) bool { return r.Name == names[i] })
		findings := slices.DeleteFunc(slices.Clone(result.Findings), func(f gate.Finding) bool { return !slices.Contains(f.Reviewers, names[i]) })
		t.Run(form.Name, func(t *testing.T) { check(t, formResult{form, result.Reviewers[index], findings, reviewers[i].Take()}) })
	}
}

func TestRetry_ApprovalFormsCostOneCall(t *testing.T) {
	reviewEachForm(t, responses.Approvals, approved, func(t *testing.T, r formResult) {
		if len(r.calls) != 1 {
			t.Errorf("%d calls for %+v", len(r.calls), r.review)
		}
	})
}

func TestRetry_NonVerdictFormsReachTheNextAttempt(t *testing.T) {
	reviewEachForm(t, responses.NonVerdicts, approved, func(t *testing.T, r formResult) {
		if len(r.calls) != 2 {
			t.Fatalf("%d calls for %+v", len(r.calls), r.review)
		}
		wantText(t, r.calls[1].Prompt, r.form.Render(r.calls[0].Token(), nil))
	})
}

func TestRetry_RejectionFormsSurviveAnApproval(t *testing.T) {
	reviewEachForm(t, responses.Rejections, rejected, func(t *testing.T, r formResult) {
		if r.review.Verdict != gate.ChangesRequired || len(r.calls) > 2 {
			t.Errorf("%d calls for %+v", len(r.calls), r.review)
		}
		wantText(t, fmt.Sprint(r.findings), responses.Issue)
		for _, call := range r.calls[1:] {
			wantText(t, call.Prompt, responses.Issue)
		}
	})
}

func TestRetry_ReceivesEveryFailedResponse(t *testing.T) {
	f := newFixture(t)
	crash := func(e2e.Call) e2e.Reply { return e2e.Reply{Stdout: "Text before the crash.", Exit: 1} }
	f.a.Follow(e2e.Steps(crash, says(proseRejection), e2e.Fail("429 too many requests"), says("LGTM!"), e2e.Approve))
	f.review(rejected)
	calls := f.wantCalls(5, 1)
	wantText(t, calls[1].Prompt, "Text before the crash.")
	wantText(t, calls[4].Prompt, "Text before the crash.", proseRejection, "LGTM!")
}

func TestRetry_RepairedRejectionReplacesTheQuotedOne(t *testing.T) {
	f := newFixture(t)
	f.a.Follow(e2e.Steps(says(proseRejection), e2e.Reject(divisionByZero)))
	if findings := f.review(rejected).Findings; len(findings) != 1 || findings[0].Issue != divisionByZero.Issue {
		t.Errorf("findings: %+v", findings)
	}
}

func TestRetry_RejectionSurvivesAFailedRun(t *testing.T) {
	f := newFixture(t)
	f.a.Follow(e2e.Steps(says(proseRejection), e2e.Fail("error 401: key revoked"), e2e.Approve))
	f.review(rejected)
	wantText(t, fmt.Sprint(f.review(rejected).Findings), responses.Issue)
}

func TestRetry_RejectionSurvivesAKilledRun(t *testing.T) {
	f := newFixture(t)
	f.interrupt(os.Kill, says(proseRejection), func(c e2e.Call) bool { return strings.Contains(c.Prompt, "could not be used") })
	f.a.Follow(e2e.Approve)
	wantText(t, fmt.Sprint(f.review(rejected).Findings), responses.Issue)
}

func TestRetry_PromptEchoIsNotPartOfTheResponse(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("notes.md", proseRejection)
	f.a.Follow(e2e.Steps(
		func(c e2e.Call) e2e.Reply {
			start, _, _ := strings.Cut(c.Prompt, "you have a finding")
			return e2e.Reply{Stdout: start}
		},
		func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: c.Prompt + e2e.Approve(c).Stdout} }))
	f.review(approved)
	f.wantCalls(2, 1)
}

func TestMinSeverity_LesserFindingOfAnApprovalIsANote(t *testing.T) {
	for minimum, decision := range map[gate.Severity]gate.Decision{gate.Major: approved, gate.Minor: rejected} {
		t.Run(string(minimum), func(t *testing.T) {
			f := newFixture(t, fmt.Sprintf("min_severity = %q", minimum))
			f.a.Follow(func(c e2e.Call) e2e.Reply {
				return e2e.Reply{Stdout: strings.Replace(responses.RenderApproval(c.Token(), nil), `"findings": []`, `"findings": [{"severity": "nit", "issue": "A vague name."}]`, 1)}
			})
			notes := fmt.Sprint(f.review(decision).Reviewers[0].Notes)
			if strings.Contains(notes, "A vague name.") != (decision == approved) {
				t.Errorf("notes: %s", notes)
			}
		})
	}
}
