package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

func echoPrompt(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: c.Model + ":" + c.Prompt} }

// definePlaceTeller adds a provider that prints its access and its folder.
func definePlaceTeller(g *e2e.Gate, name string) {
	g.Configure(fmt.Sprintf("[providers.%s]\ncommand = ['sh', '-c', 'printf \"%%s %%s\" $GTWY_GATE_ACCESS $PWD']", name))
}

func TestARequestIsAnsweredAndItsCacheStateHoldsNoText(t *testing.T) {
	g := e2e.New(t)
	g.Reviewer("mine", echoPrompt)
	c := connect(t, g)
	flat := c.result("mine_request", arguments{"prompt": "Hello", "model": "m", "correlationId": "mine-1"})
	flat.expect(t, "content.0.text", "m:Hello", "structuredContent.response", "m:Hello", "structuredContent.correlationId", "mine-1", "structuredContent.cli", "mine")
	var hash string
	for _, task := range []string{"private-1", "private-2"} {
		answer := c.call("mine_request", arguments{"promptParts": arguments{"task": task, "context": "private-c", "tools": "t", "system": "s"}})
		answer.expect(t, "response", ":s\n\nt\n\nprivate-c\n\n"+task)
		hash = answer.text("stablePrefixHash")
	}
	for uri, count := range map[string]string{"global": "3", "prefix/" + hash: "2", "session/other": "0"} {
		state := parse([]byte(c.send("resources/read", arguments{"uri": "cache-state://" + uri}).text("result.contents.0.text")))
		if state.expect(t, "requestCount", count); strings.Contains(state.String(), "private") {
			t.Errorf("%s: %s", uri, state)
		}
	}
}

func TestARequestIsReadOnlyAndNeverInTheServersFolder(t *testing.T) {
	g, dir := e2e.New(t), t.TempDir()
	definePlaceTeller(g, "mine")
	g.Configure(fmt.Sprintf("[[workspaces.repos]]\nalias = 'app'\npath = %q", dir))
	c := connect(t, g)
	if got := c.call("mine_request", arguments{"prompt": "a"}).text("response"); !strings.HasPrefix(got, "read-only "+g.Temp) {
		t.Errorf("with no folder: %s", got)
	}
	c.call("mine_request", arguments{"prompt": "a", "workspace": "app"}).expect(t, "response", "read-only "+dir)
	c.call("mine_request", arguments{"prompt": "a", "workingDir": dir, "access": "Edit", "approvalStrategy": "legacy"}).expect(t, "response", "edit "+dir)
}

func TestASlowRequestDefersToAJob(t *testing.T) {
	g, release := e2e.New(t), make(chan struct{})
	g.Reviewer("mine", func(c e2e.Call) e2e.Reply { <-release; return echoPrompt(c) })
	g.Configure("[mcp]\ndefer_after = '50ms'")
	c := connect(t, g)
	deferred := c.call("mine_request", arguments{"prompt": "slow"})
	deferred.expect(t, "status", "deferred", "collectWith", "llm_job_result")
	started := c.call("mine_request_async", arguments{"prompt": "async", "correlationId": "mine-2"})
	started.expect(t, "success", "true", "job.status", "running", "job.correlationId", "mine-2", "job.cli", "mine")
	c.kill()
	close(release)
	c = connect(t, g)
	for id, want := range map[string]string{deferred.text("jobId"): ":slow", started.text("job.id"): ":async"} {
		c.finished(id)
		c.call("llm_job_result", arguments{"jobId": id}).expect(t, "result.stdout", want)
	}
}

func TestWithoutPersistenceARequestRunsToItsEnd(t *testing.T) {
	g := e2e.New(t)
	g.Link("sleep")
	g.Configure("[providers.mine]\ncommand = ['sh', '-c', 'sleep 0.2; printf late']\n[mcp]\ndefer_after = '1ms'\n[persistence]\nbackend = 'none'")
	c := connect(t, g)
	c.call("mine_request", arguments{"prompt": "a"}).expect(t, "response", "late")
	if tools := strings.Join(c.tools(), " "); strings.Contains(tools, "_async") || strings.Contains(tools, "multi_gpt") {
		t.Errorf("got %s", tools)
	}
	c.call("provider_tool_capabilities", nil).expect(t, "claude.gatewayRequestTools", `["claude_request"]`)
}

func TestOnlyARequestThatChangesNothingIsTriedAgain(t *testing.T) {
	g := e2e.New(t)
	mine := g.Reviewer("mine", e2e.Steps(e2e.Fail("overloaded"), echoPrompt, e2e.Fail("overloaded")))
	c := connect(t, g)
	c.call("mine_request", arguments{"prompt": "a"}).expect(t, "retryCount", "1")
	c.refused("mine_request", arguments{"prompt": "a", "access": "edit"}, "overloaded").expect(t, "errorCategory", "cli_error", "retryable", "true")
	if calls := len(mine.Take()); calls != 3 {
		t.Errorf("%d calls", calls)
	}
}

