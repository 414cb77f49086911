package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

const maxSizeLimit = 1 << 30

func folderParameters() []parameter {
	return []parameter{text("workingDir", "Absolute path in the repository"), text("workspace", "Or a workspace's alias")}
}

func validationID() parameter { return text("validationId", "") }

func addReviewTools(s *Server) {
	job.Handle(s.jobs, reviewKind, (&reviewer{server: s, capturing: make(chan struct{}, capturesAtOnce)}).run)
	change := append(folderParameters(),
		choice("scope", "Default auto", string(evidence.Auto), string(evidence.Branch), string(evidence.Uncommitted), string(evidence.Commit)),
		text("base", "Ref to compare with, instead of the default branch"),
		texts("paths", "Only these files or folders, from the root; makes the review partial"),
		choice("stance", "", string(gate.Standard), string(gate.Adversarial)),
		text("focus", "Where to look hardest"),
		texts("models", "Reviewers, such as claude or codex. Default: the policy's roster"),
		text("judgeModel", "Reviewer that merges and ranks the findings"),
		text("verificationReport", "Output of the build and tests"),
		flag("allowApiUpload", "The user consents to API reviewers"),
		flag("fullAccess", "Only if the user asks: reviewers use their own tools, unconfined"),
	)
	refused := map[string]string{
		"trustCursorWorkspace": "leave it out: Cursor reviews a snapshot and needs no trust",
		"model":                "name reviewers in models; policy or config.toml chooses each one's model",
		"timeoutMs":            "leave it out: a review has no time limit",
	}
	addTool(s, tool{
		name: "review_run", reviews: true, parameters: change, refused: refused,
		description: "Review the current change with every required reviewer, and return the decision with its findings. " +
			"Only APPROVED_UNCONDITIONALLY passes. While status is running, repeat the same call: nothing is paid twice.",
	}, runReview)
	addTool(s, tool{
		name: rebutTool, needsJobs: true,
		description: "Dispute a finding, with evidence that its reviewer can check. It is heard at the next review_run.",
		parameters:  []parameter{validationID().required(), text("findingId", "").required(), text("text", "").required()},
	}, rebutFinding)
	addTool(s, tool{
		name: "review_changes", reviews: true, refused: refused, needsJobs: true,
		description: "Start what review_run does, and return at once with the evidence and a job for each reviewer.",
		parameters: slices.Concat(change, []parameter{
			integer("maxArtifactBytes", "Refuse a larger change", 1024, maxSizeLimit), integer("maxPromptBytes", "Likewise", 1024, maxSizeLimit),
		}),
	}, startReview)
	addValidationTools(s)
	addSynthesisTool(s)
	addReceiptTool(s)
}

type reviewArgs struct {
	WorkingDir, Workspace            string
	Scope                            evidence.Scope
	Stance                           gate.Stance
	Base, Focus                      string
	JudgeModel, VerificationReport   string
	Paths, Models                    []string
	AllowAPIUpload, FullAccess       bool
	MaxArtifactBytes, MaxPromptBytes int
}

// kickOff starts a review, or joins the one that is running on the same bytes and terms, and returns once its reviewers have started.
func (c *call) kickOff(ctx context.Context, input reviewInput) (k kickoff, err error) {
	if input.Dir, err = c.folder(ctx, input.WorkingDir, input.Workspace); err != nil {
		return k, err
	}
	switch input.Remote = c.remote; {
	case input.Dir == "":
		return k, refuse(invalidInput, "no repository is named\nhint: pass workingDir with its absolute path, or a workspace")
	case c.remote && input.AllowAPIUpload:
		return k, errRemoteUpload
	case c.remote && input.FullAccess:
		return k, refuse(forbidden, "a remote caller cannot grant full access\nhint: leave fullAccess out")
	}
	j, err := job.Start(ctx, c.jobs, job.Spec{Kind: reviewKind, Capability: job.Structured}, input)
	if err != nil {
		return k, err
	}
	if k, err = c.awaitKickoff(ctx, j.ID); err == nil && k.ID != j.ID {
		return c.awaitKickoff(ctx, k.ID)
	}
	if err != nil {
		_, _ = c.jobs.Cancel(context.WithoutCancel(ctx), j.ID) // nobody has its id; the first error is the one to report
	}
	return k, err
}

