package mcp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

const (
	approved        = string(gate.Approved)
	changesRequired = string(gate.ChangesRequired)
	blocked         = string(gate.Blocked)
)

var rejectLine = e2e.Reject(e2e.Finding("a.txt", 1, "The line is wrong."))

// changedRepo has an uncommitted change, and a policy that requires the given reviewers.
func changedRepo(t testing.TB, reviewers ...string) *gitrepo.Repo {
	repo := gitrepo.Feature(t, map[string]string{"a.txt": "one\n", gate.PolicyFile: `reviewers = ["` + strings.Join(reviewers, `", "`) + `"]`})
	repo.Write("a.txt", "a distinctive line\n")
	return repo
}

// held is a script that waits for release before it follows then. arrived gets a value for each call.
func held(then e2e.Script) (script e2e.Script, arrived <-chan struct{}, release func()) {
	calls, released := make(chan struct{}, 1000), make(chan struct{})
	return func(c e2e.Call) e2e.Reply {
		calls <- struct{}{}
		select {
		case <-released:
		case <-c.Done():
		}
		return then(c)
	}, calls, func() { close(released) }
}

// reviewed starts a review with review_changes, waits for its reviewers, and returns its id.
func (c *client) reviewed(args arguments) string {
	c.t.Helper()
	started := c.call("review_changes", args)
	for _, id := range started.each("report.results", "rawJobReference.jobId") {
		c.finished(id)
	}
	return started.text("report.validationId")
}

func asked(t *testing.T, reviewer *e2e.Reviewer, times int) []e2e.Call {
	t.Helper()
	calls := reviewer.Take()
	if len(calls) != times {
		t.Fatalf("a reviewer was asked %d times, want %d", len(calls), times)
	}
	return calls
}

func TestTheLoopIsTwoTools(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann", "bob")
	ann, bob := g.Reviewer("ann", e2e.Approve), g.Reviewer("bob", rejectLine)
	c, here := connect(t, g), arguments{"workingDir": repo.Dir}

	first := c.call("review_run", here)
	first.expect(t, "status", "completed", "decision", changesRequired, "findings.0.issue", "The line is wrong.", "reviewers.0.verdict", approved)
	bob.Follow(func(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) })
	c.call("review_run", here).expect(t, "decision", changesRequired, "reviewers.1.reused", "true")
	asked(t, bob, 1)

	rebuttal := arguments{"validationId": first.text("validationId"), "findingId": "nope", "text": "See the caller."}
	c.refused("review_rebut", rebuttal, "no reviewer has raised")
	rebuttal["findingId"] = first.text("findings.0.id")
	c.call("review_rebut", rebuttal)
	c.call("review_run", here).expect(t, "decision", approved, "findings", "[]", "closed.0.status", "withdrawn")
	asked(t, ann, 1)
	if !strings.Contains(asked(t, bob, 1)[0].Prompt, "See the caller.") {
		t.Error("the reviewer did not get the rebuttal")
	}
	c.call("review_run", arguments{"workingDir": repo.Dir, "models": []string{"ann"}}).expect(t, "decision", string(gate.DecisionPartial))
}

func TestAReviewStartedInOneEntranceIsSeenByTheOther(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	ann := g.Reviewer("ann", rejectLine)
	c := connect(t, g)
	byRun := g.Review(repo.Dir, gate.DecisionChangesRequired)
	c.call("validation_receipt", arguments{"validationId": byRun.ID}).expect(t, "status", "minted", "receipt.report.decision", changesRequired)
	c.call("review_rebut", arguments{"validationId": byRun.ID, "findingId": byRun.Findings[0].ID, "text": "It is right."})

	ann.Follow(e2e.Approve)
	byMCP := c.call("review_run", arguments{"workingDir": repo.Dir})
	byMCP.expect(t, "decision", approved, "identity", byRun.Identity)
	g.Review(repo.Dir, gate.DecisionApproved)
	asked(t, ann, 2)
	parse([]byte(g.Run(repo.Dir, "show", byMCP.text("validationId"), "--format", "json").Stdout)).expect(t, "decision", approved)
}

