package hook_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// clone has a remote whose policy requires alice, and one commit on the branch feature.
type clone struct {
	*e2e.Gate
	*gitrepo.Repo
	t      *testing.T
	remote *gitrepo.Repo
	alice  *e2e.Reviewer
}

func newClone(t *testing.T) *clone {
	t.Parallel()
	c := &clone{Gate: e2e.New(t), Repo: gitrepo.New(t), t: t, remote: gitrepo.New(t, "--bare")}
	c.alice = c.Reviewer("alice", e2e.Approve)
	c.change(gate.PolicyFile, `reviewers = ["alice"]`)
	c.Git("remote", "add", "origin", c.remote.Dir)
	c.Git("push", "origin", "main")
	c.Branch("feature")
	c.change("a.txt", "one")
	return c
}

func (c *clone) change(path, line string) {
	c.Write(path, line+"\n")
	c.Commit("change " + path)
}

func (c *clone) hook(args ...string) string {
	c.t.Helper()
	got := c.Run(c.Dir, append([]string{"hook"}, args...)...)
	if got.Exit != 0 {
		c.t.Fatalf("hook %q: %+v", args, got)
	}
	return got.Stdout
}

func (c *clone) exec(program string, args ...string) e2e.Outcome {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	return e2e.Start(c.t, cmd)()
}

// push runs git push, checks that the remote moved or stayed as wanted, and returns what was printed.
func (c *clone) push(want bool, says string, args ...string) string {
	c.t.Helper()
	before := c.remote.Git("for-each-ref")
	got := c.exec("git", append([]string{"push"}, args...)...)
	output, moved := got.Stdout+got.Stderr, before != c.remote.Git("for-each-ref")
	if (got.Exit == 0) != want || moved != want || !strings.Contains(output, says) {
		c.t.Fatalf("push %q: want %v and %q, got %+v", args, want, says, got)
	}
	return output
}

// followHint runs the command that a refused push printed, through a shell.
func (c *clone) followHint(output string) {
	c.t.Helper()
	_, rest, _ := strings.Cut(output, "hint: run: gtwy-gate")
	line, _, _ := strings.Cut(rest, "\n")
	if got := c.exec("sh", "-c", `"$0"`+line, e2e.Binary(c.t)); line == "" || got.Exit != 0 {
		c.t.Fatalf("following %q: %+v", output, got)
	}
}

func TestPushNeedsAnApprovalOfExactlyItsCommits(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Git("branch", "-m", "it's;$(odd)")
	c.Checkout("main")
	c.Write("unrelated.txt", "uncommitted\n")
	c.followHint(c.push(false, "has no approval", "origin", "it's;$(odd)"))
	c.alice.Take()
	c.push(true, "was approved in review", "origin", "it's;$(odd)")
	if calls := c.alice.Take(); len(calls) > 0 {
		t.Errorf("the hook made %d model calls", len(calls))
	}

	c.Checkout("it's;$(odd)")
	c.change("a.txt", "two")
	c.push(false, "has no approval", "origin", "HEAD")
	c.push(false, "has no approval", "origin", "HEAD~1:refs/heads/old", "HEAD:refs/heads/new")
	c.push(true, "was approved", "origin", "HEAD~1:refs/heads/old")
}

func TestApprovalOfUncommittedWorkCountsOnceItIsCommitted(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Write("b.txt", "draft\n")
	c.Review(c.Dir, gate.DecisionApproved, "--focus", "the draft")
	c.push(false, "has no approval", "origin", "feature")
	c.Commit("draft")
	c.push(true, "was approved", "origin", "feature")
}

func TestWhatIsNoApproval(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.change("b.txt", "two")
	c.Review(c.Dir, gate.DecisionApproved, "--scope", "commit")
	c.Review(c.Dir, gate.DecisionPartial, "--reviewers", "preflight")
	c.push(false, "has no approval", "origin", "feature")

	c.Review(c.Dir, gate.DecisionApproved)
	c.Checkout("main")
	c.change(gate.PolicyFile, `reviewers = ["alice", "preflight"]`)
	c.push(true, "", "--no-verify", "origin", "main")
	c.push(false, "another policy", "origin", "feature")

	c.Checkout("feature")
	c.Review(c.Dir, gate.DecisionApproved)
	c.hook("install", "--reviewers", "alice,bob")
	c.push(false, "other reviewers", "origin", "feature")

	c.hook("install")
	c.Reviewer("bob", e2e.Reject(e2e.Finding("a.txt", 1, "Wrong.")))
	c.Review(c.Dir, gate.DecisionChangesRequired, "--reviewers", "alice,preflight,bob")
	c.push(false, "was rejected in review", "origin", "feature")
}

func TestRejectionInAnInterruptedReviewStopsThePush(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Review(c.Dir, gate.DecisionApproved)
	c.Reviewer("bob", e2e.Reject(e2e.Finding("a.txt", 1, "Wrong.")))
	c.Reviewer("carol", e2e.Hang)
	run := c.Gate.Command(c.Dir, "run", "--reviewers", "bob,carol")
	stderr, err := run.StderrPipe()
	if err != nil || run.Start() != nil {
		t.Fatal("the review did not start")
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "bob: changes required") {
			_ = run.Process.Signal(os.Interrupt) // the exit status tells
		}
	}
	if err := run.Wait(); run.ProcessState.ExitCode() != 130 {
		t.Fatal(err)
	}
	c.push(false, "rejected by bob", "origin", "feature")
}

