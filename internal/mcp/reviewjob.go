package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// A review is one job, whose id is the result's, with a part for each reviewer.
const (
	reviewKind        = "review"
	kickoffCheckpoint = "kickoff"
	capturesAtOnce    = 4
)

var errRemoteUpload = refuse(forbidden, "a remote caller cannot have anything uploaded to an API provider\nhint: name CLIs only, and leave out allowApiUpload")

type reviewInput struct {
	reviewArgs
	Dir        string
	Remote     bool
	DeferJudge bool
}

// kickoff is what is known of a review before anyone has answered. For a job that joined another, it is that one's ID alone.
type kickoff struct {
	ID       string
	Evidence evidenceFacts
	Terms    gate.Terms
	Roster   []string
	LeftOut  []string
	Notices  []string
}

func seatJobID(review, reviewer string) string { return review + "-" + reviewer }

// reviewer runs review jobs.
type reviewer struct {
	server    *Server
	capturing chan struct{}
}

func (r *reviewer) run(ctx context.Context, run *job.Run, input reviewInput) (_ job.Result, err error) {
	defer func() { err = classified(err) }()
	select {
	case r.capturing <- struct{}{}:
	case <-ctx.Done():
		return job.Result{}, ctx.Err()
	}
	captured := sync.OnceFunc(func() { <-r.capturing })
	defer captured()

	repo, err := evidence.Open(ctx, input.Dir)
	if err != nil {
		return job.Result{}, err
	}
	defer repo.Close()
	round, err := r.prepare(ctx, run, repo, input)
	if err != nil {
		return job.Result{}, err
	}
	defer round.Close()
	if running, err := run.Claim(subjectOf(round, input)); err != nil {
		return job.Result{}, err
	} else if running != run.ID {
		return job.Result{}, job.Save(run, kickoffCheckpoint, kickoff{ID: running})
	}
	seats, err := r.start(ctx, run, round, input)
	if err != nil {
		return job.Result{}, err
	}
	captured()

	result, err := round.Run(ctx, func(step gate.Progress) { seats.follow(ctx, step) })
	if err != nil {
		return job.Result{}, err
	}
	_, _ = run.Claim(run.ID) // from now on a caller must not join it; at worst one gets this result
	seats.endAll(result)
	return jobResultOf(decisionOf(result), result.Usage())
}

func (r *reviewer) prepare(ctx context.Context, run *job.Run, repo *evidence.Repo, input reviewInput) (_ *review.Round, err error) {
	if input.Remote && !r.server.confines(input.Dir, repo) {
		return nil, refuse(forbidden, "the workspace's repository lies outside it\nhint: the operator has to register the repository's own folder")
	}
	request := review.Request{
		ID: run.ID, Repo: repo, Selection: evidence.Selection{Scope: input.Scope, Base: input.Base, Paths: input.Paths},
		Reviewers: input.Models, Stance: input.Stance, Focus: input.Focus, Report: input.VerificationReport,
		DeferJudge: input.DeferJudge, AllowAPIUpload: input.AllowAPIUpload, FullAccess: input.FullAccess,
	}
	if strings.TrimSpace(input.JudgeModel) != "" {
		if request.Judge, err = gate.ParseReviewer(input.JudgeModel); err != nil {
			return nil, err
		}
	}
	if request.Policy, err = review.LocalPolicy(ctx, repo); err != nil {
		return nil, err
	}
	return r.server.engine(run).Prepare(ctx, request)
}

// engine is the one that `run` uses, for the job's owner.
func (s *Server) engine(run *job.Run) *review.Engine {
	if !s.hasJobs() {
		return &review.Engine{Providers: s.providers}
	}
	return run.Store().Engine(s.providers)
}

// confines reports whether a workspace holds its whole repository. One that the operator configured may be a linked work tree.
func (s *Server) confines(workspace string, repo *evidence.Repo) bool {
	configured := slices.ContainsFunc(s.settings.Workspaces.Repos, func(f config.Folder) bool { return f.Path == workspace })
	_, inside := process.ResolveInside([]string{workspace}, repo.Root)
	return inside && (configured || s.underRoot(repo.CommonDir))
}

// subjectOf is the same for two reviews that would put the same questions to the same reviewers.
func subjectOf(round *review.Round, input reviewInput) string {
	plan, thread := round.Plan(), round.Thread()
	input.WorkingDir, input.Workspace, input.Dir = "", "", ""
	input.DeferJudge = input.DeferJudge && plan.Terms.Judge != ""
	asked, _ := json.Marshal(input) // these types always encode
	return gate.Digest(thread.Repository.Path, thread.Target, thread.Branch, plan.Identity, plan.Evidence.SHA256, plan.Terms.PolicySHA256, string(asked))
}

