package replay_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/replay"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// history has, on main: a first commit, a merge of two commits, an empty commit, a credential and a direct commit.
func history(t *testing.T) *gitrepo.Repo {
	t.Parallel()
	repo := gitrepo.Feature(t, map[string]string{"a.txt": "fine\n"})
	repo.Write("b.txt", "leaky\n")
	repo.Commit("one")
	repo.Write("c.txt", "racy\n")
	repo.Commit("two")
	repo.Checkout("main")
	repo.Git("merge", "--no-ff", "-m", "Merge the feature", "feature")
	repo.Git("commit", "--allow-empty", "-m", "Trigger a build")
	repo.Write(".env", "DATABASE_PASSWORD=correct-horse-battery\n")
	repo.Commit("Add settings")
	repo.Write("d.txt", "leaky\n")
	repo.Commit("Add \x1b[2Jd")
	repo.Branch("unmerged")
	repo.Write("e.txt", "draft\n")
	repo.Commit("Draft")
	return repo
}

func objectsTo(word string) e2e.Script {
	return func(c e2e.Call) e2e.Reply {
		if strings.Contains(c.Prompt, word+"\n") {
			return c.Answer(gate.Open, e2e.Finding("", 0, "It is "+word+"."))
		}
		return c.Answer(gate.Open)
	}
}

func summarize(t *testing.T, got e2e.Outcome, exit int) (s replay.Summary) {
	t.Helper()
	if err := json.Unmarshal([]byte(got.Stdout), &s); err != nil || got.Exit != exit {
		t.Fatalf("%v: %+v", err, got)
	}
	return s
}

func TestReplayCountsEachReviewerAndTheRoster(t *testing.T) {
	repo, g := history(t), e2e.New(t)
	alice := g.Reviewer("alice", objectsTo("leaky"))
	g.Reviewer("bob", objectsTo("racy"))
	args := []string{"replay", "--reviewers", "alice,bob"}

	if dry := g.Run(repo.Dir, append(args, "--dry-run")...); !strings.Contains(dry.Stdout, "alice  3 calls") || len(alice.Take()) > 0 {
		t.Fatalf("the dry run: %+v", dry)
	}
	got := g.Run(repo.Dir, append(args, "--format", "json")...)
	if estimate, first := strings.Index(got.Stderr, "Estimate"), strings.Index(got.Stderr, "Reviewing"); estimate < 0 || first < estimate {
		t.Errorf("the estimate does not come first:\n%s", got.Stderr)
	}
	s := summarize(t, got, 0)
	for i, tally := range append(s.Reviewers, s.Roster) {
		if want := [][3]int{{3, 2, 1}, {3, 1, 0}, {3, 2, 1}}[i]; want != [3]int{tally.Reviewed, tally.Rejected, tally.Alone} {
			t.Errorf("got %+v, want %v", tally, want)
		}
	}
	if len(s.Changes) != 4 || s.Refused != 1 || len(s.Changes[2].Result.Evidence.Files) != 2 {
		t.Errorf("got %+v", s)
	}
	for _, call := range alice.Take() {
		if len(call.Open()) > 0 || strings.Contains(call.Prompt, "correct-horse") {
			t.Errorf("a prompt holds another change's finding, or the credential:\n%s", call.Prompt)
		}
	}

	text := g.Run(repo.Dir, args...)
	for _, want := range []string{"stopped 3 of 4 changes", "It is racy.", "Merge the feature", "⟦U+001B⟧[2Jd", ".env"} {
		if !strings.Contains(text.Stdout, want) {
			t.Errorf("no %q in:\n%s", want, text.Stdout)
		}
	}
	again := summarize(t, g.Run(repo.Dir, append(args, "--format", "json")...), 0)
	if len(alice.Take()) > 0 || again.Roster.Usage != s.Roster.Usage || again.Roster.MaxMilliseconds == 0 {
		t.Errorf("a repeat called a model, or lost the first cost: %+v", again.Roster)
	}

	alice.Follow(e2e.Approve)
	g.Review(repo.Dir, gate.DecisionApproved, "--reviewers", "alice", "--scope", "commit", "--head", "main")
}

func TestReplayTriesADraftPolicyAndTellsOfAReviewerThatFails(t *testing.T) {
	repo, g := history(t), e2e.New(t)
	g.Reviewer("alice", e2e.Fail("not logged in"))
	repo.Write("draft.toml", `reviewers = ["alice", "preflight"]`)
	s := summarize(t, g.Run(repo.Dir, "replay", "-n", "1", "--head", "unmerged", "--policy", filepath.Join(repo.Dir, "draft.toml"), "--format", "json"), 3)
	if s.Roster.NoVerdict != 1 || s.Reviewers[0].NoVerdict != 1 || s.Reviewers[1].NoVerdict != 0 || s.Changes[0].Subject != "Draft" {
		t.Errorf("got %+v", s)
	}
}

func TestReplayRefusesBadInput(t *testing.T) {
	repo, g := history(t), e2e.New(t)
	for flag, says := range map[string]string{"--last=0": "from 1 to", "--head=mian": "did you mean", "--reviewers=nobody": "nobody", "--format=sarif": "json"} {
		if got := g.Run(repo.Dir, "replay", flag); got.Exit != 2 || !strings.Contains(got.Stderr, says) {
			t.Errorf("%s: %+v", flag, got)
		}
	}
}
