package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/responses"
)

var formsByVerdict = map[gate.Verdict][]responses.Form{
	gate.Approved: responses.Approvals, gate.NoVerdict: responses.NonVerdicts, gate.ChangesRequired: responses.Rejections,
}

func TestReadAnswer_ResponseForms(t *testing.T) {
	for _, expected := range []gate.Expected{
		{Token: token, MinSeverity: gate.Major},
		{Token: token, MinSeverity: gate.Blocker, Open: []string{"f1", "f2"}, Summary: true},
	} {
		for verdict, forms := range formsByVerdict {
			for _, form := range forms {
				message := form.Render(token, expected.Open)
				answer := gate.ReadAnswer(message, expected).Grounded(message)
				if answer.Verdict != verdict || (verdict == gate.ChangesRequired && !strings.Contains(fmt.Sprint(answer.Findings), responses.Issue)) {
					t.Errorf("%s, with %+v: expected %q, got %.600v", form.Name, expected, verdict, fmt.Sprintf("%+v", answer))
				}
			}
		}
	}
}

func TestReadAnswer_TruncationNeverApprovesOrLosesABlocker(t *testing.T) {
	expected := gate.Expected{Token: token, MinSeverity: gate.Major}
	for _, form := range responses.Approvals {
		message := form.Render(token, nil)
		for end := range strings.LastIndexByte(message, '}') + 1 {
			if gate.ReadAnswer(message[:end], expected).Verdict == gate.Approved {
				t.Fatalf("%s approves when truncated to %s", form.Name, message[:end])
			}
		}
	}
	for _, message := range []string{
		edit(approval, `"findings":[]`, `"findings":[`+edit(finding, "x / 0", `a.go says \"x\", {y}\n\u00e9 [z],`)+`]`),
		edit(approval, `"conditions":[]`, `"conditions":["fix the blocker first"]`),
	} {
		for end := strings.Index(message, "blocker"); end < len(message); end++ {
			for _, retry := range []string{"", approval} {
				if answer := gate.ReadAnswer(message[:end]+retry, expected); answer.Verdict != gate.ChangesRequired {
					t.Errorf("%s: got %+v", message[:end]+retry, answer)
				}
			}
		}
	}
}

func TestReadAnswer_MinSeverity(t *testing.T) {
	for word, severity := range map[string]gate.Severity{
		"blocker": gate.Blocker, "Critical": gate.Blocker, "major": gate.Major, "HIGH": gate.Major,
		"minor": gate.Minor, "low": gate.Minor, "nit": gate.Minor, "medium": "", "": "",
	} {
		message := edit(approval, `"findings":[]`, `"findings":[`+edit(finding, "blocker", word)+`]`)
		for _, minimum := range []gate.Severity{"", gate.Minor, gate.Major, gate.Blocker} {
			answer := gate.ReadAnswer(message, gate.Expected{Token: token, MinSeverity: minimum})
			if severity != "" && minimum != "" && severity.Compare(minimum) > 0 {
				if note := string(severity) + " at a.go:3: It divides by zero. Don't."; answer.Verdict != gate.Approved || len(answer.Findings) > 0 || !slices.Equal(answer.Notes, []string{note}) {
					t.Errorf("%q under %q: got %+v", word, minimum, answer)
				}
			} else if answer.Verdict != gate.ChangesRequired || answer.Flaw != "" || (severity != "" && answer.Findings[0].Severity != severity) {
				t.Errorf("%q under %q: got %+v", word, minimum, answer)
			}
		}
	}
}

func TestReadAnswer_LineFormsKeepTheFinding(t *testing.T) {
	for line, lines := range map[string][2]int{
		`"31"`: {31}, `"30-31"`: {30, 31}, `"L30–L31"`: {30, 31}, `31.0`: {31}, `"30","end_line":"32"`: {30, 32}, `[30,45]`: {30}, `"unknown"`: {}, `-1`: {}, `null`: {},
	} {
		answer := gate.ReadAnswer(edit(rejection, `"line":3`, `"line":`+line), gate.Expected{Token: token})
		expected := []gate.Finding{{
			Severity: gate.Blocker, Path: "a.go", Line: lines[0], EndLine: lines[1], Side: gate.Head,
			Issue: "It divides by zero.", Evidence: "x / 0", RequiredAction: "Don't.",
		}}
		if diff := cmp.Diff(expected, answer.Findings); diff != "" || answer.Flaw != "" {
			t.Errorf("line %s: flaw %q, %s", line, answer.Flaw, diff)
		}
	}
}

func TestReadAnswer_RepairDropsSuggestion(t *testing.T) {
	message := edit(rejection, `"line":3`, `"line":3,"suggestion":"\tmatch(\\d)"`)
	for text, suggestion := range map[string]string{message: "\tmatch(\\d)", with(message, ""): "", edit(message, `\\d`, `\d`): "", edit(message, `"line":3`, `"line":"3, 9"`): ""} {
		answer := gate.ReadAnswer(text, gate.Expected{Token: token})
		if answer.Flaw != "" || len(answer.Findings) != 1 || answer.Findings[0].Suggestion != suggestion {
			t.Errorf("%s: got %+v", text, answer)
		}
	}
}

