package gate_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const (
	token    = "0123456789abcdef"
	approval = `{"verdict":"APPROVED_UNCONDITIONALLY","review_token":"` + token + `","inspected":["a.go"],"findings":[],"conditions":[]}`
	finding  = `{"severity":"blocker","path":"a.go","line":3,"issue":"It divides by zero.","evidence":"x / 0","required_action":"Don't."}`
)

var rejection = edit(edit(approval, "APPROVED_UNCONDITIONALLY", "CHANGES_REQUIRED"), `"findings":[]`, `"findings":[`+finding+`]`)

func edit(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }

func with(object, member string) string { return strings.TrimSuffix(object, "}") + "," + member + "}" }

var validApprovals = map[string]string{
	"alone":            approval,
	"after prose":      "I checked `if x { y }` and {\"a\": 1}.\n" + approval,
	"in a fence":       "Done.\r\n```json\r\n" + approval + "\r\n```\r\n",
	"with nulls":       with(approval, `"notes":null,"summary":null,"previous":null,"error":null`),
	"with notes":       with(approval, `"notes":["it says \"verdict\": \"CHANGES_REQUIRED\" somewhere"]`),
	"an unknown key":   with(approval, `"confidence":0.9`),
	"after a BOM":      "\ufeff" + approval,
	"findings as none": edit(approval, `"findings":[]`, `"findings":"None."`),
}

var nonVerdicts = map[string]string{
	"empty":              "",
	"the word alone":     "APPROVED_UNCONDITIONALLY",
	"another token":      edit(approval, token, "fedcba9876543210"),
	"no token":           edit(approval, `"review_token":"`+token+`",`, ""),
	"nothing inspected":  edit(approval, `["a.go"]`, `[" "]`),
	"no findings key":    edit(approval, `"findings":[],`, ""),
	"no conditions key":  edit(approval, `,"conditions":[]`, ""),
	"a weaker word":      edit(approval, "APPROVED_UNCONDITIONALLY", "APPROVED"),
	"lower case":         edit(approval, "APPROVED_UNCONDITIONALLY", "approved_unconditionally"),
	"text after it":      approval + "\nThanks!",
	"twice":              approval + "\n" + approval,
	"cut off":            approval[:len(approval)-1],
	"nested":             `{"answer":` + approval + `}`,
	"in a list":          "[" + approval + "]",
	"a repeated key":     with(approval, `"inspected":["b.go"]`),
	"a key in two cases": with(approval, `"Findings":[]`),
	"with an error":      with(approval, `"error":"the search tool failed"`),
	"an unknown open id": with(approval, `"previous":[{"id":"zz","status":"open"}]`),
	"blocked, then fine": `{"verdict":"BLOCKED_EXTERNAL","error":"no view"} ` + approval,
}

var rejections = map[string]string{
	"findings as a string":     edit(approval, `"findings":[]`, `"findings":"one race"`),
	"conditions as a string":   edit(approval, `"conditions":[]`, `"conditions":"migrate first"`),
	"plain":                    rejection,
	"another token":            edit(rejection, token, "x"),
	"text after it":            rejection + " Thanks!",
	"no findings":              edit(approval, "APPROVED_UNCONDITIONALLY", "CHANGES_REQUIRED"),
	"cut off":                  rejection[:60],
	"single quotes":            `{'verdict': 'CHANGES_REQUIRED'}`,
	"lower case":               `{"verdict": "changes required"}`,
	"then an approval":         rejection + "\n" + approval,
	"overridden by a key":      with(rejection, `"verdict":"APPROVED_UNCONDITIONALLY","findings":[]`),
	"approval with a finding":  edit(approval, `"findings":[]`, `"findings":[`+finding+`]`),
	"approval with a bare one": edit(approval, `"findings":[]`, `"findings":`+finding),
	"approval on a condition":  edit(approval, `"conditions":[]`, `"conditions":["if tests pass"]`),
	"blocked with a finding":   edit(rejection, "CHANGES_REQUIRED", "BLOCKED_EXTERNAL"),
}

func TestReadAnswer(t *testing.T) {
	for want, messages := range map[gate.Verdict]map[string]string{gate.Approved: validApprovals, gate.NoVerdict: nonVerdicts, gate.ChangesRequired: rejections} {
		for name, message := range messages {
			got := gate.ReadAnswer(message, gate.Expected{Token: token})
			if got.Verdict != want || (want == gate.NoVerdict && got.Flaw == "") {
				t.Errorf("%s: got %q with flaw %q, want %q", name, got.Verdict, got.Flaw, want)
			}
			if want == gate.ChangesRequired && len(got.Grounded(message).Findings) == 0 {
				t.Errorf("%s: a rejection with nothing to fix or rebut", name)
			}
		}
	}
}

func TestApprovalMustCloseEveryOpenFinding(t *testing.T) {
	want := gate.Expected{Token: token, Open: []string{"f1", "f2"}}
	for previous, verdict := range map[string]gate.Verdict{
		`[{"id":"f1","status":"fixed"},{"id":"f2","status":"Withdrawn"}]`: gate.Approved,
		`[{"id":"f1","status":"fixed"},{"id":"f2","status":"open"}]`:      gate.ChangesRequired,
		`[{"id":"f1","status":"fixed"},{"id":"f2","status":"mostly"}]`:    gate.NoVerdict,
		`[{"id":"f1","status":"fixed"},{"id":"f1","status":"fixed"}]`:     gate.NoVerdict,
		`null`: gate.NoVerdict,
	} {
		got := gate.ReadAnswer(with(approval, `"previous":`+previous), want)
		closes := slices.ContainsFunc(got.Previous, func(r gate.Resolution) bool { return r.Status != gate.Open })
		if got.Verdict != verdict || (closes && got.Flaw != "") {
			t.Errorf("%s: got %+v, want %q", previous, got, verdict)
		}
	}
}

