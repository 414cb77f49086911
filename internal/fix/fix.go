// Package fix has an implementer work on a change, in a worktree of its own, until the whole roster approves it.
package fix

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// Loop is one run of implement, verify and review.
type Loop struct {
	Engine      *review.Engine
	Request     review.Request // the user's change, and the terms of every round
	Implementer provider.Seat
	Task        string          // what to implement before the first review; may be empty
	Verify      string          // a shell command that has to pass; may be empty
	Runner      *process.Runner // for that command
	Observer    Observer
}

// Observer shows each step of a loop while it takes it.
type Observer interface {
	Review(*review.Round) (gate.Result, error)
	// Watch calls step, which reports what name is doing.
	Watch(name string, step func(report func(activity string)))
	// Say tells how a step ended. The text is untrusted.
	Say(text string)
}

// Ending is why a loop stopped.
type Ending string

// The endings.
const (
	Decided     Ending = "decided"     // approved, or no further review is possible
	Stalled     Ending = "stalled"     // the implementer brought nothing new
	Failed      Ending = "failed"      // the implementer could not work
	Interrupted Ending = "interrupted" // by the error that comes with it
)

// Outcome is where a loop ended.
type Outcome struct {
	Ending       Ending        `json:"ending"`
	Error        string        `json:"error,omitempty"`  // the implementer's
	Branch       string        `json:"branch,omitempty"` // empty when nothing was edited
	Start        string        `json:"start"`            // the commit that holds the user's change, uncommitted work included
	From         gate.Change   `json:"from"`
	Turns        int           `json:"turns"` // of the implementer
	Usage        gate.Usage    `json:"usage"` // of all rounds and turns
	Verification *Verification `json:"verification,omitempty"`
	Result       *gate.Result  `json:"result,omitempty"` // of the last review
}

// ExitCode is that of the last decision, except that an approval counts only along with a command that passes.
func (o Outcome) ExitCode() int {
	switch o.Ending {
	case Decided:
		return o.Result.Decision.ExitCode()
	case Stalled:
		return gate.DecisionChangesRequired.ExitCode()
	}
	return gate.DecisionBlocked.ExitCode()
}

// run is a Loop under way.
type run struct {
	Loop
	Outcome
	work     *worktree
	thread   review.Thread
	seen     map[string]bool // the trees so far
	rebutted map[string]bool // finding ids
}

