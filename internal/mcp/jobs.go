package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
)

const (
	maxWaitMs       = 30_000
	defaultMaxChars = 200_000
)

func jobID() parameter { return text("jobId", "").required() }

func maxChars() parameter { return integer("maxChars", "Default 200000", 1, 2_000_000) }

func addJobTools(s *Server) {
	paging := []parameter{jobID(), integer("afterProgressSeq", "Only later events", 0, 0), integer("progressLimit", "", 1, job.MaxEvents)}
	addTool(s, tool{
		name: "llm_job_status", description: "A job's status and progress events.", parameters: paging, readOnly: true, needsJobs: true,
	}, func(ctx context.Context, c *call, args watchArgs) (reply, error) {
		args.WaitMs = new(0)
		return watchJob(ctx, c, args)
	})
	addTool(s, tool{
		name: "llm_job_watch", description: "Wait until a job ends or has an event after afterProgressSeq.",
		parameters: append(paging, integer("waitMs", "Default 30000", 0, maxWaitMs)), readOnly: true, needsJobs: true,
	}, watchJob)
	addTool(s, tool{
		name: "llm_job_result", description: "A job's answer, in result.stdout. It survives a restart.", readOnly: true, needsJobs: true,
		parameters: []parameter{
			jobID(), maxChars(), integer("stdoutOffsetChars", "", 0, 0), integer("stderrOffsetChars", "", 0, 0), flag("rawOutput", "Leave out parsed"),
		},
	}, jobResult)
	addTool(s, tool{
		name: "llm_job_cancel", description: "Cancel a job. Canceling a reviewer cancels its review.", parameters: []parameter{jobID()}, needsJobs: true,
	}, cancelJob)
}

type watchArgs struct {
	JobID            string
	AfterProgressSeq int
	ProgressLimit    int
	WaitMs           *int
}

type jobReply struct {
	Success bool     `json:"success"`
	Job     snapshot `json:"job"`
}

func watchJob(ctx context.Context, c *call, args watchArgs) (reply, error) {
	wait := time.Duration(*cmp.Or(args.WaitMs, new(maxWaitMs))) * time.Millisecond
	j, err := c.jobs.Wait(ctx, args.JobID, time.Now().Add(wait), func(j job.Job) bool { return j.Progress.Last().Seq > args.AfterProgressSeq })
	if err != nil {
		return reply{}, err
	}
	c.concerns(j)
	shown := snapshotOf(j)
	shown.Progress = pageOf(j, args.AfterProgressSeq, cmp.Or(args.ProgressLimit, defaultProgressLimit))
	if wait > 0 {
		c.notify(ctx, j.Progress.Events, args.AfterProgressSeq)
	}
	return reply{body: jobReply{Success: true, Job: shown}}, nil
}

type resultArgs struct {
	JobID                                          string
	MaxChars, StdoutOffsetChars, StderrOffsetChars int
	RawOutput                                      bool
}

// resultPage is a job with a page of its answer as stdout, and of its error as stderr.
type resultPage struct {
	snapshot
	Stdout            string `json:"stdout"`
	StdoutTruncated   bool   `json:"stdoutTruncated"`
	StdoutOffset      int    `json:"stdoutOffsetChars"`
	StdoutTotal       int    `json:"stdoutTotalChars"`
	StdoutNext        *int   `json:"stdoutNextOffsetChars"`
	Stderr            string `json:"stderr"`
	StderrTruncated   bool   `json:"stderrTruncated"`
	StderrOffset      int    `json:"stderrOffsetChars"`
	StderrTotal       int    `json:"stderrTotalChars"`
	StderrNext        *int   `json:"stderrNextOffsetChars"`
	ProviderSessionID string `json:"providerSessionId,omitempty"`
	Model             string `json:"model,omitempty"`
}

type parsedResult struct {
	Text    string     `json:"text"`
	Model   string     `json:"model,omitempty"`
	CostUSD float64    `json:"costUsd,omitempty"`
	Usage   gate.Usage `json:"usage"`
}

func (c *call) outcome(ctx context.Context, id string) (job.Job, job.Result, error) {
	j, err := c.jobs.Get(ctx, id)
	if err != nil {
		return j, job.Result{}, err
	}
	c.concerns(j)
	if j.State == job.Running {
		return j, job.Result{}, nil
	}
	result, err := c.jobs.Result(ctx, j.ID)
	return j, result, err
}

func resultPageOf(j job.Job, result job.Result, args resultArgs) resultPage {
	page := resultPage{snapshot: snapshotOf(j), ProviderSessionID: result.Session, Model: result.Model}
	page.Progress = pageOf(j, j.Progress.Last().Seq-1, 1) // the way there is of no use beside the result
	limit, failure := cmp.Or(args.MaxChars, defaultMaxChars), *cmp.Or(page.Error, new(""))
	page.StdoutOffset, page.StderrOffset = args.StdoutOffsetChars, args.StderrOffsetChars
	page.Stdout, page.StdoutTotal, page.StdoutNext = characters(result.Text, page.StdoutOffset, limit)
	page.Stderr, page.StderrTotal, page.StderrNext = characters(failure, page.StderrOffset, limit)
	page.StdoutTruncated, page.StderrTruncated = page.StdoutNext != nil, page.StderrNext != nil
	return page
}

// characters returns up to limit characters of text from an offset, their total, and the next offset if there are more.
func characters(text string, offset, limit int) (page string, total int, next *int) {
	start, end := len(text), len(text)
	for i := range text {
		switch total {
		case offset:
			start = i
		case offset + limit:
			end, next = i, new(total)
		}
		total++
	}
	return text[start:end], total, next
}

func jobResult(ctx context.Context, c *call, args resultArgs) (reply, error) {
	j, result, err := c.outcome(ctx, args.JobID)
	if err != nil {
		return reply{}, err
	}
	body := struct {
		Success bool          `json:"success"`
		Result  resultPage    `json:"result"`
		Parsed  *parsedResult `json:"parsed,omitempty"`
	}{Success: true, Result: resultPageOf(j, result, args)}
	if j.State == job.Completed && !args.RawOutput {
		body.Parsed = &parsedResult{Text: body.Result.Stdout, Model: result.Model, CostUSD: result.Usage.CostUSD, Usage: result.Usage}
	}
	return reply{body: body}, nil
}

func cancelJob(ctx context.Context, c *call, args struct{ JobID string }) (reply, error) {
	canceled, err := c.jobs.Cancel(ctx, args.JobID)
	if err != nil {
		return reply{}, err
	}
	j, err := c.jobs.Get(ctx, args.JobID)
	c.concerns(j)
	body := struct {
		Success bool   `json:"success"`
		JobID   string `json:"jobId"`
		Reason  string `json:"reason,omitempty"`
	}{Success: canceled, JobID: j.ID}
	if !canceled {
		body.Reason = "it had already ended as " + string(j.State)
	}
	return reply{body: body}, err
}
