package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// Checker looks for stored approvals. It asks no model and doesn't look at the working tree.
type Checker struct {
	Repo      *evidence.Repo
	Store     *store.Store
	Policy    review.Policy // an approval must have been given under it
	Base      string        // empty for the default branch
	Reviewers []string      // who must be among those that approved
}

// Outcome says whether one ref may be pushed.
type Outcome struct {
	Passes bool
	Reason string // completes a sentence that starts with the ref's name
	Base   string // what a review of it needs as --base, if anything
}

// Check judges the change from the merge base to the commit that is pushed.
func (c Checker) Check(ctx context.Context, push Push) (Outcome, error) {
	base, err := c.baseOf(ctx, push)
	if err != nil {
		return Outcome{}, err
	}
	// The engine gets no Objects, since nothing of a pushed commit needs to be kept.
	engine := review.Engine{Memory: c.Store, Identify: c.Store.Identify}
	selection := evidence.Selection{Scope: evidence.Branch, Base: base, Head: push.Commit}
	recheck, err := engine.PrepareRecheck(ctx, review.Request{Repo: c.Repo, Selection: selection, Policy: c.Policy})
	if errors.Is(err, evidence.ErrNothingToReview) {
		return c.checkEmptyChange(ctx, selection)
	} else if err != nil {
		return Outcome{}, err
	}
	defer recheck.Close()
	targets := []string{recheck.Plan().Change.Target}
	if push.RemoteRef == "refs/heads/"+targets[0] {
		// A review of a branch against its own published copy is for the default branch.
		byDefault, _, err := c.Repo.DefaultBranch(ctx)
		if err != nil {
			return Outcome{}, err
		}
		targets = append(targets, byDefault.Branch)
	}
	outcome, err := c.lookUp(ctx, targets, recheck)
	outcome.Base = base
	return outcome, err
}

// checkEmptyChange returns an error for commits that hold a credential, since no review could lift that.
func (c Checker) checkEmptyChange(ctx context.Context, selection evidence.Selection) (Outcome, error) {
	credentials, err := review.FindCredentialsInCommits(ctx, c.Repo, selection, c.Policy.NotSecret)
	if err == nil && len(credentials) > 0 {
		err = fmt.Errorf("it %s\nhint: %s", review.DescribeCredentials(credentials), credentials[0].RequiredAction)
	}
	return Outcome{Passes: err == nil, Reason: "changes nothing"}, err
}

// baseOf compares with what is published. Against the local branch, a push of it would seem to change nothing.
// So where the branch is only known locally, it is the remote's commit.
func (c Checker) baseOf(ctx context.Context, push Push) (string, error) {
	target, _, err := c.Repo.DefaultBranch(ctx)
	base := c.Base
	if base != "" {
		target, err = c.Repo.Published(ctx, base)
		base = cmp.Or(target.Name, base)
	}
	if err != nil || target.Commit == "" || target.Name != target.Branch {
		return base, err
	}
	within, err := c.Repo.IsAncestor(ctx, push.Commit, target.Commit)
	switch {
	case err != nil || (!within && push.RemoteRef != "refs/heads/"+target.Branch):
		return base, err
	case push.RemoteCommit == "":
		return "", fmt.Errorf("%s is on no remote yet, so there is nothing to compare it with\nhint: publish it once with git push --no-verify", target.Branch)
	}
	return push.RemoteCommit, nil
}

// lookUp lets the last word on these bytes decide. A review that was blocked or partial is no word.
func (c Checker) lookUp(ctx context.Context, targets []string, recheck review.Recheck) (Outcome, error) {
	repository, err := c.Store.Identify(ctx, c.Repo)
	if err != nil {
		return Outcome{}, err
	}
	reviews, err := c.Store.Reviews(ctx, store.Filter{Repository: repository, Identity: recheck.Plan().Identity})
	if err != nil {
		return Outcome{}, err
	}
	var nearMiss string
	for _, r := range reviews {
		switch decision := r.Result.Decision; {
		case !slices.Contains(targets, r.Thread.Target):
		case decision == gate.DecisionChangesRequired:
			return Outcome{Reason: "was rejected in review " + r.Result.ID}, nil
		case decision != gate.DecisionApproved:
		case r.Result.Terms.PolicySHA256 != c.Policy.SHA256:
			nearMiss = cmp.Or(nearMiss, "was approved under another policy")
		case !c.heard(r.Result):
			nearMiss = cmp.Or(nearMiss, "was approved by other reviewers than the hook asks for")
		default:
			objection, err := recheck.FindObjection(ctx, r.Result)
			return Outcome{Passes: err == nil && objection == "", Reason: cmp.Or(objection, "was approved in review "+r.Result.ID)}, err
		}
	}
	return Outcome{Reason: cmp.Or(nearMiss, "has no approval")}, nil
}

func (c Checker) heard(result gate.Result) bool {
	return !slices.ContainsFunc(c.Reviewers, func(name string) bool {
		return !slices.ContainsFunc(result.Reviewers, func(r gate.Review) bool { return r.Name == name })
	})
}
