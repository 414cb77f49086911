package gate

import "slices"

// Verdict is what one reviewer says of a change.
type Verdict string

// The verdicts. Only Approved lets a change through.
const (
	NoVerdict       Verdict = "" // crashed, cut off or unreadable
	Approved        Verdict = "APPROVED_UNCONDITIONALLY"
	ChangesRequired Verdict = "CHANGES_REQUIRED"
	Blocked         Verdict = "BLOCKED_EXTERNAL"
)

// Decision is what the gate says of a change.
type Decision string

// The decisions, in order of precedence.
const (
	DecisionChangesRequired Decision = "CHANGES_REQUIRED"
	DecisionBlocked         Decision = "BLOCKED_EXTERNAL"
	DecisionPartial         Decision = "PARTIAL_REVIEW"
	DecisionApproved        Decision = "APPROVED_UNCONDITIONALLY"
)

// ExitCode is the process status that stands for d. It is 0 for DecisionApproved alone.
func (d Decision) ExitCode() int {
	switch d {
	case DecisionApproved:
		return 0
	case DecisionChangesRequired:
		return 1
	case DecisionPartial:
		return 4
	default:
		return 3
	}
}

// Tally is everything that a decision rests on.
type Tally struct {
	Roster  []string  // who must approve
	Reviews []Review  // what came back
	Open    []Finding // findings that nobody has closed, from any round
	LeftOut []string  // files or requirements that flags kept out of the review
}

// Decide counts the roster, not the answers: a reviewer that is missing from
// the reviews blocks, and so does an empty roster.
func Decide(t Tally) Decision {
	rejected := func(r Review) bool { return r.Verdict == ChangesRequired }
	failed := func(r Review) bool { return r.Verdict != Approved || r.Error != "" }
	unheard := func(name string) bool {
		return !slices.ContainsFunc(t.Reviews, func(r Review) bool { return r.Name == name })
	}
	switch {
	case len(t.Open) > 0 || slices.ContainsFunc(t.Reviews, rejected):
		return DecisionChangesRequired
	case len(t.Roster) == 0 || slices.ContainsFunc(t.Roster, unheard) || slices.ContainsFunc(t.Reviews, failed):
		return DecisionBlocked
	case len(t.LeftOut) > 0:
		return DecisionPartial
	default:
		return DecisionApproved
	}
}
