package doctor

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// checkPolicies looks at the policy in force in the repository at dir, and at an edit of it in the work tree.
// It returns those that are valid, the one in force first.
func checkPolicies(ctx context.Context, dir string) ([]review.Policy, []Check) {
	const subject = "policy"
	repo, err := evidence.Open(ctx, dir)
	if err != nil {
		return nil, []Check{problem(Warning, subject, err)}
	}
	defer repo.Close()

	var policies []review.Policy
	var checks []Check
	inForce, err := review.LocalPolicy(ctx, repo)
	if err = errors.Join(err, inForce.Broken); err != nil {
		checks = append(checks, problem(Failed, subject, err))
	} else if inForce.Source != "" {
		policies, checks = append(policies, inForce), append(checks, Check{Passed, subject, inForce.Source, ""})
	}

	draft, err := review.ReadPolicyFile(filepath.Join(repo.Root, gate.PolicyFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) || draft.SHA256 == inForce.SHA256 && draft.SHA256 != "":
	case err != nil:
		checks = append(checks, problem(Failed, subject, err))
	case inForce.Source == "" || inForce.Broken != nil || !reflect.DeepEqual(draft.Policy, inForce.Policy):
		policies = append(policies, draft)
		checks = append(checks, Check{Passed, subject, draft.Source + " is valid, and applies once it is on the default branch", ""})
	}
	if len(checks) == 0 {
		checks = append(checks, Check{Unused, subject, "none, so the CLIs that are logged in review; gtwy-gate init writes one", ""})
	}
	return policies, checks
}
