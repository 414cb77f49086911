package action

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/lineage"
)

// Bounds on the search of other pull requests. docs/action.md states them.
const (
	maxRecentPulls        = 50
	maxRecentCommentPages = 3
	maxRecentPullLookups  = 3 // pull requests whose head's statuses are read
)

// pullHistory is the history in another pull request's ledger.
type pullHistory struct {
	pull    github.RecentPull
	history gate.History
	// contained are the ids of its findings whose lines this change has, without their fix.
	contained map[string]bool
}

// loadRecentHistories returns the histories of the repository's recent pull requests, and of those that a status names.
func (r *recovery) loadRecentHistories(ctx context.Context) ([]pullHistory, error) {
	pulls, err := r.client.ListRecentPulls(ctx, maxRecentPulls)
	if err := r.tolerateDenial(err); err != nil {
		return nil, err
	}
	pulls = slices.DeleteFunc(pulls, func(pull github.RecentPull) bool { return pull.Number == r.pull.Number })
	if err := r.loadRecentBoards(ctx, pulls); err != nil {
		return nil, err
	}
	if err := r.restoreAnchors(ctx, r.state.anchors); err != nil {
		return nil, err
	}
	var histories []pullHistory
	for _, number := range slices.Sorted(maps.Keys(r.boards)) {
		pull := github.RecentPull{Number: number, Base: r.pull.Base} // an anchor comes from a status for this base
		if i := slices.IndexFunc(pulls, func(listed github.RecentPull) bool { return listed.Number == number }); i >= 0 {
			pull = pulls[i]
		}
		if number != r.pull.Number {
			histories = append(histories, pullHistory{pull: pull, history: r.boards[number].history()})
		}
	}
	return histories, r.findContainedFindings(ctx, histories)
}

// findContainedFindings sets contained in each of histories. It reads the change's diffs only if there is a finding.
func (r *recovery) findContainedFindings(ctx context.Context, histories []pullHistory) error {
	if !slices.ContainsFunc(histories, func(h pullHistory) bool { return len(latestMarks(h.history)) > 0 }) {
		return nil
	}
	diffs, err := r.change.snapshot.Diffs(ctx, r.change.policy.Limits())
	if err != nil {
		return err
	}
	lines, sites := lineage.Footprint(diffs)
	index := lineage.NewIndex(diffs, lines, sites)
	work := gate.Work{Origin: gate.Origin{Lines: lines}, ContainsLines: index.ContainsLines}
	// No mark is on these bytes, so each finding stands as it does on any other version.
	position := gate.Position{Bytes: func(gate.Finding) string { return "" }, Lines: lines, Sites: sites, HasExactLines: index.HasExactLines, Authority: r.getAuthority()}
	for i, h := range histories {
		histories[i].contained = map[string]bool{}
		for _, s := range h.history.Findings(position) {
			histories[i].contained[s.Finding.ID] = s.Finding.Status == gate.Open && work.Contains(s.Mark)
		}
	}
	return nil
}

// loadRecentBoards reads the ledgers of pulls from the repository's comment list, which takes no request for each of them.
// A ledger can be out of date, so it then checks the maxRecentPullLookups of highest priority against their head's statuses.
func (r *recovery) loadRecentBoards(ctx context.Context, pulls []github.RecentPull) error {
	if len(pulls) == 0 {
		return nil
	}
	oldest := slices.MinFunc(pulls, func(a, b github.RecentPull) int { return a.Created.Compare(b.Created) })
	comments, err := r.client.ListRecentComments(ctx, oldest.Created, maxRecentCommentPages)
	if err := r.tolerateDenial(err); err != nil {
		return err
	}
	priorities := map[int]lookupPriority{}
	for _, pull := range pulls {
		b := r.newBoard(pull.Number, r.board.self)
		var history gate.History
		isIncomplete := b.readComments(comments[pull.Number]).Incomplete
		if !isIncomplete {
			history = b.history()
		}
		if len(history) > 0 {
			r.boards[pull.Number] = b
		}
		priorities[pull.Number] = r.getLookupPriority(pull, history, isIncomplete)
	}
	ranked := slices.SortedStableFunc(slices.Values(pulls), func(a, b github.RecentPull) int {
		return cmp.Compare(priorities[b.Number], priorities[a.Number])
	})
	for _, pull := range ranked[:min(len(ranked), maxRecentPullLookups)] {
		if err := r.loadFromHeadStatus(ctx, pull); err != nil {
			return err
		}
	}
	return nil
}

// lookupPriority orders pull requests by how likely their statuses name results about this change that their ledger lacks.
type lookupPriority int

const (
	priorityOther        lookupPriority = iota
	priorityRelated                     // it has the same author, or this pull request contains its head
	priorityOutdated                    // its ledger has entries, but none about its head
	prioritySameIdentity                // its ledger has an entry about this change
	priorityMissing                     // its ledger lacks pages, or it is related and no entry is about its head
)

