package review

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/view"
)

// partsAtOnce bounds one reviewer's calls, to stay within its vendor's rate limits.
const partsAtOnce = 4

// seat is one reviewer in one round.
type seat struct {
	provider.Seat
	round    *Round
	change   *prompt.Change
	question string

	past     prompt.Past
	marks    map[string]gate.Mark       // by finding id, as the round began
	answered map[string]gate.PartAnswer // by part key
	fresh    map[string]bool            // keys of those that other machines answered for this round
	stands   *gate.Entry                // the conclusion that it need not reach again
	// earlierOpened are the files on which its approval of this change on another base rested.
	earlierOpened []string

	views    *view.Server
	progress func(gate.Progress)
	started  time.Time

	mu          sync.Mutex
	review      gate.Review
	raised      []gate.Finding
	rejects     bool
	done, total int
}

// lookup finds a reviewer, with the policy's choice of model and effort over the user's.
func (e *Engine) lookup(name string, tuning gate.Tuning, allowUpload bool) (provider.Seat, error) {
	found, err := e.Providers.Lookup(name)
	if err == nil {
		err = found.CheckUpload(allowUpload)
	}
	found.Tuning = gate.Tuning{Model: cmp.Or(tuning.Model, found.Tuning.Model), Effort: cmp.Or(tuning.Effort, found.Tuning.Effort)}
	return found, err
}

func (s *seat) isPreflight() bool { return s.Name == gate.Preflight }

// needsCall reports whether this round has to send the seat a prompt.
func (s *seat) needsCall() bool {
	return !s.isPreflight() && s.stands == nil && len(s.round.credentials) == 0
}

// sit returns the seat's review. Whatever goes wrong ends in a verdict that blocks.
func (s *seat) sit(ctx context.Context) gate.Review {
	s.started = time.Now()
	s.review = gate.Review{Name: s.Name, API: s.API}
	if s.stands != nil {
		return s.reaffirm(ctx)
	}
	if !s.needsCall() {
		return withheldReview(s.Name)
	}
	s.rejects, s.review.Opened = slices.ContainsFunc(s.past.Standing, s.owns), slices.Clone(s.earlierOpened)
	if err := s.deliberate(ctx); err != nil {
		review := s.current()
		review.Error = err.Error()
		if !s.rejects {
			review.Verdict = gate.Blocked
		}
		return review
	}
	return s.current()
}

// reaffirm reuses a conclusion. A rejection is stored again if it was last stored
// for another commit, branch or work tree, so that its findings follow the next edit here.
func (s *seat) reaffirm(ctx context.Context) gate.Review {
	review := s.stands.Conclusion.Review
	review.Reused, review.Milliseconds = true, 0
	review.Usage, review.EarlierUsage = gate.Usage{}, review.EarlierUsage.Plus(review.Usage)
	last, _ := s.round.journal.entries().Last(func(e gate.Entry) bool { return e.Reviewer == s.Name })
	current := last.ID == s.stands.ID && reflect.DeepEqual(last.Origin, s.round.journal.origin)
	if review.Verdict == gate.Approved || current || s.stands.Unverified {
		return review
	}
	entry := gate.Entry{Reviewer: s.Name, Question: s.stands.Question, Conclusion: s.conclusion(review)}
	for _, f := range s.past.Standing {
		entry.Marks = append(entry.Marks, s.marks[f.ID])
	}
	if _, err := s.round.journal.record(ctx, entry); err != nil {
		review.Error = err.Error()
	}
	return review
}

func (s *seat) deliberate(ctx context.Context) error {
	if single, fits := s.change.Single(s.past); fits {
		s.total = 1
		return s.conclude(ctx, []prompt.Prompt{single})
	}
	summaries, err := s.reviewParts(ctx)
	if err != nil {
		return err
	}
	past := s.past
	past.Standing = slices.Concat(past.Standing, s.raised)
	// Parts finish in any order; the prompt must not depend on that.
	slices.SortFunc(past.Standing, byID)
	pass := s.change.Whole(summaries, past)
	s.total += len(pass) - 1
	return s.conclude(ctx, pass)
}

