package job

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// activityEvery bounds the writes of a job that keeps reporting the same step.
const activityEvery = time.Second

// Run is a job as its handler sees it. It is safe for concurrent use.
type Run struct {
	Spec
	worker *worker
	store  *store.Store
	ctx    context.Context // the handler's
	cancel context.CancelFunc

	mu       sync.Mutex
	progress Progress
	parts    []*Run
	ended    bool
}

// Store is the store of the job's owner.
func (r *Run) Store() *store.Store { return r.store }

// Report notes a step. Repeating the last one only shows that the job is alive.
func (r *Run) Report(step Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch now := time.Now(); {
	case step != r.progress.Last().Step || step == Advancing:
		r.progress.add(step, now)
	case now.Sub(r.progress.LastActivity) >= activityEvery:
		r.progress.LastActivity = now
	default:
		return
	}
	encoded, _ := encode(r.progress)                           // these types always encode
	_ = r.store.SetProgress(r.ctx, r.ID, r.worker.id, encoded) // the next step writes this one too
	r.worker.announce(r.ID)
}

// Save stores a checkpoint, in place of any with the same name.
func Save[Value any](r *Run, name string, value Value) error {
	defer r.worker.announce(r.ID)
	return save(r, checkpointPrefix+name, value)
}

func save[Value any](r *Run, name string, value Value) error {
	encoded, err := encode(value)
	if err != nil {
		return err
	}
	return r.store.SetJobValue(context.WithoutCancel(r.ctx), r.ID, r.worker.id, name, encoded)
}

// Saved returns one of the job's own checkpoints.
func Saved[Value any](r *Run, name string) (value Value, found bool, err error) {
	return load[Value](r.ctx, r.store, r.ID, checkpointPrefix+name)
}

// Claim returns the id of the owner's running job on a subject: this one, unless another is already at it.
func (r *Run) Claim(subject string) (string, error) {
	return r.store.ClaimSubject(r.ctx, r.ID, subject)
}

// Part adds a job for one share of this one's work, which the handler reports on and Ends.
// Canceling a part cancels the whole, and a part that is still running ends as the whole does.
func (r *Run) Part(spec Spec) (*Run, error) {
	part := &Run{Spec: spec, worker: r.worker, store: r.store, ctx: r.ctx, cancel: r.cancel}
	if err := part.add(); err != nil {
		return nil, err
	}
	r.worker.track(part)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = append(r.parts, part)
	return part, nil
}

func (r *Run) add() error {
	r.progress.add(Starting, time.Now())
	spec, _ := encode(r.Spec) // these types always encode
	progress, _ := encode(r.progress)
	return r.store.AddJob(r.ctx, store.Job{ID: r.ID, Worker: r.worker.id, Spec: spec, Progress: progress})
}

// End stores the outcome of a [Run.Part]. It holds on to it for as long as the store can't be written.
func (r *Run) End(result Result, cause error) {
	r.mu.Lock()
	parts, ended := r.parts, r.ended
	r.ended = true
	r.mu.Unlock()
	if ended {
		return
	}
	for _, part := range parts {
		part.End(Result{}, cause)
	}
	r.worker.untrack(r)
	defer r.worker.announce(r.ID)
	// A worker that is closing leaves what it interrupted orphaned, to be resumed.
	for cause == nil || r.worker.ctx.Err() == nil {
		if r.conclude(result, cause) == nil || r.worker.ctx.Err() != nil {
			return
		}
		time.Sleep(pollEvery)
	}
}

func (r *Run) conclude(result Result, cause error) error {
	row := store.Job{ID: r.ID, Worker: r.worker.id, State: Completed}
	switch {
	case cause != nil && r.ctx.Err() != nil:
		row.State = Canceled
	case cause != nil:
		failure := Failure{Message: cause.Error()}
		if known, ok := errors.AsType[*Failure](cause); ok {
			failure.Category, failure.Retryable = known.Category, known.Retryable
		}
		row.State = Failed
		row.Failure, _ = encode(failure) // these types always encode
	}
	if result != (Result{}) {
		if err := save(r, resultValue, result); err != nil {
			return err
		}
	}
	_, err := r.store.EndJob(context.WithoutCancel(r.ctx), row)
	return err
}
