package gate_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func raised(id, reviewer string, severity gate.Severity, line int, issue string) gate.Finding {
	return gate.Finding{ID: id, Reviewers: []string{reviewer}, Severity: severity, Path: "a.go", Line: line, Issue: issue, Status: gate.Open}
}

var several = []gate.Finding{
	raised("1", "a", gate.Major, 10, "The fee divides by zero when count is empty."),
	raised("2", "b", gate.Blocker, 11, "An empty count divides by zero."),
	raised("3", "c", gate.Major, 10, "The lock is never released."),
	raised("4", "c", gate.Major, 90, "An empty count divides by zero."),
}

func joinIDs(findings []gate.Finding) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return strings.Join(ids, " ")
}

func TestMerge_KeepsEveryFindingAndGroupsByLocation(t *testing.T) {
	findings := append(slices.Clone(several),
		raised("5", "a", gate.Minor, 95, "Overlaps only the range of 6."),
		raised("6", "b", gate.Minor, 91, "Spans several lines."),
		raised("7", "a", gate.Blocker, 50, "Far from the others."),
		raised("8", "a", gate.Minor, 10, "On a removed line."),
		raised("9", "a", gate.Minor, 0, "About the whole file."),
		raised("10", "b", gate.Major, 10, several[0].Issue))
	findings[5].EndLine, findings[7].Side = 96, gate.Base
	for range 2 {
		if actual, expected := joinIDs(gate.Merge(findings)), "2 1 10 3 7 4 6 5 9 8"; actual != expected {
			t.Errorf("expected %q, got %q", expected, actual)
		}
		slices.Reverse(findings)
	}
}

func TestUnmerge_FlattensAlso(t *testing.T) {
	stored := several[1]
	stored.Reviewers, stored.Also = []string{"b", "a"}, several[:1]
	if actual := gate.Unmerge([]gate.Finding{stored}); !reflect.DeepEqual(actual, []gate.Finding{several[1], several[0]}) {
		t.Errorf("expected findings 2 and 1, got %+v", actual)
	}
}

func TestArrange_NeitherDropsNorInventsNorCombinesFindings(t *testing.T) {
	judgement, err := gate.ReadJudgement(`Ranked. {"groups": [["4", "9", "3"], ["4"], []], "summary": "Division first."}`)
	if actual, expected := joinIDs(judgement.Arrange(several)), "4 3 2 1"; err != nil || actual != expected {
		t.Errorf("expected %q, got %q, %v", expected, actual, err)
	}
	if _, err := gate.ReadJudgement("All fine."); err == nil {
		t.Error("a message without groups was read")
	}
}
