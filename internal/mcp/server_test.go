package mcp

import (
	"encoding/json"
	goflag "flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

var update = goflag.Bool("update", false, "rewrite the snapshots of the tools' schemas")

// maxToolListBytes is what every agent pays in context for this server.
const maxToolListBytes = 32_000

func TestToolSchemasMatchTheirSnapshots(t *testing.T) {
	t.Parallel()
	g := e2e.New(t)
	listed := connect(t, g).send("tools/list", arguments{})
	if size := len(listed.String()); size > maxToolListBytes {
		t.Errorf("tools/list has %d bytes", size)
	}
	g.Configure(fmt.Sprintf("[[workspaces.allowed_roots]]\nalias = \"src\"\npath = %q", t.TempDir()))
	remotely := serveRemote(t, g, newIssuer(t), "").as("ann", nil).send("tools/list", arguments{})

	got, want := map[string]string{}, map[string]string{}
	for _, list := range []document{remotely, listed} {
		for i, name := range list.each("result.tools", "name") {
			schema, _ := json.MarshalIndent(list.at(fmt.Sprint("result.tools.", i)).value, "", "  ")
			got[filepath.Join("testdata", "tools", name+".json")] = string(schema) + "\n"
		}
	}
	if *update {
		check(t, os.RemoveAll("testdata/tools"))
		check(t, os.MkdirAll("testdata/tools", 0o750))
		for file, schema := range got {
			check(t, os.WriteFile(file, []byte(schema), 0o600))
		}
	}
	files, _ := filepath.Glob("testdata/tools/*")
	for _, file := range files {
		schema, err := os.ReadFile(file)
		check(t, err)
		want[file] = string(schema)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\nhint: if that is meant, run: go test ./internal/mcp -run Snapshots -update", diff)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	t.Parallel()
	c := connect(t, e2e.New(t))
	for want, args := range map[string]arguments{
		"jobId is missing":            nil,
		"jobId is empty":              {"jobId": " "},
		"give a JSON string":          {"jobId": 7},
		"give a JSON integer":         {"jobId": "a", "waitMs": 1.5},
		"from 0 to 30000":             {"jobId": "a", "waitMs": 30_001},
		`"timeout" is not supported`:  {"jobId": "a", "timeout": 1},
		`job "a" is not in the store`: {"jobId": "a", "waitMs": nil},
	} {
		c.refused("llm_job_watch", args, want, "\nhint: ")
	}
}

func TestAResultIsReadInPagesOfCharacters(t *testing.T) {
	t.Parallel()
	g := e2e.New(t)
	g.Reviewer("codex", func(e2e.Call) e2e.Reply { return e2e.Reply{Stdout: "añb🙂c"} })
	c := connect(t, g)
	id := c.call("synthesize_validation", aQuestion("?")).text("synthesis.rawJobReference.jobId")
	c.finished(id)
	for offset, want := range map[int][2]string{0: {"añ", "2"}, 2: {"b🙂", "4"}, 3: {"🙂c", "null"}, 9: {"", "null"}} {
		c.call("llm_job_result", arguments{"jobId": id, "maxChars": 2, "stdoutOffsetChars": offset}).
			expect(t, "result.stdout", want[0], "result.stdoutNextOffsetChars", want[1], "result.stdoutTotalChars", "5")
	}
	c.call("llm_job_cancel", arguments{"jobId": id}).expect(t, "success", "false", "reason", "it had already ended as completed")
}

// aQuestion is the arguments of a synthesis, which is the least that starts a job.
func aQuestion(question string) arguments {
	return arguments{"question": question, "providerResults": []arguments{{"status": "completed"}}}
}

func TestTwoHundredJobsAtOnceLoseNone(t *testing.T) {
	t.Parallel()
	g := e2e.New(t)
	script, _, release := held(func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: c.Prompt} })
	g.Reviewer("codex", script)
	first, ids := connect(t, g), make([]string, 200)
	var callers sync.WaitGroup
	for i := range ids {
		callers.Go(func() {
			ids[i] = first.result("synthesize_validation", aQuestion(fmt.Sprintf("[%d]", i))).text("structuredContent.synthesis.rawJobReference.jobId")
		})
	}
	callers.Wait()
	first.kill()
	release()
	second := connect(t, g)
	for i, id := range ids {
		second.finished(id)
		if result := second.call("llm_job_result", arguments{"jobId": id}); !strings.Contains(result.text("result.stdout"), fmt.Sprintf("[%d]", i)) {
			t.Fatalf("job %d: %s", i, result)
		}
	}
}

func TestTheMemoryBackendWritesNothing(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	ann := g.Reviewer("ann", rejectLine)
	g.Configure("[persistence]\nbackend = \"memory\"")
	if outcome := g.Run(repo.Dir, "mcp"); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, "acknowledge_ephemeral") {
		t.Errorf("got %+v", outcome)
	}
	g.Configure("acknowledge_ephemeral = true")
	c, here := connect(t, g), arguments{"workingDir": repo.Dir}
	id := c.reviewed(here)
	c.call("review_run", here).expect(t, "decision", changesRequired)
	asked(t, ann, 1)
	connect(t, g).refused("job_status", arguments{"jobId": id}, "not in the store")
	keepsOnlyItsConfig(t, g)
}

func TestWithoutPersistenceCallsRunToTheirEnd(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "ann")
	g.Reviewer("ann", e2e.Approve)
	g.Configure("[persistence]\nbackend = \"none\"\n[mcp]\ndefer_after = \"1ns\"")
	c := connect(t, g)
	if i := slices.IndexFunc(c.tools(), func(name string) bool {
		return strings.Contains(name, "job_") || strings.HasSuffix(name, "_async") || name == "review_changes"
	}); i >= 0 {
		t.Errorf("%s is listed", c.tools()[i])
	}
	c.call("review_run", arguments{"workingDir": repo.Dir}).expect(t, "decision", approved)
	g.Review(repo.Dir, gate.DecisionApproved)
	keepsOnlyItsConfig(t, g)
}

func keepsOnlyItsConfig(t *testing.T, g *e2e.Gate) {
	t.Helper()
	if files, _ := filepath.Glob(filepath.Join(g.Home, "*")); len(files) != 1 {
		t.Errorf("the home holds %q", files)
	}
}
