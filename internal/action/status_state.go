package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

// How many earlier commits are searched for a status, among the ancestors and again among those that force-pushes replaced.
const (
	maxSearchedCommits       = 30
	maxSearchedCommitsOnOpen = 3 // only another pull request can have reviewed them
)

// statusState is what statuses record about the ledger. Each run passes it on, so the next one reads a single commit.
type statusState struct {
	complete    bool            // it covers the earlier commits too
	anchors     []ledger.Anchor // newest first
	openCount   int
	gaps        []gap // oldest first
	resolvedIDs []string
}

// readState accepts whatever blocks from any creator, and whatever unblocks only from self.
func (all statuses) readState(self string) statusState {
	var state statusState
	for _, status := range slices.Backward(all) {
		link := parseStatusLink(status)
		hasAnchor := link.anchor != ledger.Anchor{}
		if hasAnchor && !link.hasState { // then only the description has the count
			if _, err := fmt.Sscanf(status.Description, "Changes required: %d open", &link.openCount); err != nil {
				link.openCount = max(state.openCount, 1)
			}
		}
		if link.openCount > 0 {
			state.openCount = link.openCount
		}
		state.merge(statusState{gaps: link.gaps})
		if status.Creator != self {
			continue
		}
		if link.identity != "" {
			state.openCount = 0
		}
		state.merge(statusState{complete: link.hasState || hasAnchor || link.identity != "", resolvedIDs: link.resolvedIDs})
	}
	state.merge(statusState{anchors: all.anchors()})
	return state
}

func (s *statusState) merge(other statusState) {
	s.complete, s.openCount = s.complete || other.complete, max(s.openCount, other.openCount)
	s.anchors = appendUnique(s.anchors, other.anchors)
	s.gaps = appendUnique(s.gaps, other.gaps)
	s.resolvedIDs = appendUnique(s.resolvedIDs, other.resolvedIDs)
}

func appendUnique[T comparable](items, more []T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// ignoreUnavailable drops the errors for a resource that is gone, or that the token may not read.
func ignoreUnavailable(err error) error {
	if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) || errors.Is(err, github.ErrDenied) {
		return nil
	}
	return err
}

func (p *pullRun) readCommitState(ctx context.Context, commit string) (statusState, error) {
	all, err := p.client.Statuses(ctx, commit, p.target.name)
	return statuses(all).readState(p.board.self), ignoreUnavailable(err)
}

// loadEarlierState completes p.state from the pull request's earlier heads. commits are its commits, newest first.
func (p *pullRun) loadEarlierState(ctx context.Context, commits []string) error {
	if p.state.complete {
		return nil
	}
	var earlier statusState
	visited := map[string]bool{p.pull.Head: true, "": true}
	// search reads up to limit candidates, and stops at the first whose state is complete.
	search := func(candidates []string, limit int) error {
		for _, commit := range candidates {
			if visited[commit] || limit == 0 {
				continue
			}
			visited[commit], limit = true, limit-1
			state, err := p.readCommitState(ctx, commit)
			if earlier.merge(state); err != nil || state.complete {
				return err
			}
		}
		return nil
	}
	err := search([]string{p.event.Before}, 1)
	switch {
	case err != nil || earlier.complete:
	case p.event.Action == "opened":
		err = search(commits, maxSearchedCommitsOnOpen)
	default:
		replaced, listErr := p.client.ListReplacedCommits(ctx, p.pull.Number)
		replaced = slices.DeleteFunc(replaced, func(commit string) bool { return slices.Contains(commits, commit) })
		err = errors.Join(ignoreUnavailable(listErr), search(replaced, maxSearchedCommits), search(commits, maxSearchedCommits))
	}
	earlier.complete = err == nil
	p.state.merge(earlier)
	return err
}

// buildLink returns the link for a status that reports o.
func (p *pullRun) buildLink(o outcome) statusLink {
	gaps := p.listUnresolvedGaps()
	link := statusLink{
		hasState: p.state.complete, openCount: p.state.openCount,
		gaps: gaps[:min(len(gaps), maxCarriedGaps)], resolvedIDs: p.resolvedGapIDs,
	}
	if p.planned != nil {
		link.planID = p.planned.getID()
	}
	if o.decision == approved {
		link.requirements = p.change.requirements
	}
	if o.result != nil && o.override == nil {
		link.openCount = len(slices.DeleteFunc(slices.Clone(o.result.Findings), isComputed))
	}
	if anchor, found := p.findOwnAnchor(o); found {
		link.anchor, link.openCount = anchor, max(link.openCount, 1)
	} else if len(p.state.anchors) > 0 {
		link.anchor = p.state.anchors[0]
	}
	if o.anchor != nil {
		link.anchor, link.openCount = *o.anchor, max(link.openCount, 1)
	}
	return link
}

// isComputed reports a finding that each run derives from the change, and that the ledger therefore lacks.
func isComputed(f gate.Finding) bool { return slices.Contains(f.Reviewers, gate.Preflight) }

// findOwnAnchor ties a final status that doesn't pass to the objections in this pull request's ledger.
func (p *pullRun) findOwnAnchor(o outcome) (anchor ledger.Anchor, found bool) {
	if p.identity == "" || o.decision.passes() || o.decision == underWay || o.anchor != nil {
		return anchor, false
	}
	anchor, own := p.board.ledger.Anchor(p.pull.Head, p.identity)
	return anchor, own || (anchor.Digest != "" && o.result != nil && len(o.result.Findings) > 0)
}
