package review

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// findReusableVerdict sets s.stands to the earlier conclusion that makes a model call needless, if there is one.
// A rejection stands whatever is asked now. An approval needs the same question, and the files that the reviewer opened
// to be unchanged; where only the latter fails, s.past.BaseDiffs holds the difference.
func (s *seat) findReusableVerdict(ctx context.Context, history gate.History) error {
	s.stands, s.earlierOpened = nil, nil
	var outdated *baseChange
	for _, e := range slices.Backward(history) {
		if e.Reviewer != s.Name || e.Conclusion == nil || e.Identity != s.round.plan.Identity {
			continue
		}
		c := e.Conclusion
		switch {
		case c.Review.Verdict == gate.ChangesRequired && len(s.past.Pending) == 0 && len(s.past.Standing) > 0:
			s.stands = &e
			return nil
		case c.Review.Verdict != gate.Approved || e.Unverified || e.Question != s.question || !s.round.shown.coveredBy(e):
			continue
		}
		change, err := s.round.compareBase(ctx, c.Change.Base, c.Review.Opened, s.round.request.FullAccess)
		switch {
		case err != nil:
			return err
		case change == nil && len(s.past.Pending) == 0 && !slices.ContainsFunc(s.past.Standing, s.owns):
			s.stands = &e
			return nil
		case change != nil && outdated == nil:
			outdated, s.earlierOpened = change, c.Review.Opened
		}
	}
	if outdated != nil {
		s.past.BaseDiffs = outdated.diffs
		s.round.notice("%s approved this change on another base, and %s.", s.Name, outdated.describe())
	}
	return nil
}

// findReusableParts sets s.answered to the parts that this reviewer has answered, unless the base has since changed a file that it opened for them.
func (s *seat) findReusableParts(ctx context.Context, history gate.History) error {
	byBase := map[string][]gate.PartAnswer{}
	for _, e := range history {
		if e.Part != nil && !e.Unverified && e.Reviewer == s.Name && e.Question == s.partQuestion() {
			base := cmp.Or(e.Origin, &gate.Origin{}).Base
			byBase[base] = append(byBase[base], *e.Part)
		}
	}
	s.answered = map[string]gate.PartAnswer{}
	for _, base := range slices.Sorted(maps.Keys(byBase)) {
		var opened []string
		for _, part := range byBase[base] {
			opened = append(opened, part.Review.Opened...)
		}
		change, err := s.round.compareBase(ctx, base, opened, s.round.request.FullAccess)
		if err != nil {
			return err
		}
		for _, part := range byBase[base] {
			if _, found := s.answered[part.Key]; !change.affects(part.Review.Opened) && (!found || base == s.round.plan.Change.Base) {
				s.answered[part.Key] = part
			}
		}
	}
	return nil
}

// baseChange is how the base differs from an earlier one, in what a reviewer read there.
type baseChange struct {
	diffs      []evidence.FileDiff // empty if the difference is not known
	fullAccess bool                // what was read is not known either
}

// affects reports whether c, which may be nil, can concern a response for which the given files were opened.
func (c *baseChange) affects(opened []string) bool {
	switch {
	case c == nil:
		return false
	case len(c.diffs) == 0:
		return c.fullAccess || len(opened) > 0
	}
	return slices.ContainsFunc(c.diffs, func(diff evidence.FileDiff) bool { return slices.Contains(opened, diff.Path) })
}

func (c *baseChange) describe() string {
	if len(c.diffs) == 0 {
		return "what it read there may have changed since"
	}
	paths := make([]string, len(c.diffs))
	for i, diff := range c.diffs {
		paths[i] = diff.Path
	}
	return "what it read there has changed since: " + someOf(paths)
}

// compareBase returns nil if the opened files are the same in earlierBase and in this change's base.
// With fullAccess the view has no record of what was read, so any other base is a change.
func (r *Round) compareBase(ctx context.Context, earlierBase string, opened []string, fullAccess bool) (*baseChange, error) {
	// The identity already fixes both sides of the changed files.
	opened = slices.DeleteFunc(slices.Clone(opened), func(path string) bool { return r.shown.inFinalDiff[path] })
	switch {
	case earlierBase == r.plan.Change.Base:
		return nil, nil
	case fullAccess:
		return &baseChange{fullAccess: true}, nil
	case len(opened) == 0:
		return nil, nil
	}
	diffs, err := r.snapshot.BaseDiffs(ctx, earlierBase, opened, r.policy.Limits())
	if ctx.Err() != nil || (err == nil && len(diffs) == 0) {
		return nil, ctx.Err()
	}
	return &baseChange{diffs: diffs}, nil // after an error, as for a base that this clone lacks, the approval is not reused
}
