//go:build real

package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/approval"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// withClaude installs the real claude. Its model makes the tool call that the prompt spells as <Tool {...}>.
func withClaude(t *testing.T) (*e2e.Gate, *model.Server) {
	server := model.Start(t, func(r model.Request) model.Turn {
		if call := regexp.MustCompile(`<(\w+) (\{.*\})>`).FindStringSubmatch(r.Prompt); call != nil && len(r.Results) == 0 {
			return model.Turn{Tool: call[1], Args: call[2]}
		}
		return model.Turn{Text: "Done. " + strings.Join(r.Results, "")}
	})
	g := e2e.New(t)
	g.Link("node")
	g.Env = append(g.Env, realcli.Claude.Env(server.URL)...)
	g.Configure(fmt.Sprintf("[providers.claude]\npath = %q", realcli.Claude.Path(t)))
	return g, server
}

func TestRealRequestProgressAndResume(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		g, server := withClaude(t)
		repo, c := gitrepo.New(t), connect(t, g)
		repo.Write("private-name", "private-text")
		started := c.call("claude_request_async", arguments{"prompt": fmt.Sprintf(`<Read {"file_path":%q}>`, repo.Path("private-name")), "workingDir": repo.Dir})
		c.finished(started.text("job.id"))
		progress := c.call("llm_job_status", arguments{"jobId": started.text("job.id")}).at("job.progress")
		if !slices.Contains(progress.each("events", "message"), "Using a provider tool") || progress.text("capability") != "structured" ||
			strings.Contains(progress.String(), "private") || strings.Contains(progress.String(), "Read") {
			t.Errorf("got %s", progress)
		}
		session := c.call("llm_job_result", arguments{"jobId": started.text("job.id")}).text("result.providerSessionId")
		connect(t, g).call("claude_request", arguments{"prompt": "Go on", "sessionId": session, "workingDir": repo.Dir}).expect(t, "sessionId", session)
		if requests := server.Requests(); !strings.Contains(requests[len(requests)-1].Body, "private-text") {
			t.Error("the resumed conversation lacks the first one")
		}
		parse([]byte(c.send("resources/read", arguments{"uri": "cache-state://session/" + session}).text("result.contents.0.text"))).expect(t, "requestCount", "2")
	})
}

func TestRealManagedApproval(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		g, _ := withClaude(t)
		repo := gitrepo.New(t)
		repo.Write(".claude/settings.json", `{"permissions":{"allow":["Write","Bash"]}}`)
		g.Env = append(g.Env, "SHELL=/bin/bash")
		g.Configure(fmt.Sprintf("[approval]\nenabled = true\ngrants = ['bypass']\n[workspaces]\ndefault = 'app'\nrepos = [{alias = 'app', path = %q}]", repo.Dir))
		c := connect(t, g)
		c.refused("claude_request", arguments{"prompt": "Hello", "approvalStrategy": managed, "workingDir": t.TempDir()}, `grant of ["folder"]`)
		c.refused("claude_request", arguments{"prompt": "Hello", "approvalPolicy": "strict"}, "would have no effect")

		const write, run = `<Write {"file_path":%q,"content":"x"}>`, `<Bash {"command":": > %s"}>`
		for _, test := range []struct{ mode, policy, call, file, decision string }{
			{"plan", "permissive", write, "a", ""}, // the tool is not there
			{"acceptEdits", "strict", write, "b", "denied"},
			{"acceptEdits", "balanced", write, "c", "approved"},
			{"acceptEdits", "permissive", write, ".git/d", "denied"},
			{"acceptEdits", "permissive", run, "e", ""},
			{"bypassPermissions", "balanced", run, "f", "denied"},
			{"bypassPermissions", "permissive", run, "g", "approved"},
		} {
			answer := c.call("claude_request", arguments{
				"prompt": fmt.Sprintf(test.call, repo.Path(test.file)), "permissionMode": test.mode, "approvalStrategy": managed, "approvalPolicy": test.policy,
			})
			log, _ := os.ReadFile(filepath.Join(g.Home, approval.LogFile))
			var decisions string
			for line := range strings.Lines(string(log)) {
				if entry := parse([]byte(line)); entry.text("id") == answer.text("approval.id") && entry.text("subject") != "launch" {
					decisions += entry.text("status")
				}
			}
			if _, err := os.Stat(repo.Path(test.file)); decisions != test.decision || (err == nil) != (test.decision == "approved") {
				t.Errorf("%+v: decisions %q, file %v, %s", test, decisions, err, answer)
			}
		}
	})
}
