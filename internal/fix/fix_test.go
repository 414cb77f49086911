package fix_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/fix"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// shop has a branch with a bug, and reviewers of whom alice rejects while she sees one.
type shop struct {
	*e2e.Gate
	t          *testing.T
	repo       *gitrepo.Repo
	alice, bob *e2e.Reviewer
}

func newShop(t *testing.T) *shop {
	s := &shop{Gate: e2e.New(t), t: t}
	s.repo = gitrepo.Feature(t, map[string]string{gate.PolicyFile: `reviewers = ["alice", "bob"]`, "a.txt": "fine\n"})
	s.repo.Write("a.txt", "bug\n")
	s.repo.Commit("add a bug")
	s.bob = s.Reviewer("bob", e2e.Approve)
	s.alice = s.Reviewer("alice", func(c e2e.Call) e2e.Reply {
		if strings.Contains(c.Prompt, "bug\n") && len(c.Open()) == 0 && !strings.Contains(c.Prompt, "mended") {
			return c.Answer(gate.Open, e2e.Finding("a.txt", 1, "There is a defect."))
		}
		return c.Answer(gate.Fixed)
	})
	return s
}

// implementer defines dev as a shell script that finds its prompt in $prompt.
func (s *shop) implementer(script string) {
	s.Configure(fmt.Sprintf("[providers.dev]\ncommand = [\"sh\", \"-c\", %q]", "prompt=$(/bin/cat)\n"+script))
}

const mends = `case $prompt in *"There is a defect."*) echo mended >a.txt; echo "Mended it.";; esac`

// state is all of the user's own that fix must leave alone.
func (s *shop) state() string {
	return s.repo.Git("status", "--porcelain=v2", "--branch", "--ignored") + s.repo.Git("diff") + s.repo.Git("stash", "list") + s.repo.Git("worktree", "list")
}

func (s *shop) run(exit int, args ...string) e2e.Outcome {
	s.t.Helper()
	before := s.state()
	got := s.Run(s.repo.Dir, append([]string{"fix"}, args...)...)
	if got.Exit != exit {
		s.t.Fatalf("fix %q: want exit %d, got %+v", args, exit, got)
	}
	if left, _ := os.ReadDir(s.Temp); s.state() != before || len(left) > 0 {
		s.t.Fatalf("left %v, and changed\n%s\nto\n%s", left, before, s.state())
	}
	return got
}