func TestTagsDeletionsAndMergedCommitsPass(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Git("tag", "-a", "-m", "release", "v1")
	c.push(true, "", "origin", "v1")
	c.push(true, "changes nothing", "origin", "main:refs/heads/copy")
	c.push(true, "", "origin", ":copy")
}

func TestPushToTheDefaultBranch(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Checkout("main")
	c.change("b.txt", "one")
	c.change("c.txt", "two")
	c.followHint(c.push(false, "main has no approval", "origin", "main"))
	c.push(true, "was approved", "origin", "main")

	// Without a remote-tracking branch, only git can say what the remote has.
	c.Git("remote", "remove", "origin")
	c.change("b.txt", "three")
	c.change("c.txt", "four")
	c.push(false, "on no remote yet", c.remote.Dir, "main:refs/heads/copy")
	c.followHint(c.push(false, "--base", c.remote.Dir, "main"))
	c.push(true, "was approved", c.remote.Dir, "main")
}

func TestPushToTheBranchThatIsTheBase(t *testing.T) {
	c := newClone(t)
	c.Git("push", "origin", "feature")
	c.hook("install", "--base", "feature")
	c.change("b.txt", "one")
	c.followHint(c.push(false, "feature has no approval", "origin", "feature"))
	c.push(true, "was approved", "origin", "feature")
}

func TestHook_SupersededContentDoesNotLiftRejection(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.alice.Follow(e2e.Steps(e2e.Reject(e2e.Finding("a.txt", 1, "Wrong number.")), e2e.Approve))
	c.Review(c.Dir, gate.DecisionChangesRequired)
	c.Write("a.txt", "two\n")
	c.Git("add", ".")
	c.Write("a.txt", "one\n")
	c.Review(c.Dir, gate.DecisionChangesRequired)
	c.Git("reset")
	c.push(false, "was rejected", "origin", "feature")
}

func TestHook_RefusesCredentialThatLaterCommitRemoves(t *testing.T) {
	c := newClone(t)
	c.hook("install")
	c.Review(c.Dir, gate.DecisionApproved)
	c.change("token.txt", fakesecret.Token("hook"))
	c.Git("revert", "--no-edit", "HEAD")
	c.push(false, "adds a credential in token.txt", "origin", "feature")
	c.Git("revert", "--no-edit", "HEAD~2")
	c.push(false, "adds a credential in token.txt", "origin", "feature")
}

func TestHookCanRunTheReview(t *testing.T) {
	c := newClone(t)
	c.hook("install", "--run")
	c.alice.Follow(e2e.Reject(e2e.Finding("a.txt", 1, "Wrong number.")))
	c.push(false, "Wrong number.", "origin", "feature")

	c.change("a.txt", "two")
	c.alice.Follow(e2e.Approve)
	linked := c.At(filepath.Join(t.TempDir(), "linked"))
	c.Git("worktree", "add", linked.Dir, "main")
	c.Repo = linked
	c.push(true, "1 finding closed", "origin", "feature")
}

func TestExistingHooksKeepRunning(t *testing.T) {
	const records = `read -r refs; echo "${0##*/} $1 $refs" >seen; [ ! -e veto ]` + "\n"
	for name, setUp := range map[string]func(*clone) (path string){
		"shell script": func(c *clone) string { return c.script(".git/hooks/pre-push", "#!/usr/bin/env sh\n"+records) },
		"hooks path": func(c *clone) string {
			c.Git("config", "core.hooksPath", "tools/hooks")
			return c.script("tools/hooks/pre-push", "#!/bin/sh -eu\n"+records)
		},
		"link": func(c *clone) string {
			c.script("check.sh", "#!/bin/sh\n"+records)
			c.Symlink(".git/hooks/pre-push", "../../check.sh")
			return ".git/hooks/pre-push"
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClone(t)
			path := setUp(c)
			original := c.read(path)
			c.hook("install", "--run")
			c.hook("install")
			c.followHint(c.push(false, "has no approval", "origin", "feature"))
			c.Write("veto", "")
			c.push(false, "was approved", "origin", "feature")
			c.Remove("veto")
			c.push(true, "was approved", "origin", "feature")
			if seen := c.read("seen"); !strings.HasPrefix(seen, "pre-push") || !strings.Contains(seen, " origin refs/heads/feature "+c.Git("rev-parse", "feature")) {
				t.Errorf("the earlier hook saw %q", seen)
			}
			c.hook("uninstall")
			if now := c.read(path); now != original {
				t.Errorf("the hook is now %q", now)
			}
		})
	}
}

func TestDisabledHookStaysDisabledAndUninstallLeavesNothing(t *testing.T) {
	c := newClone(t)
	c.Write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
	c.hook("install", "--run")
	c.push(true, "was approved", "origin", "feature")

	shared := filepath.Join(t.TempDir(), "hooks")
	c.Git("config", "core.hooksPath", shared)
	if said := c.hook("install"); !strings.Contains(said, "every repository") {
		t.Errorf("installing into a shared folder says %q", said)
	}
	c.hook("uninstall")
	if left, err := os.ReadDir(shared); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func (c *clone) script(path, text string) string {
	c.Write(path, text)
	c.Chmod(path, 0o755)
	return path
}

func (c *clone) read(path string) string {
	c.t.Helper()
	data, err := os.ReadFile(c.Path(path))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(data)
}
