package tomlfile_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestRunNamesTheLineOfAMistypedValue(t *testing.T) {
	repo := gitrepo.Feature(t, map[string]string{"a.txt": "a\n"})
	for _, c := range []struct{ policy, config, want string }{
		{policy: "reviewers = [\n\"preflight\",\n\"Cluade\",\n]", want: `line 3: unknown reviewer "cluade": did you mean "claude"?`},
		{policy: "reviewers = [\"claude-code\"]", want: `line 1: unknown reviewer "claude-code": did you mean "claude"?`},
		{policy: "reviewers = [\"preflight\"]\njudge = \"codx\"", want: `line 2: judge: unknown reviewer "codx": did you mean "codex"?`},
		{policy: "[[rule]]\npaths = [\"*\"]\nreviewers = [\"gemni\"]", want: `line 3: unknown reviewer "gemni": did you mean "gemini"?`},
		{policy: "\nstance = \"adverserial\"", want: `line 2: stance: unknown stance "adverserial": did you mean "adversarial"?`},
		{policy: "[[rule]]\ninstructions = \"a\"\npaths = ['src\\auth']", want: "line 3: rule 1: paths: pattern"},
		{policy: "[reviewer.claude]\n\neffort = \"very high\"", want: "line 3: reviewer.claude: effort"},
		{config: "[persistence]\nbackend = \"sqlight\"", want: "config.toml: line 5: unknown persistence.backend"},
		{config: "[providers.mine]\n\ncommand = [\"./mine\"]", want: "config.toml: line 6: providers.mine: command"},
	} {
		g := e2e.New(t)
		g.Configure(c.config)
		repo.Write(gate.PolicyFile, c.policy)
		if outcome := g.Run(repo.Path("."), "run", "--dry-run", "--policy", gate.PolicyFile); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, c.want) {
			t.Errorf("want %s, got %+v", c.want, outcome)
		}
	}
}