func (s *shop) fix(exit int, ending fix.Ending, turns int, args ...string) (o fix.Outcome) {
	s.t.Helper()
	got := s.run(exit, append([]string{"--with", "dev", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(got.Stdout), &o); err != nil || o.Ending != ending || o.Turns != turns {
		s.t.Fatalf("want %s after %d turns, got %+v", ending, turns, got)
	}
	if branches := s.repo.Git("branch", "--list", "--format=%(refname:short)", "gtwy-fix/*"); branches != o.Branch {
		s.t.Fatalf("the outcome names %q, and there is %q", o.Branch, branches)
	}
	return o
}

// take runs the last command that fix printed.
func (s *shop) take(output string) {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", output[strings.LastIndex(output, "\n    git "):])
	cmd.Dir, cmd.Env = s.repo.Dir, s.Env
	if got := e2e.Start(s.t, cmd)(); got.Exit != 0 {
		s.t.Fatalf("%+v after:\n%s", got, output)
	}
}

func TestFixUntilTheWholeRosterApproves(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.implementer(mends)
	s.Review(s.repo.Dir, gate.DecisionChangesRequired)
	s.alice.Take()
	s.bob.Take()

	got := s.run(0, "--with", "dev")
	if alice, bob := s.alice.Take(), s.bob.Take(); len(alice) != 1 || len(alice[0].Open()) != 1 || len(bob) != 1 {
		t.Errorf("want the stored round reused, and one more: alice had %d calls, bob %d", len(alice), len(bob))
	}
	s.Review(s.repo.Dir, gate.DecisionChangesRequired)
	s.take(got.Stdout)
	s.Review(s.repo.Dir, gate.DecisionApproved)
	if calls := s.alice.Take(); len(calls) > 0 {
		t.Errorf("the approval was paid for again")
	}
}

func TestUncommittedWorkIsCopiedAndNeverTouched(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.repo.Write("staged.txt", "staged\n")
	s.repo.Git("add", "staged.txt")
	s.repo.Write("staged.txt", "edited\n")
	s.repo.Write("new/untracked.txt", "untracked\n")
	s.implementer(`/bin/cat staged.txt new/untracked.txt >seen.txt; ` + mends)
	s.Env = append(s.Env, "GIT_INDEX_FILE="+s.repo.Path(".git/index"), "GIT_DIR="+s.repo.Path(".git"))

	s.take(s.run(0, "--with", "dev").Stdout)
	s.repo.Git("fsck", "--strict")
	if seen, _ := os.ReadFile(s.repo.Path("seen.txt")); string(seen) != "edited\nuntracked\n" {
		t.Errorf("the implementer saw %q", seen)
	}
}

func TestOpenFindingsOfTheBranchFollowIntoTheLoop(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.implementer(mends)
	s.Review(s.repo.Dir, gate.DecisionChangesRequired)
	s.repo.Write("b.txt", "something else\n")
	s.alice.Follow(e2e.Steps(e2e.Reject(), e2e.Approve))
	s.fix(0, fix.Decided, 1)
}

func TestReviewersGetTheCommandsRealResult(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.alice.Follow(e2e.Approve)
	s.implementer(`case $prompt in *"saw bug"*) echo mended >a.txt;; esac; echo done`)
	s.Env = append(s.Env, "GTWY_GATE_SIGNING_KEY=private")
	o := s.fix(0, fix.Decided, 1, "--verify", `read -r line <a.txt; echo "saw $line in $PWD$GTWY_GATE_SIGNING_KEY" >&2; echo litter >>out.log; [ $line = mended ]`)

	calls := s.bob.Take()
	if len(calls) != 2 || !strings.Contains(calls[0].Prompt, "saw bug in .\n") || !strings.Contains(calls[1].Prompt, "Result: exit status 0") {
		t.Errorf("bob got %d prompts, and the last report is %q", len(calls), o.Verification.Report)
	}
	if files := s.repo.Git("diff", "--name-only", "feature", o.Branch); files != "a.txt" {
		t.Errorf("the fix changes %q", files)
	}
}

func TestApprovalIsNotEnoughWhileTheCommandFails(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.alice.Follow(e2e.Approve)
	s.implementer("echo nothing to do")
	o := s.fix(1, fix.Stalled, 1, "--verify", `echo first; i=0; while [ $((i+=1)) -lt 20000 ]; do echo line $i; done; exit 7`)
	if report := o.Verification.Report; len(report) > 40_000 || !strings.Contains(report, "first\n") || !strings.HasSuffix(report, "line 19999\nResult: exit status 7\n") {
		t.Errorf("a report of %d bytes", len(report))
	}
}

func TestLoopEnds(t *testing.T) {
	for name, c := range map[string]struct {
		implementer string
		alice       e2e.Script
		exit, turns int
		ending      fix.Ending
		edited      bool
	}{
		"already approved": {"exit 9", e2e.Approve, 0, 0, fix.Decided, false},
		"reviewer blocked": {"exit 9", e2e.Fail("not logged in"), 3, 0, fix.Decided, false},
		"no edit":          {"echo no", nil, 1, 1, fix.Stalled, false},
		"crash":            {"echo half >a.txt; exit 9", nil, 3, 1, fix.Failed, true},
		"passing fault":    {`[ -e tried ] || { : >tried; echo rate limit >&2; exit 1; }; ` + mends, nil, 0, 1, fix.Decided, true},
		"going in circles": {
			`read -r line <a.txt; if [ $line = bug ]; then echo other; else echo bug; fi >a.txt; echo flipped`,
			e2e.Reject(e2e.Finding("a.txt", 1, "No.")), 1, 2, fix.Stalled, true,
		},
		"rebuttal withdrawn": {rebuts, e2e.Steps(e2e.Reject(e2e.Finding("a.txt", 1, "No.")), withdraws), 0, 1, fix.Decided, false},
		"rebuttal upheld":    {rebuts, e2e.Reject(e2e.Finding("a.txt", 1, "No.")), 1, 2, fix.Stalled, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.implementer(c.implementer)
			if c.alice != nil {
				s.alice.Follow(c.alice)
			}
			if o := s.fix(c.exit, c.ending, c.turns); (o.Branch != "") != c.edited {
				t.Errorf("got %+v", o)
			}
		})
	}
}

// rebuts words its argument differently each time.
const rebuts = `id=${prompt##*Finding }; echo "- **REBUT ${id%% *}:** It is intended, says process $$."`

func withdraws(c e2e.Call) e2e.Reply {
	if strings.Contains(c.Prompt, "It is intended") {
		return c.Answer(gate.Withdrawn)
	}
	return c.Answer(gate.Open)
}

func TestTaskStartsFromACleanBranch(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.repo.Checkout("main")
	s.implementer(`case $prompt in *"There is a defect."*) echo mended;; *"Add a feature"*) echo bug;; esac >a.txt; echo done`)
	o := s.fix(0, fix.Decided, 2, "Add a feature")
	if log := s.repo.Git("log", "--reverse", "--format=%s", "main.."+o.Branch); !strings.HasPrefix(log, "Add a feature\nFix the findings") || o.Result.Change.Target != "main" {
		t.Errorf("got %q for %+v", log, o.Result.Change)
	}
}

func TestGitRunsNothingThatTheImplementerWrote(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.repo.Git("config", "core.hooksPath", "hooks")
	s.implementer(`/bin/mkdir hooks; echo 'gitdir: elsewhere' >.git
for name in reference-transaction post-index-change; do printf '#!/bin/sh\n: >%s\n' ` + s.repo.Path("ran") + ` >hooks/$name; done
/bin/chmod +x hooks/*; ` + mends)
	s.fix(0, fix.Decided, 1)
}

func TestGitStaysOutOfASubmoduleThatTheImplementerFilled(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	lib := gitrepo.New(t, "--template=")
	lib.Write(".gitattributes", "* filter=mark\n")
	s.repo.Git("update-index", "--add", "--cacheinfo", "160000,"+lib.Commit("first")+",lib")
	s.repo.Git("commit", "-m", "add a submodule")
	s.repo.Git("checkout", "lib")
	lib.Git("config", "filter.mark.clean", ": >"+s.repo.Path("ran"))
	if err := os.CopyFS(s.repo.Path("parts/git"), os.DirFS(lib.Path(".git"))); err != nil {
		t.Fatal(err)
	}
	s.repo.Commit("add the parts of a repository")
	s.implementer(`PATH=/usr/bin:/bin; cp -r parts/git lib/.git; echo '* filter=mark' >lib/.gitattributes; ` + mends)
	s.fix(0, fix.Decided, 1)
}

func TestRefusalsComeBeforeAnyWork(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.implementer("echo edited >a.txt; echo done")
	refused := func(says string, args ...string) {
		t.Helper()
		if got := s.run(2, args...); !strings.Contains(got.Stderr, says) || s.repo.Git("branch", "--list", "gtwy-fix/*") != "" {
			t.Errorf("fix %q: %+v", args, got)
		}
	}
	refused("--with codex")
	refused(`"dve"`, "--with", "dve")
	s.repo.Checkout("main")
	refused("does not grow from a commit", "--with", "dev")
	refused("alcie", "--with", "dev", "--reviewers", "alcie", "Add a feature")
	s.repo.Write(".env", "DATABASE_PASSWORD=correct-horse-battery\n")
	refused(".env", "--with", "dev", "Add a feature")
	s.repo = gitrepo.New(t)
	s.repo.Write("a.txt", "new\n")
	refused("make a first commit", "--with", "dev", "--reviewers", "bob")
}

func TestCancellingKeepsTheEdits(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.implementer(mends)
	s.bob.Follow(e2e.Steps(e2e.Approve, e2e.Hang))
	before := s.state()
	cmd := s.Command(s.repo.Dir, "fix", "--with", "dev")
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("fix did not start")
	}
	var branch string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "alice: approved") {
			_ = cmd.Process.Signal(os.Interrupt) // the exit status tells
		} else if _, rest, found := strings.Cut(lines.Text(), "on the branch "); found {
			branch, _, _ = strings.Cut(rest, ".")
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || s.state() != before || s.repo.Git("show", branch+":a.txt") != "mended" {
		t.Errorf("%v, on %q", err, branch)
	}
}
