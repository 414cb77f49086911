package action

import (
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// decision is the step's `decision` output: a gate.Decision, or one of these for a run without a review.
type decision string

const (
	approved        = decision(gate.DecisionApproved)
	changesRequired = decision(gate.DecisionChangesRequired)
	blocked         = decision(gate.DecisionBlocked)

	overridden  decision = "OVERRIDDEN"
	noChanges   decision = "NO_CHANGES"
	notReviewed decision = "NOT_REVIEWED" // it waits for someone, or a newer run has taken over
	notAsked    decision = "NOT_ASKED"    // an event that isn't meant for the gate
	underWay    decision = "UNDER_WAY"    // a later job of a matrix run decides
	failed      decision = "ERROR"
)

func (d decision) passes() bool { return d == approved || d == overridden || d == noChanges }

func (d decision) state() github.State {
	switch {
	case d.passes():
		return github.Success
	case d == changesRequired:
		return github.Failure
	case d == notReviewed:
		return github.Pending
	default:
		return github.Errored
	}
}

const (
	exitError     = 2
	exitCancelled = 130
)

func (d decision) exitCode() int {
	switch {
	case d.passes() || d == notAsked || d == underWay:
		return 0
	case d == failed:
		return exitError
	default:
		return gate.Decision(d).ExitCode()
	}
}

// outcome is how a run ends. The zero value doesn't pass.
type outcome struct {
	decision decision
	title    string // one line, for the status
	detail   string // plain text that may hold untrusted words; empty when the result says it all
	command  string // a comment that would end the block

	identity  string
	result    *gate.Result
	override  *gate.Override
	anchor    *ledger.Anchor // of another run's rejection that this outcome repeats
	receipt   string         // its path
	outputs   []output       // beyond the usual ones
	cancelled bool
}

func failure(err error) outcome {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return outcome{decision: failed, title: "Error: " + cause, detail: err.Error()}
}

func cancellation() outcome {
	return outcome{decision: failed, title: "Cancelled before a decision", detail: "Re-run the job to go on.", cancelled: true}
}

func ignored(reason string) outcome {
	return outcome{decision: notAsked, title: "Nothing to do", detail: reason}
}

// waiting is the outcome for a commit whose review someone has to ask for.
func waiting(reason, commit string) outcome {
	return outcome{
		decision: notReviewed,
		title:    "Not reviewed: " + reason,
		detail:   "To start the review, someone with write permission comments on the pull request:",
		command:  reviewCommand(commit),
	}
}

func reviewCommand(commit string) string { return commandPrefix + " " + verbReview + " " + commit }

func outcomeOf(result gate.Result) outcome {
	o := outcome{decision: decision(result.Decision), result: &result}
	o.title = wording.Headline(result.Decision) + ": " + wording.Grounds(result)
	return o
}

// becomes is next, with what o has learned about the change.
func (o outcome) becomes(next outcome) outcome {
	next.identity, next.result, next.anchor = o.identity, o.result, o.anchor
	return next
}

// spoiledBy is what is left of an outcome that could not be reported. A rejection stays one.
func (o outcome) spoiledBy(err error) outcome {
	if o.decision.exitCode() == 0 {
		return o.becomes(failure(err))
	}
	return o
}

// sentence is the outcome for the log.
func (o outcome) sentence() string {
	if o.decision == failed && !o.cancelled {
		return o.detail
	}
	return strings.TrimSpace(o.title + "\n" + o.detail + " " + o.command)
}