func TestARequestToAnAPI(t *testing.T) {
	g, server := e2e.New(t), model.Start(t, model.Always(model.Turn{Text: "Hello back", InputTokens: 12}))
	g.Env = append(g.Env, "KEY="+model.Anthropic.Key())
	g.Configure(fmt.Sprintf("[providers.hosted]\napi = 'anthropic'\nbase_url = %q\nmodel = 'm'\nkey_env = 'KEY'\nnever_cuts = true", server.URL))
	c := connect(t, g)
	c.call("hosted_request", arguments{"prompt": "Hello"}).expect(t, "response", "Hello back", "inputTokens", "12")
	c.refused("hosted_request", arguments{"prompt": "Hello", "workingDir": t.TempDir()}, `"workingDir" is not supported`)
	c.call("list_models", nil).expect(t, "hosted.providerKind", "api", "hosted.models", `["m"]`)
	parse([]byte(c.send("resources/read", arguments{"uri": "cache-state://global"}).text("result.contents.0.text"))).expect(t, "inputTokens", "12")
}

func TestRequestsThatAreRefused(t *testing.T) {
	c, dir := connect(t, e2e.New(t)), t.TempDir()
	for _, test := range []struct {
		provider string
		args     arguments
		want     string
	}{
		{"claude", arguments{"promptParts": arguments{"task": "b"}}, "exactly one of"},
		{"claude", arguments{"prompt": nil}, "exactly one of"},
		{"claude", arguments{"prompt": " "}, "prompt is empty"},
		{"claude", arguments{"prompt": strings.Repeat("a", maxPromptBytes+1)}, "over the limit"},
		{"claude", arguments{"maxTurns": 3}, `"maxTurns" is not supported`},
		{"claude", arguments{"tools": []string{"Bash"}}, `no tool "Bash" with read-only access`},
		{"claude", arguments{"addDir": []string{"src"}}, "relative path"},
		{"claude", arguments{"continueSession": true, "createNewSession": true}, "leave out createNewSession"},
		{"claude", arguments{"approvalStrategy": "mcp_managed"}, "not configured"},
		{"claude", arguments{"workingDir": dir}, "claude is not installed"},
		{"codex", arguments{"fullAuto": true}, "sandboxMode"},
		{"codex", arguments{"sessionId": "gw-01a2e1d6-75eb-7f51-ad3b-7007eae73097"}, "own session ids"},
		{"codex", arguments{"sessionId": "my-thread"}, "own session ids"},
		{"codex", arguments{"approvalStrategy": "mcp_managed"}, "for Claude's CLI alone"},
		{"codex", arguments{"approvalPolicy": "strict"}, `"approvalPolicy" is not supported`},
		{"devin", arguments{"promptParts": arguments{"task": "b"}}, `"promptParts" is not supported`},
		{"cursor", arguments{"promptParts": arguments{"task": "b"}}, `"promptParts" is not supported`},
		{"cursor", arguments{"workingDir": dir, "workspace": t.TempDir()}, "disagree"},
		{"cursor", arguments{"workingDir": dir, "workspace": filepath.Join(t.TempDir(), "app.code-workspace")}, "disagree"},
		{"cursor", arguments{"workingDir": dir, "workspace": filepath.Join(dir, "app.code-workspace")}, "cursor is not installed"},
		{"cursor", arguments{"workingDir": dir, "workspace": "saved"}, "cursor is not installed"},
	} {
		if _, given := test.args["prompt"]; !given {
			test.args["prompt"] = "a"
		}
		c.refused(test.provider+"_request", test.args, test.want, "\nhint: ")
	}
}

func TestDiscoveryAgreesWithTheTools(t *testing.T) {
	g := e2e.New(t)
	g.Reviewer("mine", echoPrompt)
	c := connect(t, g)
	described, listed := c.call("provider_tool_capabilities", nil), c.tools()
	for _, name := range []string{"claude", "codex", "gemini", "grok", "mistral", "devin", "cursor", "mine"} {
		if described.expect(t, name+".gatewayRequestTools.1", name+"_request_async"); !slices.Contains(listed, name+"_request_async") {
			t.Errorf("%s has no tool", name)
		}
	}
	described.expect(t, "codex.accessByPermission.workspace-write", "edit", "devin.features.promptParts", "false", "claude.features.mcpManaged", "false")
	for _, name := range []string{"route_request", "explain_effective_config"} {
		if slices.Contains(listed, name) {
			t.Errorf("%s is there before it is configured", name)
		}
	}
	c.call("cli_versions", arguments{"cli": "mine"}).expect(t, "versions.0.installed", "true", "versions.1", "null")
	if codex := c.call("cli_versions", arguments{"cli": "Codex"}).at("versions.0"); !strings.Contains(codex.text("loginGuidance"), "gtwy-gate install codex") {
		t.Errorf("got %s", codex)
	}
	c.refused("list_models", arguments{"cli": "codx"}, `did you mean "codex"`)
}

