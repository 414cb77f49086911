package reason

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// install makes a script the provider codex of a new installation.
type install func(testing.TB, *Script) *e2e.Gate

func asCommand(t testing.TB, script *Script) *e2e.Gate {
	g := e2e.New(t)
	g.Reviewer("codex", func(c e2e.Call) e2e.Reply {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { <-c.Done(); cancel() }()
		text, err := script.Answer(ctx, c.Prompt)
		if err != nil {
			return e2e.Reply{Stderr: "no quota: " + err.Error(), Exit: 1}
		}
		return e2e.Reply{Stdout: text}
	})
	return g
}

func readStatus(t testing.TB, outcome e2e.Outcome) (status Status) {
	t.Helper()
	if err := json.Unmarshal([]byte(outcome.Stdout), &status); err != nil {
		t.Fatalf("%v: %+v", err, outcome)
	}
	return status
}

func (c Case) checkCommand(t *testing.T, with install) {
	outcome := with(t, c.Script).Run(t.TempDir(), "reason", "--format=json", fmt.Sprint("--max-iterations=", c.Iterations), "Which is better?")
	if status := readStatus(t, outcome); status.Result != nil && outcome.Exit == 0 {
		c.Check(t, *status.Result, "")
	} else if status.Status == job.Failed && outcome.Exit == 3 && strings.Contains(c.Want, string(status.Error.Stage)+" stage") {
		c.Check(t, Result{}, status.Error.Error)
	} else {
		t.Errorf("got %+v", outcome)
	}
}

func TestTheCommandReportsAFailedRun(t *testing.T) {
	Cases()[slices.IndexFunc(Cases(), func(c Case) bool { return c.Name == "all solvers fail" })].checkCommand(t, asCommand)
}

func TestTheCommandShowsProgressAndTheAnswer(t *testing.T) {
	script := &Script{Approaches: 2, Ruling: Accept, Before: Failing(Merger, "")}
	g, repo := asCommand(t, script), gitrepo.New(t)
	repo.Write("notes.md", "the-notes")
	if dry := g.Run(repo.Dir, "reason", "--dry-run", "Why?"); dry.Stdout != "This run makes up to 105 model calls, to codex.\n" || len(script.Answered()) > 0 {
		t.Errorf("the dry run: %+v", dry)
	}
	cmd := g.Command(repo.Dir, "reason", "--file", "notes.md", "-")
	cmd.Stdin = strings.NewReader("the-question")
	outcome := e2e.Start(t, cmd)()
	want := regexp.MustCompile(`(?s)^This run makes up to 105 .*--resume \w+\n.*reason: \w+.* of at most 105 calls.*merger 1: 1 of 1 call failed: .*Done · 1 iteration`)
	if outcome.Exit != 0 || !strings.HasPrefix(outcome.Stdout, "by-organizer") || !want.MatchString(outcome.Stderr) || strings.Contains(outcome.Stderr, "by-") {
		t.Errorf("got %+v", outcome)
	}
	if solver := script.Answered(Solver)[0]; !strings.Contains(solver, "the-question") || !strings.Contains(solver, "the-notes") {
		t.Errorf("a solver got %s", solver)
	}
}

func TestAChangeComesWithTheView(t *testing.T) {
	g, repo, script := e2e.New(t), gitrepo.Feature(t, map[string]string{"old.txt": "unchanged-text\n"}), &Script{Approaches: 1}
	repo.Write("new.txt", "changed-text\n")
	g.Reviewer("codex", func(c e2e.Call) e2e.Reply {
		if seen, err := c.View("pr_read_file", `{"path":"old.txt"}`); !strings.Contains(seen, "unchanged-text") {
			t.Errorf("the %s's view: %q, %v", RoleOf(c.Prompt), seen, err)
		}
		text, _ := script.Answer(t.Context(), c.Prompt)
		return e2e.Reply{Stdout: text}
	})
	status := readStatus(t, g.Run(repo.Dir, "reason", "--change", "--format=json", "Is it sound?"))
	if status.Result.Metadata.Change == "" || !strings.Contains(script.Answered(Solver)[0], "+changed-text") {
		t.Errorf("got %+v from %s", status.Result, script.Answered(Solver))
	}

	g.Configure("[providers.hosted]\napi = 'openai'\nbase_url = 'http://127.0.0.1:1/v1'\nmodel = 'm'")
	if outcome := g.Run(repo.Dir, "reason", "--change", "--providers=hosted", "Why?"); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, "--allow-api-upload") {
		t.Errorf("an API without consent: %+v", outcome)
	}
	repo.Write(".env", "PASSWORD=hunter2hunter2\n")
	if outcome := g.Run(repo.Dir, "reason", "--change", "Why?"); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, ".env") {
		t.Errorf("a credential in the change: %+v", outcome)
	}
}

func TestReason_RedactsThePromptAndAttachedFiles(t *testing.T) {
	g, token, password := e2e.New(t), fakesecret.Token("reason"), "correct"+"horsebattery"
	reviewer := g.Reviewer(DefaultProvider, e2e.Fail("no answer"))
	repo := gitrepo.New(t)
	repo.Write(".env", "DB_PASSWORD="+password+"\n")
	g.Run(repo.Dir, "reason", "--file", ".env", "Why does "+token+" fail?")
	calls := reviewer.Take()
	if len(calls) == 0 || strings.Contains(calls[0].Prompt, token) || strings.Contains(calls[0].Prompt, password) || !strings.Contains(calls[0].Prompt, "DB_PASSWORD=") {
		t.Errorf("got %+v", calls)
	}
}

