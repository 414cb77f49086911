package mcp

import (
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// reasoner plays every stage of a run with one approach. While stall is set, the organizer hangs and reports it.
func reasoner(stall *atomic.Bool, stalled chan<- e2e.Call) e2e.Script {
	return func(c e2e.Call) e2e.Reply {
		switch {
		case strings.Contains(c.Prompt, "# Your stage: planner"):
			return e2e.Reply{Stdout: `{"core_question":"Why?","approaches":[{"name":"one"}]}`}
		case !strings.Contains(c.Prompt, "# Your stage: organizer"):
			return e2e.Reply{Stdout: "inner-reasoning"}
		case stall.Load():
			stalled <- c
			return e2e.Hang(c)
		}
		return e2e.Reply{Stdout: "Because."}
	}
}

func TestMultiGPTResumesInAnotherServer(t *testing.T) {
	g, stall, stalled := e2e.New(t), new(atomic.Bool), make(chan e2e.Call, 1)
	stall.Store(true)
	codex := g.Reviewer("codex", reasoner(stall, stalled))
	repo := gitrepo.Feature(t, map[string]string{"notes.md": "the-notes"})
	repo.Write("new.txt", "the-change\n")
	first := connect(t, g)
	started := first.call("multi_gpt_start", arguments{"prompt": "Why?", "files": []string{repo.Path("notes.md")}, "workingDir": repo.Dir})
	started.expect(t, "ok", "true", "status", "running", "reasoning_effort", "medium", "max_iterations", "5", "file_count", "1", "progress.max_calls", "105")
	id := arguments{"job_id": started.text("job_id")}
	<-stalled
	running := first.call("multi_gpt_status", id)
	running.expect(t, "status", "running", "result", "null", "progress.usage.calls", "4", "progress.stage_summary.4.stage", "organizer")
	if prompt := codex.Take()[0].Prompt; !strings.Contains(prompt, "the-notes") || !strings.Contains(prompt, "+the-change") {
		t.Errorf("the planner got %s", prompt)
	}
	first.kill()
	killWorkers(t, g)
	stall.Store(false)

	second := connect(t, g)
	second.call("multi_gpt_status", id)
	second.finished(started.text("job_id"))
	done := second.call("multi_gpt_cancel", id)
	done.expect(t, "status", "completed", "result.final_answer", "Because.", "result.metadata.planner.approach_count", "1")
	if calls := len(codex.Take()); calls != 1 || strings.Contains(running.String()+done.String(), "inner-reasoning") {
		t.Errorf("%d more calls, and %s", calls, done)
	}
}

func TestMultiGPTIsCanceledFromAnotherServer(t *testing.T) {
	g, stall, stalled := e2e.New(t), new(atomic.Bool), make(chan e2e.Call, 1)
	stall.Store(true)
	g.Reviewer("codex", reasoner(stall, stalled))
	id := arguments{"job_id": connect(t, g).call("multi_gpt_start", arguments{"prompt": "Why?"}).text("job_id")}
	organizer, other := <-stalled, connect(t, g)
	other.call("multi_gpt_cancel", id).expect(t, "status", "canceled", "result", "null")
	<-organizer.Done()
	if status := other.call("multi_gpt_status", id); status.text("canceled_at") == "null" || status.text("result") != "null" {
		t.Errorf("got %s", status)
	}
	other.call("llm_job_result", arguments{"jobId": id["job_id"]}).expect(t, "result.stdout", "")
}

func TestMultiGPTRefusesAtTheStart(t *testing.T) {
	g := e2e.New(t)
	codex := g.Reviewer("codex", e2e.Hang)
	c := connect(t, g)
	for want, args := range map[string]arguments{
		"files that exist":        {"files": []string{filepath.Join(t.TempDir(), "missing")}},
		"from 1 to 10":            {"max_iterations": 11},
		"reasoning_effort":        {"reasoning_effort": "ultra"},
		"claude is not installed": {"providers": []string{"codex", "claude"}},
		"need a repository":       {"scope": "auto"},
		"git repository":          {"workingDir": t.TempDir()},
	} {
		args["prompt"] = "Why?"
		c.refused("multi_gpt_start", args, want)
	}
	if len(codex.Take()) > 0 {
		t.Error("a model was called")
	}
	c.refused("multi_gpt_status", arguments{"job_id": "unknown"}, "not in the store")
	request := c.call("codex_request_async", arguments{"prompt": "Hello"}).text("job.id")
	c.refused("multi_gpt_cancel", arguments{"job_id": request}, "not a Multi GPT run")
}
