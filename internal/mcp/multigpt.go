package mcp

import (
	"context"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/reason"
)

func addMultiGPT(s *Server) {
	reason.Handle(s.jobs, s.providers)
	addTool(s, tool{
		name: "multi_gpt_start", needsJobs: true,
		description: "Start read-only parallel reasoning on a hard problem: plan, solve, merge, judge. It takes 5-20 minutes and dozens of " +
			"model calls, so not for quick questions. Its answer is advice, never a review's verdict.",
		parameters: []parameter{
			text("prompt", "The user's request, unchanged").required(), texts("files", "Absolute paths"),
			text("model", "Of the first provider; omit unless the user names one"), choice("reasoning_effort", "Default medium", reason.Efforts...),
			integer("max_iterations", "Default 5", 1, reason.MaxIterations), integer("max_approaches", "Default 8", 1, reason.MaxApproaches),
			texts("providers", "To spread solvers over; default codex"),
			text("workingDir", "A repository whose current change to include"), text("workspace", ""),
			choice("scope", "", "auto", "branch", "uncommitted", "commit"), text("base", ""), flag("allowApiUpload", ""),
		},
	}, startMultiGPT)
	id := []parameter{text("job_id", "").required()}
	addTool(s, tool{
		name: "multi_gpt_status", needsJobs: true, parameters: id,
		description: "Progress of a Multi GPT job, then result.final_answer. Check every few minutes. It resumes a job whose process died.",
	}, onRun(reason.Resume))
	addTool(s, tool{name: "multi_gpt_cancel", description: "Cancel a Multi GPT job.", needsJobs: true, parameters: id}, onRun(reason.Cancel))
}

type multiGPTArgs struct {
	Prompt, Model, WorkingDir, Workspace, Scope, Base string

	Files, Providers []string
	Effort           string `json:"reasoning_effort"`
	Iterations       int    `json:"max_iterations"`
	Approaches       int    `json:"max_approaches"`
	AllowAPIUpload   bool
}

func startMultiGPT(ctx context.Context, c *call, args multiGPTArgs) (reply, error) {
	request, err := reason.Request{
		Prompt: args.Prompt, Providers: args.Providers, Tuning: gate.Tuning{Model: args.Model, Effort: args.Effort},
		Iterations: args.Iterations, Approaches: args.Approaches,
	}.WithDefaults()
	if err != nil {
		return reply{}, invalid(err)
	}
	for _, name := range request.Providers {
		if _, err := c.seat(name); err != nil {
			return reply{}, err
		}
	}
	if c.remote && len(args.Files) > 0 {
		return reply{}, refuse(forbidden, "a remote caller cannot name files\nhint: put their text into the prompt, or pass workspace")
	}
	if request.Files, err = reason.ReadFiles(args.Files); err != nil {
		return reply{}, invalid(err)
	}
	if request.Change, err = c.changeToReasonAbout(ctx, args); err != nil {
		return reply{}, err
	}
	status, err := reason.Start(ctx, c.jobs, request)
	c.record.Job = status.JobID
	return reply{body: status}, err
}

// changeToReasonAbout is nil unless the call asks for one: a default workspace alone attaches nothing.
func (c *call) changeToReasonAbout(ctx context.Context, args multiGPTArgs) (*reason.Change, error) {
	if strings.TrimSpace(args.WorkingDir+args.Workspace+args.Scope+args.Base) == "" {
		return nil, nil
	}
	dir, err := c.folder(ctx, args.WorkingDir, args.Workspace)
	if err == nil && dir == "" {
		err = refuse(invalidInput, "scope and base need a repository\nhint: pass workingDir or workspace")
	}
	selection := evidence.Selection{Scope: evidence.Scope(args.Scope), Base: strings.TrimSpace(args.Base)}
	return &reason.Change{Dir: dir, Selection: selection, AllowAPIUpload: args.AllowAPIUpload}, err
}

type runID struct {
	JobID string `json:"job_id"`
}

func onRun(act func(context.Context, *job.Manager, string) (reason.Status, error)) func(context.Context, *call, runID) (reply, error) {
	return func(ctx context.Context, c *call, args runID) (reply, error) {
		status, err := act(ctx, c.jobs, args.JobID)
		c.record.Job = status.JobID
		return reply{body: status}, err
	}
}
