//go:build real && linux

package mcp

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/postgres"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// installed is a path under the folder that .ci/run installs into.
func installed(path string) string {
	cache := cmp.Or(os.Getenv("REALCLI_CACHE"), os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return filepath.Join(cache, "gtwy-gate-ci", path)
}

var earlierID = regexp.MustCompile(`Earlier finding, id (\w+)`)

func TestRealTypeScriptClientAndReviewers(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		g, repo := e2e.New(t), changedRepo(t, "claude", "codex", "gemini")
		repo.Write("committed.txt", "text\n")
		repo.Git("add", "committed.txt")
		repo.Git("commit", "-m", "work")
		repo.Write("staged.txt", "text\n")
		repo.Git("add", "staged.txt")
		repo.Write("untracked.txt", "text\n")

		stopped := make(chan struct{})
		models := model.Start(t, func(r model.Request) model.Turn {
			switch earlier := earlierID.FindStringSubmatch(r.Prompt); {
			case r.Token() == "" && len(r.Results) == 0:
				return model.Turn{Text: "Some private reasoning.", Tool: "Glob", Args: `{"pattern": "private/*"}`}
			case r.Token() == "":
				select {
				case <-stopped:
				case <-t.Context().Done():
				}
				return model.Turn{Text: "auth.go:12 compares tokens in variable time."}
			case earlier != nil:
				fixed := fmt.Sprintf(`"previous":[{"id":%q,"status":"fixed","reason":"It is covered."}]`, earlier[1])
				return model.Turn{Answer: strings.Replace(model.Approve(r).Answer, `"previous":null`, fixed, 1)}
			case r.Vendor == model.OpenAI:
				return model.Reject("a.txt", "There is no regression test.")(r)
			}
			return model.Approve(r)
		})
		g.Link("node")
		for _, cli := range []realcli.CLI{realcli.Claude, realcli.Codex, realcli.Gemini} {
			g.Configure(fmt.Sprintf("[providers.%s]\npath = %q", cli.Name, cli.Path(t)))
			g.Env = append(g.Env, cli.Env(models.URL)...)
		}
		t.Cleanup(func() { killWorkers(t, g) })

		script := exec.CommandContext(t.Context(), "node", "testdata/transcript.mjs", installed("mcp"), e2e.Binary(t), repo.Dir)
		script.Env, script.Stderr = g.Env, t.Output()
		stdout, _ := script.StdoutPipe()
		check(t, script.Start())
		lines := bufio.NewScanner(stdout)
		lines.Scan()
		close(stopped)
		if lines.Scan(); lines.Text() != "done" {
			t.Error("the transcript did not reach its end")
		}
		check(t, script.Wait())
	})
}

func TestRealClaudeCodeAsTheClient(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		g, repo := e2e.New(t), changedRepo(t, "ann")
		g.Reviewer("ann", rejectLine)
		t.Cleanup(func() { killWorkers(t, g) })
		here := fmt.Sprintf(`{"workingDir": %q}`, repo.Dir)
		models := model.Start(t, func(r model.Request) model.Turn {
			if steps := []string{"mcp__gtwy__review_changes", "mcp__gtwy__review_run"}; len(r.Results) < len(steps) {
				return model.Turn{Tool: steps[len(r.Results)], Args: here}
			}
			return model.Turn{Text: strings.Join(r.Results, "\n")}
		})
		g.Link("node")
		check(t, os.Symlink(e2e.Binary(t), filepath.Join(g.Bin, "gtwy-gate")))
		claude := func(args ...string) string {
			cmd := exec.CommandContext(t.Context(), realcli.Claude.Path(t), args...)
			cmd.Dir, cmd.Env = repo.Dir, slices.Concat(g.Env, realcli.Claude.Env(models.URL), []string{"CLAUDE_CODE_TMPDIR=" + t.TempDir(), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"})
			outcome := e2e.Start(t, cmd)()
			if outcome.Exit != 0 {
				t.Fatalf("claude %q: %+v", args, outcome)
			}
			return outcome.Stdout
		}
		claude(setUpLine(t, "claude")...)
		said := claude("-p", "Review my change.", "--allowedTools", "mcp__gtwy")
		for _, want := range []string{"review-evidence.v2", "rawJobReference", changesRequired, "The line is wrong."} {
			if !strings.Contains(said, want) {
				t.Errorf("the model never saw %q:\n%s", want, said)
			}
		}
	})
}

// setUpLine returns the arguments of the manual's line that adds the server to a CLI.
func setUpLine(t *testing.T, cli string) []string {
	page, err := os.ReadFile(filepath.Join(e2e.Root(), "docs", "mcp.md"))
	check(t, err)
	line := regexp.MustCompile(`(?m)^` + cli + ` (mcp add .*)`).FindSubmatch(page)
	if line == nil {
		t.Fatalf("docs/mcp.md has no line for %s", cli)
	}
	return strings.Fields(string(line[1]))
}

