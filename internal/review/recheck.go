package review

import (
	"context"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Recheck is a captured change on which a stored approval can be checked. It calls no model. Close it when done.
type Recheck struct{ round *Round }

// PrepareRecheck captures the change that request selects.
func (e *Engine) PrepareRecheck(ctx context.Context, request Request) (Recheck, error) {
	r := e.newRound(request)
	r.beforePush = true
	if err := r.capture(ctx); err != nil {
		r.Close()
		return Recheck{}, err
	}
	return Recheck{r}, nil
}

// Plan has the change and its identity.
func (c Recheck) Plan() gate.Plan { return c.round.plan }

// Close releases the snapshot.
func (c Recheck) Close() { c.round.Close() }

// FindObjection says why an approval of the same identity does not hold for this change, or returns "" if it does.
// The text completes a sentence that starts with the change's name.
func (c Recheck) FindObjection(ctx context.Context, approval gate.Result) (string, error) {
	r := c.round
	r.required = r.policy.Require(r.snapshot.Paths())
	r.asked = r.required
	for _, step := range []func(context.Context) error{r.loadAncestry, r.layOut, r.loadHistory} {
		if err := step(ctx); err != nil {
			return "", err
		}
	}
	if len(r.credentials) > 0 {
		return DescribeCredentials(r.credentials), nil
	}
	if open := r.OpenFindings(ctx); len(open) > 0 {
		return fmt.Sprintf("was rejected by %s, and has the open finding %s", strings.Join(open[0].Reviewers, ", "), open[0].ID), nil
	}
	for _, review := range approval.Reviewers {
		if change, err := r.compareBase(ctx, approval.Change.Base, review.Opened, approval.Terms.FullAccess); err != nil {
			return "", err
		} else if change != nil {
			return "was approved by " + review.Name + " on another base, and " + change.describe(), nil
		}
	}
	return "", nil
}
