// Package job runs long work so that it outlives the process that asked for it.
// A job lives in the store, where any of its owner's processes can watch, cancel or resume it.
package job

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// State is where a job stands.
type State = store.JobState

// The states. Every one but Running is an end, and only an Orphaned job can be resumed.
const (
	Running   = store.Running
	Completed = store.Completed
	Failed    = store.Failed
	Canceled  = store.Canceled
	Orphaned  = store.Orphaned
)

// Errors that callers tell apart.
var (
	ErrNotFound = store.ErrNotFound // also for another owner's job
	ErrExists   = store.ErrExists
)

// Spec describes a job.
type Spec struct {
	ID            string // in lower case; empty for a new one. A fixed id starts at most one job
	Kind          string // chooses the handler
	Provider      string
	CorrelationID string
	Capability    Capability
	Private       bool // its input stays out of the store, so it cannot be resumed
}

// Job is a job at one moment.
type Job struct {
	Spec
	State                 State
	StartedAt, FinishedAt time.Time
	Progress              Progress
	Failure               *Failure // unless it is Running or Completed
}

// Result is what a job produced. A job that fails may leave one too.
type Result struct {
	Text    string
	Model   string
	Session string // the provider's own id of the conversation
	Usage   gate.Usage
}

// Failure is an error that keeps its category from one process to the next.
type Failure struct {
	Category  string
	Message   string
	Retryable bool
}

func (f *Failure) Error() string { return f.Message }

// NewID returns an id for a job.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

func readJob(row store.Job) (Job, error) {
	job := Job{State: row.State, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt}
	err := errors.Join(json.Unmarshal(row.Spec, &job.Spec), json.Unmarshal(row.Progress, &job.Progress))
	switch job.State {
	case Running:
		return job, err
	case Failed:
		err = errors.Join(err, json.Unmarshal(row.Failure, &job.Failure))
	case Canceled:
		job.Failure = &Failure{Category: "canceled", Message: "the job was canceled"}
	case Orphaned:
		job.FinishedAt = job.Progress.LastActivity
		job.Failure = &Failure{Category: "orphaned", Message: "the process that ran the job is gone\nhint: start it again", Retryable: true}
	}
	job.Progress.add(Step(job.State), job.FinishedAt)
	return job, err
}

// encode redacts credentials, and never refuses a value over a stray byte in a model's text.
func encode[Value any](value Value) ([]byte, error) {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.FormatNilSliceAsNull(true))
	return secret.RedactJSON(encoded), err
}
