// Package workflow runs the real `gtwy-gate action` against the fake GitHub, as a job's step.
package workflow

import (
	"crypto/ed25519"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

// Inputs are a step's inputs, by their names in action.yml.
type Inputs map[string]string

// Repo is a repository whose workflow has the gate, with a signing key.
type Repo struct {
	Hub    *fakegithub.Server
	Gate   *e2e.Gate // define reviewers here; its configuration becomes the config input
	Key    ed25519.PrivateKey
	Inputs Inputs // of every step

	t testing.TB
}

// New returns a repository with no policy and no reviewers.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Hub: fakegithub.New(t), Gate: e2e.New(t), Key: receipt.NewKey(), t: t}
	r.Inputs = Inputs{"signing-key": receipt.EncodeKey(r.Key)}
	return r
}

// Policy commits a policy to main.
func (r *Repo) Policy(toml string) { r.Hub.Commit("main", fakegithub.Files{gate.PolicyFile: toml}) }

// Open commits files to the pull request's branch, "feature" by default, and opens it.
func (r *Repo) Open(pull fakegithub.Pull, files fakegithub.Files) *fakegithub.Pull {
	if pull.Branch == "" {
		pull.Branch = "feature"
	}
	r.Hub.Commit(pull.Branch, files)
	return r.Hub.Open(pull)
}

// Step is the gate's step in one job. Change Cmd before Start; signal Cmd.Process after it.
type Step struct {
	*fakegithub.Job
	Cmd *exec.Cmd

	repo *Repo
}

// Step prepares a step for an event. The given inputs, which may be nil, replace the repository's.
func (r *Repo) Step(event fakegithub.Event, inputs Inputs) *Step {
	r.t.Helper()
	job := r.Hub.Job(event)
	all := Inputs{"config": r.Gate.Config()}
	maps.Copy(all, r.Inputs)
	maps.Copy(all, inputs)
	for name, value := range all {
		job.Env["INPUT_"+strings.ToUpper(name)] = value
	}
	cmd := r.Gate.Command(job.Env["GITHUB_WORKSPACE"], "action")
	cmd.Env = append(cmd.Env, job.Environ()...)
	return &Step{job, cmd, r}
}

// Result is a step that has ended.
type Result struct {
	*Step
	e2e.Outcome
	Decision string // the output
}

// Start starts the step, and returns the function that waits for it.
func (s *Step) Start() (wait func() Result) {
	s.repo.t.Helper()
	ended := e2e.Start(s.repo.t, s.Cmd)
	return func() Result {
		outcome := ended()
		return Result{s, outcome, s.Outputs()["decision"]}
	}
}

// Run runs the step for an event, and fails the test unless it ends with the wanted decision.
func (r *Repo) Run(event fakegithub.Event, want string) Result {
	r.t.Helper()
	return r.Step(event, nil).Run(want)
}

// Run is [Repo.Run] for a prepared step.
func (s *Step) Run(want string) Result {
	s.repo.t.Helper()
	result := s.Start()()
	if result.Decision != want {
		s.repo.t.Fatalf("want %s, got %q and exit %d\n%.6000s\n%s", want, result.Decision, result.Exit, result.Stdout, result.Stderr)
	}
	return result
}

// Receipt returns the step's receipt, and fails the test unless the repository's key has signed it.
func (r Result) Receipt() gate.Receipt {
	t := r.repo.t
	t.Helper()
	file, err := os.ReadFile(r.Outputs()["receipt"])
	if err != nil {
		t.Fatal(err)
	}
	statement, err := receipt.Open(file, receipt.Public(r.repo.Key))
	if err != nil {
		t.Fatal(err)
	}
	return statement.Predicate
}
