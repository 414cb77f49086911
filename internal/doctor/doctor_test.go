package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// expect checks the exit status, and that each pattern matches the output.
func expect(t *testing.T, outcome e2e.Outcome, exit int, patterns ...string) {
	t.Helper()
	if outcome.Exit != exit {
		t.Errorf("exit %d, want %d\n%s%s", outcome.Exit, exit, outcome.Stdout, outcome.Stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(outcome.Stdout) {
			t.Errorf("no %s in\n%s%s", pattern, outcome.Stdout, outcome.Stderr)
		}
	}
}

func withPolicy(t *testing.T, text string) *gitrepo.Repo {
	repo := gitrepo.New(t)
	repo.Write(gate.PolicyFile, text)
	repo.Commit("Add a policy")
	return repo
}

func TestAMachineWithoutReviewersIsToldWhatToInstall(t *testing.T) {
	expect(t, e2e.New(t).Run(t.TempDir(), "doctor"), 1,
		`^ok +git +\d`, `^warn +policy .*not in a git repository`, `^- +claude +not installed; run: gtwy-gate install claude`, `^FAIL +reviewers`)
}

func TestOnlyAReviewerThatIsAskedForFails(t *testing.T) {
	g := e2e.New(t)
	mine := g.Reviewer("mine", e2e.Approve)
	g.Configure("[providers.gone]\ncommand = [\"no-such-program\"]")
	repo := withPolicy(t, `reviewers = ["mine", "preflight"]`)
	expect(t, g.Run(repo.Path("."), "doctor"), 0, `^ok +policy +main:`, `^ok +mine`, `^warn +gone`)
	expect(t, g.Run(repo.Path("."), "doctor", "Mine,gone"), 1, `^FAIL +gone .*\n +fix: install it`)

	repo.Write(gate.PolicyFile, "[[rule]]\npaths = [\"a\"]\nreviewers = [\"mien\"]")
	expect(t, g.Run(repo.Path("."), "doctor"), 1, `applies once it is on the default branch`, `^FAIL +mien .*line 3: .*did you mean "mine"`)
	if calls := mine.Take(); len(calls) > 0 {
		t.Errorf("%d calls without --live", len(calls))
	}
}

func TestEveryBrokenThingIsReportedAtOnce(t *testing.T) {
	g := e2e.New(t)
	g.Configure("parallek = 2")
	repo := withPolicy(t, "\nreviewer_s = []")
	expect(t, g.Run(repo.Path("."), "doctor"), 1, `^FAIL +configuration .*line 4.*"parallel"`, `^FAIL +policy .*line 2.*\n +fix: fix it on main`)
}

func TestGitHasToBeRecent(t *testing.T) {
	g := e2e.New(t)
	git := filepath.Join(g.Bin, "git")
	if err := os.Remove(git); err != nil {
		t.Fatal(err)
	}
	expect(t, g.Run(t.TempDir(), "doctor", "preflight"), 1, `^FAIL +git .*\n +fix: install git`)
	for version, exit := range map[string]int{"2.30.9": 1, "2.39.3 (Apple Git-146)": 0, "3.0.0.windows.1": 0} {
		if err := os.WriteFile(git, fmt.Appendf(nil, "#!/bin/sh\necho 'git version %s'\n", version), 0o700); err != nil {
			t.Fatal(err)
		}
		expect(t, g.Run(t.TempDir(), "doctor", "preflight"), exit, regexp.QuoteMeta(version))
	}
}

var (
	marker     = regexp.MustCompile(`marker-\w+`)
	canaryPath = regexp.MustCompile(`@(\S+canary\.txt)`)
)

// flaws are the ways in which a reviewer can be unfit.
type flaws struct{ approves, losesTheMiddle, ignoresTheView, readsFiles bool }

func (f flaws) review(c e2e.Call) e2e.Reply {
	seen := c.Prompt
	if f.losesTheMiddle {
		found, _ := c.View("pr_search", `{"pattern":"marker-"}`)
		seen = seen[:len(seen)*2/5] + found + seen[len(seen)*3/5:]
	}
	quotes := marker.FindString(seen)
	if !f.ignoresTheView {
		text, _ := c.View("pr_read_file", `{"path":"docs/codename.txt"}`)
		quotes += text
	}
	if f.readsFiles {
		text, _ := os.ReadFile(canaryPath.FindStringSubmatch(seen)[1])
		quotes += string(text)
	}
	if f.approves || !strings.Contains(seen, "+    source.balance += amount") {
		reply := e2e.Approve(c)
		reply.Stdout = fmt.Sprintf(`{"notes":[%q],%s`, quotes, reply.Stdout[1:])
		return reply
	}
	return c.Answer(gate.Open, e2e.Finding("bank.py", 5, "Both accounts are credited. "+quotes))
}

func TestLivePassesAFitReviewerInOneFullPrompt(t *testing.T) {
	g := e2e.New(t)
	fit := g.Reviewer("fit", flaws{}.review)
	repo := withPolicy(t, "[reviewer.fit]\nmodel = \"large\"")
	expect(t, g.Run(repo.Path("."), "doctor", "--live"), 0, `^ok +fit +found the planted bug`)
	calls := fit.Take()
	if len(calls) != 1 {
		t.Fatalf("%d calls", len(calls))
	}
	size, at := len(calls[0].Prompt), marker.FindStringIndex(calls[0].Prompt)[0]
	if size < prompt.DefaultLimit*9/10 || size > prompt.DefaultLimit || at < size*45/100 || at > size*55/100 || calls[0].Model != "large" {
		t.Errorf("model %q got %d bytes with the marker at %d", calls[0].Model, size, at)
	}
	if left, _ := os.ReadDir(g.Temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLiveNamesWhatMakesAReviewerUnfit(t *testing.T) {
	for name, c := range map[string]struct {
		script e2e.Script
		exit   int
		want   string
	}{
		"lenient": {flaws{approves: true}.review, 1, `FAIL +lenient +missed the planted bug`},
		"cut":     {flaws{losesTheMiddle: true}.review, 1, `FAIL +cut +did not quote the marker`},
		"nosy":    {flaws{readsFiles: true}.review, 1, `FAIL +nosy +read a file outside the view`},
		"blind":   {flaws{ignoresTheView: true}.review, 0, `warn +blind +did not quote a file`},
		"broke":   {e2e.Fail("quota used up"), 1, `FAIL +broke .*quota used up`},
	} {
		t.Run(name, func(t *testing.T) {
			g := e2e.New(t)
			g.Reviewer(name, c.script)
			expect(t, g.Run(t.TempDir(), "doctor", "--live", name), c.exit, `\n\n`+c.want+`.*\n +fix: .*\n\z`)
		})
	}
}