const prices = `[least_cost]
enabled = true
model = [
  {provider = "claude", model = "absent", tier = "frontier", input_price = 0, output_price = 0},
  {provider = "codex", model = "large", tier = "frontier", input_price = 10, output_price = 50},
  {provider = "codex", model = "medium", tier = "standard", input_price = 1, output_price = 5},
]`

func TestRouting(t *testing.T) {
	g := e2e.New(t)
	codex := g.Reviewer("codex", echoPrompt)
	g.Configure(prices)
	c := connect(t, g)
	c.call("route_request", arguments{"prompt": "a"}).expect(t, "response", "medium:a", "routing.chosen.model", "medium", "routing.rejected.0.reason", "claude is not installed")
	c.call("route_request", arguments{"prompt": "a", "minTier": "frontier"}).expect(t, "response", "large:a")
	c.refused("route_request", arguments{"prompt": "a", "maxCostUsd": 0.001}, "over the budget")
	codex.Take()

	codex.Follow(e2e.Approve)
	repo := gitrepo.Feature(t, map[string]string{"old.txt": "old\n"})
	repo.Write("new.txt", "new\n")
	if g.Review(repo.Dir, "APPROVED_UNCONDITIONALLY", "--reviewers=codex"); codex.Take()[0].Model != "" {
		t.Error("a review was routed")
	}
}

func TestKitMode(t *testing.T) {
	g, baseline, project := e2e.New(t), gitrepo.New(t), gitrepo.New(t)
	baseline.Write("instructions.md", "the-baseline")
	baseline.Commit("Add instructions")
	project.Write(".agents/gateway/config.toml", "instructions = 'the-project'")
	for _, name := range []string{"claude", "codex", "mistral", "mine"} {
		g.Reviewer(name, echoPrompt)
	}
	g.Configure(fmt.Sprintf("%s\n[personal_config]\nenabled = true\nbaseline_path = %q\n[[workspaces.repos]]\nalias = 'app'\npath = %q", prices, baseline.Dir, project.Dir))
	c := connect(t, g)

	explained := c.call("explain_effective_config", arguments{"workingDir": project.Dir, "requestInstructions": "the-request"})
	if layers := explained.each("provenance", "layer"); !slices.Equal(layers, []string{"baseline", "project", "request"}) {
		t.Errorf("got %s", explained)
	}
	c.call("claude_request", arguments{"prompt": "Hello", "workspace": "app", "requestInstructions": "the-request"}).
		expect(t, "contextDigest", explained.text("contextDigest"), "response", ":"+explained.text("instructions")+"# The request\n\nHello")
	c.call("codex_request", arguments{"prompt": "Hello", "workingDir": project.Dir})
	c.refused("codex_request", arguments{"prompt": "Hello"}, "never takes the server's own")
	c.refused("multi_gpt_start", arguments{"prompt": "Hello", "providers": []string{"mine"}}, "does not run in Kit mode")
	for _, name := range []string{"review_run", "review_changes", "synthesize_validation"} {
		c.refused(name, arguments{"workingDir": project.Dir, "models": []string{"claude", "codex", "gemini"}}, "BLOCKED_EXTERNAL", "no smaller roster")
	}
	for _, name := range c.tools() {
		if owner, _, found := strings.Cut(name, "_request"); found && !slices.Contains([]string{"claude", "codex", "mistral"}, owner) {
			t.Errorf("%s is listed", name)
		}
	}

	if err := os.RemoveAll(baseline.Dir); err != nil {
		t.Fatal(err)
	}
	c.refused("codex_request", arguments{"prompt": "Hello", "workspace": "app"}, "baseline")
	for _, name := range []string{"claude_request", "mistral_request_async"} {
		c.refused(name, arguments{"prompt": "Hello", "workingDir": project.Dir}, "takes no workingDir") // before the baseline is read
	}
}

func TestKitModeTakesTheDefaultWorkspaceAndNeedsDurableJobs(t *testing.T) {
	g, baseline, dir := e2e.New(t), gitrepo.New(t), t.TempDir()
	baseline.Write("instructions.md", "the-baseline")
	baseline.Commit("Add instructions")
	definePlaceTeller(g, "claude")
	g.Configure(fmt.Sprintf("[personal_config]\nenabled = true\nbaseline_path = %q\n[workspaces]\ndefault = 'app'\nrepos = [{alias = 'app', path = %q}]", baseline.Dir, dir))
	connect(t, g).call("claude_request", arguments{"prompt": "Hello"}).expect(t, "response", "read-only "+dir)
	g.Configure("[persistence]\nbackend = 'memory'\nacknowledge_ephemeral = true")
	connect(t, g).refused("claude_request", arguments{"prompt": "Hello"}, "needs durable jobs")
}
