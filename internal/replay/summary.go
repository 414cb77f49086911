package replay

import (
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Estimate is what a replay would send.
type Estimate struct {
	Reviewers []gate.Seat `json:"reviewers"` // summed over the changes
	Changes   []Change    `json:"changes"`
}

// Estimate sums up the plans of the changes that are still to be reviewed.
func (r *Replay) Estimate() Estimate {
	e := Estimate{Changes: r.Changes}
	for _, change := range r.Changes {
		if change.Plan == nil {
			continue
		}
		for _, seat := range change.Plan.Seats {
			at := slices.IndexFunc(e.Reviewers, func(s gate.Seat) bool { return s.Name == seat.Name })
			if at < 0 {
				e.Reviewers = append(e.Reviewers, seat)
				continue
			}
			sum := &e.Reviewers[at]
			sum.Reused = sum.Reused && seat.Reused
			sum.Calls += seat.Calls
			sum.PromptBytes += seat.PromptBytes
			sum.EstimatedTokens += seat.EstimatedTokens
		}
	}
	return e
}

// CallsModel reports whether any verdict is still to be paid for.
func (e Estimate) CallsModel() bool {
	return slices.ContainsFunc(e.Reviewers, func(s gate.Seat) bool { return s.Calls > 0 })
}

// Summary is what a replay found.
type Summary struct {
	Roster    Tally    `json:"roster"`
	Reviewers []Tally  `json:"reviewers"`
	Refused   int      `json:"refused"` // changes that the gate did not review
	Changes   []Change `json:"changes"`
}

// Tally counts what one reviewer, or the whole roster, made of the changes.
type Tally struct {
	Name               string     `json:"name,omitempty"`
	Reviewed           int        `json:"reviewed"`
	Rejected           int        `json:"rejected"`
	Alone              int        `json:"alone"` // rejected by one reviewer and no other
	NoVerdict          int        `json:"no_verdict"`
	MedianMilliseconds int64      `json:"median_ms"`
	MaxMilliseconds    int64      `json:"max_ms"`
	Usage              gate.Usage `json:"usage"`

	times []int64
}

// Summary counts the results.
func (r *Replay) Summary() Summary {
	s := Summary{Changes: r.Changes}
	for _, change := range r.Changes {
		if change.Result == nil {
			s.Refused++
		} else {
			s.add(*change.Result)
		}
	}
	return s
}

func (s *Summary) add(result gate.Result) {
	var slowest int64 // reviewers work side by side
	rejecters := 0
	for _, review := range result.Reviewers {
		slowest = max(slowest, review.Milliseconds)
		if review.Verdict == gate.ChangesRequired {
			rejecters++
		}
	}
	s.Roster.count(result.Decision, rejecters == 1, slowest, result.Usage())
	for _, review := range result.Reviewers {
		at := slices.IndexFunc(s.Reviewers, func(t Tally) bool { return t.Name == review.Name })
		if at < 0 {
			at, s.Reviewers = len(s.Reviewers), append(s.Reviewers, Tally{Name: review.Name})
		}
		byItself := gate.Decide(gate.Tally{Roster: []string{review.Name}, Reviews: []gate.Review{review}})
		s.Reviewers[at].count(byItself, rejecters == 1, review.Milliseconds, review.Usage)
	}
}

func (t *Tally) count(decision gate.Decision, oneRejecter bool, milliseconds int64, usage gate.Usage) {
	t.Reviewed++
	switch decision {
	case gate.DecisionChangesRequired:
		t.Rejected++
		if oneRejecter {
			t.Alone++
		}
	case gate.DecisionBlocked:
		t.NoVerdict++
	}
	t.Usage = t.Usage.Plus(usage)
	at, _ := slices.BinarySearch(t.times, milliseconds)
	t.times = slices.Insert(t.times, at, milliseconds)
	t.MedianMilliseconds, t.MaxMilliseconds = t.times[len(t.times)/2], t.times[len(t.times)-1]
}
