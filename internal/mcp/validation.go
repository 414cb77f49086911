package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

const (
	maxRationaleBytes = 1800
	skipped           = "skipped" // the status of a seat whose program is not there
)

func addValidationTools(s *Server) {
	addTool(s, tool{
		name: "job_status", description: "The status of a job of a review.", parameters: []parameter{jobID()}, readOnly: true, needsJobs: true,
	}, func(ctx context.Context, c *call, args struct{ JobID string }) (reply, error) {
		return watchJob(ctx, c, watchArgs{JobID: args.JobID, WaitMs: new(0)})
	})
	addTool(s, tool{
		name: "job_result", description: "A reviewer's verdict and findings. With a validationId as jobId, the whole decision.",
		parameters: []parameter{jobID(), text("provider", "Whose job it is; adds normalized"), maxChars()}, readOnly: true, needsJobs: true,
	}, reviewerResult)
}

type jobReference struct {
	JobID         string `json:"jobId"`
	CorrelationID string `json:"correlationId"`
	StatusTool    string `json:"statusTool"`
	ResultTool    string `json:"resultTool"`
}

func referenceTo(j job.Job) *jobReference {
	return &jobReference{JobID: j.ID, CorrelationID: snapshotOf(j).CorrelationID, StatusTool: "job_status", ResultTool: "job_result"}
}

