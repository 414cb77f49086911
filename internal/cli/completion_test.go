package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestCompletionOffersNames(t *testing.T) {
	g := e2e.New(t)
	g.Reviewer("mine", e2e.Approve)
	for typed, want := range map[string]string{
		"doc":                     "doctor",
		"doctor ":                 "mine",
		"install ":                "codex",
		"init --reviewers ":       "gemini",
		"run --reviewers claude,": "claude,mine",
		"run --scope ":            "uncommitted",
	} {
		outcome := g.Run(t.TempDir(), append([]string{"__completeNoDesc"}, strings.Split(typed, " ")...)...)
		if !slices.Contains(strings.Fields(outcome.Stdout), want) {
			t.Errorf("%q: want %s, got %+v", typed, want, outcome)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if outcome := g.Run(t.TempDir(), "completion", shell); outcome.Exit != 0 || !strings.Contains(outcome.Stdout, "__complete") {
			t.Errorf("%s: %+v", shell, outcome)
		}
	}
}