func TestAPartNeedsASummary(t *testing.T) {
	want := gate.Expected{Token: token, Summary: true}
	if got := gate.ReadAnswer(approval, want); got.Verdict != gate.NoVerdict {
		t.Errorf("without one: %q", got.Verdict)
	}
	if got := gate.ReadAnswer(with(approval, `"summary":"Renames Fee."`), want); got.Verdict != gate.Approved {
		t.Errorf("with one: %+v", got)
	}
}

func TestAskingAgainRepairsARejectionAndNeverErasesIt(t *testing.T) {
	read := func(message string) gate.Answer { return gate.ReadAnswer(message, gate.Expected{Token: token}) }
	flawed := read(rejection + " Thanks!")
	if got := flawed.Amend(read(approval)); got.Verdict != gate.ChangesRequired || len(got.Findings) != 1 {
		t.Errorf("after an approval: %+v", got)
	}
	other := strings.NewReplacer("divides by zero", "leaks", `"line":3`, `"line":9`).Replace(rejection)
	if got := flawed.Amend(read(other)); got.Flaw != "" || len(got.Findings) != 2 {
		t.Errorf("after another rejection: %+v", got)
	}
}

// Each seat gets a random series of messages and process endings, and the test keeps its own account of who truly approved.
func TestNothingShortOfUnanimousValidApprovalPasses(t *testing.T) {
	type sample struct {
		message string
		verdict gate.Verdict
	}
	var samples []sample
	for verdict, messages := range map[gate.Verdict]map[string]string{gate.Approved: validApprovals, gate.NoVerdict: nonVerdicts, gate.ChangesRequired: rejections} {
		for _, message := range messages {
			samples = append(samples, sample{message, verdict})
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return strings.Compare(a.message, b.message) })
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		tally := gate.Tally{Roster: []string{"a", "b", "c"}[:random.IntN(4)]}
		unanimous := len(tally.Roster) > 0
		for _, name := range tally.Roster {
			var answer gate.Answer
			var approves, rejected bool
			tries := random.IntN(4)
			for range tries {
				s, crashed := sample{approval, gate.Approved}, random.IntN(8) == 0
				if random.IntN(2) == 0 {
					s = samples[random.IntN(len(samples))]
				}
				again := gate.ReadAnswer(s.message, gate.Expected{Token: token})
				if crashed {
					again = again.Interrupted("killed")
				}
				answer = answer.Amend(again)
				approves, rejected = s.verdict == gate.Approved && !crashed, rejected || s.verdict == gate.ChangesRequired
			}
			if unanimous = unanimous && approves && !rejected; tries > 0 {
				tally.Reviews = append(tally.Reviews, gate.Review{Name: name, Verdict: answer.Verdict})
			}
		}
		if pass := gate.Decide(tally).ExitCode() == 0; pass != unanimous {
			t.Fatalf("passed = %v for %+v", pass, tally)
		} else if pass {
			passed++
		}
	}
	if passed < 100 {
		t.Errorf("only %d of the cases passed, too few to tell the rule from a refusal of everything", passed)
	}
}

// No text before or after a rejection hides it. An approval is complete, and a second JSON reader finds no objection in it.
func FuzzReadAnswer(f *testing.F) {
	for _, messages := range []map[string]string{validApprovals, nonVerdicts, rejections} {
		for _, message := range messages {
			f.Add(message)
		}
	}
	for _, forms := range formsByVerdict {
		for _, form := range forms {
			f.Add(form.Render(token, nil))
		}
	}
	expected := gate.Expected{Token: token}
	f.Fuzz(func(t *testing.T, message string) {
		_, _ = gate.ReadJudgement(message) // must not panic
		for _, text := range []string{message + rejection, rejection + message} {
			if gate.ReadAnswer(text, expected).Verdict != gate.ChangesRequired {
				t.Fatalf("the rejection is lost in %q", text)
			}
		}
		if gate.ReadAnswer(message, expected).Verdict != gate.Approved {
			return
		}
		message = strings.TrimRight(message, "`~ \t\r\n")
		truncated, isClosed := strings.CutSuffix(message, "}")
		if !isClosed || gate.ReadAnswer(truncated, expected).Verdict == gate.Approved {
			t.Fatalf("approves without its closing brace: %q", message)
		}
		for start := range len(message) {
			var object struct {
				Verdict              string
				Findings, Conditions []any
			}
			if message[start] != '{' || json.Unmarshal([]byte(message[start:]), &object) != nil {
				continue
			}
			objects := slices.ContainsFunc(slices.Concat(object.Findings, object.Conditions), func(entry any) bool {
				members, _ := entry.(map[string]any)
				text, _ := entry.(string)
				return len(members) > 0 || len(strings.Fields(text)) > 8 // no placeholder is that long
			})
			if objects || (object.Verdict != "" && strings.TrimSpace(object.Verdict) != string(gate.Approved)) {
				t.Fatalf("read as an approval: %q", message)
			}
		}
	})
}

func BenchmarkReadHostileAnswer(b *testing.B) {
	for name, unit := range map[string]string{
		"braces": "{", "nesting": `{"a":`, "objects": `{"verdict":"x"}`, "strings": `{"`, "malformed": `{"verdict":"x",}`,
		"long malformed": `{"notes":[` + strings.Repeat(`"",`, 10_000) + "]}", "unquoted": "{a:", "prose": "It is fine, and `a b` too. ",
	} {
		message := strings.Repeat(unit, (4<<20)/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				gate.ReadAnswer(message, gate.Expected{Token: token})
			}
		})
	}
}
