//go:build real && linux

package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/mcp"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/mcpclient"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

// report is what one run told its user.
type report struct {
	green    bool
	decision gate.Decision
	finished []string // reviewers whose verdict it showed
	log      string
}

// entrance runs the gate once on its change. It hands started the means to kill each process that it starts.
type entrance func(started func(kill func())) report

var verdictLine = regexp.MustCompile(`(?m)^\W*(\w+): (approved|changes required)( \(reused\))? \[`)

func finishedIn(log string) (names []string) {
	for _, match := range verdictLine.FindAllStringSubmatch(log, -1) {
		names = append(names, match[1])
	}
	return names
}

func killer(cmd *exec.Cmd) func() { return func() { _ = cmd.Process.Kill() } } // it may have ended

func checkout(t *testing.T, policy string, files map[string]string) *gitrepo.Repo {
	base := buildBaseFiles()
	base[gate.PolicyFile] = policy
	repo := gitrepo.Feature(t, base)
	for path, content := range files {
		repo.Write(path, content)
	}
	return repo
}

func throughRun(t *testing.T, g *e2e.Gate, repo *gitrepo.Repo) entrance {
	return func(started func(func())) report {
		cmd := g.Command(repo.Dir, "run", "--format", "json")
		wait := e2e.Start(t, cmd)
		started(killer(cmd))
		outcome := wait()
		var result gate.Result
		_ = json.Unmarshal([]byte(outcome.Stdout), &result) // a run that failed has none
		return report{outcome.Exit == 0 || result.Decision == gate.DecisionApproved, result.Decision, finishedIn(outcome.Stderr), outcome.Stderr + outcome.Stdout}
	}
}

func throughMCP(t *testing.T, g *e2e.Gate, repo *gitrepo.Repo) entrance {
	return func(started func(func())) report {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		client := mcpclient.Start(t, g.Command(repo.Dir, "mcp"), io.Discard)
		defer client.Close()
		started(func() {
			client.Kill()
			cancel()
			for pid, command := range processes(g.Temp) {
				if strings.Contains(command, " --"+mcp.WorkerFlag) {
					_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
				}
			}
		})
		var reply struct {
			Status    string
			Decision  gate.Decision
			Reviewers []gate.Review
		}
		var text string
		for reply.Status = "running"; reply.Status == "running"; {
			var err error
			if text, err = client.Call(ctx, "review_run", fmt.Sprintf(`{"workingDir": %q}`, repo.Dir)); err != nil {
				return report{log: err.Error()}
			}
			if err := json.Unmarshal([]byte(text), &reply); err != nil {
				t.Errorf("%v: %s", err, text)
				break
			}
		}
		r := report{green: reply.Decision == gate.DecisionApproved, decision: reply.Decision, log: text}
		for _, review := range reply.Reviewers {
			if review.Error == "" {
				r.finished = append(r.finished, review.Name)
			}
		}
		return r
	}
}

// pullRequest is the change on the fake GitHub.
type pullRequest struct {
	*workflow.Repo
	pull  *fakegithub.Pull
	event fakegithub.Event // for the next run
}

func (p *pullRequest) state() string { return p.Hub.Status(p.pull.Head(), "gtwy-gate").State }

func (p *pullRequest) everFailed() bool {
	return slices.ContainsFunc(p.Hub.Statuses(p.pull.Head()), func(s fakegithub.Status) bool { return s.State == "failure" })
}

func (p *pullRequest) run(step *workflow.Step, started func(func())) (workflow.Result, report) {
	wait := step.Start()
	started(killer(step.Cmd))
	result := wait()
	green := (result.Exit == 0 && result.Decision != "UNDER_WAY") || result.Decision == string(gate.DecisionApproved)
	return result, report{green, gate.Decision(result.Decision), finishedIn(result.Stdout), result.Stdout + result.Stderr}
}

func (p *pullRequest) throughAction(started func(func())) report {
	_, r := p.run(p.Step(p.event, nil), started)
	return r
}

// throughMatrix does what the documented workflow does, which goes on to decide whichever jobs have failed.
func (p *pullRequest) throughMatrix(started func(func())) report {
	const share = "gtwy-gate-share.json"
	event := p.event
	plan, planned := p.run(p.Step(event, workflow.Inputs{"step": "plan", "slices": "2"}), started)
	if plan.Decision != "UNDER_WAY" || plan.Exit != 0 {
		return planned
	}
	outputs, uploaded := plan.Outputs(), map[string]string{"plan": plan.Cmd.Dir}
	step := func(inputs workflow.Inputs) (workflow.Result, report) {
		inputs["plan"] = outputs["plan"]
		step := p.Step(event, inputs)
		for name, workspace := range uploaded {
			folder := filepath.Join(step.Cmd.Dir, "gtwy-gate-shares", outputs["plan"], name)
			_ = os.MkdirAll(folder, 0o755)
			_ = os.Link(filepath.Join(workspace, share), filepath.Join(folder, share)) // a job that failed may have left none
		}
		return p.run(step, started)
	}
	for _, list := range []string{"parts", "seats"} {
		var jobs []struct{ Job string }
		_ = json.Unmarshal([]byte(outputs[list]), &jobs) // without jobs the decision has to block
		for _, j := range jobs {
			result, _ := step(workflow.Inputs{"step": "review", "job": j.Job, "signing-key": ""})
			uploaded[j.Job] = result.Cmd.Dir
		}
	}
	_, decided := step(workflow.Inputs{"step": "decide"})
	return decided
}

// upset makes some of GitHub's answers go wrong, before or after the request takes effect.
func (p *pullRequest) upset(random *rand.Rand) {
	requests := []string{"", "GET", "POST /statuses", "POST /issues", "PATCH", "POST /check-runs", "POST /pulls"}
	fault := fakegithub.Fault{Request: requests[random.IntN(len(requests))], Skip: random.IntN(3), Times: 1, Applied: random.IntN(2) == 0}
	switch random.IntN(3) {
	case 0:
		fault.Status = http.StatusBadGateway
	case 1:
		fault.Status, fault.Header, fault.Applied = http.StatusTooManyRequests, http.Header{"Retry-After": {"0"}}, false
	default:
		fault.Status, fault.Times = http.StatusBadRequest, 0
	}
	p.Hub.Inject(fault)
}
