package action

import (
	"context"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func (p *pullRun) overrideCommand() string {
	return commandPrefix + " " + verbOverride + " " + p.pull.Head + " REASON"
}

func overriding(override *gate.Override) outcome {
	return outcome{
		decision: overridden, override: override,
		title:  overriddenBy + override.By + ": " + override.Reason,
		detail: "This commit passes on one person's word, not on the reviewers' approval.\nReason: " + override.Reason,
	}
}

// overridden is the outcome of an override, with what the reviewers have said so far.
// It calls no model, and nothing that is broken stands in its way.
func (p *pullRun) overridden(ctx context.Context) outcome {
	o := overriding(p.override)
	c, err := p.fetched(ctx)
	if err != nil {
		p.logf("There is no receipt, since the change could not be captured: %v", err)
		return o
	}
	result, err := p.standing(ctx, c)
	if err != nil {
		p.logf("The receipt names no reviewer: %v", err)
		result = gate.Result{Decision: gate.DecisionBlocked, Identity: p.identity, Change: c.place}
	}
	o.result = &result
	return o
}

func (p *pullRun) standing(ctx context.Context, c *change) (gate.Result, error) {
	if p.invalid != nil {
		return gate.Result{}, p.invalid
	}
	round, err := p.prepare(ctx, c, p.board)
	if err != nil {
		return gate.Result{}, err
	}
	defer round.Close()
	result, err := round.Settle(ctx, nil)
	if err != nil {
		return gate.Result{}, err
	}
	return redacted(p.runner, result)
}