func TestReadAnswer_OpenStatusRejectsInAnyForm(t *testing.T) {
	for _, message := range []string{
		with(approval, `"previous":[{"id":"f1","status":"still open"}]`),
		with(approval, `"previous":[{"id":"f1","status":"partially_fixed"}]`),
		with(approval, `"previous":[{"id":"f1","status":"open","status":"fixed"}]`),
		with(approval, `"previous":[{"id":"mistyped","status":"open"}]`),
		with(approval, `"previous":{"f1":"open"}`),
		with(approval, `"previous":[{"id":"f1","status":"open"}],`),
		`{"previous":[{"id":"f1","status":"open"`,
		"previous:\n  - id: f1\n    status: open\n",
		"Finding f1 is still open.",
	} {
		answer := gate.ReadAnswer(message, gate.Expected{Token: token, Open: []string{"f1"}})
		if answer.Verdict != gate.ChangesRequired || slices.ContainsFunc(answer.Previous, func(r gate.Resolution) bool { return r.Status != gate.Open }) {
			t.Errorf("%s: got %+v", message, answer)
		}
	}
}

func TestReadAnswer_RecapOfFixedFindingApproves(t *testing.T) {
	for _, recap := range []string{
		"it divided by zero.\nStatus: fixed", "the division is fixed in pay.go.", "the division has been fixed with a guard.",
		"the division is fixed, since Fee returns early.", "the division is fixed (pay.go:3).", "the division is resolved: Fee returns early.",
		"it divided by zero. It was fixed in the latest commit.", "a missed wakeup in the worker — fixed.",
	} {
		message := "**Blocker:** " + recap + "\n" + responses.RenderApproval(token, []string{"f1"})
		if answer := gate.ReadAnswer(message, gate.Expected{Token: token, Open: []string{"f1"}}); answer.Verdict != gate.Approved {
			t.Errorf("%s: got %+v", recap, answer)
		}
	}
}

func TestReadAnswer_InlineSeverityFollowsMinSeverity(t *testing.T) {
	for _, text := range []string{
		"- pay.go:3 (major): Fee divides by zero.", "**Major** pay.go:3 Fee divides by zero.", "### 1. Division by zero (Severity: Major)",
	} {
		for _, message := range []string{text, text + "\n" + approval} {
			for minimum, expected := range map[gate.Severity]bool{gate.Major: true, gate.Blocker: false} {
				if answer := gate.ReadAnswer(message, gate.Expected{Token: token, MinSeverity: minimum}); (answer.Verdict == gate.ChangesRequired) != expected {
					t.Errorf("%s under %q: got %+v", message, minimum, answer)
				}
			}
		}
	}
}

func TestReadAnswer_BlockedExplanationIsNoRejection(t *testing.T) {
	message := "I cannot approve this. Do not merge on my word.\n" + `{"verdict":"BLOCKED_EXTERNAL","error":"the search tool fails"}`
	if answer := gate.ReadAnswer(message, gate.Expected{Token: token}); answer.Verdict != gate.Blocked {
		t.Errorf("got %+v", answer)
	}
}

func TestReadCommentary_RejectsOnlyExplicitly(t *testing.T) {
	for message, verdict := range map[string]gate.Verdict{
		approval: gate.NoVerdict,
		`{"verdict":"CHANGES_REQUIRED","findings":[]}`:                 gate.NoVerdict,
		"Let me check whether this must be fixed before merging.":      gate.NoVerdict,
		"This is a blocker unless the caller checks. I will read it.":  gate.NoVerdict,
		"The function returns CHANGES_REQUIRED here. I will find out.": gate.NoVerdict,
		rejection:                       gate.ChangesRequired,
		"**Verdict: CHANGES_REQUIRED**": gate.ChangesRequired,
		`{"verdict":"CHANGES_REQUIRED","previous":[{"id":"f1","status":"open"}]}`: gate.ChangesRequired,
	} {
		if answer := gate.ReadCommentary(message, gate.Expected{Token: token, Open: []string{"f1"}}); answer.Verdict != verdict {
			t.Errorf("%s: expected %q, got %+v", message, verdict, answer)
		}
	}
}

func TestAmend_KeepsEachUnrepeatedFinding(t *testing.T) {
	newRejection := func(issues ...string) gate.Answer {
		answer := gate.Answer{Verdict: gate.ChangesRequired}
		for _, issue := range issues {
			answer.Findings = append(answer.Findings, gate.Finding{Path: "a.go", Line: 3, Issue: issue})
		}
		return answer
	}
	amended := newRejection("It leaks.", "It divi").Amend(newRejection("It divides by zero."))
	if diff := cmp.Diff(newRejection("It divides by zero.", "It leaks."), amended); diff != "" {
		t.Error(diff)
	}
}
