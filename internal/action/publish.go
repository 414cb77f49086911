package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

func overtaken() outcome {
	return outcome{decision: notReviewed, title: "Overtaken: the pull request has another head or base now", detail: "The run for that one decides."}
}

// publish shows an outcome on the pull request. The status comes last, so that it is green only if all else went well.
func (p *pullRun) publish(ctx context.Context, o outcome) (final outcome) {
	if ctx.Err() != nil {
		return p.withdraw(o.becomes(cancellation()))
	}
	if p.denied != nil {
		o = o.spoiledBy(p.denied)
	}
	o, current := p.confirm(ctx, o, !o.decision.passes())
	if !current {
		return p.withdraw(o)
	}
	o, err := p.showDetails(ctx, o)
	if o.receipt != "" {
		defer func() {
			if final.receipt == "" {
				_ = os.Remove(p.inWorkspace(receiptFile)) // no output names it
			}
		}()
	}
	if err != nil {
		p.warn(err)
		o = o.spoiledBy(err)
	}
	if o.decision.passes() {
		if o, current = p.confirm(ctx, o, true); !current {
			return p.withdraw(o)
		}
		if o.decision == changesRequired { // the newer check takes the green one's place
			if err := p.tolerateDenial(p.postChecks(ctx, o, nil)); err != nil {
				p.warn(err)
			}
		}
	}
	if ctx.Err() != nil {
		return p.withdraw(o.becomes(cancellation()))
	}
	if p.denied == nil {
		if _, found := p.findOwnAnchor(o); found {
			if err := p.postBackup(ctx); err != nil {
				p.warn(err)
			}
		}
		o = p.post(p.target, o, p.buildLink(o))
	}
	// Another run may have posted between the last look and this status.
	if p.contested && p.denied == nil {
		if later := p.reconcile(p.closing, o); later.decision != o.decision {
			o = p.post(p.target, later, p.buildLink(later))
		}
	}
	if o.title != p.shown {
		p.showSummary(o)
	}
	return o
}

// confirm checks that the pull request is still the one that was reviewed, and if asked what other runs have posted.
func (p *pullRun) confirm(ctx context.Context, o outcome, others bool) (_ outcome, current bool) {
	if others {
		o = p.reconcile(ctx, o)
	}
	now, err := p.client.Pull(ctx, p.pull.Number)
	switch {
	case err != nil:
		return o.spoiledBy(err), true
	case now.Head != p.pull.Head || now.Base != p.pull.Base || now.DefaultBranch != p.pull.DefaultBranch:
		return o.becomes(overtaken()), false
	default:
		return o, true
	}
}

// reconcile weighs an outcome against the statuses of other runs: an override holds, and a rejection beats an approval.
func (p *pullRun) reconcile(ctx context.Context, o outcome) outcome {
	all, err := p.statuses(ctx)
	if err != nil {
		return o.spoiledBy(err)
	}
	p.contested = all.contested(p.url)
	unheard := func(a ledger.Anchor) bool {
		return p.concernedBy(a) && !slices.ContainsFunc(p.state.anchors, a.SameObjections)
	}
	anchors := all.anchors()
	if i := slices.IndexFunc(anchors, unheard); o.decision == approved && i >= 0 {
		o = outcome{
			decision: changesRequired, identity: o.identity, anchor: &anchors[i],
			title: "Changes required: another run has rejected this change", detail: "Re-run this job to see the findings of both.",
		}
	}
	if override := all.override(p.board.self); override != nil && !o.decision.passes() && p.introduced && !p.spoiled {
		return o.becomes(overriding(override))
	}
	return o
}

// withdraw ends a run that was cancelled or overtaken. It saves what was paid for, and overwrites nothing newer
// but an approval of what it has heard rejected.
func (p *pullRun) withdraw(o outcome) outcome {
	o.receipt = ""
	if err := p.board.show(""); err != nil {
		p.warn(err)
	}
	anchor, hasObjections := p.findOwnAnchor(o)
	if all, err := p.statuses(p.closing); p.denied != nil || (err == nil && all.superseded(p.url) && (!hasObjections || !all.approvesDespite(anchor))) {
		return o
	}
	p.post(p.target, outcome{decision: failed, title: o.title}, p.buildLink(o))
	return o
}

// showDetails tries every place, whichever of them fail.
func (p *pullRun) showDetails(ctx context.Context, o outcome) (outcome, error) {
	var problems []error
	var unplaced []gate.Finding
	if o.result != nil {
		var receiptErr, inlineErr error
		o.receipt, receiptErr = p.writeReceipt(o)
		unplaced, inlineErr = p.showInline(ctx, *o.result)
		p.annotateFindings(unplaced)
		problems = append(problems, receiptErr, inlineErr)
	}
	if o.decision != notReviewed {
		problems = append(problems, p.tolerateDenial(p.postChecks(ctx, o, unplaced)))
	}
	err := errors.Join(append(problems, p.summarize(o))...)
	p.spoiled = err != nil
	return o, err
}

func (p *pullRun) summarize(o outcome) error {
	p.shown = o.title
	// A draft has nothing to say yet, and a token that may not post a status may not comment either.
	if o.decision == notReviewed && p.board.comment.ID == 0 && (p.pull.Draft || p.denied != nil) {
		return nil //nolint:nilerr // the denial is reported with the status
	}
	return p.board.show(o.markdown(maxSummary, "[the job's summary and log]("+p.url+")"))
}

func (p *pullRun) showSummary(o outcome) {
	if err := p.summarize(o); err != nil {
		p.warn(err)
	}
}

const (
	receiptFile = "gtwy-gate-receipt.json"
	// containerWorkspace is the workspace's path in a container action, and in no other step.
	containerWorkspace = "/github/workspace/"
)

// writeReceipt returns the receipt's path as later steps can use it.
func (p *pullRun) writeReceipt(o outcome) (string, error) {
	issuance := gate.Issuance{IssuedAt: time.Now(), GateVersion: version.String(), Repository: p.repository, PullRequest: p.pull.Number, Override: o.override}
	sealed, err := receipt.Seal(gate.NewStatement(*o.result, issuance), p.key)
	if err == nil {
		err = p.writeWorkspace(receiptFile, sealed)
	}
	if err != nil {
		return "", fmt.Errorf("could not write the receipt: %w\nhint: check the runner's disk, and re-run the job", err)
	}
	return strings.TrimPrefix(p.inWorkspace(receiptFile), containerWorkspace), nil
}

func (s *step) inWorkspace(name string) string {
	return filepath.Join(s.actions.Getenv("GITHUB_WORKSPACE"), name)
}

// writeWorkspace replaces what is there without following it, since a checkout could have put a link in its place.
func (s *step) writeWorkspace(name string, content []byte) error {
	path := s.inWorkspace(name)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
