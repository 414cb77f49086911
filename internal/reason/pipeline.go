package reason

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

const (
	groupSize = 3 // solutions in one merge
	maxGroups = 8
)

// pipeline is one pass through the stages.
type pipeline struct {
	*Run
	checkpoints Checkpoints
	abort       context.CancelCauseFunc
	tally       *tally
	metadata    Metadata
}

// StageError ends a run: the planner failed, or every solver did. Other stages have a fallback.
type StageError struct {
	Role  Role
	Cause error
}

func (e *StageError) Error() string { return fmt.Sprintf("the %s stage failed: %v", e.Role, e.Cause) }

func (p *pipeline) answer(ctx context.Context) (string, error) {
	text, err := p.ask(ctx, p.problem.planning(p.Request.Approaches))
	if err != nil {
		return "", &StageError{Planner, err}
	}
	plan, _ := readPlan(text) // the call has checked it
	plan.Approaches = plan.Approaches[:min(len(plan.Approaches), p.Request.Approaches)]
	p.metadata.Planner.CoreQuestion, p.metadata.Planner.ApproachCount = plain.Shorten(plan.CoreQuestion, errorBytes), len(plan.Approaches)

	solutions, err := p.solve(ctx, plan)
	if err != nil {
		return "", &StageError{Solver, err}
	}
	best := p.converge(ctx, solutions)
	answer, err := p.ask(ctx, p.problem.organizing(best))
	p.metadata.OrganizerFallback = err != nil
	return cmp.Or(answer, best), nil
}

// solve sends each solution on to its refiner without waiting for the others, and drops those that fail.
func (p *pipeline) solve(ctx context.Context, plan plan) ([]string, error) {
	failures := make([]error, len(plan.Approaches))
	solutions := inParallel(len(plan.Approaches), func(lane int) (solution string) {
		if solution, failures[lane] = p.ask(ctx, p.problem.solving(plan, lane)); failures[lane] != nil {
			return ""
		}
		return p.refine(ctx, Stage{}, lane, solution, "")
	})
	if solutions = slices.DeleteFunc(solutions, func(s string) bool { return s == "" }); len(solutions) == 0 {
		return nil, failures[0]
	}
	return solutions, nil
}

// converge runs the loop until the judge names a winner or the iterations are spent.
func (p *pipeline) converge(ctx context.Context, candidates []string) string {
	var critique string
	finalists := candidates
	for iteration := 1; len(candidates) > 1 || iteration > 1; iteration++ {
		p.metadata.Iterations = iteration
		groups := group(candidates)
		candidates = inParallel(len(groups), func(lane int) string {
			return p.improve(ctx, Stage{Iteration: iteration}, lane, groups[lane], critique)
		})
		text, err := p.ask(ctx, p.problem.judging(iteration, candidates))
		if err != nil {
			finalists = candidates
			break
		}
		ruling, _ := readRuling(text, len(candidates)) // the call has checked it
		if ruling.Sufficient {
			p.metadata.StoppedEarly = true
			return candidates[ruling.Best-1]
		}
		critique, finalists, candidates = ruling.Critique, ruling.finalists(candidates), ruling.survivors(candidates)
		if iteration == p.Request.Iterations {
			break
		}
	}
	return p.improve(ctx, Stage{Final: true}, 0, finalists[:min(len(finalists), groupSize)], critique)
}

// improve merges a group, falling back to its first member, and refines the outcome.
func (p *pipeline) improve(ctx context.Context, at Stage, lane int, members []string, critique string) string {
	var merged string
	if len(members) > 1 {
		merged, _ = p.ask(ctx, p.problem.merging(at, lane, members, critique)) // the tally has the failure
	}
	return p.refine(ctx, at, lane, cmp.Or(merged, members[0]), critique)
}

// refine falls back to the solution as it is.
func (p *pipeline) refine(ctx context.Context, at Stage, lane int, solution, critique string) string {
	refined, _ := p.ask(ctx, p.problem.refining(at, lane, solution, critique)) // the tally has the failure
	return cmp.Or(refined, solution)
}

// groupCount is how many merges a number of candidates gets. No two of them have the same members.
func groupCount(candidates int) int {
	if candidates <= groupSize {
		return 1
	}
	return min(candidates, maxGroups)
}

// group puts every candidate into at least one group. The order comes from
// their hashes, so that it differs between iterations and not between attempts.
func group(candidates []string) [][]string {
	order := slices.SortedFunc(slices.Values(candidates), func(a, b string) int { return cmp.Compare(gate.Digest(a), gate.Digest(b)) })
	groups := make([][]string, groupCount(len(order)))
	for i := range groups {
		for j := range min(groupSize, len(order)) {
			groups[i] = append(groups[i], order[(i+j)%len(order)])
		}
	}
	return groups
}

func inParallel(lanes int, work func(lane int) string) []string {
	results := make([]string, lanes)
	var running sync.WaitGroup
	for lane := range lanes {
		running.Go(func() { results[lane] = work(lane) })
	}
	running.Wait()
	return results
}
