package scaffold_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/scaffold"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func initialize(t *testing.T, g *e2e.Gate, dir string, args ...string) (printed, keyFile string) {
	t.Helper()
	outcome := g.Run(dir, append([]string{"init"}, args...)...)
	key := regexp.MustCompile(`gh secret set GTWY_GATE_SIGNING_KEY < '(.*)'`).FindStringSubmatch(outcome.Stdout)
	if outcome.Exit != 0 || key == nil {
		t.Fatalf("%+v", outcome)
	}
	return outcome.Stdout, key[1]
}

func TestInitWritesTwoFilesAndKeepsTheKeyOutside(t *testing.T) {
	g, repo := e2e.New(t), gitrepo.New(t)
	if err := os.Mkdir(repo.Path("sub"), 0o755); err != nil {
		t.Fatal(err)
	}
	printed, keyFile := initialize(t, g, repo.Path("sub"))
	if got, want := strings.Fields(repo.Git("ls-files", "--others")), []string{scaffold.WorkflowFile, gate.PolicyFile}; !slices.Equal(got, want) {
		t.Errorf("the work tree has %q", got)
	}
	policy, err := gate.ParsePolicy([]byte(strings.NewReplacer("# summarize", "summarize", "# [[", "[[", "# paths", "paths", "# instr", "instr").
		Replace(read(t, repo.Path(gate.PolicyFile)))))
	if err != nil || !slices.Equal(policy.Reviewers, []string{"claude", "codex", "gemini"}) || len(policy.Rules) != 1 {
		t.Errorf("with its examples switched on, the policy is %+v, %v", policy, err)
	}
	key := read(t, keyFile)
	if _, err := receipt.ParseKey(key); err != nil || strings.Contains(printed, "PRIVATE") {
		t.Errorf("%v\n%s", err, printed)
	}
	if info, _ := os.Stat(keyFile); info.Mode().Perm() != 0o600 {
		t.Errorf("the key has mode %v", info.Mode())
	}

	repo.Write(scaffold.WorkflowFile, "mine")
	if printed, keyFile = initialize(t, g, repo.Path(".")); read(t, keyFile) != key || read(t, repo.Path(scaffold.WorkflowFile)) != "mine" {
		t.Errorf("a second run replaced something:\n%s", printed)
	}
}

func TestEverySecretOfTheWorkflowHasItsCommand(t *testing.T) {
	for _, pkg := range provider.Packages() {
		repo := gitrepo.New(t)
		printed, _ := initialize(t, e2e.New(t), repo.Path("."), "--reviewers", "preflight, "+strings.ToUpper(pkg.Name))
		secrets := regexp.MustCompile(`secrets\.(\w+)`).FindAllStringSubmatch(read(t, repo.Path(scaffold.WorkflowFile)), -1)
		if len(secrets) != 2 {
			t.Errorf("%s: the secrets are %q", pkg.Name, secrets)
		}
		for _, secret := range secrets {
			if !strings.Contains(printed, "gh secret set "+secret[1]) {
				t.Errorf("no command for %s in\n%s", secret[1], printed)
			}
		}
	}
}

func TestTheWorkflowFollowsAPolicyThatIsThere(t *testing.T) {
	g, repo := e2e.New(t), gitrepo.New(t)
	g.Reviewer("mine", e2e.Approve)
	repo.Write(gate.PolicyFile, "reviewers = [\"codex\"]\njudge = \"gemini\"\n[[rule]]\npaths = [\"a\"]\nreviewers = [\"mine\"]")
	repo.Commit("Add a policy")
	printed, _ := initialize(t, g, repo.Path("."))
	workflow := read(t, repo.Path(scaffold.WorkflowFile))
	for text, wanted := range map[string]bool{"OPENAI_API_KEY": true, "GEMINI_API_KEY": true, "ANTHROPIC_API_KEY": false, "reviewers:": false} {
		if strings.Contains(workflow, text) != wanted {
			t.Errorf("%s: want %t in\n%s", text, wanted, workflow)
		}
	}
	if !strings.Contains(printed, "image has no mine") {
		t.Error(printed)
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	for want, prepare := range map[string]func(*e2e.Gate, *gitrepo.Repo) []string{
		`did you mean "claude"`:   func(*e2e.Gate, *gitrepo.Repo) []string { return []string{"--reviewers", "cluade"} },
		"does not name an action": func(*e2e.Gate, *gitrepo.Repo) []string { return []string{"--action", "a/b@v1\nrun: x"} },
		"its roster is codex": func(_ *e2e.Gate, repo *gitrepo.Repo) []string {
			repo.Write(gate.PolicyFile, `reviewers = ["codex"]`)
			return []string{"--reviewers", "claude"}
		},
		"inside the work tree": func(g *e2e.Gate, repo *gitrepo.Repo) []string {
			repo.Write("deep/file", "")
			link := filepath.Join(t.TempDir(), "link")
			if err := os.Symlink(repo.Path("deep"), link); err != nil {
				t.Fatal(err)
			}
			g.Env = append(g.Env, "GTWY_GATE_HOME="+filepath.Join(link, "home"))
			return nil
		},
	} {
		g, repo := e2e.New(t), gitrepo.New(t)
		args := append([]string{"init"}, prepare(g, repo)...)
		before := repo.Git("ls-files", "--others")
		if outcome := g.Run(repo.Path("."), args...); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, want) || repo.Git("ls-files", "--others") != before {
			t.Errorf("want %s and no new file, got %+v", want, outcome)
		}
	}
}
