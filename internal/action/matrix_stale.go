package action

import (
	"cmp"
	"context"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
)

// hasResultAfterPlan reports whether a run that started after the plan step of planID has posted a result.
func (all statuses) hasResultAfterPlan(planID string) bool {
	hasStarted, earlierRuns := false, map[string]bool{planID: true}
	for _, status := range slices.Backward(all) {
		// The steps of a matrix run can belong to different attempts.
		switch run := cmp.Or(parseStatusLink(status).planID, runOf(status)); {
		case run == planID:
			hasStarted = true
		case !hasStarted:
			earlierRuns[run] = true
		case !earlierRuns[run] && status.State != github.Pending:
			return true
		}
	}
	return false
}

func (p *pullRun) newStalePlanOutcome(reason string) outcome {
	return outcome{
		decision: notReviewed, title: "Not reviewed: " + reason,
		detail: "This job's plan is out of date. For a new one, re-run all jobs, or comment:", command: reviewCommand(p.pull.Head),
	}
}

const newerResultReason = "a newer run has posted a result"

// isObsoleteDecide reports whether this decide step must leave the status alone:
// a newer run has posted a result, and entries hold no objection that the ledger lacks.
func (p *pullRun) isObsoleteDecide(ctx context.Context, entries []gate.Entry) (bool, error) {
	all, err := p.statuses(ctx)
	planID := p.planned.getID()
	if err != nil || !all.hasResultAfterPlan(planID) || !slices.Contains(all.readState(p.planned.BotLogin).resolvedIDs, planID) {
		return false, err
	}
	saved := p.newBoard(p.pull.Number, p.planned.BotLogin)
	err = saved.open(ctx)
	return !slices.ContainsFunc(objectionsIn(entries), func(e gate.Entry) bool { return !saved.hasEntry(e.ID) }), err
}

// rejectStaleApproval returns o, unless it passes and a newer run has posted a result or the base's policy now requires more than the plan's.
func (p *pullRun) rejectStaleApproval(ctx context.Context, o outcome) (outcome, error) {
	switch {
	case !o.decision.passes():
		return o, nil
	case p.earlierStatuses.hasResultAfterPlan(p.planned.getID()):
		return p.newStalePlanOutcome(newerResultReason), nil
	}
	c := p.change
	required, err := p.digestRequirements(loadPolicy(ctx, c.repo, c.mirror.Tips, p.pull.Base, p.pull.DefaultBranch), c.paths)
	if err != nil || !meetsRequirements(c.requirements, required) {
		return p.newStalePlanOutcome("the policy has changed since the plan"), err
	}
	return o, nil
}
