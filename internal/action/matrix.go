package action

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// The steps of a matrix run.
const (
	stepPlan   = "plan"
	stepReview = "review"
	stepDecide = "decide"
)

// Limits on the jobs for parts. The second is GitHub's for one matrix.
const (
	defaultSlices = 4
	maxJobs       = 256
)

// plan is all that the later jobs of a matrix run need in order to prepare the very same review.
type plan struct {
	Nonce    string // so that no two runs have one plan
	BotLogin string // the creator of the gate's statuses
	Pull     github.Pull
	Tips     map[string]string
	Identity string
	Roster   []string
	History  []plannedEntry
	Jobs     []job
}

type plannedEntry struct {
	Entry      gate.Entry
	Unverified bool
}

// job is one entry of a matrix: a slice of a reviewer's parts, or with no Slices the rest of its review.
type job struct {
	Name     string `json:"job"`
	Reviewer string `json:"reviewer"`
	Slice    int    `json:"slice,omitempty"` // from 1
	Slices   int    `json:"slices,omitempty"`
}

func planDigest(file []byte) string { return gate.Digest(string(file))[:32] }

// toGap returns the gap that is unresolved from the plan step until a decide step has saved the results.
// GitHub drops a run's artifacts when all its jobs are re-run, and review jobs can write nowhere else.
func (pl *plan) toGap() gap { return newGap(gapUnsavedPlan, pl.Pull.Head, pl.Identity, pl.Nonce) }

// getID returns the id by which statuses name the plan and its gap.
func (pl *plan) getID() string { return pl.toGap().id }

// plan divides a prepared review into jobs. The status stays pending.
func (p *pullRun) plan(ctx context.Context, round *review.Round) (outcome, error) {
	next := plan{Nonce: rand.Text(), BotLogin: p.board.self, Pull: p.pull, Tips: p.change.tips, Identity: p.identity, Roster: rosterOf(round)}
	for _, e := range p.board.history() {
		next.History = append(next.History, plannedEntry{e, e.Unverified})
	}
	parts, seats := []job{}, []job{}
	roster := round.Plan().Seats
	for _, seat := range roster {
		n := min(seat.Calls-1, p.slices, maxJobs/len(roster))
		for i := 1; i <= n; i++ {
			parts = append(parts, job{seat.Name + "+" + strconv.Itoa(i), seat.Name, i, n})
		}
		if seat.Calls > 0 {
			seats = append(seats, job{Name: seat.Name + "+verdict", Reviewer: seat.Name})
		}
	}
	next.Jobs = slices.Concat(parts, seats)
	file, fileErr := json.Marshal(next)
	partsList, partsErr := json.Marshal(parts)
	seatsList, seatsErr := json.Marshal(seats)
	if err := errors.Join(fileErr, partsErr, seatsErr, p.denied); err != nil {
		return outcome{}, err
	}
	if err := p.writeWorkspace(shareFile, file); err != nil {
		return outcome{}, err
	}
	planGap, link := next.toGap(), p.buildLink(outcome{decision: underWay})
	link.gaps, link.planID = append(link.gaps, planGap), planGap.id
	if _, err := p.postPending(ctx, p.target, link); err != nil {
		p.resolvedGapIDs = append(p.resolvedGapIDs, planGap.id) // the status may exist, but no job will run
		return outcome{}, err
	}
	return outcome{
		decision: underWay, title: "Planned " + wording.Count(len(next.Jobs), "job"), detail: "The decide step posts the result.",
		outputs: []output{{"plan", planDigest(file)}, {"parts", string(partsList)}, {"seats", string(seatsList)}},
	}, nil
}

// followPlan is the review or decide step.
func (s *step) followPlan(ctx context.Context) outcome {
	// A self-hosted runner keeps its workspace, and an earlier job's file must not be uploaded as this one's.
	if err := errors.Join(s.invalid, os.RemoveAll(s.inWorkspace(shareFile))); err != nil {
		return failure(err)
	}
	got, err := s.readShares()
	if err != nil {
		return failure(err) // the status stays pending
	}
	p := s.newPullRun(got.plan.Pull)
	defer p.close()
	p.planned = &got.plan
	if s.matrixStep == stepDecide {
		entries, reviews := got.collectResults()
		if isObsolete, err := p.isObsoleteDecide(ctx, entries); err != nil {
			return stopped(ctx, err)
		} else if isObsolete {
			return p.newStalePlanOutcome(newerResultReason)
		}
		p.order.verb = verbReview // the plan step has seen to consent
		return p.conduct(ctx, func(ctx context.Context) (outcome, error) { return p.decide(ctx, entries, reviews) })
	}
	o, err := p.doJob(ctx, got)
	if err != nil {
		return stopped(ctx, err)
	}
	return o
}

// decide saves what the jobs found, and reaches the decision that a single job would have.
func (p *pullRun) decide(ctx context.Context, entries []gate.Entry, reviews []gate.Review) (outcome, error) {
	var planned []gate.Entry
	for _, e := range p.planned.History {
		if !e.Unverified {
			planned = append(planned, e.Entry)
		}
	}
	if err := p.board.note(slices.Concat(planned, entries)); err != nil {
		return outcome{}, err
	}
	// From here on the final status has an anchor for any objection, even if the fetch or the save fails.
	p.identity, p.resolvedGapIDs = p.planned.Identity, []string{p.planned.getID()}
	c, o, err := p.examine(ctx)
	if c == nil {
		return o, err
	}
	round, err := p.prepare(ctx, c, p.board)
	if err != nil {
		return outcome{}, err
	}
	defer round.Close()
	if err := p.planned.matches(round); err != nil {
		return outcome{}, err
	}
	result, err := round.Settle(ctx, reviews)
	if err != nil {
		return outcome{}, err
	}
	if o, err = p.judged(result); err != nil {
		return outcome{}, err
	}
	return p.rejectStaleApproval(ctx, o)
}

// matches keeps a step with other inputs from deciding on a smaller roster.
func (pl *plan) matches(round *review.Round) error {
	if round.Plan().Identity != pl.Identity || !slices.Equal(rosterOf(round), pl.Roster) {
		return errors.New("this step has another change or roster than its plan\nhint: give every step the same reviewers and config")
	}
	return nil
}
