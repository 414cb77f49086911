package action

import (
	"context"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// loadPolicy reads the policy of base, or else of defaultBranch. tips has the commit of each. An error is in Policy.Broken.
func loadPolicy(ctx context.Context, repo *evidence.Repo, tips map[string]string, base, defaultBranch string) review.Policy {
	var refs []evidence.Ref
	for _, branch := range slices.Compact([]string{base, defaultBranch}) {
		refs = append(refs, evidence.Ref{Branch: branch, Name: "origin/" + branch, Commit: tips[branch]})
	}
	policy, _ := review.LoadPolicy(ctx, repo, refs...)
	return policy
}

// digestRequirements returns one digest for each reviewer that policy or the reviewers input requires for a change of paths.
// It covers that reviewer's model and the review options. A comment in the policy, or a rule for other paths, changes none.
func (s *step) digestRequirements(policy review.Policy, paths []string) ([]string, error) {
	if policy.Broken != nil {
		return nil, policy.Broken
	}
	added, err := gate.ParseReviewers(s.reviewers)
	required := policy.Require(paths).With(added...)
	var instructions []string
	for _, rule := range required.Rules {
		if rule.Instructions != "" {
			instructions = append(instructions, fmt.Sprintf("%q %q", rule.Paths, rule.Instructions))
		}
	}
	options := gate.Digest(string(required.Stance), string(required.MinSeverity), gate.Digest(instructions...),
		gate.Digest(required.Summarized...), gate.Digest(policy.NotSecret...))
	var digests []string
	for _, name := range required.Roster {
		digests = append(digests, gate.Digest(name, required.Tunings[name].Model, required.Tunings[name].Effort, options)[:10])
	}
	return digests, err
}

// meetsRequirements reports whether an approval given for the digests in approved covers all of those in required.
func meetsRequirements(approved, required []string) bool {
	return !slices.ContainsFunc(required, func(digest string) bool { return !slices.Contains(approved, digest) })
}