func (c *call) awaitKickoff(ctx context.Context, id string) (k kickoff, err error) {
	var found bool
	j, waitErr := c.jobs.Wait(ctx, id, time.Time{}, func(j job.Job) bool {
		c.concerns(j)
		k, found, err = job.Checkpoint[kickoff](ctx, c.jobs, id, kickoffCheckpoint)
		return found || err != nil
	})
	switch {
	case waitErr != nil:
		return k, waitErr
	case !found && j.Failure != nil:
		return k, j.Failure
	}
	return k, err
}

// decision is a gate.Result as far as an agent needs it to go on.
type decision struct {
	Success      bool            `json:"success"`
	Status       job.State       `json:"status"`
	ValidationID string          `json:"validationId"`
	Decision     gate.Decision   `json:"decision,omitempty"`
	Identity     string          `json:"identity,omitempty"`
	Change       gate.Change     `json:"change,omitzero"`
	Round        int             `json:"round,omitempty"`
	Reviewers    []seatVerdict   `json:"reviewers,omitempty"`
	Findings     []gate.Finding  `json:"findings,omitzero"`
	Closed       []gate.Finding  `json:"closed,omitempty"`
	Judge        *gate.Judgement `json:"judge,omitempty"`
	NotShown     []gate.File     `json:"notShown,omitempty"`
	LeftOut      []string        `json:"leftOut,omitempty"`
	Notices      []string        `json:"notices,omitempty"`
	Usage        gate.Usage      `json:"usage,omitzero"`
	Next         string          `json:"next,omitempty"`
}

type seatVerdict struct {
	Name    string       `json:"name"`
	Verdict gate.Verdict `json:"verdict"`
	Error   string       `json:"error,omitempty"`
	Reused  bool         `json:"reused"`
	Notes   []string     `json:"notes,omitempty"`
}

func verdictOf(r gate.Review) seatVerdict {
	return seatVerdict{Name: r.Name, Verdict: wording.Standing(r), Error: r.Error, Reused: r.Reused, Notes: r.Notes}
}

func decisionOf(r gate.Result) decision {
	d := decision{
		Success: true, Status: job.Completed, ValidationID: r.ID, Decision: r.Decision, Identity: r.Identity, Change: r.Change, Round: r.Round,
		Findings: append([]gate.Finding{}, r.Findings...), Closed: r.Closed, Judge: r.Judge, NotShown: wording.Hidden(r.Evidence),
		LeftOut: r.LeftOut, Notices: r.Notices, Usage: r.Usage(), Next: wording.NextStep(r, rebutTool),
	}
	for _, review := range r.Reviewers {
		d.Reviewers = append(d.Reviewers, verdictOf(review))
	}
	return d
}

const rebutTool = "review_rebut"

func runReview(ctx context.Context, c *call, args reviewArgs) (reply, error) {
	k, err := c.kickOff(ctx, reviewInput{reviewArgs: args})
	if err != nil {
		return reply{}, err
	}
	j, err := c.await(ctx, k.ID)
	switch {
	case err != nil:
		return reply{}, err
	case j.Failure != nil:
		return reply{}, j.Failure
	case j.State == job.Running:
		return reply{body: decision{
			Success: true, Status: job.Running, ValidationID: k.ID,
			Next: "There is no decision yet. Call review_run again with the same arguments, and change no file meanwhile.",
		}}, nil
	}
	result, err := c.jobs.Result(ctx, k.ID)
	return reply{body: json.RawMessage(result.Text)}, err
}

func rebutFinding(ctx context.Context, c *call, args struct{ ValidationID, FindingID, Text string }) (reply, error) {
	stored, err := c.decided(ctx, args.ValidationID)
	if err != nil {
		return reply{}, err
	}
	c.record.Job = stored.Result.ID
	if err := c.store.Rebut(ctx, stored.Thread, stored.Result.Identity, gate.Rebuttal{Finding: args.FindingID, Text: args.Text}); err != nil {
		return reply{}, err
	}
	return reply{body: struct {
		Success bool   `json:"success"`
		Next    string `json:"next"`
	}{true, "Call review_run again. The finding stays open until its reviewer withdraws it."}}, nil
}
