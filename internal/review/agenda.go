package review

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// planSeats works out, for each seat, what stands from earlier rounds and what is left to ask.
func (r *Round) planSeats(ctx context.Context) error {
	history, findings := r.journal.entries(), r.listFindings(ctx)
	since := map[string][]evidence.FileDiff{} // by round: seats mostly share their last one
	r.plan.Seats = nil
	for _, s := range r.seats {
		if !s.isPreflight() {
			s.question = gate.Digest(s.change.Question(), r.policy.SHA256, r.plan.Change.Target, setup(s.Seat))
			s.takeUp(findings)
			if err := s.findReusableVerdict(ctx, history); err != nil {
				return err
			}
			if s.needsCall() {
				if err := s.lookBack(ctx, history, since); err != nil {
					return err
				}
			}
		}
		r.plan.Seats = append(r.plan.Seats, s.estimate())
	}
	return nil
}

// takeUp picks the findings that are this seat's to answer for: its own,
// and those of a reviewer that has left the roster. Being left out by a flag is not leaving.
func (s *seat) takeUp(findings []gate.Standing) {
	s.marks, s.past = map[string]gate.Mark{}, prompt.Past{}
	for _, f := range findings {
		s.marks[f.Finding.ID] = f.Mark
		inherited := !slices.ContainsFunc(f.Finding.Reviewers, s.round.sits)
		earlier := prompt.EarlierFinding{Finding: f.Locate(), Rulings: f.Rulings}
		switch {
		case f.Finding.Status == gate.Fixed || (!inherited && !s.owns(f.Finding)):
		case f.Finding.Status == gate.Withdrawn:
			s.past.Withdrawn = append(s.past.Withdrawn, earlier)
		case f.Settled:
			s.past.Standing = append(s.past.Standing, earlier.Finding)
		default:
			s.past.Pending = append(s.past.Pending, earlier)
		}
	}
}

func (r *Round) sits(reviewer string) bool {
	return slices.Contains(r.asked.Roster, reviewer) || slices.Contains(r.required.Roster, reviewer)
}

func (s *seat) owns(f gate.Finding) bool { return slices.Contains(f.Reviewers, s.Name) }

// lookBack finds the parts that the seat has already answered, and what changed since its last round.
func (s *seat) lookBack(ctx context.Context, history gate.History, since map[string][]evidence.FileDiff) error {
	r := s.round
	if err := s.findReusableParts(ctx, history); err != nil {
		return err
	}
	last, found := history.Last(func(e gate.Entry) bool {
		return e.Reviewer == s.Name && e.Conclusion != nil && !e.Conclusion.Partial
	})
	if !found || last.Identity == r.plan.Identity {
		return nil
	}
	earlier := last.Conclusion
	diffs, known := since[earlier.Round]
	if !known {
		var err error
		diffs, err = r.snapshot.Since(ctx, r.earlier(earlier), r.policy.Limits())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			// The whole change is shown anyway, so the round can go on without this diff.
			if !errors.Is(err, evidence.ErrEarlierGone) {
				r.notice("%s is not shown what changed since its last round: %v", s.Name, err)
			}
			return nil
		}
		diffs = slices.DeleteFunc(diffs, func(d evidence.FileDiff) bool { return r.isFilteredOut(d.Path) })
		since[earlier.Round] = diffs
	}
	s.past.Since = diffs
	return nil
}

func (r *Round) earlier(c *gate.Conclusion) evidence.Earlier {
	earlier := evidence.Earlier{Base: c.Change.Base, Tree: c.Change.Tree}
	if r.engine.Objects != "" {
		earlier.Objects = filepath.Join(r.engine.Objects, c.Round)
	}
	return earlier
}

// setup digests who answers: the same prompt to another model is another question.
func setup(s provider.Seat) string { return gate.Digest(s.Definition, s.Tuning.Model, s.Tuning.Effort) }

// partQuestion, with a part's key, names one question about one part.
func (s *seat) partQuestion() string { return gate.Digest(setup(s.Seat), s.round.plan.Change.Target) }

// estimate is the seat's share of the plan. Summaries don't exist yet, so a typical one stands in for each.
func (s *seat) estimate() gate.Seat {
	const bytesPerToken, summaryBytes = 3.5, 1_500
	share := gate.Seat{Name: s.Name, Model: s.Tuning.Model, Reused: s.stands != nil}
	if !s.needsCall() {
		return share
	}
	var prompts []prompt.Prompt
	if single, fits := s.change.Single(s.past); fits {
		prompts = append(prompts, single)
	} else {
		prompts = slices.DeleteFunc(s.change.Parts(s.past), func(p prompt.Prompt) bool { _, done := s.answered[p.Key]; return done })
		prompts = append(prompts, s.change.Whole(nil, s.past)...)
		share.PromptBytes = summaryBytes * s.change.PartCount()
	}
	for _, p := range prompts {
		share.PromptBytes += p.Size()
	}
	share.Calls, share.EstimatedTokens = len(prompts), int(float64(share.PromptBytes)/bytesPerToken)
	return share
}
