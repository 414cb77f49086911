package action

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// gap stands for review results that may hold a rejection and that the ledger lacks.
// It is passed from status to status, and no approval is posted until it is resolved.
type gap struct {
	kind     gapKind
	commit   string // abbreviated for gapLostFindings
	identity string // abbreviated
	id       string
}

type gapKind string

const (
	gapUnsavedPlan  gapKind = "plan"     // a matrix run whose decide step has not saved the results
	gapLostFindings gapKind = "findings" // open findings that no source could restore
)

// maxCarriedGaps bounds the length of a status's URL.
const maxCarriedGaps = 3

func newGap(kind gapKind, commit, identity, source string) gap {
	return gap{kind: kind, commit: commit, identity: identity[:16], id: gate.Digest(source)[:10]}
}

func (g gap) String() string {
	return strings.Join([]string{string(g.kind), g.commit, g.identity, g.id}, "-")
}

var gapPattern = regexp.MustCompile(`^(plan|findings)-([0-9a-f]{16,64})-([0-9a-f]{16})-([0-9a-f]{10})$`)

func parseGap(text string) (gap, bool) {
	match := gapPattern.FindStringSubmatch(text)
	if match == nil {
		return gap{}, false
	}
	return gap{kind: gapKind(match[1]), commit: match[2], identity: match[3], id: match[4]}, true
}

// listUnresolvedGaps returns the gaps that block an approval, oldest first.
func (p *pullRun) listUnresolvedGaps() []gap {
	resolved := slices.Concat(p.state.resolvedIDs, p.resolvedGapIDs)
	return slices.DeleteFunc(slices.Clone(p.state.gaps), func(g gap) bool { return slices.Contains(resolved, g.id) })
}

// resolveDecidedPlans resolves the gaps whose decide step has finished on another commit since they were passed on.
func (p *pullRun) resolveDecidedPlans(ctx context.Context) error {
	for _, g := range p.listUnresolvedGaps() {
		if g.kind != gapUnsavedPlan || g.commit == p.pull.Head {
			continue
		}
		state, err := p.readCommitState(ctx, g.commit)
		if err != nil {
			return err
		}
		if slices.Contains(state.resolvedIDs, g.id) {
			p.state.merge(state)
			p.resolvedGapIDs = append(p.resolvedGapIDs, g.id)
		}
	}
	return nil
}

const withheldTitle = "Approval withheld: an earlier review's results are missing"

// acknowledgeGaps resolves the gaps that an earlier status has reported, if a new review command started this run.
func (p *pullRun) acknowledgeGaps() {
	if p.order.verb != verbReview || p.planned != nil || p.isRerun {
		return
	}
	for _, status := range p.earlierStatuses {
		if status.Description != withheldTitle {
			continue
		}
		for _, g := range parseStatusLink(status).gaps {
			if slices.Contains(p.listUnresolvedGaps(), g) {
				p.resolvedGapIDs = append(p.resolvedGapIDs, g.id)
				p.logf("%s has accepted that results for commit %.12s are missing.", p.event.Comment.Author, g.commit)
			}
		}
	}
}

// withholdApproval returns o, unless it is an approval and a gap is unresolved.
func (p *pullRun) withholdApproval(o outcome) outcome {
	gaps := p.listUnresolvedGaps()
	if o.decision != approved || len(gaps) == 0 {
		return o
	}
	var detail strings.Builder
	for _, g := range gaps[:min(len(gaps), maxCarriedGaps)] {
		if g.kind == gapUnsavedPlan {
			fmt.Fprintf(&detail, "A matrix run on commit %.12s has not saved its results, which may hold a rejection. "+
				"Let its decide job finish, or re-run that job. After a re-run of all jobs, only the logs of the earlier attempt's review jobs have the findings.\n", g.commit)
		} else {
			fmt.Fprintf(&detail, "Commit %.12s was rejected, and not all of its findings could be restored. They are in that run's job summary.\n", g.commit)
		}
	}
	detail.WriteString("If none of those findings applies to this commit, someone with write permission comments:")
	return outcome{decision: notReviewed, title: withheldTitle, detail: detail.String(), command: reviewCommand(p.pull.Head)}
}