// stalled is a run of the command in which every call has ended but the merger's, which hangs.
type stalled struct {
	*e2e.Gate
	script  *Script
	id      string
	process *os.Process
	wait    func() e2e.Outcome
	hungUp  chan struct{} // closed when the merger's process has gone
}

type idWatcher chan string

func (w idWatcher) Write(p []byte) (int, error) {
	if match := regexp.MustCompile(`--resume (\w+)`).FindSubmatch(p); match != nil {
		w <- string(match[1])
	}
	return len(p), nil
}

func stall(t *testing.T, with install) stalled {
	reached := make(chan struct{})
	s := stalled{script: &Script{Approaches: 3, Ruling: Accept}, hungUp: make(chan struct{})}
	var once sync.Once
	s.script.Before = func(ctx context.Context, role Role, _ string) (err error) {
		if role == Merger {
			once.Do(func() {
				close(reached)
				<-ctx.Done()
				close(s.hungUp)
				err = errors.New("hung up")
			})
		}
		return err
	}
	s.Gate = with(t, s.script)
	cmd, ids := s.Command(t.TempDir(), "reason", "Which is better?"), make(idWatcher, 1)
	var stdout strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, ids
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.process, s.wait = cmd.Process, func() e2e.Outcome {
		_ = cmd.Wait() // the exit status tells
		return e2e.Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String()}
	}
	select {
	case <-reached:
	case <-time.After(5 * time.Minute):
		t.Fatal("no merger was called")
	}
	s.id = <-ids
	return s
}

func checkCancel(t *testing.T, with install) stalled {
	s := stall(t, with)
	if status := readStatus(t, s.Run(t.TempDir(), "reason", "--format=json", "--cancel", s.id)); status.Status != job.Canceled || status.Result != nil {
		t.Errorf("got %+v", status)
	}
	if outcome := s.wait(); outcome.Exit != 130 || outcome.Stdout != "" {
		t.Errorf("the cancelled run: %+v", outcome)
	}
	<-s.hungUp
	if outcome := s.Run(t.TempDir(), "reason", "--resume", s.id); outcome.Exit != 130 || outcome.Stdout != "" || len(s.script.Answered()) != 7 {
		t.Errorf("resuming it: %+v after %d calls", outcome, len(s.script.Answered()))
	}
	return s
}

func checkResume(t *testing.T, with install, signal os.Signal) {
	s := stall(t, with)
	if err := s.process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	s.wait()
	<-s.hungUp
	status := readStatus(t, s.Run(t.TempDir(), "reason", "--format=json", "--resume", s.id))
	answered := s.script.Answered()
	if status.Result == nil || len(answered) != 11 || status.Progress.Usage.Calls != 11 || status.Progress.Stages[1].Resumed != 3 {
		t.Errorf("%d calls: %+v", len(answered), status)
	}
}

func TestCancelFromAnotherProcess(t *testing.T) { checkCancel(t, asCommand) }

func TestResumeAfterAKill(t *testing.T) { checkResume(t, asCommand, os.Kill) }

func TestResumeAfterAnInterrupt(t *testing.T) { checkResume(t, asCommand, os.Interrupt) }

// BenchmarkCriticalPath times the whole command against the slowest chain of its calls.
// Slow solvers have quick refiners, so a pipeline that waited between them would take a fifth longer.
func BenchmarkCriticalPath(b *testing.B) {
	const unit = 200 * time.Millisecond
	solving := []time.Duration{2, 9, 4, 7, 3, 8, 5, 6}
	const critical = (5 + 12 + 6 + 5 + 4 + 3) * unit
	var mu sync.Mutex
	refining := map[string]time.Duration{} // by the solution's text
	script, way := &Script{Approaches: len(solving), Ruling: Accept}, regexp.MustCompile(`way-(\d)`)
	solution := regexp.MustCompile(`by-solver-\w+`)
	script.Before = func(_ context.Context, role Role, prompt string) error {
		latency := map[Role]time.Duration{Planner: 5, Merger: 6, Refiner: 5, Judge: 4, Organizer: 3}[role]
		mu.Lock()
		if role == Solver {
			latency = solving[way.FindStringSubmatch(prompt)[1][0]-'0']
			refining[written(role, prompt)] = min(12-latency, 19-2*latency)
		} else if text := solution.FindString(prompt); role == Refiner && text != "" {
			latency = refining[text]
		}
		mu.Unlock()
		time.Sleep(latency * unit)
		return nil
	}
	g := asCommand(b, script)
	e2e.Binary(b)
	for b.Loop() {
		if outcome := g.Run(b.TempDir(), "reason", "Which is better?"); outcome.Exit != 0 {
			b.Fatalf("%+v", outcome)
		}
	}
	b.ReportMetric(100*(float64(b.Elapsed())/float64(b.N)/float64(critical)-1), "%over-critical-path")
}