// normalized is one provider's outcome in brief.
type normalized struct {
	Provider  string        `json:"provider"`
	Model     *string       `json:"model"`
	Status    string        `json:"status"`
	Verdict   string        `json:"verdict"`
	Rationale string        `json:"rationale"`
	Risks     []string      `json:"risks"`
	Job       *jobReference `json:"rawJobReference"`
	Error     *string       `json:"error"`
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func normalizeAnswer(answer seatAnswer, model string) normalized {
	n := normalized{Provider: answer.Name, Model: orNull(model), Status: string(job.Completed), Verdict: string(answer.Verdict), Risks: []string{}, Error: orNull(answer.Error)}
	if answer.Verdict == gate.Blocked {
		n.Status = string(job.Failed)
	}
	for _, f := range answer.Findings {
		n.Risks = append(n.Risks, fmt.Sprintf("%s (%s, %s): %s", f.ID, f.Severity, wording.Place(f), f.Issue))
	}
	n.Rationale = plain.Shorten(strings.Join(slices.Concat(n.Risks, answer.Notes), "\n"), maxRationaleBytes)
	return n
}

// normalize takes a verdict only from a reviewer's job. Whatever another job's text says, it has only "answered".
func normalize(j job.Job, result job.Result) normalized {
	n := normalized{Model: orNull(result.Model), Verdict: string(j.State), Risks: []string{}}
	var answer seatAnswer
	switch {
	case j.Kind == reviewKind && j.Provider != "" && json.Unmarshal([]byte(result.Text), &answer) == nil && j.State != job.Canceled:
		n = normalizeAnswer(answer, result.Model)
	case j.State == job.Running:
		n.Verdict = "pending"
	case j.State == job.Completed:
		n.Verdict, n.Rationale = "answered", plain.Shorten(result.Text, maxRationaleBytes)
	}
	n.Provider, n.Status, n.Job = j.Provider, string(j.State), referenceTo(j)
	if j.Failure != nil {
		if n.Error = &j.Failure.Message; j.Failure.Category == notInstalled {
			n.Status = skipped
		}
	}
	return n
}

func reviewerResult(ctx context.Context, c *call, args struct {
	resultArgs
	Provider string
}) (reply, error) {
	j, result, err := c.outcome(ctx, args.JobID)
	if err != nil {
		return reply{}, err
	}
	body := struct {
		Success    bool        `json:"success"`
		Result     resultPage  `json:"result"`
		Normalized *normalized `json:"normalized"`
	}{Success: true, Result: resultPageOf(j, result, args.resultArgs)}
	switch name := strings.TrimSpace(args.Provider); {
	case name == "":
	case strings.EqualFold(name, j.Provider):
		body.Normalized = new(normalize(j, result))
	default:
		return reply{}, refuse(invalidInput, "job %s is %s's, not %.80q's\nhint: take jobId and provider from the same entry of report.results", j.ID, snapshotOf(j).CLI, name)
	}
	return reply{body: body}, nil
}

// kickoffReport is the report of review_changes.
type kickoffReport struct {
	Success      bool         `json:"success"`
	ValidationID string       `json:"validationId"`
	Status       string       `json:"status"`
	StartedAt    time.Time    `json:"startedAt"`
	Intent       string       `json:"intent"`
	ModelList    []string     `json:"modelList"`
	Results      []normalized `json:"results"`
	Synthesis    synthesis    `json:"synthesis"`
	Terms        gate.Terms   `json:"terms"`
	LeftOut      []string     `json:"leftOut,omitempty"`
	Notices      []string     `json:"notices,omitempty"`
	Next         string       `json:"next"`
}

func startReview(ctx context.Context, c *call, args reviewArgs) (reply, error) {
	k, err := c.kickOff(ctx, reviewInput{reviewArgs: args, DeferJudge: true})
	if err != nil {
		return reply{}, err
	}
	report := kickoffReport{
		Success: true, ValidationID: k.ID, Intent: reviewKind, ModelList: k.Roster, Terms: k.Terms, LeftOut: k.LeftOut, Notices: k.Notices,
		Synthesis: synthesis{Status: notRequested},
		Next:      "Collect each rawJobReference with job_status and job_result. Then synthesize_validation with validationId gives the decision, which alone counts.",
	}
	if k.Terms.Judge != "" {
		report.Synthesis = synthesis{Status: waitingForResults, JudgeModel: &k.Terms.Judge}
	}
	for _, name := range k.Roster {
		j, result, err := c.outcome(ctx, seatJobID(k.ID, name))
		if err != nil {
			return reply{}, err
		}
		report.Results = append(report.Results, normalize(j, result))
	}
	whole, _, err := c.outcome(ctx, k.ID)
	report.Status, report.StartedAt = string(whole.State), whole.StartedAt.UTC()
	return reply{body: struct {
		Success  bool          `json:"success"`
		Tool     string        `json:"tool"`
		Evidence evidenceFacts `json:"evidence"`
		Report   kickoffReport `json:"report"`
	}{true, c.record.Tool, k.Evidence, report}}, err
}

// undecided is the category for a review that is still running.
const undecided = "undecided"

// decided returns one of the caller's reviews, wherever it was started, or an error that says why it has no decision.
func (c *call) decided(ctx context.Context, id string) (store.Review, error) {
	j, jobErr := c.jobs.Get(ctx, id) // first, for a job stores its result before it ends
	stored, err := c.store.Review(ctx, id)
	stored.Result.Findings = gate.Unmerge(stored.Result.Findings)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return stored, err
	case jobErr != nil && !errors.Is(jobErr, job.ErrNotFound):
		return stored, jobErr
	case j.Kind != reviewKind || j.Provider != "" || j.State == job.Completed:
		return stored, refuse(notFound, "there is no review %.80q\nhint: pass the validationId of a review that you started", id)
	case j.State == job.Running:
		return stored, refuse(undecided, "review %s is still running\nhint: wait for it with llm_job_watch, with its id as jobId", j.ID)
	}
	return stored, refuse(j.Failure.Category, "review %s ended without a decision: %s\nhint: review again; answers that had arrived are reused", j.ID, j.Failure.Message)
}

// seatsOf reads each seat's outcome from a stored result. Its jobs add only what they know, while they last.
func (c *call) seatsOf(ctx context.Context, result gate.Result) []normalized {
	var seats []normalized
	for _, review := range result.Reviewers {
		n := normalizeAnswer(answerOf(review, result.Findings), review.Model)
		if j, err := c.jobs.Get(ctx, seatJobID(result.ID, review.Name)); err == nil {
			if n.Job = referenceTo(j); j.Failure != nil && j.Failure.Category == notInstalled {
				n.Status = skipped
			}
		}
		seats = append(seats, n)
	}
	return seats
}
