package gate_test

import (
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestDecide(t *testing.T) {
	roster := []string{"a", "b"}
	a, b := gate.Review{Name: "a", Verdict: gate.Approved}, gate.Review{Name: "b", Verdict: gate.Approved}
	for name, c := range map[string]struct {
		tally gate.Tally
		exit  int
	}{
		"all approve":             {gate.Tally{Roster: roster, Reviews: []gate.Review{a, b}}, 0},
		"nothing at all":          {gate.Tally{}, 3},
		"no roster":               {gate.Tally{Reviews: []gate.Review{a}}, 3},
		"one answers twice":       {gate.Tally{Roster: roster, Reviews: []gate.Review{a, a}}, 3},
		"approval with an error":  {gate.Tally{Roster: roster[:1], Reviews: []gate.Review{{Name: "a", Verdict: gate.Approved, Error: "x"}}}, 3},
		"rejected and blocked":    {gate.Tally{Roster: roster, Reviews: []gate.Review{{Name: "a", Verdict: gate.ChangesRequired}}}, 1},
		"an earlier open finding": {gate.Tally{Roster: roster, Reviews: []gate.Review{a, b}, Open: make([]gate.Finding, 1)}, 1},
		"something left out":      {gate.Tally{Roster: roster, Reviews: []gate.Review{a, b}, LeftOut: []string{"x"}}, 4},
		"left out and blocked":    {gate.Tally{Roster: roster, Reviews: []gate.Review{a}, LeftOut: []string{"x"}}, 3},
	} {
		if got := gate.Decide(c.tally); got.ExitCode() != c.exit {
			t.Errorf("%s: %s, want exit %d", name, got, c.exit)
		}
	}
	if gate.Decision("").ExitCode() == 0 {
		t.Error("the zero Decision passes")
	}
}
