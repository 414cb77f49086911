package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// doJob is the review step. It only reads from GitHub, and leaves its answers in a file.
// A reviewer's failure is part of that file, so that the decide step can show its exact error.
func (p *pullRun) doJob(ctx context.Context, got *shares) (outcome, error) {
	i := slices.IndexFunc(got.plan.Jobs, func(j job) bool { return j.Name == p.job })
	if i < 0 {
		return outcome{}, fmt.Errorf("the plan has no job %q\nhint: set the job input to ${{ matrix.job }}", p.job)
	}
	j := got.plan.Jobs[i]
	var parts []share
	if j.Slices == 0 {
		var err error
		if parts, err = got.of(j.Reviewer, func(other job) bool { return other.Slices > 0 }); err != nil {
			return outcome{}, err
		}
	}
	own := share{Plan: got.digest, Job: j.Name}
	if failed := slices.IndexFunc(parts, func(part share) bool { return part.Error != "" }); failed >= 0 {
		own.Error = parts[failed].Error
	} else if err := p.ask(ctx, j, entriesOf(parts), &own); err != nil {
		return outcome{}, err
	}
	own, err := redacted(p.runner, own)
	if err != nil {
		return outcome{}, err
	}
	// A log outlasts a re-run of all jobs, and an artifact does not.
	for _, f := range listOpenFindings(own.Entries) {
		p.logf("%s", wording.Join(label(f), wording.Place(f), message(f)))
	}
	file, err := json.Marshal(own)
	if err == nil {
		err = p.writeWorkspace(shareFile, file)
	}
	return outcome{decision: underWay, identity: p.identity, title: "Finished " + j.Name, detail: "The decide step posts the result."}, errors.Join(err, ctx.Err())
}

func (p *pullRun) ask(ctx context.Context, j job, parts []gate.Entry, own *share) error {
	c, err := p.fetched(ctx)
	if err != nil {
		return err
	}
	var notes notebook
	for _, e := range p.planned.History {
		e.Entry.Unverified = e.Unverified
		notes.given = append(notes.given, e.Entry)
	}
	notes.given = append(notes.given, parts...)
	round, err := p.prepare(ctx, c, &notes)
	if err != nil {
		return err
	}
	defer round.Close()
	if err := p.planned.matches(round); err != nil {
		return err
	}
	live := report.NewLive(p.log, []string{j.Reviewer})
	defer live.Close()
	if j.Slices > 0 {
		err = round.AskParts(ctx, j.Reviewer, j.Slice-1, j.Slices, live.Update)
	} else {
		own.Review, err = round.AskSeat(ctx, j.Reviewer, parts, live.Update)
	}
	if own.Entries = notes.added; err != nil {
		own.Error = err.Error()
		p.warn(err)
	}
	return nil
}

// notebook is the review.Memory of a job that may not write to the pull request.
type notebook struct {
	mu           sync.Mutex
	given, added gate.History
}

func (n *notebook) Load(context.Context, review.Thread, string, gate.Fingerprints) (gate.History, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Concat(n.given, n.added), nil
}

func (n *notebook) Append(_ context.Context, _ review.Thread, entry gate.Entry) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.added = append(n.added, entry)
	return nil
}