// getLookupPriority ranks pull by history, its ledger in the comment list. isIncomplete means that the list lacks pages of that ledger.
func (r *recovery) getLookupPriority(pull github.RecentPull, history gate.History, isIncomplete bool) lookupPriority {
	isRelated := strings.EqualFold(pull.Author, r.pull.Author) || slices.Contains(r.commits, pull.Head)
	coversHead := slices.ContainsFunc(history, func(e gate.Entry) bool { return e.Conclusion != nil && e.Conclusion.Change.Head == pull.Head })
	switch {
	case isIncomplete || (isRelated && !coversHead):
		return priorityMissing
	case slices.ContainsFunc(history, func(e gate.Entry) bool { return e.Identity == r.identity }):
		return prioritySameIdentity
	case len(history) > 0 && !coversHead:
		return priorityOutdated
	case isRelated:
		return priorityRelated
	}
	return priorityOther
}

// loadFromHeadStatus restores the entries that the statuses of pull's head name.
// If those statuses concern this change, it inherits their gaps and the anchors that pull's ledger does not hold.
func (r *recovery) loadFromHeadStatus(ctx context.Context, pull github.RecentPull) error {
	all, err := r.client.Statuses(ctx, pull.Head, r.targetOf(pull.Head, pull.Base, r.pull.DefaultBranch).name)
	if err := ignoreUnavailable(err); err != nil {
		return err
	}
	state := statuses(all).readState(r.board.self)
	hasSameIdentity := slices.ContainsFunc(state.anchors, r.concernedBy) ||
		slices.ContainsFunc(state.gaps, func(g gap) bool { return strings.HasPrefix(r.identity, g.identity) })
	isAncestor := slices.Contains(r.commits, pull.Head) && len(r.board.history()) == 0
	if !hasSameIdentity && !isAncestor {
		return r.restoreAnchors(ctx, state.anchors)
	}
	if !slices.ContainsFunc(state.anchors, func(a ledger.Anchor) bool { return !r.isRestored(a) }) {
		state.anchors, state.openCount = nil, 0 // selectObjections decides which of the findings apply
	}
	r.state.merge(state)
	return nil
}

// findingApplies decides whether mark, an open one in entry e of another pull request, applies to this change:
// e is about the same identity, the change contains the finding's lines, or e is about one of this pull request's
// commits and none of those fixed the finding.
func (r *recovery) findingApplies(source pullHistory, e gate.Entry, mark gate.Mark) bool {
	if e.Identity == r.identity || source.contained[mark.Finding.ID] {
		return true
	}
	return r.isEarlierVersion(source, e) && !slices.ContainsFunc(source.history, func(later gate.Entry) bool {
		return later.At.After(e.At) && r.hasValidClosing(later, mark.Finding.ID, gate.Fixed) && r.isEarlierVersion(source, later)
	})
}

// isEarlierVersion reports whether this pull request's commits include one with e's identity, or source's head.
func (r *recovery) isEarlierVersion(source pullHistory, e gate.Entry) bool {
	hasCommit := func(prefix string) bool {
		return prefix != "" && slices.ContainsFunc(r.commits, func(commit string) bool { return strings.HasPrefix(commit, prefix) })
	}
	// The ledger has no conclusion for a commit that only repeated a rejected change. Its status has an anchor.
	return hasCommit(source.pull.Head) ||
		slices.ContainsFunc(r.state.anchors, func(a ledger.Anchor) bool {
			return a.Pull == source.pull.Number && hasCommit(a.Commit) && (e.Identity == "" || strings.HasPrefix(e.Identity, a.Identity))
		}) ||
		slices.ContainsFunc(source.history, func(other gate.Entry) bool {
			return other.Identity == e.Identity &&
				((other.Origin != nil && hasCommit(other.Origin.Head)) || (other.Conclusion != nil && hasCommit(other.Conclusion.Change.Head)))
		})
}

// hasValidClosing reports whether e gives a finding the closing status in a way that counts for this pull request.
func (r *recovery) hasValidClosing(e gate.Entry, findingID string, status gate.Status) bool {
	return !e.Unverified && slices.ContainsFunc(e.Marks, func(m gate.Mark) bool {
		return m.Finding.ID == findingID && m.Finding.Status == status && r.getAuthority().Accepts(m.Authority)
	})
}

// selectObjections returns the findings of source that this pull request inherits. They include no approval, closing or rebuttal.
func (r *recovery) selectObjections(source pullHistory) (objections []gate.Entry) {
	reviewerNames := r.change.policy.Require(r.change.paths).With(r.reviewers...).Roster
	for _, e := range source.history {
		isInherited := func(m gate.Mark) bool {
			// Each base has its own policy, so only a reviewer that this base requires has a say from another.
			if source.pull.Base != r.pull.Base && !slices.ContainsFunc(reviewerNames, func(name string) bool { return strings.EqualFold(name, e.Reviewer) }) {
				return false
			}
			return r.findingApplies(source, e, m) && !slices.ContainsFunc(source.history, func(later gate.Entry) bool {
				isRetracted := r.hasValidClosing(later, m.Finding.ID, gate.Withdrawn) && (later.Identity == e.Identity || e.Identity != r.identity)
				return later.At.After(e.At) && (isRetracted || (later.Replaces == e.ID && !later.Unverified))
			})
		}
		if objection, found := extractObjection(e, isInherited); found {
			for i := range objection.Marks {
				objection.Marks[i].Heard = 0 // it counted the rebuttals in source
			}
			objections = append(objections, objection)
		}
	}
	return objections
}
