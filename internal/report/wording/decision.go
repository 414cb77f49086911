// Package wording holds the phrases that every format of a report shares.
// They repeat untrusted names as they are: each format escapes them in its own way.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Headline is a decision in everyday words.
func Headline(decision gate.Decision) string {
	switch decision {
	case gate.DecisionApproved:
		return "Approved"
	case gate.DecisionChangesRequired:
		return "Changes required"
	case gate.DecisionPartial:
		return "Partial review"
	default:
		return "Blocked"
	}
}

// Grounds says in a sentence or two what the decision rests on.
func Grounds(r gate.Result) string {
	approvers, rejecters, silent := sides(r)
	var sentences []string
	switch {
	case r.Decision == gate.DecisionApproved:
		sentences = append(sentences, series(approvers)+" approved this exact change.")
	case r.Decision == gate.DecisionPartial:
		sentences = append(sentences, series(approvers)+" approved, but the review left something out, so it does not pass the gate.")
	case len(r.Findings) > 0:
		sentences = append(sentences, fmt.Sprintf("%s: %s.", Count(len(r.Findings), "open finding"), bySeverity(r.Findings)))
	case len(rejecters) > 0:
		sentences = append(sentences, series(rejecters)+" rejected this change.")
	case len(silent) == 0:
		sentences = append(sentences, "Not every required reviewer was heard.")
	}
	if len(silent) > 0 {
		sentences = append(sentences, series(silent)+" gave no verdict.")
	}
	if stoppedAtCredential(r) {
		sentences = append(sentences, "The change adds a credential, so no model was called.")
	}
	if r.Change.Dirty && (r.Decision == gate.DecisionApproved || r.Decision == gate.DecisionPartial) {
		sentences = append(sentences, "The change includes uncommitted work: HEAD alone is not what was approved.")
	}
	return strings.Join(sentences, " ")
}

// NextStep says what ends the block, and is empty when there is none. The command that rebuts a finding differs by entrance.
func NextStep(r gate.Result, rebut string) string {
	_, _, silent := sides(r)
	var sentences []string
	switch {
	case r.Decision == gate.DecisionApproved:
	case r.Decision == gate.DecisionPartial:
		sentences = append(sentences, "To pass, review again without the flags that narrowed this run.")
	case stoppedAtCredential(r):
		sentences = append(sentences, "Remove the credential, also from every commit that has it, and review again. "+
			"If it is not a secret, list the file under `not_secret` in "+gate.PolicyFile+" on the target branch.")
		if prefix, isComment := strings.CutSuffix(rebut, " rebut"); isComment && strings.HasPrefix(prefix, "/") {
			sentences = append(sentences, "Or a repository admin can comment `"+prefix+" override "+r.Change.Head+" REASON`.")
		}
	case slices.ContainsFunc(r.Findings, rebuttable):
		sentences = append(sentences, "Fix what was found and review again, or dispute a finding with `"+rebut+" ID TEXT`.")
	case r.Decision == gate.DecisionChangesRequired:
		sentences = append(sentences, "Fix what was found and review again.")
	case len(silent) == 0:
		sentences = append(sentences, "Review again with the whole roster.")
	}
	if len(silent) > 0 {
		sentences = append(sentences, "Put right what stopped "+series(silent)+", then review again.")
	}
	return strings.Join(sentences, " ")
}

// rebuttable is false for the findings of preflight, which has no model to hear an argument.
func rebuttable(f gate.Finding) bool { return !slices.Equal(f.Reviewers, []string{gate.Preflight}) }

func stoppedAtCredential(r gate.Result) bool {
	return slices.ContainsFunc(r.Reviewers, func(review gate.Review) bool { return review.Error == gate.NotCalled })
}

func sides(r gate.Result) (approvers, rejecters, silent []string) {
	for _, review := range r.Reviewers {
		switch Standing(review) {
		case gate.Approved:
			approvers = append(approvers, review.Name)
		case gate.ChangesRequired:
			rejecters = append(rejecters, review.Name)
		default:
			if review.Error != gate.NotCalled {
				silent = append(silent, review.Name)
			}
		}
	}
	return approvers, rejecters, silent
}

func bySeverity(findings []gate.Finding) string {
	counts := map[gate.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var phrases []string
	if n := counts[gate.Blocker]; n > 0 {
		phrases = append(phrases, Count(n, "blocker"))
	}
	for _, severity := range []gate.Severity{gate.Major, gate.Minor} {
		if n := counts[severity]; n > 0 {
			phrases = append(phrases, fmt.Sprintf("%d %s", n, severity))
		}
	}
	return strings.Join(phrases, ", ")
}

func series(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
