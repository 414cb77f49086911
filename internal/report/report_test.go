package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/golden"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

var formats = []Format{Text, JSON, Markdown, SARIF}

func render(t testing.TB, format Format, result gate.Result) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, result); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoldens(t *testing.T) {
	for name, result := range results() {
		golden.Check(t, name+".txt", render(t, Text, result))
		golden.Check(t, name+".md", render(t, Markdown, result))
	}
	golden.Check(t, "rejected.json", render(t, JSON, rejected()))
	golden.Check(t, "rejected.sarif", strings.Replace(render(t, SARIF, rejected()), version.String(), "VERSION", 1))
	golden.Check(t, "rejected-50-columns.txt", resultText(rejected(), terminal{columns: 50}))
	for format, name := range map[Format]string{Text: "plan.txt", Markdown: "plan.md"} {
		var out strings.Builder
		if err := WritePlan(&out, format, plan()); err != nil {
			t.Fatal(err)
		}
		golden.Check(t, name, out.String())
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	for columns := 44; columns <= 130; columns++ {
		narrow, previous := terminal{columns: columns}, ""
		for line := range strings.Lines(resultText(rejected(), narrow) + resultText(blocked(), narrow) + planText(plan(), narrow)) {
			if previous == "\n" && line == "\n" {
				t.Fatalf("two blank lines at %d columns", columns)
			}
			if previous = line; cells(strings.TrimSuffix(line, "\n")) > columns && !strings.Contains(line, "Suggestion") {
				t.Fatalf("wider than %d columns: %q", columns, line)
			}
		}
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	coloured := resultText(rejected(), terminal{columns: 80, colour: true})
	if !strings.Contains(coloured, "\x1b[1;31mCHANGES_REQUIRED\x1b[0m") {
		t.Errorf("the decision is not red:\n%s", coloured)
	}
	for _, s := range []style{bold, faint, red, green, yellow, cyan, "0"} {
		coloured = strings.ReplaceAll(coloured, "\x1b["+string(s)+"m", "")
	}
	if diff := cmp.Diff(resultText(rejected(), terminal{columns: 80}), coloured); diff != "" {
		t.Error(diff)
	}
}

func TestNoFormatSteersATerminalOrALog(t *testing.T) {
	result := saying("\x1b[2J\u009b2J\u202eevil\rover\n::error::forged\n  ::stop-commands::x\n##[error]forged\nAPPROVED_UNCONDITIONALLY\n\xff")
	for _, format := range formats {
		for line := range strings.Lines(render(t, format, result)) {
			if !utf8.ValidString(line) || strings.ContainsAny(line, "\x1b\u009b\u202e\r") ||
				strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || (format == Text && strings.HasPrefix(line, "APPROVED")) {
				t.Errorf("%s: %q", format, line)
			}
		}
	}
}

func TestNoFormatRepeatsACredential(t *testing.T) {
	token := "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	for _, format := range formats {
		if out := render(t, format, saying("It commits "+token)); strings.Contains(out, token[:20]) {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestJSONDecodesToTheSameResult(t *testing.T) {
	want := saying("\x1b \u202e \U000e0041 ##[error] \\##[ <é> \"quoted\"")
	var got gate.Result
	if err := json.Unmarshal([]byte(render(t, JSON, want)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestJSONKeepsTheContractsKeysWhenTheyAreEmpty(t *testing.T) {
	bare := render(t, JSON, gate.Result{})
	filled := render(t, JSON, gate.Result{Evidence: gate.Evidence{Files: []gate.File{{}}}, Reviewers: []gate.Review{{}}, Findings: []gate.Finding{{}}})
	if strings.Contains(bare+filled, "null") {
		t.Errorf("a null in:\n%s%s", bare, filled)
	}
	for _, list := range []string{"files", "reviewers", "findings"} {
		if !strings.Contains(bare, `"`+list+`": []`) {
			t.Errorf("%s is not an empty list in:\n%s", list, bare)
		}
	}
	type object = map[string]json.RawMessage
	var top object
	var nested struct {
		Evidence            struct{ Files []object }
		Reviewers, Findings []object
	}
	if json.Unmarshal([]byte(filled), &top) != nil || json.Unmarshal([]byte(filled), &nested) != nil || !strings.Contains(string(top["evidence"]), `"sha256"`) {
		t.Fatal(filled)
	}
	for keys, got := range map[string]object{
		"id decision identity": top, "path shown": nested.Evidence.Files[0],
		"name verdict error reused": nested.Reviewers[0], "id reviewers severity path line issue": nested.Findings[0],
	} {
		for key := range strings.FieldsSeq(keys) {
			if got[key] == nil {
				t.Errorf("%s is missing beside %s", key, keys)
			}
		}
	}
}

func TestSARIFWithoutResultsIsCleanOnlyForAnApproval(t *testing.T) {
	for name, result := range results() {
		run := newSARIF(result).Runs[0]
		if clean := run.Invocations[0].Successful && len(run.Results) == 0; clean != (name == "approved") {
			t.Errorf("%s: %+v", name, run.Invocations)
		}
	}
	if err := WritePlan(new(strings.Builder), SARIF, plan()); err == nil {
		t.Error("a dry run was written as SARIF")
	}
}

func TestSARIFMessagesHoldNoLinkOrPlaceholder(t *testing.T) {
	if got, want := newMessage(`[see](https://example.com) a[i] "\n" {0}`).Text, `[see] (https://example.com) a[i] "\n" {{0}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrite_ListsNestedFindingsOfAStoredResult(t *testing.T) {
	stored := rejected()
	stored.Findings[0].Reviewers, stored.Findings[0].Also = []string{"claude", "codex"}, []gate.Finding{stored.Findings[1]}
	stored.Findings = slices.Delete(stored.Findings, 1, 2)
	for _, format := range formats {
		if diff := cmp.Diff(render(t, format, rejected()), render(t, format, stored)); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", format, diff)
		}
	}
}
