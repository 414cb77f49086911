package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// MaxRunning is how many jobs one worker holds. Their providers' processes still take turns.
const MaxRunning = 1000

// order asks a worker to take a job.
type order struct {
	Owner  string
	Spec   Spec
	Input  jsontext.Value `json:",omitzero"`
	Resume bool
}

type handler func(context.Context, *Run, []byte) (Result, error)

// worker runs jobs in this process.
type worker struct {
	store    *store.Store
	handlers map[string]handler
	announce func(id string)
	ctx      context.Context // ends when it closes
	stop     context.CancelFunc
	jobs     sync.WaitGroup

	mu    sync.Mutex
	id    string // empty until its first job
	leave func()
	runs  map[string]*Run
}

func newWorker(kept *store.Store, announce func(string)) *worker {
	w := &worker{store: kept, handlers: map[string]handler{}, announce: announce, runs: map[string]*Run{}, leave: func() {}}
	w.ctx, w.stop = context.WithCancel(context.Background())
	return w
}

func (w *worker) close() {
	w.stop()
	w.jobs.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leave()
	w.leave = func() {}
}

// admit checks that there is room for a job, and makes the worker known before its first.
func (w *worker) admit(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.runs) >= MaxRunning {
		return &Failure{Category: "saturated", Retryable: true, Message: fmt.Sprintf("%d jobs are running, which is the limit\nhint: wait for some, or cancel them", MaxRunning)}
	}
	if w.id != "" {
		return nil
	}
	id, leave, err := w.store.Attend(ctx)
	if err == nil {
		w.id, w.leave = id, leave
		go w.stopUnwanted()
	}
	return err
}

// accept writes the job's row itself, so that no job is ever stored without a worker.
func (w *worker) accept(ctx context.Context, o order) error {
	handle, known := w.handlers[o.Spec.Kind]
	if !known {
		return fmt.Errorf("this gtwy-gate runs no job of the kind %q\nhint: use the version and the configuration that started it", o.Spec.Kind)
	}
	if err := w.admit(ctx); err != nil {
		return err
	}
	r := &Run{Spec: o.Spec, worker: w, store: w.store.As(o.Owner)}
	r.ctx, r.cancel = context.WithCancel(w.ctx)
	take := r.begin
	if o.Resume {
		take = r.takeOver
	}
	input, err := take(o.Input)
	if input == nil || err != nil {
		r.cancel()
		return err
	}
	w.track(r)
	w.jobs.Go(func() {
		defer r.cancel()
		r.End(contain(r, handle, input))
	})
	return nil
}

func (r *Run) begin(input []byte) ([]byte, error) {
	if err := r.add(); err != nil || r.Private {
		return input, err
	}
	err := r.store.SetJobValue(r.ctx, r.ID, r.worker.id, inputValue, input)
	if err != nil {
		r.worker.jobs.Go(func() { r.End(Result{}, err) })
	}
	return input, err
}

// takeOver returns the input of an orphaned job that is now this worker's, or nil if it is not.
func (r *Run) takeOver([]byte) ([]byte, error) {
	row, err := r.store.Job(r.ctx, r.ID)
	if err != nil || row.State != Orphaned || row.Worker == r.worker.id {
		return nil, err
	}
	input, err := r.store.JobValue(r.ctx, r.ID, inputValue)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("job %s cannot be resumed, because its input was not stored\nhint: start it again", r.ID)
	}
	if err := errors.Join(err, json.Unmarshal(row.Progress, &r.progress)); err != nil {
		return nil, err
	}
	if won, err := r.store.HandOver(r.ctx, r.ID, row.Worker, r.worker.id); !won {
		return nil, err
	}
	r.progress.add(Step(Orphaned), time.Now()) // watchers have seen this event under its number
	r.Report(Starting)
	return input, nil
}

// contain keeps one job's panic from ending the others.
func contain(r *Run, handle handler, input []byte) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in a %s job: %v\nhint: please report this", r.Kind, cause)
		}
	}()
	return handle(r.ctx, r, input)
}

func (w *worker) track(r *Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runs[r.ID] = r
}

func (w *worker) untrack(r *Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.runs, r.ID)
}

func (w *worker) tracked() map[string]*Run {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.runs)
}

// stopUnwanted cancels the handlers of jobs that were canceled, or that another worker took over.
func (w *worker) stopUnwanted() {
	for range time.Tick(pollEvery) {
		runs := w.tracked()
		if w.ctx.Err() != nil {
			return
		}
		if len(runs) == 0 {
			continue
		}
		wanted, err := w.store.JobsOf(w.ctx, w.id)
		if err != nil {
			continue // work goes on while the store is away
		}
		for _, id := range wanted {
			delete(runs, id)
		}
		still := w.tracked() // a job is untracked before its end is written
		for id, r := range runs {
			if still[id] == r {
				r.cancel()
			}
		}
	}
}