// Run goes on until the loop ends. Also with an error, the Outcome names the branch that holds any work.
func (l Loop) Run(ctx context.Context) (Outcome, error) {
	if _, err := l.Implementer.Check(provider.Task{Prompt: instructions, Access: provider.Edit}); err != nil {
		return Outcome{}, err
	}
	work, from, err := l.open(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer work.close()
	r := &run{Loop: l, Outcome: Outcome{Start: work.tip, From: from}, work: work, seen: map[string]bool{work.tree: true}, rebutted: map[string]bool{}}
	if err = r.loop(ctx); err != nil {
		r.Ending = Interrupted
	}
	if work.tip != r.Start {
		r.Branch = work.branch
		return r.Outcome, err
	}
	_, dropErr := work.git(context.WithoutCancel(ctx), "update-ref", "-d", "refs/heads/"+work.branch)
	return r.Outcome, errors.Join(err, dropErr)
}

func (r *run) loop(ctx context.Context) (err error) {
	if r.Task != "" {
		err = r.implement(ctx)
	}
	for err == nil && r.Ending == "" {
		if err = r.verify(ctx); err == nil {
			err = r.review(ctx)
		}
		if err == nil && r.Ending == "" {
			err = r.implement(ctx)
		}
	}
	return err
}

func (r *run) verify(ctx context.Context) (err error) {
	if r.Verify == "" {
		return nil
	}
	r.Observer.Watch("verify", func(report func(string)) {
		report("running")
		r.Verification, err = verify(ctx, r.Runner, r.Verify, r.work.dir)
	})
	if err != nil {
		return err
	}
	r.Request.Report = r.Verification.Report
	r.Observer.Say("verify: " + r.Verification.Status)
	return r.work.restore(ctx)
}

func (r *run) review(ctx context.Context) error {
	repo, err := evidence.Open(ctx, r.Request.Repo.Root) // anew, to see the branch move
	if err != nil {
		return err
	}
	defer repo.Close()
	request := r.Request
	request.Repo, request.Target = repo, r.From.Target
	request.Selection = evidence.Selection{Scope: evidence.Branch, Base: r.From.Base, Head: r.work.branch}
	round, err := r.Engine.Prepare(ctx, request)
	if err != nil {
		return err
	}
	defer round.Close()
	// The implementer can read every file, and its commits cannot remove a credential from the history.
	if err := review.RefuseCredentials(round.Credentials()); err != nil {
		return err
	}
	result, err := r.Observer.Review(round)
	if err != nil {
		return err
	}
	r.Result, r.thread, r.Usage = &result, round.Thread(), r.Usage.Plus(result.Usage())
	failing := r.Verification != nil && !r.Verification.Passed
	if result.Decision == gate.DecisionBlocked || (result.Decision != gate.DecisionChangesRequired && !failing) {
		r.Ending = Decided
	}
	return nil
}

func (r *run) implement(ctx context.Context) error {
	var last gate.Result
	if r.Result != nil {
		last = *r.Result
	}
	var reply provider.Reply
	var failure error
	r.Observer.Watch(r.Implementer.Name, func(report func(string)) {
		task := provider.Task{
			Prompt: brief(r.Task, last, r.Verification), Dir: r.work.dir, Access: provider.Edit,
			Activity: func(activity provider.Activity) { report(string(activity)) },
		}
		// Trying again over half-made edits is safe here, since whatever comes of it is reviewed.
		failure = r.Engine.Providers.Retry(ctx, func(error) { report("waiting to try again") }, func(ctx context.Context) (err error) {
			reply, err = r.Implementer.Do(ctx, task)
			r.Usage = r.Usage.Plus(reply.Usage)
			return err
		})
	})
	r.Turns++
	// Edits are paid for, so they are kept even when the turn was cut short.
	if err := r.work.commit(context.WithoutCancel(ctx), r.message(last, failure)); err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if failure != nil {
		r.Ending, r.Error = Failed, failure.Error()
		return nil //nolint:nilerr // it is the loop's outcome
	}
	r.Observer.Say(r.Implementer.Name + ": " + strings.TrimSpace(reply.Text))
	disputed, err := r.rebut(ctx, last, reply.Text)
	if r.seen[r.work.tree] && !disputed {
		r.Ending = Stalled
	}
	r.seen[r.work.tree] = true
	return err
}

// message holds no model's words: a commit message can close issues and mention people.
func (r *run) message(last gate.Result, failure error) string {
	subject := "Make the verification command pass"
	switch {
	case failure != nil:
		subject = "Keep an unfinished turn"
	case r.Result == nil:
		subject, _, _ = strings.Cut(r.Task, "\n")
	case len(last.Findings) > 0:
		subject = "Fix the findings of review " + last.ID
	}
	return fmt.Sprintf("%s\n\nWritten by %s in gtwy-gate fix.\n", subject, r.Implementer.Name)
}

// rebut passes on the implementer's first rebuttal of each open finding, and reports whether there was any.
func (r *run) rebut(ctx context.Context, last gate.Result, reply string) (disputed bool, err error) {
	if r.Engine.Memory == nil || len(last.Findings) == 0 {
		return false, nil
	}
	var keys []gate.Fingerprint
	for _, f := range gate.Unmerge(last.Findings) {
		keys = append(keys, gate.NewFindingKey(f.ID))
	}
	history, err := r.Engine.Memory.Load(ctx, r.thread, last.Identity, gate.NewFingerprints(keys))
	if err != nil {
		return false, err
	}
	for _, rebuttal := range rebuttalsIn(reply, r.Implementer.Name) {
		entries, _ := review.Rebut(history, rebuttal) // one that names no finding is ignored
		for _, entry := range entries {
			if id := entry.Rebuttal.Finding; !r.rebutted[id] {
				if err := r.Engine.Memory.Append(ctx, r.thread, entry); err != nil {
					return false, err
				}
				r.rebutted[id], disputed = true, true
			}
		}
	}
	return disputed, nil
}
