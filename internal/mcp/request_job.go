package mcp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/approval"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/route"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

const requestKind = "request"

// order is the input of a request's job.
type order struct {
	Task     provider.Task
	Approval *approval.Ticket
	Prefix   string // a hash of the prompt's stable start
	Remote   bool
}

// stamps say, in every reply to a request, how it was admitted.
type stamps struct {
	Approval      *approval.Ticket `json:"approval,omitempty"`
	Routing       *route.Choice    `json:"routing,omitempty"`
	ContextDigest string           `json:"contextDigest,omitempty"`
	Prefix        string           `json:"stablePrefixHash,omitempty"`
}

type startedReply struct {
	jobReply
	stamps
}

type deferredReply struct {
	Status        string `json:"status"`
	JobID         string `json:"jobId"`
	CLI           string `json:"cli"`
	CorrelationID string `json:"correlationId"`
	Message       string `json:"message"`
	PollWith      string `json:"pollWith"`
	CollectWith   string `json:"collectWith"`
	CancelWith    string `json:"cancelWith"`
	stamps
}

type answerReply struct {
	Response      string  `json:"response"`
	CLI           string  `json:"cli"`
	Model         string  `json:"model,omitempty"`
	CorrelationID string  `json:"correlationId"`
	SessionID     string  `json:"sessionId,omitempty"`
	DurationMs    int64   `json:"durationMs"`
	ExitCode      int     `json:"exitCode"`
	RetryCount    int     `json:"retryCount"`
	InputTokens   int64   `json:"inputTokens,omitempty"`
	CachedTokens  int64   `json:"cacheReadTokens,omitempty"`
	OutputTokens  int64   `json:"outputTokens,omitempty"`
	CostUSD       float64 `json:"costUsd,omitempty"`
	stamps
}

// request starts a request as a job, and waits for it if asked to.
func (c *call) request(ctx context.Context, name string, args requestArgs, marks stamps, wait bool) (reply, error) {
	seat, err := c.seat(name)
	if err != nil {
		return reply{}, err
	}
	o, err := c.admit(ctx, seat, args, &marks)
	if err != nil {
		return reply{}, invalid(err)
	}
	// The prompt stays out of the store: a request that may have changed files is never run again by itself.
	spec := job.Spec{Kind: requestKind, Provider: seat.Name, CorrelationID: args.CorrelationID, Capability: capabilityOf(seat.Abilities), Private: true}
	j, err := job.Start(ctx, c.jobs, spec, o)
	if err != nil {
		return reply{}, err
	}
	if c.concerns(j); !wait {
		return reply{body: startedReply{jobReply{Success: true, Job: snapshotOf(j)}, marks}}, nil
	}
	if j, err = c.await(ctx, j.ID); err != nil {
		return reply{}, err
	}
	return c.answer(ctx, j, marks)
}

func (c *call) answer(ctx context.Context, j job.Job, marks stamps) (reply, error) {
	correlation := cmp.Or(j.CorrelationID, j.ID)
	if j.State == job.Running {
		return reply{body: deferredReply{
			Status: "deferred", JobID: j.ID, CLI: j.Provider, CorrelationID: correlation, Message: "The request goes on as a job. Do not send it again.",
			PollWith: "llm_job_watch", CollectWith: "llm_job_result", CancelWith: "llm_job_cancel", stamps: marks,
		}}, nil
	}
	if j.Failure != nil {
		return reply{}, j.Failure
	}
	result, err := c.jobs.Result(ctx, j.ID)
	used := result.Usage
	return reply{text: result.Text, body: answerReply{
		Response: result.Text, CLI: j.Provider, Model: result.Model, CorrelationID: correlation, SessionID: result.Session,
		DurationMs: j.FinishedAt.Sub(j.StartedAt).Milliseconds(), RetryCount: used.Calls - 1,
		InputTokens: used.InputTokens, CachedTokens: used.CachedTokens, OutputTokens: used.OutputTokens, CostUSD: used.CostUSD, stamps: marks,
	}}, err
}

// runRequest is the job's handler.
func (s *Server) runRequest(ctx context.Context, r *job.Run, o order) (job.Result, error) {
	seat, err := s.providers.Lookup(r.Provider)
	if err == nil && o.Task.Session.Store != "" {
		err = os.MkdirAll(o.Task.Session.Store, 0o700)
	}
	if err != nil {
		return job.Result{}, err
	}
	task := o.Task
	task.Activity = func(activity provider.Activity) { r.Report(stepOf(activity)) }
	if o.Approval != nil {
		approver, stop, err := approval.Serve(*o.Approval, seat, task)
		if err != nil {
			return job.Result{}, err
		}
		defer stop()
		task.Approver = approver
	}
	result, err := s.perform(ctx, seat, task)
	if o.Remote && result.Session != "" {
		err = errors.Join(err, os.WriteFile(issuedMark(task.Session.Store, result.Session), nil, 0o600))
	}
	used := result.Usage
	_ = r.Store().RecordCacheUse(context.WithoutCancel(ctx), result.Session, store.CacheUse{ // no answer is lost for want of its statistics
		Provider: seat.Name, Prefix: o.Prefix, InputTokens: used.InputTokens, CachedTokens: used.CachedTokens, OutputTokens: used.OutputTokens,
	})
	return result, classified(err)
}

// perform tries again after a passing fault only where the first attempt can have changed nothing.
func (s *Server) perform(ctx context.Context, seat provider.Seat, task provider.Task) (result job.Result, err error) {
	attempt := func(ctx context.Context) error {
		answer, err := seat.Do(ctx, task)
		answer.Usage.Calls = 1
		result = job.Result{Text: answer.Text, Model: answer.Model, Session: answer.Session, Usage: result.Usage.Plus(answer.Usage)}
		return err
	}
	if task.Access == provider.ReadOnly && !task.Session.Resumes() {
		err = s.providers.Retry(ctx, func(error) {}, attempt)
	} else {
		err = attempt(ctx)
	}
	return result, err
}

// issuedMark is the file that shows that a remote caller was given a session. A CLI that
// runs in the operator's own home could otherwise be made to resume one of the operator's.
func issuedMark(sessions, id string) string {
	return filepath.Join(sessions, "issued-"+gate.Digest(id))
}

func wasIssued(session provider.Session) bool {
	_, err := os.Stat(issuedMark(session.Store, session.ID))
	return err == nil
}
