package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// settleTerms applies the policy and the request's flags to the change, and notes where the flags ask for less.
func (r *Round) settleTerms(ctx context.Context) error {
	paths := r.snapshot.Paths()
	r.required = r.request.Policy.Require(paths)
	r.asked = r.required
	if r.request.Override != nil {
		r.asked = r.policy.Require(paths)
	}
	r.asked.Stance = cmp.Or(r.request.Stance, r.asked.Stance)
	if err := r.settleRoster(ctx); err != nil {
		return err
	}
	r.plan.Terms = gate.Terms{
		Policy: r.policy.Source, PolicySHA256: r.policy.SHA256,
		Stance: r.asked.Stance, MinSeverity: r.asked.MinSeverity, Focus: secret.Redact(strings.TrimSpace(r.request.Focus)),
		Judge: cmp.Or(r.request.Judge, r.policy.Judge), FullAccess: r.request.FullAccess,
	}
	if judge := r.plan.Terms.Judge; judge != "" {
		r.plan.Terms.JudgeTuning = r.asked.Tunings[judge]
		r.plan.Terms.JudgeUpload = r.request.AllowAPIUpload
		if _, err := r.engine.lookup(judge, gate.Tuning{}, r.request.AllowAPIUpload); err != nil {
			return r.policy.Blame(judge, fmt.Errorf("judge: %w", err))
		}
	}

	r.plan.LeftOut = r.leftOut(r.asked)
	return nil
}

// leftOut says, a sentence each, where a review on these terms falls short of the whole change under the target's policy.
func (r *Round) leftOut(asked gate.Requirements) []string {
	left := r.required.Unmet(asked)
	if r.request.Policy.Broken != nil {
		left = append(left, "The policy at "+r.request.Policy.Source+" is broken, so it was not applied.")
	}
	if files := r.snapshot.LeftOut; len(files) > 0 {
		left = append(left, "The path filter left out "+someOf(files)+".")
	}
	return left
}

func (r *Round) settleRoster(ctx context.Context) error {
	given, givenErr := gate.ParseReviewers(r.request.Reviewers)
	added, addedErr := gate.ParseReviewers(r.request.AddReviewers)
	if err := errors.Join(givenErr, addedErr); err != nil {
		return err
	}
	switch {
	case len(given) > 0:
		r.asked.Roster = given
	case len(r.policy.Reviewers)+len(added) == 0 && !r.request.Published:
		if added = r.engine.Providers.Ready(ctx); len(added) > 0 {
			r.notice("No roster was given, so the CLIs that are installed and logged in review: %s.", strings.Join(added, ", "))
		}
	}
	if r.asked = r.asked.With(added...); len(r.asked.Roster) == 0 {
		return r.noRoster()
	}
	for _, name := range r.asked.Roster {
		if err := r.addSeat(name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.asked.Tunings)) {
		if _, err := r.engine.Providers.Lookup(name); err != nil {
			r.notice("Policy sets a model or effort for %q, and there is no such reviewer here.", name)
		}
	}
	return nil
}

func (r *Round) noRoster() error {
	if r.request.Published {
		return errors.New("no reviewers: the target branch has no policy that names any\nhint: set the reviewers input, or add " + gate.PolicyFile)
	}
	return errors.New("no reviewers: no policy names any, and no reviewer CLI is installed and logged in\n" +
		"hint: run gtwy-gate doctor to set one up, or try --reviewers preflight, which needs no model")
}

func (r *Round) addSeat(name string) error {
	s := &seat{round: r}
	s.Name = name
	if name != gate.Preflight {
		var err error
		if s.Seat, err = r.engine.lookup(name, r.asked.Tunings[name], r.request.AllowAPIUpload); err != nil {
			return r.policy.Blame(name, err)
		}
	}
	r.seats = append(r.seats, s)
	return nil
}

// layParts divides the change once for each part size that the roster needs.
func (r *Round) layParts() error {
	terms := prompt.Terms{Stance: r.asked.Stance, MinSeverity: r.asked.MinSeverity, Rules: r.asked.Rules, Focus: r.plan.Terms.Focus, FullAccess: r.request.FullAccess}
	material := prompt.Material{Identity: r.plan.Identity, Diffs: r.diffs, Description: secret.Redact(r.request.Description), Report: secret.Redact(r.request.Report)}
	laid := map[int]*prompt.Change{}
	r.plan.Evidence.Parts = 1
	for _, s := range r.seats {
		if s.isPreflight() {
			continue
		}
		limit := cmp.Or(s.PartBytes, prompt.DefaultLimit)
		if laid[limit] == nil {
			change, err := prompt.Lay(terms, material, limit)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			laid[limit] = change
			r.shown.parts = append(r.shown.parts, change.PartKeys()...)
			r.plan.Evidence.Parts = max(r.plan.Evidence.Parts, change.PartCount())
		}
		s.change = laid[limit]
	}
	return nil
}

func (r *Round) notice(format string, args ...any) {
	r.plan.Notices = append(r.plan.Notices, fmt.Sprintf(format, args...))
}

func someOf(names []string) string {
	const named = 5
	if len(names) <= named {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
}
