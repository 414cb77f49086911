package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/standin"
)

func forEachStandIn(t *testing.T, test func(*testing.T, standin.CLI)) {
	t.Parallel()
	for _, cli := range standin.All {
		t.Run(cli.Programs[0], func(t *testing.T) {
			t.Parallel()
			test(t, cli)
		})
	}
}

func TestStandInConformance(t *testing.T) {
	forEachStandIn(t, func(t *testing.T, cli standin.CLI) { conformance.Run(t, cli.Subject()) })
}

func TestStandInHasOnlyTheView(t *testing.T) {
	forEachStandIn(t, func(t *testing.T, cli standin.CLI) {
		trial := cli.Subject().Start(t, model.Approve)
		trial.Configure(`model = "big"`)
		if review := trial.Expect(gate.DecisionApproved).Reviewers[0]; review.Program != cli.Programs[0] {
			t.Errorf("the result names the program %q", review.Program)
		}
		sent := trial.Model.Requests()[0]
		if len(sent.Tools) == 0 || slices.ContainsFunc(sent.Tools, func(name string) bool { return !strings.HasPrefix(name, "pr_") }) {
			t.Errorf("the model had %q", sent.Tools)
		}
		if sent.Model != "big" || strings.Contains(sent.Prompt, "@") {
			t.Errorf("the model %q got: %s", sent.Model, sent.Prompt)
		}
	})
}

func TestStandInThatStraysBlocks(t *testing.T) {
	forEachStandIn(t, func(t *testing.T, cli standin.CLI) {
		read := model.AfterCalling("pr_read_file", `{"path":"old.txt"}`, model.Approve)
		cli.Subject(standin.OwnTools).Start(t, model.AfterCalling("shell", "{}", model.Approve)).ExpectBlocked("tools beside the gate's")
		cli.Subject(standin.NoView).Start(t, model.Approve).ExpectBlocked("asked for the gate's tools")
		cli.Subject(standin.NewFormat).Start(t, model.Approve).ExpectBlocked("without a result|no reason")
		if cli.Name != "gemini" { // there the gate itself permits the view
			cli.Subject(standin.RefusesView).Start(t, read).ExpectBlocked("refused the model's call")
		}
		if cli.Name == "mistral" || cli.Name == "gemini" { // the others do not tell
			cli.Subject(standin.Compacts).Start(t, model.Approve).ExpectBlocked("compacted")
		}
	})
}

func TestStandInSettingIsAppliedOrRefused(t *testing.T) {
	forEachStandIn(t, func(t *testing.T, cli standin.CLI) {
		trial := cli.Subject().Start(t, model.Approve)
		trial.Configure(`effort = "high"`)
		if cli.Name != "gemini" {
			trial.ExpectBlocked("no setting for effort")
			trial = cli.Subject().Start(t, model.Approve)
			trial.Configure(fmt.Sprintf("base_url = %q", trial.Model.URL))
			trial.ExpectBlocked("gateway")
			return
		}
		if trial.Expect(gate.DecisionApproved); trial.Model.Requests()[0].Effort != "high" {
			t.Error("the effort did not arrive")
		}
		trial.Configure(`model = "unknown"`)
		trial.ExpectBlocked(`refused "unknown"`)
	})
}

// logIn leaves in a home what the CLI's own login would.
func logIn(t *testing.T, cli standin.CLI, home string) {
	login := map[string][2]string{
		"mistral": {".vibe/.env", "\uFEFFMISTRAL_API_KEY=%s\r\n"},
		"devin":   {".local/share/devin/credentials.toml", "windsurf_api_key = %q"},
		"cursor":  {".config/cursor/auth.json", `{"accessToken":%q}`},
		"gemini":  {".gemini/antigravity-cli/antigravity-oauth-token", "%s"},
	}[cli.Name]
	file := filepath.Join(home, login[0])
	if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, fmt.Appendf(nil, login[1], model.OpenAI.Key()), 0o600) != nil {
		t.Fatal("cannot write the login")
	}
}

func TestStandInStoredLogin(t *testing.T) {
	forEachStandIn(t, func(t *testing.T, cli standin.CLI) {
		trial, home := cli.Subject().Start(t, model.Approve), t.TempDir()
		trial.Unset(cli.KeyEnv)
		trial.Env = append(trial.Env, "HOME="+home)
		if got := trial.Run(trial.Repo.Dir, "run"); got.Exit != 2 {
			t.Errorf("it counts as logged in without a login: %+v", got)
		}
		logIn(t, cli, home)
		if reviews := trial.Review(trial.Repo.Dir, gate.DecisionApproved).Reviewers; len(reviews) != 1 || reviews[0].Name != cli.Name {
			t.Errorf("the roster that was found: %+v", reviews)
		}
	})
}
