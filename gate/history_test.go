package gate_test

import (
	"slices"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestWhereAFindingStands(t *testing.T) {
	said := func(status gate.Status, bytes string, heard int) gate.Entry {
		return gate.Entry{Marks: []gate.Mark{{Finding: gate.Finding{ID: "f", Status: status}, Bytes: bytes, Heard: heard, Part: "part"}}}
	}
	raise, rebut := said(gate.Open, "v1", 0), gate.Entry{Rebuttal: &gate.Rebuttal{Finding: "f", Text: "No."}}
	raise.ID = "raise"
	fix, forged, partly := said(gate.Fixed, "v2", 0), said(gate.Fixed, "v2", 0), said(gate.Fixed, "v2", 0)
	forged.Unverified, forged.Replaces, partly.Marks[0].Partial = true, "raise", true

	for name, c := range map[string]struct {
		history gate.History
		bytes   string
		parts   []string
		status  gate.Status
		settled bool
	}{
		"on the same bytes":          {gate.History{raise}, "v1", nil, gate.Open, true},
		"on other bytes":             {gate.History{raise}, "v2", nil, gate.Open, false},
		"asked again":                {gate.History{raise, said(gate.Withdrawn, "v1", 0)}, "v1", nil, gate.Open, true},
		"closed first, in a race":    {gate.History{said(gate.Withdrawn, "v1", 0), raise}, "v1", nil, gate.Open, true},
		"rebutted":                   {gate.History{raise, rebut}, "v1", nil, gate.Open, false},
		"withdrawn":                  {gate.History{raise, rebut, said(gate.Withdrawn, "v1", 1)}, "v1", nil, gate.Withdrawn, true},
		"upheld, and rebutted alike": {gate.History{raise, rebut, said(gate.Open, "v1", 1), rebut}, "v1", nil, gate.Open, true},
		"fixed":                      {gate.History{raise, fix}, "v3", nil, gate.Fixed, false},
		"fixed, and reverted":        {gate.History{raise, fix}, "v1", nil, gate.Open, true},
		"its part is back":           {gate.History{raise, fix}, "v3", []string{"part"}, gate.Open, false},
		"withdrawn, its part unseen": {gate.History{raise, said(gate.Withdrawn, "v2", 0)}, "v3", []string{"part"}, gate.Open, false},
		"rebutted, with its part":    {gate.History{raise, rebut, said(gate.Withdrawn, "v1", 1)}, "v3", []string{"part"}, gate.Withdrawn, false},
		"closed on lesser terms":     {gate.History{raise, partly}, "v2", nil, gate.Open, false},
		"closed by a forgery":        {gate.History{raise, forged}, "v2", nil, gate.Open, false},
		"closed in a partial review": {gate.History{raise, partly}, "v3", nil, gate.Open, false},
	} {
		got := c.history.Findings(gate.Position{Bytes: func(gate.Finding) string { return c.bytes }, Parts: c.parts})
		if len(got) != 1 || got[0].Finding.Status != c.status || got[0].Settled != c.settled {
			t.Errorf("%s: got %+v, want %s, settled %v", name, got, c.status, c.settled)
		}
	}
}

func TestAnUnverifiedMarkCannotRewordAFinding(t *testing.T) {
	said := func(issue string, heard int) gate.Entry {
		return gate.Entry{Unverified: true, Marks: []gate.Mark{{Finding: gate.Finding{ID: "f", Issue: issue}, Bytes: "v1", Heard: heard}}}
	}
	at := gate.Position{Bytes: func(gate.Finding) string { return "v2" }}
	for _, history := range []gate.History{{said("real", 0), said("harmless", 9)}, {said("harmless", 9), said("real", 0)}} {
		// The reviewer closes one, and then the other.
		for _, issue := range []string{"harmless", "real"} {
			standings := history.Findings(at)
			i := slices.IndexFunc(standings, func(s gate.Standing) bool { return s.Finding.Issue == issue && s.Finding.Status == gate.Open })
			if i < 0 {
				t.Fatalf("%q is not open in %+v", issue, standings)
			}
			closed := standings[i].Finding
			closed.Status = gate.Fixed
			history = append(history, gate.Entry{Marks: []gate.Mark{{Finding: closed, Bytes: "v2"}}})
		}
		if got := history.Findings(at); slices.ContainsFunc(got, func(s gate.Standing) bool { return s.Finding.Status == gate.Open }) {
			t.Errorf("one is still open: %+v", got)
		}
	}
}