func TestReviewChangesDescribesItsEvidenceExactly(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann", "preflight")
	repo.Write("new.txt", "untracked\n")
	ann := g.Reviewer("ann", e2e.Approve)
	c := connect(t, g)
	c.refused("review_changes", arguments{"workingDir": repo.Dir, "maxArtifactBytes": 1024}, "maxArtifactBytes").expect(t, "errorCategory", "artifact_too_large")
	c.refused("review_changes", arguments{"workingDir": repo.Dir, "maxPromptBytes": 1024}, "maxPromptBytes")

	started := c.call("review_changes", arguments{"workingDir": repo.Dir, "scope": "AUTO"})
	c.finished(started.text("report.validationId"))
	artifact, prompt := g.Run(repo.Dir, "evidence").Stdout, asked(t, ann, 1)[0].Prompt
	started.at("evidence").expect(t,
		"sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(artifact))), "byteLength", strconv.Itoa(len(artifact)),
		"promptSha256", fmt.Sprintf("%x", sha256.Sum256([]byte(prompt))), "promptByteLength", strconv.Itoa(len(prompt)),
		"resolvedMode", "uncommitted", "workingTreeIncluded", "true",
		"files", `[{"path":"a.txt","source":"tracked"},{"path":"new.txt","source":"untracked"}]`)
	preflight := started.text("report.results.1.rawJobReference.jobId")
	c.call("job_result", arguments{"jobId": preflight, "provider": "preflight"}).expect(t, "normalized.verdict", approved)
	c.refused("job_result", arguments{"jobId": preflight, "provider": "ann"}, "is preflight's")
}

func TestReviewRefusals(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	ann := g.Reviewer("ann", e2e.Approve)
	g.Configure("[providers.hosted]\napi = \"openai\"\nbase_url = \"http://127.0.0.1:1/v1\"\nmodel = \"m\"")
	c := connect(t, g)
	for want, args := range map[string]arguments{
		"no repository is named": {},
		"relative path":          {"workingDir": "."},
		"is not a folder":        {"workingDir": repo.Path("a.txt")},
		"git repository":         {"workingDir": t.TempDir()},
		"no workspace":           {"workspace": "nope"},
		`did you mean "branch"`:  {"workingDir": repo.Dir, "scope": "brnch"},
		"names no commit":        {"workingDir": repo.Dir, "base": "nope"},
		"unknown reviewer":       {"workingDir": repo.Dir, "models": []string{"anne"}},
		"allowApiUpload":         {"workingDir": repo.Dir, "judgeModel": "hosted"},
		"no time limit":          {"workingDir": repo.Dir, "timeoutMs": 1},
		`did you mean "models"`:  {"workingDir": repo.Dir, "modles": []string{"ann"}},
	} {
		c.refused("review_changes", args, want)
	}
	asked(t, ann, 0)
}

func TestAnUnavailableSeatIsSkippedAndBlocks(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann", "bob", "codex")
	g.Reviewer("ann", e2e.Approve)
	g.Reviewer("bob", e2e.Fail("the exact words"))
	c := connect(t, g)
	id := c.reviewed(arguments{"workingDir": repo.Dir})
	got := c.call("synthesize_validation", arguments{"validationId": id, "providerResults": []arguments{{"provider": "codex", "status": "completed"}}})
	got.expect(t, "review.decision", blocked, "synthesis.status", "not_requested",
		"providerResults.1.status", "failed", "providerResults.2.status", "skipped", "providerResults.2.verdict", blocked)
	if result := c.call("job_result", arguments{"jobId": id + "-bob", "provider": "bob"}); !strings.Contains(result.text("normalized.error"), "the exact words") {
		t.Errorf("got %s", result)
	}
}

