package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/lineage"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// Round is one review of one change, captured and ready to run. Close it when done.
type Round struct {
	engine  *Engine
	request Request
	id      string
	objects string
	// beforePush is set for a Recheck: the local default branch's commits are about to be published too.
	beforePush bool

	policy   Policy
	required gate.Requirements // by the target's policy
	asked    gate.Requirements // after flags

	checkout evidence.Checkout // before a review with full access
	snapshot *evidence.Snapshot
	diffs    []evidence.FileDiff
	shown    shown
	seats    []*seat
	journal  *journal
	prompts  sentPrompts
	plan     gate.Plan

	work      gate.Work
	lineIndex *lineage.Index

	locationsMu sync.Mutex
	locations   map[string]*gate.Location // by finding id

	// credentials are findings that no reviewer can close. While there is one, no model is called.
	credentials []gate.Finding
}

// Prepare captures the change and works out whom to ask what. It sends nothing.
func (e *Engine) Prepare(ctx context.Context, request Request) (*Round, error) {
	r := e.newRound(request)
	switch {
	case r.policy.Broken != nil:
		return nil, r.policy.Broken
	case len(request.Focus) > MaxFocus:
		return nil, fmt.Errorf("the focus is %d bytes long, and the limit is %d\nhint: shorten it", len(request.Focus), MaxFocus)
	case len(request.Report) > MaxReport:
		return nil, fmt.Errorf("the report is over the limit of %d bytes\nhint: make the command less verbose", MaxReport)
	}
	if err := r.prepare(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (e *Engine) newRound(request Request) *Round {
	return &Round{
		engine: e, request: request, id: cmp.Or(request.ID, newID()), policy: *cmp.Or(request.Override, &request.Policy),
		prompts: sentPrompts{archive: e.Archive, saved: map[string]bool{}}, locations: map[string]*gate.Location{},
	}
}

func (r *Round) prepare(ctx context.Context) error {
	if err := r.admitFullAccess(ctx); err != nil {
		return err
	}
	if err := r.capture(ctx); errors.Is(err, evidence.ErrNothingToReview) {
		credentials, _ := FindCredentialsInCommits(ctx, r.request.Repo, r.request.Selection, r.policy.NotSecret) // the run fails either way
		return cmp.Or(RefuseCredentials(credentials), err)
	} else if err != nil {
		return err
	}
	if err := r.matchCheckout(); err != nil {
		return err
	}
	if err := r.settleTerms(ctx); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	var artifactErr error // yields to the others: git may run out of memory on a change that is about to be refused
	group.Go(func() error {
		hash := sha256.New()
		artifactErr = r.snapshot.WriteArtifact(groupCtx, hash)
		r.plan.Evidence.SHA256 = hex.EncodeToString(hash.Sum(nil))
		return nil
	})
	group.Go(func() error { return r.loadAncestry(groupCtx) })
	group.Go(func() error { return r.layOut(groupCtx) })
	if err := cmp.Or(group.Wait(), artifactErr); err != nil {
		return err
	}
	if err := r.loadHistory(ctx); err != nil {
		return err
	}
	return r.planSeats(ctx)
}

func (r *Round) capture(ctx context.Context) (err error) {
	// The directory holds unredacted text, so it is one that is deleted even if this process is killed.
	if r.objects, err = process.TempDir("objects"); err != nil {
		return err
	}
	if r.snapshot, err = r.request.Repo.CaptureWithin(ctx, r.request.Selection, r.objects, r.policy.Limits()); err != nil {
		return err
	}
	r.plan.Identity, r.plan.Change = r.snapshot.Identity, r.snapshot.Change
	r.plan.Change.Target = cmp.Or(r.request.Target, r.plan.Change.Target)
	r.plan.Notices = slices.Clone(r.snapshot.Notices)
	return nil
}

// layOut reads the diffs, stops at a credential, and divides the change into parts.
func (r *Round) layOut(ctx context.Context) (err error) {
	var commits evidence.Commits
	listing, listingCtx := errgroup.WithContext(ctx)
	listing.Go(func() (err error) {
		commits, err = listUnpublishedCommits(listingCtx, r.request.Repo, r.snapshot, r.beforePush)
		return err
	})
	r.diffs, err = r.snapshot.Diffs(ctx, r.policy.Limits())
	if err := cmp.Or(err, listing.Wait()); err != nil {
		return err
	}
	if err := r.checkCredentials(ctx, commits); err != nil {
		return err
	}
	r.shown = describeShown(r.plan.Identity, r.diffs)
	// Leaving a reviewer out takes nothing from what the others say.
	r.shown.narrowed = len(r.leftOut(r.asked.With(r.required.Roster...))) > 0
	r.plan.Evidence.Files = make([]gate.File, len(r.diffs))
	for i, d := range r.diffs {
		r.plan.Evidence.Files[i] = d.File
	}
	return r.layParts()
}

// ID is the id that the round's Result will have.
func (r *Round) ID() string { return r.id }

// Plan says what Run would send.
func (r *Round) Plan() gate.Plan { return r.plan }

// Snapshot is the captured change. It is valid until Close.
func (r *Round) Snapshot() *evidence.Snapshot { return r.snapshot }

// Diffs are the changed files as the reviewers get them.
func (r *Round) Diffs() []evidence.FileDiff { return r.diffs }

// Thread names the rounds that this one continues.
func (r *Round) Thread() Thread { return r.journal.thread }

// Close releases the snapshot. Its objects are kept only if a later round may need them.
func (r *Round) Close() {
	if r.snapshot != nil {
		retain := r.engine.Objects != "" && r.journal != nil && r.journal.concluded(r.id) && r.snapshot.CanRetainObjects(context.Background())
		if r.snapshot.Close(); retain {
			_ = r.snapshot.MoveObjects(filepath.Join(r.engine.Objects, r.id)) // without them, the next round lacks only the diff since this one
		}
	}
	_ = process.RemoveAll(r.objects) // the watchdog deletes what is left
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }
