// Package replay reviews changes that are already merged, to show what the gate would have made of them.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// MaxChanges is the most that one replay reviews.
const MaxChanges = 1000

// Change is one merged change, and what has come of it so far.
type Change struct {
	evidence.Landed
	Plan    *gate.Plan   `json:"plan,omitempty"`    // until it is reviewed
	Result  *gate.Result `json:"result,omitempty"`  // with the time and usage that its verdicts first took
	Refusal string       `json:"refusal,omitempty"` // why the gate does not review it
}

// Replay is a list of changes, newest first, and the terms to review them on.
type Replay struct {
	Changes []Change

	engine  *review.Engine
	request review.Request
}

// Plan works out what reviewing the last changes of a branch would send. It sends nothing.
// An empty tip means the default branch. Changes without content are passed over.
func Plan(ctx context.Context, engine *review.Engine, request review.Request, tip string, count int) (*Replay, error) {
	if count < 1 || count > MaxChanges {
		return nil, fmt.Errorf("cannot replay %d changes\nhint: give a number from 1 to %d", count, MaxChanges)
	}
	if tip == "" {
		branch, _, err := request.Repo.DefaultBranch(ctx)
		if err != nil {
			return nil, err
		}
		tip = cmp.Or(branch.Commit, "HEAD")
	}
	landed, err := request.Repo.LastLanded(ctx, tip, count)
	if err != nil {
		return nil, err
	}
	if len(request.Reviewers)+len(request.Policy.Reviewers) == 0 {
		request.AddReviewers = engine.Providers.Ready(ctx) // once, and not for every change
	}
	r := &Replay{engine: engine, request: request}
	var refusal error
	planned := false
	for _, commit := range landed {
		switch round, err := r.prepare(ctx, commit); {
		case ctx.Err() != nil && err != nil:
			return nil, ctx.Err()
		case errors.Is(err, evidence.ErrNothingToReview):
		case err != nil:
			refusal = cmp.Or(refusal, err)
			r.Changes = append(r.Changes, Change{Landed: commit, Refusal: err.Error()})
		default:
			planned = true
			r.Changes = append(r.Changes, Change{Landed: commit, Plan: new(round.Plan())})
			round.Close() // many open snapshots would take too much memory
		}
	}
	if !planned { // what refuses every change, such as an unknown reviewer, is not about the changes
		return nil, cmp.Or(refusal, errors.New("nothing to replay: these commits change no file\nhint: ask for more with --last"))
	}
	return r, nil
}

// prepare gives each change a target of its own.
// So a replay repeats no paid call, and its findings reach neither other changes nor real reviews.
func (r *Replay) prepare(ctx context.Context, commit evidence.Landed) (*review.Round, error) {
	request := r.request
	request.Selection = evidence.Selection{Scope: evidence.Commit, Head: commit.Commit}
	request.Target = review.ReplayOf + commit.Commit
	round, err := r.engine.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := review.RefuseCredentials(round.Credentials()); err != nil { // it says nothing about the reviewers
		round.Close()
		return nil, err
	}
	return round, nil
}

// Run reviews the changes in turn, each through run.
func (r *Replay) Run(ctx context.Context, run func(index int, round *review.Round) (gate.Result, error)) error {
	for i := range r.Changes {
		change := &r.Changes[i]
		if change.Plan == nil {
			continue
		}
		round, err := r.prepare(ctx, change.Landed)
		if err != nil {
			return err
		}
		result, err := run(i, round)
		if err == nil {
			err = r.restoreFirstCost(ctx, round.Thread(), &result)
		}
		round.Close()
		if err != nil {
			return err
		}
		change.Plan, change.Result = nil, &result
	}
	return nil
}

// restoreFirstCost undoes the saving of reuse, which a new change would not have had.
func (r *Replay) restoreFirstCost(ctx context.Context, thread review.Thread, result *gate.Result) error {
	if r.engine.Memory == nil {
		return nil
	}
	history, err := r.engine.Memory.Load(ctx, thread, result.Identity, nil)
	for i := range result.Reviewers {
		seat := &result.Reviewers[i]
		seat.Usage, seat.EarlierUsage = seat.Usage.Plus(seat.EarlierUsage), gate.Usage{}
		first, found := history.Last(func(e gate.Entry) bool {
			return e.Reviewer == seat.Name && e.Conclusion != nil && !e.Conclusion.Review.Reused
		})
		if found && seat.Reused {
			seat.Milliseconds = first.Conclusion.Review.Milliseconds
		}
	}
	return err
}