func TestASlowReviewDefersAndIsJoined(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	script, arrived, release := held(e2e.Approve)
	ann := g.Reviewer("ann", script)
	g.Configure("[mcp]\ndefer_after = \"20ms\"")
	c, here := connect(t, g), arguments{"workingDir": repo.Dir}
	first := c.call("review_run", here)
	first.expect(t, "status", "running", "decision", "null")
	id := first.text("validationId")
	<-arrived
	c.kill()

	c = connect(t, g)
	c.call("review_run", here).expect(t, "status", "running", "validationId", id)
	c.call("synthesize_validation", arguments{"validationId": id}).expect(t, "synthesis.status", waitingForResults)
	c.call("validation_receipt", arguments{"validationId": id}).expect(t, "status", "pending")
	release()
	c.finished(id)
	parse([]byte(c.call("job_result", arguments{"jobId": id}).text("result.stdout"))).expect(t, "decision", approved)
	asked(t, ann, 1)
}

func TestAnInterruptedReviewIsNoApprovalAndKeepsWhatArrived(t *testing.T) {
	t.Parallel()
	for state, interrupt := range map[string]func(*client, *e2e.Gate, string){
		"canceled": func(c *client, _ *e2e.Gate, id string) { c.call("llm_job_cancel", arguments{"jobId": id + "-bob"}) },
		"orphaned": func(c *client, g *e2e.Gate, _ string) { killWorkers(c.t, g) },
	} {
		t.Run(state, func(t *testing.T) {
			g, repo := e2e.New(t), changedRepo(t, "ann", "bob")
			script, arrived, _ := held(e2e.Approve)
			ann, bob := g.Reviewer("ann", e2e.Approve), g.Reviewer("bob", script)
			c, other := connect(t, g), connect(t, g)
			id := c.call("review_changes", arguments{"workingDir": repo.Dir}).text("report.validationId")
			c.finished(id+"-ann").expect(t, "status", "completed")
			<-arrived
			interrupt(other, g, id)
			c.finished(id).expect(t, "status", state)
			<-asked(t, bob, 1)[0].Done()
			c.call("job_result", arguments{"jobId": id + "-bob", "provider": "bob"}).expect(t, "normalized.verdict", state)
			c.refused("validation_receipt", arguments{"validationId": id}, "without a decision")

			bob.Follow(e2e.Approve)
			c.call("review_run", arguments{"workingDir": repo.Dir}).expect(t, "decision", approved)
			asked(t, ann, 1)
		})
	}
}

func TestTwentyCallersStartOneJudge(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	g.Reviewer("ann", rejectLine)
	script, arrived, release := held(func(e2e.Call) e2e.Reply { return e2e.Reply{Stdout: `{"groups": [], "summary": "One defect."}`} })
	judge := g.Reviewer("judge", script)
	servers := []*client{connect(t, g), connect(t, g), connect(t, g), connect(t, g)}
	c := servers[0]
	id := c.reviewed(arguments{"workingDir": repo.Dir, "judgeModel": "judge"})
	c.call("validation_receipt", arguments{"validationId": id}).expect(t, "status", "pending")
	c.refused("synthesize_validation", arguments{"validationId": id, "judgeModel": "ann"}, "planned judge")
	c.refused("synthesize_validation", arguments{"validationId": id, "workingDir": changedRepo(t).Dir}, "another repository")

	var racers sync.WaitGroup
	args := arguments{"validationId": id, "workingDir": repo.Dir, "question": "the caller's question"}
	for i := range 20 {
		racers.Go(func() {
			servers[i%len(servers)].result("synthesize_validation", args).expect(t, "structuredContent.synthesis.rawJobReference.jobId", id+".judge")
		})
	}
	racers.Wait()
	<-arrived
	release()
	c.finished(id+".judge").expect(t, "status", "completed")
	c.call("synthesize_validation", args).expect(t, "synthesis.status", "completed", "review.judge.summary", "One defect.", "review.decision", changesRequired)
	if prompt := asked(t, judge, 1)[0].Prompt; !strings.Contains(prompt, "The line is wrong.") || strings.Contains(prompt, "caller's question") {
		t.Errorf("the judge got:\n%s", prompt)
	}
	c.call("validation_receipt", arguments{"validationId": id}).expect(t, "status", "minted", "receipt.report.synthesis.summary", "One defect.")
}

