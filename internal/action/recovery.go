package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// recovery adds to the ledger the findings that apply to the change and that it lacks.
type recovery struct {
	*pullRun
	commits []string       // the pull request's, newest first
	boards  map[int]*board // by pull request number, including this one
}

// recoverFindings returns the anchor of a rejection of this very change that could not be restored unaltered, or nil.
// For findings of an earlier change that could not be restored, it adds a gap.
func (p *pullRun) recoverFindings(ctx context.Context, c *change) (*ledger.Anchor, error) {
	commits, err := c.mirror.ListCommits(ctx, c.tips[p.pull.Base], p.pull.Head)
	if err != nil {
		return nil, err
	}
	r := &recovery{pullRun: p, commits: commits, boards: map[int]*board{p.pull.Number: p.board}}
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	lost := slices.DeleteFunc(slices.Clone(p.state.anchors), r.isRestored)
	if i := slices.IndexFunc(lost, p.concernedBy); i >= 0 {
		return &lost[i], nil
	}
	// Invalid closings count here: openCount excludes the findings that they closed, which would otherwise offset lost ones.
	if len(lost) > 0 && len(listOpenFindings(p.board.history())) < p.state.openCount {
		p.state.merge(statusState{gaps: []gap{newGap(gapLostFindings, lost[0].Commit, lost[0].Identity, lost[0].Digest)}})
	}
	return nil, nil
}

func (r *recovery) restore(ctx context.Context) error {
	if err := r.loadEarlierState(ctx, r.commits); err != nil {
		return err
	}
	if err := r.resolveDecidedPlans(ctx); err != nil {
		return err
	}
	sources, err := r.loadRecentHistories(ctx)
	if err != nil {
		return err
	}
	for _, source := range sources {
		if err := r.importObjections(r.board, r.selectObjections(source)); err != nil {
			return err
		}
	}
	threads, err := r.threads(ctx)
	if err != nil {
		return err
	}
	return r.importThreads(r.board, threads)
}

func (r *recovery) isRestored(anchor ledger.Anchor) bool {
	source := r.boards[anchor.Pull]
	return r.board.ledger.Holds(anchor) || (source != nil && source.ledger.Holds(anchor))
}

// restoreAnchors brings the entries that anchors name into the board of their pull request, as far as a source has them.
func (r *recovery) restoreAnchors(ctx context.Context, anchors []ledger.Anchor) error {
	for _, anchor := range anchors {
		if r.isRestored(anchor) {
			continue
		}
		b := r.boards[anchor.Pull]
		if b == nil {
			b = r.newBoard(anchor.Pull, r.board.self)
			if err := ignoreUnavailable(b.open(ctx)); err != nil {
				return err
			}
			r.boards[anchor.Pull] = b
		}
		if !r.isRestored(anchor) {
			if err := r.restoreBackup(ctx, b, anchor); err != nil {
				return err
			}
		}
		if !r.isRestored(anchor) && b != r.board { // restore reads this pull request's threads last
			inline, err := r.client.InlineComments(ctx, anchor.Pull)
			if err := ignoreUnavailable(err); err != nil {
				return err
			}
			if err := r.importThreads(b, b.parseThreads(inline)); err != nil {
				return err
			}
		}
	}
	return nil
}

// extractObjection returns e with only the open marks that keep accepts, and with nothing that could approve or spare a part's call.
func extractObjection(e gate.Entry, keep func(gate.Mark) bool) (objection gate.Entry, found bool) {
	e.Marks = slices.DeleteFunc(slices.Clone(e.Marks), func(m gate.Mark) bool { return m.Finding.Status != gate.Open || !keep(m) })
	e.Replaces, e.Part, e.Rebuttal, e.Judgement = "", nil, nil, nil
	if e.Conclusion != nil && e.Conclusion.Review.Verdict != gate.ChangesRequired {
		e.Conclusion = nil
	}
	return e, len(e.Marks) > 0
}

// lostRejection is the outcome when the entries that anchor names are gone. A copy in an editable comment can't stand in for them.
func (p *pullRun) lostRejection(anchor *ledger.Anchor) outcome {
	var detail strings.Builder
	fmt.Fprintf(&detail, "This change was rejected, and the record of that (entry %d in the ledger of pull request %d) has been deleted, edited or replaced, or could not be saved. "+
		"The findings are in the summary of that job.\n", anchor.Sequence, anchor.Pull)
	open := listOpenFindings(p.dropInvalidClosings(p.board.history()))
	for _, f := range open[:min(len(open), 4)] {
		fmt.Fprintf(&detail, "Restored finding %s: %s\n", f.ID, plain.Shorten(plain.Line(f.Issue), 250))
	}
	detail.WriteString("Push a fix, or have a repository admin comment:")
	return outcome{
		decision: changesRequired, title: "Changes required: an earlier rejection stands",
		detail: detail.String(), command: p.overrideCommand(), anchor: anchor,
	}
}