// start checks what only the captured change can tell, and gives each reviewer its job.
func (r *reviewer) start(ctx context.Context, run *job.Run, round *review.Round, input reviewInput) (*seatJobs, error) {
	plan := round.Plan()
	k := kickoff{ID: run.ID, Terms: plan.Terms, LeftOut: plan.LeftOut, Notices: plan.Notices}
	for _, seat := range plan.Seats {
		k.Roster = append(k.Roster, seat.Name)
	}
	if input.Remote && (slices.ContainsFunc(k.Roster, r.server.isAPI) || r.server.isAPI(plan.Terms.Judge)) {
		return nil, errRemoteUpload
	}
	var err error
	if k.Evidence, err = factsOf(ctx, round); err != nil {
		return nil, err
	}
	if err := k.Evidence.checkSize(input.MaxArtifactBytes, input.MaxPromptBytes); err != nil {
		return nil, err
	}
	seats := &seatJobs{whole: run, round: round, byName: map[string]*job.Run{}, absent: map[string]error{}, unfinished: len(k.Roster)}
	for _, planned := range plan.Seats {
		seat, _ := r.server.providers.Lookup(planned.Name) // preflight alone is no provider
		spec := job.Spec{ID: seatJobID(run.ID, planned.Name), Kind: reviewKind, Provider: planned.Name, CorrelationID: run.ID, Capability: capabilityOf(seat.Abilities)}
		if seats.byName[planned.Name], err = run.Part(spec); err != nil {
			return nil, err
		}
		if !planned.Reused {
			seats.absent[planned.Name] = seat.Installed()
		}
	}
	return seats, job.Save(run, kickoffCheckpoint, k)
}

func (s *Server) isAPI(name string) bool {
	seat, err := s.providers.Lookup(name)
	return err == nil && seat.API
}

// seatJobs keeps each reviewer's job in step with the round.
type seatJobs struct {
	whole  *job.Run
	round  *review.Round
	byName map[string]*job.Run
	absent map[string]error

	mu         sync.Mutex
	unfinished int
}

// follow leaves the last job to endAll, so that once every reviewer's job has ended, the result is stored.
// Preflight's waits too, since only the result has its findings.
func (s *seatJobs) follow(ctx context.Context, step gate.Progress) {
	if step.Finished == nil {
		s.byName[step.Reviewer].Report(stepOf(provider.Activity(step.Activity)))
		s.whole.Report(stepOf(provider.Activity(step.Activity)))
		return
	}
	s.whole.Report(job.Advancing)
	s.mu.Lock()
	s.unfinished--
	last := s.unfinished == 0
	s.mu.Unlock()
	if !last && step.Reviewer != gate.Preflight {
		s.end(*step.Finished, s.round.OpenFindings(ctx))
	}
}

func (s *seatJobs) endAll(result gate.Result) {
	for _, review := range result.Reviewers {
		s.end(review, result.Findings)
	}
}

func (s *seatJobs) end(review gate.Review, open []gate.Finding) {
	answer := answerOf(review, open)
	result, err := jobResultOf(answer, review.Usage)
	switch result.Model = review.Model; {
	case answer.Verdict != gate.Blocked:
	case s.absent[review.Name] != nil:
		err = classify(s.absent[review.Name])
	default:
		err = refuse("cli_error", "%s", review.Error)
	}
	s.byName[review.Name].End(result, err)
}

// seatAnswer is the output of a reviewer's job: what the gate has accepted from it, and not its raw text.
type seatAnswer struct {
	seatVerdict
	Findings  []gate.Finding `json:"findings"`
	Inspected []string       `json:"inspected,omitempty"`
}

func answerOf(review gate.Review, open []gate.Finding) seatAnswer {
	answer := seatAnswer{seatVerdict: verdictOf(review), Findings: []gate.Finding{}, Inspected: review.Inspected}
	for _, f := range open {
		if slices.Contains(f.Reviewers, review.Name) {
			answer.Verdict, answer.Findings = gate.ChangesRequired, append(answer.Findings, f)
		}
	}
	return answer
}

func jobResultOf[Body any](body Body, usage gate.Usage) (job.Result, error) {
	encoded, err := json.Marshal(body)
	return job.Result{Text: string(encoded), Usage: usage}, err
}
