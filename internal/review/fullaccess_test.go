//go:build unix

package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

var withFullAccess = []string{"--reviewers", "a", "--full-access"}

func ownBranch(t *testing.T) (*e2e.Gate, *gitrepo.Repo) {
	t.Parallel()
	repo := gitrepo.Feature(t, map[string]string{"old.txt": "old\n", ".gitignore": "*.log\n"})
	repo.Write("new.txt", "new\n")
	repo.Commit("Add a file")
	repo.Write("old.txt", "edited\n")
	return e2e.New(t), repo
}

func TestFullAccessIsRecordedAndAnotherQuestion(t *testing.T) {
	g, repo := ownBranch(t)
	a := g.Reviewer("a", func(c e2e.Call) e2e.Reply {
		repo.Write("test.log", "ignored\n")
		return e2e.Approve(c)
	})
	for _, full := range []bool{true, false} {
		flags := map[bool][]string{true: withFullAccess, false: withFullAccess[:2]}[full]
		result := g.Review(repo.Dir, gate.DecisionApproved, flags...)
		if calls := a.Take(); result.Terms.FullAccess != full || len(calls) != 1 || strings.Contains(calls[0].Prompt, "# Full access") != full {
			t.Errorf("full access %t: terms %+v, %d calls", full, result.Terms, len(calls))
		}
	}
}

func TestChangedCheckoutVoidsTheApproval(t *testing.T) {
	for name, change := range map[string]func(*gitrepo.Repo){
		"edit of an edited file": func(r *gitrepo.Repo) { r.Write("old.txt", "EDITED\n") },
		"new file":               func(r *gitrepo.Repo) { r.Write("other.txt", "x\n") },
		"removal":                func(r *gitrepo.Repo) { r.Remove("new.txt") },
		"staging":                func(r *gitrepo.Repo) { r.Git("add", "old.txt") },
		"commit":                 func(r *gitrepo.Repo) { r.Git("commit", "--allow-empty", "-m", "More") },
	} {
		t.Run(name, func(t *testing.T) {
			g, repo := ownBranch(t)
			a := g.Reviewer("a", e2e.Steps(func(c e2e.Call) e2e.Reply {
				change(repo)
				return e2e.Approve(c)
			}, e2e.Approve))
			if got := g.Review(repo.Dir, gate.DecisionBlocked, withFullAccess...).Reviewers[0].Error; !strings.Contains(got, "the checkout changed") {
				t.Errorf("got %q", got)
			}
			if g.Review(repo.Dir, gate.DecisionApproved, withFullAccess...); len(a.Take()) != 2 {
				t.Error("the void approval was reused, or asked for again at once")
			}
		})
	}
}

func TestFullAccessIsRefused(t *testing.T) {
	workflow := func(t *testing.T, g *e2e.Gate, name, headRepo string) {
		side := func(repo string) string {
			return `{"ref":"main","sha":"` + strings.Repeat("a", 40) + `","repo":{"full_name":"` + repo + `","default_branch":"main"}}`
		}
		event := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(event, []byte(`{"pull_request":{"number":1,"base":`+side("us/app")+`,"head":`+side(headRepo)+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		g.Env = append(g.Env, "GITHUB_EVENT_NAME="+name, "GITHUB_EVENT_PATH="+event)
	}
	for name, test := range map[string]struct {
		setting, flags  []string
		event, headRepo string
		want            string
	}{
		"a pull request's ref":    {setting: []string{"branch.feature.merge", "refs/pull/7/head"}, want: "fork"},
		"a fork's address":        {setting: []string{"branch.feature.pushRemote", "git@example.com:them/app.git"}, want: "fork"},
		"a fork's workflow":       {event: "pull_request_target", headRepo: "them/app", want: "fork"},
		"a comment's workflow":    {event: "issue_comment", want: "fork"},
		"another head":            {flags: []string{"--scope", "commit", "--head", "main"}, want: "not checked out"},
		"our own branch is not":   {setting: []string{"branch.feature.remote", "origin"}},
		"our own workflow is not": {event: "pull_request", headRepo: "us/app"},
	} {
		t.Run(name, func(t *testing.T) {
			g, repo := ownBranch(t)
			a := g.Reviewer("a", e2e.Approve)
			if test.setting != nil {
				repo.Git(append([]string{"config"}, test.setting...)...)
			}
			if test.event != "" {
				workflow(t, g, test.event, test.headRepo)
			}
			got := g.Run(repo.Dir, append([]string{"run", "--reviewers", "a", "--full-access"}, test.flags...)...)
			if refused := got.Exit == 2 && len(a.Take()) == 0; refused != (test.want != "") || !strings.Contains(got.Stderr, test.want) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
