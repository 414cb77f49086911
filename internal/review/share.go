package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/view"
)

// One review can be spread over several machines, which each prepare the same
// request and pass entries on: AskParts, then AskSeat, then Settle in place of Run.

// AskParts has one reviewer answer every nth of the parts that it has yet to answer, from the given index.
func (r *Round) AskParts(ctx context.Context, reviewer string, index, n int, progress func(gate.Progress)) error {
	return r.withSeat(reviewer, progress, func(s *seat) error {
		if _, fits := s.change.Single(s.past); fits || !s.needsCall() {
			return nil
		}
		unanswered := 0
		for _, part := range s.change.Parts(s.past) {
			if _, done := s.answered[part.Key]; done {
				continue
			}
			if unanswered%n != index {
				s.answered[part.Key] = gate.PartAnswer{} // another machine's
			}
			unanswered++
		}
		_, err := s.reviewParts(ctx)
		return err
	})
}

// AskSeat hears one reviewer out. The parts among fresh were answered for this round, and count as its usage.
func (r *Round) AskSeat(ctx context.Context, reviewer string, fresh []gate.Entry, progress func(gate.Progress)) (review gate.Review, err error) {
	err = r.withSeat(reviewer, progress, func(s *seat) error {
		s.fresh = map[string]bool{}
		for _, e := range fresh {
			if e.Part != nil {
				s.fresh[e.Part.Key] = true
			}
		}
		review = s.sit(ctx)
		return ctx.Err()
	})
	return review, err
}

func (r *Round) withSeat(reviewer string, progress func(gate.Progress), use func(*seat) error) error {
	i := slices.IndexFunc(r.seats, func(s *seat) bool { return s.Name == reviewer && !s.isPreflight() })
	if i < 0 {
		return fmt.Errorf("%s has no seat in this review", reviewer)
	}
	views, err := view.Start(r.snapshot)
	if err != nil {
		return err
	}
	defer views.Close()
	r.seats[i].views, r.seats[i].progress = views, progress
	return use(r.seats[i])
}

// Settle decides without asking a reviewer: from the history, and from what AskSeat returned elsewhere.
// An approval among those counts only if the history holds it, for this change and this question.
func (r *Round) Settle(ctx context.Context, heard []gate.Review) (gate.Result, error) {
	reviews := make([]gate.Review, len(r.seats))
	var checks []gate.Finding
	for i, s := range r.seats {
		told := slices.IndexFunc(heard, func(review gate.Review) bool { return review.Name == s.Name })
		approves := s.stands != nil && s.stands.Conclusion.Review.Verdict == gate.Approved
		switch {
		case s.isPreflight():
			reviews[i], checks = r.preflight(ctx)
		case told >= 0 && (approves || heard[told].Verdict != gate.Approved):
			reviews[i] = heard[told]
		case s.stands != nil:
			reviews[i] = s.reaffirm(ctx)
		case len(r.credentials) > 0:
			reviews[i] = withheldReview(s.Name)
		default:
			reviews[i] = gate.Review{Name: s.Name, Verdict: gate.Blocked, Error: "it has given no verdict on this change under these terms"}
		}
	}
	return r.finish(ctx, reviews, checks)
}
