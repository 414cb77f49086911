// Package reason is Multi GPT: a planner, solvers in parallel, and a loop that merges,
// refines and judges their solutions. No stage can write. Its answer is advice, never a verdict.
package reason

import (
	"context"
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// Checkpoints keep finished calls, so that a run that starts again does not pay for them twice.
type Checkpoints interface {
	Load(name string) (done Outcome, found bool, err error)
	Save(name string, done Outcome) error
}

// Run is one request, checked and ready. Close it when done.
type Run struct {
	Request Request // with its defaults filled in

	providers *provider.Registry
	seats     []provider.Seat
	change    captured
	problem   problem
}

// Result is the outcome of a run that ended with an answer.
type Result struct {
	FinalAnswer string   `json:"final_answer"`
	Metadata    Metadata `json:"metadata"`
}

// Metadata says how an answer came about. It holds no stage's text.
type Metadata struct {
	Progress
	Files             []File `json:"files,omitempty"`
	Change            string `json:"change_identity,omitempty"`
	Iterations        int    `json:"iterations"`
	StoppedEarly      bool   `json:"stopped_early"`      // the judge found a solution sufficient
	OrganizerFallback bool   `json:"organizer_fallback"` // the answer is the best solution as it stood
	Planner           struct {
		CoreQuestion  string `json:"core_question"`
		ApproachCount int    `json:"approach_count"`
	} `json:"planner"`
}

// Prepare checks a request and captures its change. It calls no model.
func Prepare(ctx context.Context, providers *provider.Registry, request Request) (*Run, error) {
	request, err := request.WithDefaults()
	if err != nil {
		return nil, err
	}
	r := &Run{Request: request, providers: providers}
	if r.seats, err = request.seats(providers); err != nil {
		return nil, err
	}
	if request.Change != nil {
		err = r.change.capture(ctx, *request.Change)
	}
	if err == nil {
		r.problem = newProblem(request, r.change.outline)
		err = r.checkSize()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) checkSize() error {
	for _, seat := range r.seats {
		if size := len(r.problem.full); seat.PartBytes > 0 && size > seat.PartBytes {
			return fmt.Errorf("the problem takes %d bytes, and %s reads at most %d\nhint: attach less, or use another provider", size, seat.Name, seat.PartBytes)
		}
	}
	return nil
}

// Close releases the change.
func (r *Run) Close() { r.change.close() }

// Solve runs the pipeline. It reports after every step, one report at a time.
// A cancelled run returns the context's error and no part of an answer.
func (r *Run) Solve(ctx context.Context, checkpoints Checkpoints, report func(Progress)) (Result, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	p := &pipeline{Run: r, checkpoints: checkpoints, abort: abort, tally: newTally(r.Request.MaxCalls(), report)}
	answer, err := p.answer(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	p.metadata.Progress, p.metadata.Change = p.tally.progress, r.change.identity
	for _, file := range r.Request.Files {
		p.metadata.Files = append(p.metadata.Files, File{Path: file.Path, Bytes: file.Bytes})
	}
	return Result{FinalAnswer: answer, Metadata: p.metadata}, nil
}
