package gate

import (
	"fmt"
	"slices"
	"strings"
)

// Preflight is the reviewer that needs no model.
const Preflight = "preflight"

// NotCalled is the Review.Error of a reviewer that was not called because the change adds a credential.
const NotCalled = "not called, because the change adds a credential"

// Requirements are a policy applied to one change.
type Requirements struct {
	Roster      []string
	Stance      Stance
	MinSeverity Severity
	Tunings     map[string]Tuning
	Rules       []Rule   // those that the change touches
	Summarized  []string // changed files that need not be shown
	NotSecret   []string // literal paths, not patterns, of changed files that only look like credentials
}

// Require applies p to a change. Pass both names of a renamed file.
func (p Policy) Require(paths []string) Requirements {
	r := Requirements{Roster: slices.Clone(p.Reviewers), Stance: p.Stance, MinSeverity: p.MinSeverity, Tunings: p.Reviewer}
	for _, rule := range p.Rules {
		if slices.ContainsFunc(paths, rule.Paths.Matcher()) {
			r.Rules = append(r.Rules, rule)
			r.Roster = union(r.Roster, rule.Reviewers...)
		}
	}
	summarized, notSecret := p.Summarizer(), p.NotSecret.Matcher()
	for _, path := range paths {
		if summarized(path) {
			r.Summarized = append(r.Summarized, path)
		}
		if notSecret(path) {
			r.NotSecret = append(r.NotSecret, path)
		}
	}
	return r
}

// With returns r with more reviewers on its roster.
func (r Requirements) With(reviewers ...string) Requirements {
	r.Roster = union(slices.Clone(r.Roster), reviewers...)
	return r
}

// Unmet lists, a sentence each, where the review that was actually asked for falls short of r.
func (r Requirements) Unmet(asked Requirements) []string {
	var unmet []string
	add := func(format string, args ...any) { unmet = append(unmet, fmt.Sprintf(format, args...)) }
	for _, name := range r.Roster {
		want, got := r.Tunings[name], asked.Tunings[name]
		switch {
		case !slices.Contains(asked.Roster, name):
			add("Policy requires %s, which was not asked.", name)
		case (want.Model != "" && want.Model != got.Model) || (want.Effort != "" && want.Effort != got.Effort):
			add("Policy sets another model or effort for %s.", name)
		}
	}
	if r.Stance == Adversarial && asked.Stance != Adversarial {
		add("Policy requires the adversarial stance.")
	}
	if asked.MinSeverity.Compare(r.MinSeverity) < 0 {
		add("Policy counts findings from %s up.", r.MinSeverity)
	}
	for _, rule := range r.Rules {
		same := func(other Rule) bool {
			return other.Instructions == rule.Instructions && slices.Equal(other.Paths, rule.Paths)
		}
		if rule.Instructions != "" && !slices.ContainsFunc(asked.Rules, same) {
			add("Policy's instructions for %s were not given.", strings.Join(rule.Paths, ", "))
		}
	}
	if hidden := beyond(asked.Summarized, r.Summarized); len(hidden) > 0 {
		add("Policy shows %s, which was summarized.", strings.Join(hidden, ", "))
	}
	if exempt := beyond(asked.NotSecret, r.NotSecret); len(exempt) > 0 {
		add("Policy checks %s for credentials, which was skipped.", strings.Join(slices.Compact(slices.Sorted(slices.Values(exempt))), ", "))
	}
	return unmet
}

// beyond returns the paths that are not among the allowed ones.
func beyond(paths, allowed []string) []string {
	allowed = slices.Sorted(slices.Values(allowed))
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearch(allowed, path)
		return found
	})
}
