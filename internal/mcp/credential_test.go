package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestRedaction_CoversRequestsResultsAndJobs(t *testing.T) {
	g, token := e2e.New(t), fakesecret.Token("mcp")
	reviewer := g.Reviewer("mine", func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: c.Prompt + " Use " + token} })
	c := connect(t, g)
	c.result("mine_request", arguments{"prompt": "Is " + token + " valid?"}).expect(t, "content.0.text", "Is [redacted] valid? Use [redacted]")
	if refusal := c.refused("llm_job_result", arguments{"jobId": token}); strings.Contains(refusal.String(), token) {
		t.Errorf("the refusal repeats the token: %s", refusal)
	}

	repo := gitrepo.Feature(t, map[string]string{"a": "a\n"})
	repo.Write("a", "b\n")
	reviewer.Follow(e2e.Approve)
	if result := c.call("review_run", arguments{"workingDir": repo.Dir, "models": []string{"mine"}, "focus": "Is " + token + " valid?"}); !strings.Contains(result.String(), "APPROVED") {
		t.Errorf("the review from the redacted job input: %s", result)
	}
	for _, call := range reviewer.Take() {
		if strings.Contains(call.Prompt, token) {
			t.Error("a prompt holds the token")
		}
	}
	paths, _ := filepath.Glob(filepath.Join(g.Home, "*.db*"))
	if len(paths) == 0 {
		t.Fatal("there is no store")
	}
	for _, path := range paths {
		if content, err := os.ReadFile(path); err != nil || strings.Contains(string(content), token) {
			t.Errorf("%s holds the token, or is unreadable: %v", path, err)
		}
	}
}
