package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// pollEvery is how soon a change made by an unrelated process is seen.
const pollEvery = 200 * time.Millisecond

// The names of a job's stored values.
const (
	inputValue       = "input"
	resultValue      = "result"
	checkpointPrefix = "checkpoint:"
)

// Manager is one owner's access to jobs. It is safe for concurrent use.
type Manager struct {
	store    *store.Store
	changes  *changes
	worker   *worker   // runs jobs in this process
	detached *detached // or, when not nil, in another
}

// New returns a Manager that runs jobs in this process. Close it when done.
func New(kept *store.Store) *Manager {
	m := &Manager{store: kept, changes: &changes{}}
	m.worker = newWorker(kept, m.changes.announce)
	return m
}

// Handle says how a kind of job is run. Call it before any starts.
// The context ends when the job is canceled. Return a [Failure] to give an error a category.
func Handle[Input any](m *Manager, kind string, run func(context.Context, *Run, Input) (Result, error)) {
	m.worker.handlers[kind] = func(ctx context.Context, r *Run, encoded []byte) (Result, error) {
		var input Input
		if err := json.Unmarshal(encoded, &input); err != nil {
			return Result{}, err
		}
		return run(ctx, r, input)
	}
}

// As returns the Manager of another owner.
func (m *Manager) As(owner string) *Manager {
	other := *m
	other.store = m.store.As(owner)
	return &other
}

// Here returns a Manager that runs the jobs it starts in this process, even if m is detached.
func (m *Manager) Here() *Manager {
	other := *m
	other.detached = nil
	return &other
}

// Close stops the jobs of this process, which leaves them orphaned. Detached ones go on.
func (m *Manager) Close() {
	if m.detached != nil {
		m.detached.release()
	}
	m.worker.close()
}

// Start returns once the job is in the store and has a worker. It returns ErrExists for an id that is taken.
func Start[Input any](ctx context.Context, m *Manager, spec Spec, input Input) (Job, error) {
	encoded, err := encode(input)
	if err != nil {
		return Job{}, err
	}
	spec.ID = cmp.Or(spec.ID, NewID())
	return m.submit(ctx, order{Owner: m.store.Owner(), Spec: spec, Input: encoded})
}

// Resume runs an orphaned job again, with its checkpoints, and returns any other as it is. Callers that race start it once.
func (m *Manager) Resume(ctx context.Context, id string) (Job, error) {
	job, err := m.Get(ctx, id)
	if err != nil || job.State != Orphaned {
		return job, err
	}
	return m.submit(ctx, order{Owner: m.store.Owner(), Spec: job.Spec, Resume: true})
}

// submit sees an order through, so that the caller learns the id of every job that it started.
func (m *Manager) submit(ctx context.Context, o order) (Job, error) {
	ctx, accept := context.WithoutCancel(ctx), m.worker.accept
	if m.detached != nil {
		accept = m.detached.accept
	}
	if err := accept(ctx, o); err != nil {
		return Job{}, err
	}
	return m.Get(ctx, o.Spec.ID)
}

// Get returns a job as it stands.
func (m *Manager) Get(ctx context.Context, id string) (Job, error) {
	row, err := m.store.Job(ctx, id)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("job %.80q is %w\nhint: pass the id from the reply that started it; jobs expire, and only their owner sees them", id, err)
	}
	if err != nil {
		return Job{}, err
	}
	return readJob(row)
}

// Wait returns the job when it has ended, when ready (which may be nil) accepts it, or at the deadline (which may be zero).
// It calls ready whenever the job's progress or checkpoints may have changed.
func (m *Manager) Wait(ctx context.Context, id string, deadline time.Time, ready func(Job) bool) (Job, error) {
	changed, stop := m.changes.follow(id)
	defer stop()
	for {
		job, err := m.Get(ctx, id)
		if err != nil || (ready != nil && ready(job)) || job.State != Running {
			return job, err
		}
		pause := pollEvery
		if !deadline.IsZero() {
			if pause = min(pause, time.Until(deadline)); pause <= 0 {
				return job, nil
			}
		}
		select {
		case <-changed:
		case <-time.After(pause):
		case <-ctx.Done():
			return job, ctx.Err()
		}
	}
}

// Cancel ends a job, and reports whether it had not ended yet. Its worker stops within a moment.
func (m *Manager) Cancel(ctx context.Context, id string) (bool, error) {
	if _, err := m.Get(ctx, id); err != nil {
		return false, err
	}
	row, err := m.store.Job(ctx, id)
	if err != nil {
		return false, err
	}
	defer m.changes.announce(row.ID)
	row.State = Canceled
	return m.store.EndJob(ctx, row)
}

// Result returns what a job produced, which is empty until it ends.
func (m *Manager) Result(ctx context.Context, id string) (Result, error) {
	result, _, err := load[Result](ctx, m.store, id, resultValue)
	return result, err
}

// Checkpoint returns what a job last saved under a name.
func Checkpoint[Value any](ctx context.Context, m *Manager, id, name string) (value Value, found bool, err error) {
	return load[Value](ctx, m.store, id, checkpointPrefix+name)
}

func load[Value any](ctx context.Context, kept *store.Store, id, name string) (value Value, found bool, err error) {
	body, err := kept.JobValue(ctx, id, name)
	if errors.Is(err, ErrNotFound) {
		return value, false, nil
	}
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err == nil, err
}
