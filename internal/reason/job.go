package reason

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

const (
	jobKind            = "multi_gpt"
	stateCheckpoint    = "state"
	metadataCheckpoint = "metadata"
	failedSuffix       = "_failed" // of the category of a StageError
)

// Status is a run as any of its owner's processes sees it.
type Status struct {
	OK         bool       `json:"ok"`
	JobID      string     `json:"job_id"`
	Status     job.State  `json:"status"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	CanceledAt *time.Time `json:"canceled_at"`
	State
	Result *Result  `json:"result"` // only when it has completed
	Error  *Failure `json:"error"`
}

// State is what a run stores about itself at every step.
type State struct {
	Providers     []string `json:"providers"`
	Model         string   `json:"model,omitempty"`
	Effort        string   `json:"reasoning_effort,omitempty"`
	MaxIterations int      `json:"max_iterations"`
	FileCount     int      `json:"file_count"`
	Progress      Progress `json:"progress"`
}

// Failure is why a run has no answer.
type Failure struct {
	Stage Role   `json:"stage,omitempty"`
	Error string `json:"error"`
}

// Handle lets jobs run the pipeline.
func Handle(jobs *job.Manager, providers *provider.Registry) {
	job.Handle(jobs, jobKind, func(ctx context.Context, j *job.Run, request Request) (job.Result, error) {
		run, err := Prepare(ctx, providers, request)
		if err != nil {
			return job.Result{}, err
		}
		defer run.Close()
		return run.asJob(ctx, j)
	})
}

func (r *Run) asJob(ctx context.Context, j *job.Run) (job.Result, error) {
	tuning := r.seats[0].Tuning
	state := State{
		Providers: r.Request.Providers, Model: tuning.Model, Effort: tuning.Effort, MaxIterations: r.Request.Iterations, FileCount: len(r.Request.Files),
	}
	result, err := r.Solve(ctx, jobCheckpoints{j}, func(progress Progress) {
		if progress.Usage.Calls > state.Progress.Usage.Calls {
			j.Report(job.Advancing)
		}
		state.Progress = progress
		_ = job.Save(j, stateCheckpoint, state) // the next step writes it again
	})
	if stage, failed := errors.AsType[*StageError](err); failed {
		err = &job.Failure{Category: string(stage.Role) + failedSuffix, Message: err.Error()}
	}
	if err == nil {
		err = job.Save(j, metadataCheckpoint, result.Metadata)
	}
	if err != nil {
		return job.Result{Usage: state.Progress.Usage}, err
	}
	return job.Result{Text: result.FinalAnswer, Model: tuning.Model, Usage: result.Metadata.Usage}, nil
}

type jobCheckpoints struct{ run *job.Run }

func (c jobCheckpoints) Load(name string) (Outcome, bool, error) {
	return job.Saved[Outcome](c.run, name)
}

func (c jobCheckpoints) Save(name string, done Outcome) error { return job.Save(c.run, name, done) }

// Start returns once a run has been checked and has captured its change, so that bad input is an error here.
func Start(ctx context.Context, jobs *job.Manager, request Request) (Status, error) {
	j, err := job.Start(ctx, jobs, job.Spec{Kind: jobKind}, request)
	if err != nil {
		return Status{}, err
	}
	status, err := Await(ctx, jobs, j.ID, func(s Status) bool { return s.Providers != nil })
	if err != nil {
		_, _ = jobs.Cancel(context.WithoutCancel(ctx), j.ID) // nobody will learn its id
	} else if status.Providers == nil && status.Error != nil {
		err = &job.Failure{Category: "invalid_input", Message: status.Error.Error}
	}
	return status, err
}

// Await returns a run's status when it has ended or ready accepts it. Ready sees every change.
func Await(ctx context.Context, jobs *job.Manager, id string, ready func(Status) bool) (status Status, err error) {
	_, waitErr := jobs.Wait(ctx, id, time.Time{}, func(j job.Job) bool {
		status, err = statusOf(ctx, jobs, j)
		return err != nil || ready(status)
	})
	return status, errors.Join(err, waitErr)
}

// Resume returns a run's status, and first starts it again if its process is gone.
func Resume(ctx context.Context, jobs *job.Manager, id string) (Status, error) {
	status, err := get(ctx, jobs, id)
	if err != nil || status.Status != job.Orphaned {
		return status, err
	}
	if _, err := jobs.Resume(ctx, id); err != nil {
		return Status{}, err
	}
	return get(ctx, jobs, id)
}

// Cancel ends a run, and leaves one that has ended as it is.
func Cancel(ctx context.Context, jobs *job.Manager, id string) (Status, error) {
	_, err := get(ctx, jobs, id)
	if err == nil {
		_, err = jobs.Cancel(ctx, id)
	}
	if err != nil {
		return Status{}, err
	}
	return get(ctx, jobs, id)
}

func get(ctx context.Context, jobs *job.Manager, id string) (Status, error) {
	return Await(ctx, jobs, id, func(Status) bool { return true })
}

func statusOf(ctx context.Context, jobs *job.Manager, j job.Job) (status Status, err error) {
	if j.Kind != jobKind {
		return Status{}, fmt.Errorf("job %s is not a Multi GPT run\nhint: use the llm_job tools for it", j.ID)
	}
	status = Status{OK: true, JobID: j.ID, Status: j.State, CreatedAt: j.StartedAt.UTC(), UpdatedAt: j.Progress.LastActivity.UTC()}
	if status.State, _, err = job.Checkpoint[State](ctx, jobs, j.ID, stateCheckpoint); err != nil {
		return Status{}, err
	}
	switch j.State {
	case job.Canceled:
		status.CanceledAt = new(j.FinishedAt.UTC())
	case job.Failed, job.Orphaned:
		status.Error = &Failure{Error: j.Failure.Message}
		if role, found := strings.CutSuffix(j.Failure.Category, failedSuffix); found {
			status.Error.Stage = Role(role)
		}
	case job.Completed:
		result, resultErr := jobs.Result(ctx, j.ID)
		status.Result = &Result{FinalAnswer: result.Text}
		status.Result.Metadata, _, err = job.Checkpoint[Metadata](ctx, jobs, j.ID, metadataCheckpoint)
		err = errors.Join(err, resultErr)
	}
	return status, err
}