func TestRealSetUpLines(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		for cli, listed := range map[realcli.CLI]string{realcli.Codex: "enabled", realcli.Gemini: "Connected"} {
			g, dir := e2e.New(t), t.TempDir()
			g.Link("node")
			check(t, os.Symlink(e2e.Binary(t), filepath.Join(g.Bin, "gtwy-gate")))
			var outcome e2e.Outcome
			for _, args := range [][]string{setUpLine(t, cli.Name), {"mcp", "list"}} {
				cmd := exec.CommandContext(t.Context(), cli.Path(t), args...)
				cmd.Dir, cmd.Env = dir, append(slices.Clone(g.Env), cli.KeyEnv+"="+cli.Vendor.Key(), "GEMINI_CLI_TRUST_WORKSPACE=true")
				outcome = e2e.Start(t, cmd)()
			}
			if said := outcome.Stdout + outcome.Stderr; !strings.Contains(said, "gtwy-gate") || !strings.Contains(said, listed) {
				t.Errorf("%s mcp list: %+v", cli.Name, outcome)
			}
		}
	})
}

// The suite's other server scenarios call tools, prompts and resources that only its own sample server has,
// or need sessions, logging, completion, subscriptions, sampling or elicitation, none of which we advertise.
var conformanceScenarios = []string{"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"}

func TestRealConformance(t *testing.T) {
	r := serveRemote(t, e2e.New(t), newIssuer(t), "")
	target, _ := url.Parse(strings.TrimSuffix(r.endpoint, "/mcp"))
	forward := httputil.NewSingleHostReverseProxy(target)
	// The suite cannot send a token. This adds one, and leaves Host and Origin as they came.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		request.Header.Set("Authorization", "Bearer "+r.token("suite", nil))
		forward.ServeHTTP(w, request)
	}))
	defer proxy.Close()
	for _, scenario := range conformanceScenarios {
		suite := exec.CommandContext(t.Context(), installed("conda/node/bin/node"), installed("mcp/node_modules/.bin/conformance"),
			"server", "--url", proxy.URL+"/mcp", "--scenario", scenario)
		suite.Dir, suite.Env = t.TempDir(), []string{}
		out, err := suite.CombinedOutput()
		if t.Logf("%s: %s", scenario, regexp.MustCompile(`Passed: .*`).Find(out)); err != nil || !regexp.MustCompile(`Passed: [1-9].* 0 failed`).Match(out) {
			t.Errorf("%s: %v\n%.5000s", scenario, err, out)
		}
	}
}

func TestRealTwoServersOnOnePostgreSQL(t *testing.T) {
	database, tokens, repo := postgres.Start(t), newIssuer(t), changedRepo(t, "rev")
	dsn := database.Database()
	script, arrived, release := held(rejectLine)
	var servers []*remote
	var reviewers []*e2e.Reviewer
	for range 2 {
		g := e2e.New(t)
		reviewers = append(reviewers, g.Reviewer("rev", script))
		g.Configure(fmt.Sprintf("[persistence]\nbackend = \"postgres\"\ndsn = %q\n%s", dsn, workspace("app", repo.Dir)))
		servers = append(servers, serveRemote(t, g, tokens, `url = "https://gate.example/mcp"`))
	}
	killLiveWorkers := func() {
		var workers string
		check(t, database.Open(dsn).QueryRow(`SELECT coalesce(string_agg(split_part(id, '-', 1), ' '), '') FROM workers
			WHERE at > extract(epoch FROM now() - interval '5 seconds') * 1e9`).Scan(&workers))
		for worker := range strings.FieldsSeq(workers) {
			pid, _ := strconv.Atoi(worker)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	t.Cleanup(killLiveWorkers)
	one, two, here := servers[0].as("ann", nil), servers[1].as("ann", nil), arguments{"workspace": "app"}
	start := func() string {
		id := one.call("review_changes", here).text("report.validationId")
		<-arrived
		return id
	}

	id := start()
	two.call("llm_job_cancel", arguments{"jobId": id}).expect(t, "success", "true")
	<-asked(t, reviewers[0], 1)[0].Done()

	id = start()
	killLiveWorkers()
	two.finished(id).expect(t, "status", "orphaned")

	id = start()
	two.call("review_changes", here).expect(t, "report.validationId", id)
	servers[1].as("bob", nil).refused("job_status", arguments{"jobId": id}, "not in the store")
	database.Stop()
	database.Resume()
	release()
	e2e.Eventually(t, "the review is decided", func() bool {
		return two.result("validation_receipt", arguments{"validationId": id}).text("structuredContent.receipt.report.decision") == changesRequired
	})
	two.call("review_run", here).expect(t, "decision", changesRequired, "reviewers.0.reused", "true")
	asked(t, reviewers[1], 0)
}
