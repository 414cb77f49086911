package review

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/view"
)

// Run asks every seat and decides. It calls progress, which may be nil, from several goroutines.
// A reviewer that fails is part of the Result; an error means that there is no decision.
func (r *Round) Run(ctx context.Context, progress func(gate.Progress)) (gate.Result, error) {
	if progress == nil {
		progress = func(gate.Progress) {}
	}
	release, err := r.takeTurn(ctx, progress)
	if err != nil {
		return gate.Result{}, err
	}
	defer release()
	reviews, checks, err := r.hear(ctx, progress)
	if err != nil {
		return gate.Result{}, err
	}
	return r.finish(ctx, reviews, checks)
}

func (r *Round) finish(ctx context.Context, reviews []gate.Review, checks []gate.Finding) (gate.Result, error) {
	// A run on another machine may have raised findings in the meantime.
	if err := r.journal.refresh(ctx); err != nil {
		return gate.Result{}, err
	}
	result := r.decide(ctx, reviews, slices.Concat(r.credentials, checks))
	if result.Terms.Judge != "" && !r.request.DeferJudge {
		result = r.engine.judge(ctx, r.journal, result)
	}
	if err := ctx.Err(); err != nil {
		return gate.Result{}, err
	}
	if r.engine.Archive != nil {
		if err := r.engine.Archive.SaveResult(ctx, r.journal.thread, result); err != nil {
			return gate.Result{}, fmt.Errorf("saving the result: %w", err)
		}
	}
	return result, nil
}

// hear returns each seat's review, and preflight's findings, which are computed anew and never stored.
func (r *Round) hear(ctx context.Context, progress func(gate.Progress)) (reviews []gate.Review, checks []gate.Finding, err error) {
	var views *view.Server
	if r.asksAnyone() {
		if views, err = view.Start(r.snapshot); err != nil {
			return nil, nil, err
		}
		defer views.Close()
	}
	reviews = make([]gate.Review, len(r.seats))
	var seats sync.WaitGroup
	for i, s := range r.seats {
		s.views, s.progress = views, progress
		seats.Go(func() {
			if s.isPreflight() {
				reviews[i], checks = r.preflight(ctx)
			} else {
				reviews[i] = s.sit(ctx)
			}
			if finished := reviews[i]; ctx.Err() == nil {
				progress(gate.Progress{Reviewer: s.Name, Done: s.done, Total: s.total, Finished: &finished})
			}
		})
	}
	seats.Wait()
	return reviews, checks, ctx.Err()
}

func (r *Round) decide(ctx context.Context, reviews []gate.Review, open []gate.Finding) gate.Result {
	result := gate.Result{
		ID: r.id, Identity: r.plan.Identity, Change: r.plan.Change, Terms: r.plan.Terms, Evidence: r.plan.Evidence,
		Reviewers: reviews, Round: r.journal.number(), LeftOut: r.plan.LeftOut, Notices: r.plan.Notices,
	}
	objecting := map[string]bool{}
	for _, f := range r.listFindings(ctx) {
		switch {
		case f.Finding.Status == gate.Open:
			open = append(open, f.Locate())
			for _, name := range f.Finding.Reviewers {
				objecting[name] = true
			}
		case f.Bytes == r.shown.bytes(f.Finding):
			result.Closed = append(result.Closed, f.Locate())
		}
	}
	for i, review := range reviews {
		if review.Verdict == gate.Approved && objecting[review.Name] {
			reviews[i].Verdict = gate.ChangesRequired
		}
		delete(objecting, review.Name)
	}
	if len(objecting) > 0 {
		result.Notices = append(slices.Clip(result.Notices), "Findings stay open when their reviewer is not asked. "+
			"To close one, fix or rebut it and run with that reviewer, or with another model once policy no longer requires it.")
	}
	result.Findings = gate.Merge(open)
	result.Decision = gate.Decide(gate.Tally{Roster: r.asked.Roster, Reviews: reviews, Open: open, LeftOut: r.plan.LeftOut})
	return result
}