func byID(a, b gate.Finding) int { return cmp.Compare(a.ID, b.ID) }

// reviewParts returns a summary of every part. After a failure no new part
// starts, and those under way finish, so that nothing paid for is lost.
func (s *seat) reviewParts(ctx context.Context) ([]string, error) {
	parts := s.change.Parts(s.past)
	summaries := make([]string, len(parts))
	s.total = len(parts) + 1
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(partsAtOnce)
	for i, part := range parts {
		if earlier, ok := s.answered[part.Key]; ok {
			summaries[i] = earlier.Summary
			if !s.fresh[part.Key] {
				earlier.Review.Usage, earlier.Review.EarlierUsage = gate.Usage{}, earlier.Review.Usage
			}
			s.count(earlier.Review, 1)
			continue
		}
		group.Go(func() (err error) {
			if !failed.Load() {
				if summaries[i], err = s.reviewPart(ctx, part); err != nil {
					failed.Store(true)
				}
			}
			return err
		})
	}
	return summaries, group.Wait()
}

func (s *seat) reviewPart(ctx context.Context, part prompt.Prompt) (summary string, err error) {
	got, err := s.ask(ctx, part)
	if err != nil {
		return "", err
	}
	entry := s.accept(ctx, got, part.Key)
	entry.Question = s.partQuestion()
	if got.answer.Flaw == "" {
		entry.Part = &gate.PartAnswer{Key: part.Key, Summary: got.answer.Summary, Review: got.review}
	}
	_, err = s.round.journal.record(ctx, entry)
	return got.answer.Summary, errors.Join(got.failure, err)
}

// conclude asks the prompts that end the seat's round. The last answer and the
// verdict are stored as one entry, so that no interruption comes between them.
func (s *seat) conclude(ctx context.Context, prompts []prompt.Prompt) error {
	for i, p := range prompts {
		got, err := s.ask(ctx, p)
		if err != nil {
			return err
		}
		entry := s.accept(ctx, got, "")
		if i == len(prompts)-1 {
			entry.Conclusion = s.conclusion(s.current())
		}
		if _, err := s.round.journal.record(ctx, entry); err != nil || got.failure != nil {
			return errors.Join(got.failure, err)
		}
	}
	return nil
}

func (s *seat) conclusion(review gate.Review) *gate.Conclusion {
	r := s.round
	return &gate.Conclusion{Review: review, Round: r.id, Change: r.plan.Change, Superseded: r.shown.superseded, Partial: r.partial()}
}

func (r *Round) partial() bool { return len(r.plan.LeftOut) > 0 }

// current is the review so far, with the verdict that it has if nothing more goes wrong.
func (s *seat) current() gate.Review {
	s.mu.Lock()
	defer s.mu.Unlock()
	review := s.review
	review.Verdict, review.Milliseconds = gate.ChangesRequired, time.Since(s.started).Milliseconds()
	if !s.rejects && s.done == s.total {
		review.Verdict = gate.Approved
	}
	for _, list := range []*[]string{&review.Notes, &review.Inspected, &review.Opened, &review.PromptSHA256} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return review
}

// count adds one prompt's share to the seat's review.
func (s *seat) count(share gate.Review, answered int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &s.review
	r.Program, r.Version, r.Model = cmp.Or(share.Program, r.Program), cmp.Or(share.Version, r.Version), cmp.Or(share.Model, r.Model)
	r.Error = cmp.Or(r.Error, share.Error)
	r.Notes = append(r.Notes, share.Notes...)
	r.Inspected = append(r.Inspected, share.Inspected...)
	r.Opened = append(r.Opened, share.Opened...)
	r.PromptSHA256 = append(r.PromptSHA256, share.PromptSHA256...)
	r.Usage, r.EarlierUsage = r.Usage.Plus(share.Usage), r.EarlierUsage.Plus(share.EarlierUsage)
	s.done += answered
}

func (s *seat) report(activity string) {
	s.mu.Lock()
	step := gate.Progress{Reviewer: s.Name, Activity: activity, Done: s.done, Total: s.total}
	s.mu.Unlock()
	s.progress(step)
}