func TestGeneralSynthesisNeedsAQuestionAndEndedResults(t *testing.T) {
	t.Parallel()
	g := e2e.New(t)
	judge := g.Reviewer("codex", func(e2e.Call) e2e.Reply { return e2e.Reply{Stdout: "verdict: " + approved} })
	c := connect(t, g)
	results := []arguments{{"provider": "ann", "status": "running", "rationale": "Use a queue."}}
	c.refused("synthesize_validation", arguments{"providerResults": results}, "both question and providerResults")
	args := arguments{"question": "Which design?", "providerResults": results}
	c.refused("synthesize_validation", args, "has not ended")
	results[0]["status"] = "completed"
	id := c.call("synthesize_validation", args).text("synthesis.rawJobReference.jobId")
	c.finished(id)
	c.call("job_result", arguments{"jobId": id, "provider": "codex"}).expect(t, "normalized.verdict", "answered")
	if prompt := asked(t, judge, 1)[0].Prompt; !strings.Contains(prompt, "Which design?") || !strings.Contains(prompt, "Use a queue.") {
		t.Errorf("the judge got:\n%s", prompt)
	}
}

func TestTheAttestationVerifies(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	repo.Commit("work")
	g.Reviewer("ann", e2e.Approve)
	c := connect(t, g)
	args := arguments{"validationId": c.reviewed(arguments{"workingDir": repo.Dir})}
	c.call("validation_receipt", args).expect(t, "signed", "false")
	g.Run(repo.Dir, "key", "new")
	minted := c.call("validation_receipt", args)
	minted.expect(t, "signed", "true", "receipt.canonicalSha256", fmt.Sprintf("%x", sha256.Sum256([]byte(minted.text("receipt.report")))))
	file := filepath.Join(t.TempDir(), "receipt.json")
	if err := os.WriteFile(file, []byte(minted.text("attestation")), 0o600); err != nil {
		t.Fatal(err)
	}
	if outcome := g.Run(repo.Dir, "verify", file); outcome.Exit != 0 {
		t.Errorf("verify: %+v", outcome)
	}
}

func TestProgressAndTheFlightRecorderHoldNoContent(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	g.Reviewer("ann", func(c e2e.Call) e2e.Reply {
		_, _ = c.View("pr_read", `{"path": "a.txt"}`)
		return rejectLine(c)
	})
	c := connect(t, g)
	id := c.call("review_run", arguments{"workingDir": repo.Dir, "focus": "a distinctive focus"}).text("validationId")
	first := c.call("llm_job_status", arguments{"jobId": id + "-ann", "progressLimit": 1})
	first.expect(t, "job.progress.nextAfterSeq", "1", "job.progress.hasMore", "true")
	rest := c.call("llm_job_watch", arguments{"jobId": id + "-ann", "afterProgressSeq": 1})
	rest.expect(t, "job.progress.events.0.seq", "2", "job.progress.hasMore", "false")

	var notified string
	e2e.Eventually(t, "the watch's last event is notified", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		notified = fmt.Sprint(c.progress)
		return strings.Contains(notified, fmt.Sprintf(`"completed: Completed","progress":%s,"progressToken":"llm_job_watch"`, rest.text("job.progress.lastSeq")))
	})
	calls := g.Run(repo.Dir, "log", "--calls", "--format", "json").Stdout
	if !slices.Contains(document{arguments{"all": parse([]byte(calls)).value}}.each("all", "job"), id) {
		t.Errorf("the review is not in the flight recorder: %s", calls)
	}
	for _, private := range []string{"distinctive", "a.txt", "pr_read", "wrong", repo.Dir} {
		if shown := rest.String() + notified + calls; strings.Contains(shown, private) {
			t.Errorf("%q shows in %s", private, shown)
		}
	}
}

func TestFullAccessAndTheReportReachTheEngine(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	ann := g.Reviewer("ann", e2e.Approve)
	id := connect(t, g).call("review_run", arguments{"workingDir": repo.Dir, "fullAccess": true, "verificationReport": "42 tests pass"}).text("validationId")
	parse([]byte(g.Run(repo.Dir, "show", id, "--format", "json").Stdout)).expect(t, "terms.full_access", "true")
	if !strings.Contains(asked(t, ann, 1)[0].Prompt, "42 tests pass") {
		t.Error("the reviewer did not get the report")
	}
}
