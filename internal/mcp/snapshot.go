package mcp

import (
	"cmp"
	"slices"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

const defaultProgressLimit = 32

// snapshot is a job as callers see it.
type snapshot struct {
	ID            string       `json:"id"`
	CLI           string       `json:"cli"`
	Status        job.State    `json:"status"`
	StartedAt     time.Time    `json:"startedAt"`
	FinishedAt    *time.Time   `json:"finishedAt"`
	Exited        bool         `json:"exited"`
	ExitCode      *int         `json:"exitCode"` // the job's: 0 when it completed, 1 when it failed
	CorrelationID string       `json:"correlationId"`
	Error         *string      `json:"error"`
	ErrorCategory string       `json:"errorCategory,omitempty"`
	Retryable     bool         `json:"retryable,omitempty"`
	Progress      progressPage `json:"progress"`
}

type progressPage struct {
	Capability     job.Capability  `json:"capability"`
	LastActivityAt time.Time       `json:"lastActivityAt"`
	LastSeq        int             `json:"lastSeq"`
	HighWaterSeq   int             `json:"highWaterSeq"`
	NextAfterSeq   int             `json:"nextAfterSeq"`
	HasMore        bool            `json:"hasMore"`
	DroppedCount   int             `json:"droppedCount"`
	Events         []progressEvent `json:"events"`
}

type progressEvent struct {
	Seq int       `json:"seq"`
	At  time.Time `json:"ts"`
	stepWording
}

type stepWording struct {
	Phase   string `json:"phase"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Source  string `json:"source"`
}

var stepWords = map[job.Step]stepWording{
	job.Starting:            {"starting", "lifecycle", "Starting", "gateway"},
	job.Thinking:            {"thinking", "reasoning", "Thinking", "provider"},
	job.UsingTool:           {"tool", "tool_start", "Using a provider tool", "provider"},
	job.Writing:             {"writing", "output", "Writing the answer", "provider"},
	job.Advancing:           {"thinking", "activity", "Finished a stage", "gateway"},
	job.Step(job.Completed): {"completed", "terminal", "Completed", "gateway"},
	job.Step(job.Failed):    {"failed", "terminal", "Failed", "gateway"},
	job.Step(job.Canceled):  {"failed", "terminal", "Canceled", "gateway"},
	job.Step(job.Orphaned):  {"failed", "terminal", "Lost its worker", "gateway"},
}

// stepOf is the step that stands for a provider's activity.
func stepOf(activity provider.Activity) job.Step {
	switch activity {
	case provider.Starting:
		return job.Starting
	case provider.UsingTool:
		return job.UsingTool
	case provider.Writing:
		return job.Writing
	default:
		return job.Thinking
	}
}

// capabilityOf says how much a provider's progress tells.
func capabilityOf(abilities provider.Abilities) job.Capability {
	if abilities.Structured {
		return job.Structured
	}
	return job.ActivityOnly
}

// snapshotOf shows a job with the first page of its progress.
func snapshotOf(j job.Job) snapshot {
	s := snapshot{
		ID: j.ID, CLI: cmp.Or(j.Provider, j.Kind), Status: j.State, StartedAt: j.StartedAt.UTC(), Exited: j.State != job.Running,
		CorrelationID: cmp.Or(j.CorrelationID, j.ID), Progress: pageOf(j, 0, defaultProgressLimit),
	}
	if s.Exited {
		s.FinishedAt = new(j.FinishedAt.UTC())
	}
	switch j.State {
	case job.Completed:
		s.ExitCode = new(0)
	case job.Failed:
		s.ExitCode = new(1)
	}
	if f := j.Failure; f != nil {
		s.Error, s.ErrorCategory, s.Retryable = &f.Message, f.Category, f.Retryable
	}
	return s
}

func pageOf(j job.Job, after, limit int) progressPage {
	last := j.Progress.Last().Seq
	page := progressPage{
		Capability: cmp.Or(j.Capability, job.LifecycleOnly), LastActivityAt: j.Progress.LastActivity.UTC(),
		LastSeq: last, HighWaterSeq: last, NextAfterSeq: after, DroppedCount: last - len(j.Progress.Events), Events: []progressEvent{},
	}
	later := slices.DeleteFunc(slices.Clone(j.Progress.Events), func(e job.Event) bool { return e.Seq <= after })
	for _, event := range later[:min(limit, len(later))] {
		page.Events = append(page.Events, progressEvent{Seq: event.Seq, At: event.At.UTC(), stepWording: stepWords[event.Step]})
		page.NextAfterSeq = event.Seq
	}
	page.HasMore = page.NextAfterSeq < last
	return page
}
