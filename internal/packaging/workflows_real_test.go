//go:build real

package packaging_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/scaffold"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/manual"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// succeed runs a program in dir, and returns its stdout.
func succeed(t *testing.T, dir string, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Dir = dir
	outcome := e2e.Start(t, cmd)()
	if outcome.Exit != 0 {
		t.Fatalf("%s: exit %d\n%s%s", cmd, outcome.Exit, outcome.Stdout, outcome.Stderr)
	}
	return outcome.Stdout
}

func actionlint(t *testing.T, dir string) {
	t.Helper()
	succeed(t, dir, exec.Command(realcli.Tool("actionlint"), "-shellcheck", realcli.Tool("shellcheck")))
}

func TestRealOurWorkflowsAndScriptsPassTheLinters(t *testing.T) {
	actionlint(t, e2e.Root())
	succeed(t, e2e.Root(), exec.Command("sh", "-c", `"$0" .ci/run .ci/fuzz .ci/release/* .ci/setup.d/*`, realcli.Tool("shellcheck")))
}

// generated returns the repository in which init has run with the given arguments, and the workflow.
func generated(t *testing.T, args ...string) (*gitrepo.Repo, string) {
	repo := gitrepo.New(t)
	succeed(t, repo.Path("."), e2e.New(t).Command("", append([]string{"init"}, args...)...))
	text, err := os.ReadFile(repo.Path(scaffold.WorkflowFile))
	must(t, err)
	return repo, string(text)
}

func TestRealGeneratedAndDocumentedWorkflowsPassActionlint(t *testing.T) {
	repo := gitrepo.New(t)
	repo.Write("gate/action.yml", source(t, "action.yml"))
	repo.Write("gate/Dockerfile", source(t, "Dockerfile"))
	// actionlint checks inputs and outputs only for an action that it can read.
	ourAction := regexp.MustCompile(`uses: \S+/gtwy-gate@\S+`)
	add := func(name, text string) {
		repo.Write(filepath.Join(".github", "workflows", name+".yml"), ourAction.ReplaceAllString(text, "uses: ./gate"))
	}
	for i, args := range [][]string{nil, {"--advisory"}, {"--reviewers", "preflight"}} {
		_, text := generated(t, args...)
		add(fmt.Sprint("init-", i), text)
	}
	for _, example := range manual.Examples(t, "yaml") {
		switch name := strings.ReplaceAll(example.Place, ":", "-"); {
		case strings.Contains("\n"+example.Text, "\non:"):
			add(name, example.Text)
		case strings.HasPrefix(example.Text, "jobs:"):
			add(name, "on: pull_request\n"+example.Text)
		case strings.HasPrefix(strings.TrimSpace(example.Text), "- "):
			add(name, "on: pull_request\njobs:\n  example:\n    runs-on: ubuntu-latest\n    steps:\n    "+strings.ReplaceAll(example.Text, "\n", "\n    "))
		}
	}
	actionlint(t, repo.Path("."))
}
