package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

const (
	defectiveFee       = "package pay\n\nfunc Fee(cents int) int { return cents / 0 }\n"
	editedDefectiveFee = "package pay\n\nfunc Fee(amount int) int { return amount / 0 }\n"
	correctFee         = "package pay\n\nfunc Fee(cents int) int { return cents / 50 }\n"
)

// expectOpen reviews with a reviewer that keeps whatever it is given open, and expects only the finding id.
func (f *fixture) expectOpen(id string) gate.Finding {
	f.t.Helper()
	f.a.Follow(e2e.Reject())
	findings := f.review(rejected).Findings
	if len(findings) != 1 || findings[0].ID != id {
		f.t.Fatalf("expected only the finding %s, got %+v", id, findings)
	}
	return findings[0]
}

// expectFirstRound reviews with a reviewer that closes whatever it is given, and expects it to be given nothing.
func (f *fixture) expectFirstRound() {
	f.t.Helper()
	f.a.Take()
	f.a.Follow(e2e.Approve)
	result := f.review(approved)
	if calls := f.a.Take(); result.Round != 1 || len(calls) != 1 || len(calls[0].Open()) > 0 {
		f.t.Fatalf("expected a first round with no earlier finding, got round %d, %d calls, closed %+v", result.Round, len(calls), result.Closed)
	}
}

func (f *fixture) addWorktree() *gitrepo.Repo {
	dir := filepath.Join(f.t.TempDir(), "worktree")
	f.repo.Git("worktree", "add", "--detach", dir, "main")
	return f.repo.At(dir)
}

func cloneMain(repo *gitrepo.Repo) *gitrepo.Repo {
	return repo.Clone("--single-branch", "--branch", "main")
}

func numberLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func TestFinding_FollowsContinuedWork(t *testing.T) {
	moves := map[string][]string{
		"renamed branch": {"branch", "-m", "renamed"}, "new branch": {"switch", "-c", "next"}, "detached HEAD": {"switch", "--detach"},
	}
	edits := map[string]func(*gitrepo.Repo){
		"another file": func(r *gitrepo.Repo) { r.Append("other.go", "// more\n") },
		"its own line": func(r *gitrepo.Repo) { r.Write("pay.go", correctFee) },
		"amended to other lines": func(r *gitrepo.Repo) {
			r.Git("checkout", "main", "--", "pay.go")
			r.Append("other.go", "// instead\n")
			r.Git("commit", "--all", "--amend", "--no-edit")
		},
	}
	for moveName, move := range moves {
		for editName, edit := range edits {
			for _, committed := range []bool{true, false} {
				if !committed && editName == "amended to other lines" {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/committed=%t", moveName, editName, committed), func(t *testing.T) {
					f := newFixture(t)
					if !committed {
						f.repo.Git("reset", "main")
					}
					id := f.rejectOnce()
					f.repo.Git(move...)
					edit(f.repo)
					f.expectOpen(id)
				})
			}
		}
	}
}

func TestFinding_FollowsRebasedWorkToNewBranch(t *testing.T) {
	for name, commands := range map[string][][]string{
		"source branch kept":    {{"rebase", "main"}, {"switch", "-c", "next"}},
		"source branch deleted": {{"rebase", "main"}, {"switch", "-c", "next"}, {"branch", "-D", "feature"}},
		"rebased from main":     {{"switch", "main"}, {"rebase", "main", "feature"}, {"switch", "-c", "next"}},
		"created from main":     {{"rebase", "main"}, {"switch", "main"}, {"switch", "-c", "next", "feature"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			id := f.rejectOnce()
			f.repo.Checkout("main")
			f.repo.Write("elsewhere.go", "package pay\n")
			f.repo.Commit("advance main")
			f.repo.Checkout("feature")
			for _, command := range commands {
				f.repo.Git(command...)
			}
			f.repo.Write("pay.go", editedDefectiveFee)
			f.repo.Commit("rename the parameter")
			f.expectOpen(id)
		})
	}
}

func TestFinding_SparesAnotherBranchThatIsRebasedFromIt(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("switch", "-c", "unrelated", "main")
	f.repo.Write("pay.go", correctFee)
	f.repo.Commit("unrelated work")
	f.repo.Checkout("feature")
	f.advanceMain("elsewhere.go", "package pay\n")
	f.rejectOnce()
	f.repo.Git("rebase", "main", "unrelated")
	f.expectFirstRound()
}

func TestFinding_FixedByAmendAndMergedSparesLaterWork(t *testing.T) {
	for _, branch := range []string{"feature", "child"} {
		t.Run(branch, func(t *testing.T) {
			f := newFixture(t)
			f.rejectOnce()
			f.repo.Write("pay.go", correctFee)
			f.repo.Git("commit", "--all", "--amend", "--no-edit")
			f.review(approved)
			f.repo.Git("branch", "--force", "main")
			f.repo.Write("new.go", "package pay\n")
			f.repo.Commit("later work")
			f.repo.Git("switch", "-C", branch)
			f.expectFirstRound()
		})
	}
}

func TestFinding_OfUncommittedWorkOnMainSurvivesAdvanceOfMain(t *testing.T) {
	f := newFixture(t)
	f.repo.Checkout("main")
	f.repo.Write("pay.go", defectiveFee)
	id := f.rejectOnce()
	f.repo.Git("switch", "-c", "next")
	f.repo.Write("pay.go", editedDefectiveFee)
	f.repo.Commit("rename the parameter")
	f.repo.Checkout("main")
	f.repo.Write("elsewhere.go", "package pay\n")
	f.repo.Commit("advance main")
	f.repo.Git("rebase", "main", "next")
	f.expectOpen(id)
}

func TestFinding_ReopensWhenDeletedBaseLineIsRestored(t *testing.T) {
	const header = "package pay\n\n// Charge is free.\nfunc Charge() {\n"
	f := newFixture(t)
	f.advanceMain("other.go", "package pay\n\nfunc Charge() {\n\tFee(1)\n}\n")
	id := f.rejectOnce()
	f.repo.Write("other.go", header+"}\n")
	f.review(approved)
	f.repo.Write("more.go", "package pay\n")
	f.review(approved)
	if open := f.wantCalls(2, 2)[1].Open(); len(open) > 0 {
		t.Errorf("expected no earlier finding while the line is deleted, got %q", open)
	}
	f.repo.Write("other.go", header+"\tFee(1)\n}\n")
	f.expectOpen(id)
}

func TestFinding_FollowsItsLinesIntoAnotherChange(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	f.repo.Git("switch", "-c", "copy", "main")
	f.repo.Write("fees/fee.go", "// Package pay computes fees.\n"+defectiveFee)
	f.repo.Commit("copy the function")
	if found := f.expectOpen(id); found.Path != "fees/fee.go" || found.Line != 4 {
		t.Errorf("expected the finding at fees/fee.go:4, got %s:%d", found.Path, found.Line)
	}
}

func TestFinding_WithoutLinesFollowsTheChange(t *testing.T) {
	for name, finding := range map[string]gate.Finding{
		"whole change": e2e.Finding("", 0, "It has no test."), "whole file": e2e.Finding("pay.go", 0, "It has no test."),
		"unchanged line": e2e.Finding("other.go", 1, "This caller breaks."),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.a.Follow(e2e.Reject(finding))
			id := f.review(rejected).Findings[0].ID
			f.repo = f.addWorktree()
			f.repo.Write("pay.go", defectiveFee+"\n")
			f.expectOpen(id)
		})
	}
}

func TestFinding_UnrelatedChangeNeitherInheritsNorCloses(t *testing.T) {
	for name, startUnrelated := range map[string]func(*fixture){
		"another detached worktree": func(f *fixture) {
			f.repo = f.addWorktree()
			f.repo.Write("pay.go", correctFee)
		},
		"after a stash": func(f *fixture) {
			f.repo.Git("stash")
			f.repo.Append("other.go", "// unrelated\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.repo = f.addWorktree()
			first := f.repo
			first.Write("pay.go", defectiveFee)
			id := f.rejectOnce()
			startUnrelated(f)
			f.expectFirstRound()
			f.repo = first
			first.Write("pay.go", defectiveFee+"// more\n")
			f.expectOpen(id)
		})
	}
}

func TestFinding_ReusedBranchNameStartsOver(t *testing.T) {
	f := newFixture(t)
	f.rejectOnce()
	f.repo.Git("reset", "--hard", "main")
	f.repo.Write("new.go", "package pay\n")
	f.repo.Commit("other work")
	f.expectFirstRound()
}

func TestFinding_OfStackedBranchSparesItsParent(t *testing.T) {
	f := newFixture(t)
	f.review(approved)
	f.repo.Write("new.go", "package pay\n\nvar unchecked = 1\n")
	f.repo.Commit("more")
	f.a.Follow(e2e.Reject(e2e.Finding("new.go", 3, "It is never checked.")))
	f.review(rejected)
	f.wantCalls(2, 2)
	f.repo.Git("reset", "--hard", "HEAD~1")
	f.review(approved)
	f.wantCalls(0, 0)
}

func TestFinding_ReopensWhenItsFixIsReverted(t *testing.T) {
	for name, fix := range map[string]func(*gitrepo.Repo){
		"fix on its line": func(r *gitrepo.Repo) { r.Write("pay.go", correctFee) },
		"fix elsewhere":   func(r *gitrepo.Repo) { r.Append("other.go", "func guard() {}\n") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			id := f.rejectOnce()
			fix(f.repo)
			f.repo.Commit("fix")
			f.review(approved)
			f.repo.Write("more.go", "package pay\n")
			f.review(approved)
			if open := f.wantCalls(2, 2)[1].Open(); len(open) > 0 {
				t.Errorf("expected no earlier finding while the fix is there, got %q", open)
			}

			f.repo.Remove("more.go")
			f.repo.Git("revert", "--no-commit", "HEAD")
			f.review(rejected)
			if calls := f.a.Take(); len(calls) > 0 {
				t.Errorf("expected no call for the identity that was rejected, got %d", len(calls))
			}
			f.repo.Write("again.go", "package pay\n")
			f.expectOpen(id)
		})
	}
}

func TestFinding_OnFinalTreeSurvivesRemovalOfSupersededLines(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("pay.go", defectiveFee+numberLines(20)+"// draft\n")
	f.repo.Commit("draft")
	f.repo.Write("pay.go", defectiveFee+numberLines(20))
	f.rejectOnce()
	f.repo.Git("commit", "--all", "--amend", "--no-edit")
	f.review(rejected)
	f.wantCalls(0, 0)
}

func TestFinding_LocationFollowsRenamesAndEdits(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("new.go", numberLines(9)+"bad()\n"+"after\n")
	finding := e2e.Finding("new.go", 10, "It calls bad.")
	finding.Suggestion = "good()"
	f.a.Follow(e2e.Reject(finding))
	id := f.review(rejected).Findings[0].ID
	for _, step := range []struct {
		path, content string
		line          int
		suggestion    string
	}{
		{"new.go", "one\ntwo\n" + numberLines(9) + "bad()\nafter\n", 12, "good()"},
		{"moved/new.go", numberLines(9) + "bad()\nafter\n", 10, "good()"},
		{"last.go", "one\n" + numberLines(9) + "bad(1)\nafter\n", 11, ""},
	} {
		f.repo.Git("clean", "-fd")
		f.repo.Write(step.path, step.content)
		f.a.Take()
		found := f.expectOpen(id)
		if found.Path != step.path || found.Line != step.line || found.Suggestion != step.suggestion || found.Source[2].Number != step.line {
			t.Errorf("expected %+v, got %+v", step, found)
		}
		wantText(t, f.a.Take()[0].Prompt, fmt.Sprintf("major at %s:%d", step.path, step.line))
	}
}

func TestRepository_IsKnownByItsHistory(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	original := f.repo

	f.repo = cloneMain(original)
	f.repo.Write("pay.go", defectiveFee)
	if shown := f.Run(f.repo.Dir, "show"); !strings.Contains(shown.Stdout, id) {
		t.Errorf("expected show in a clone to print the finding %s, got %+v", id, shown)
	}
	f.review(rejected)
	f.wantCalls(0, 0)

	for _, name := range []string{".git", "pay.go"} {
		if err := os.RemoveAll(original.Path(name)); err != nil {
			t.Fatal(err)
		}
	}
	f.repo = original
	f.repo.Git("init", "--initial-branch=main")
	f.repo.Write("pay.go", "package pay\n\nfunc Fee(cents int) int { return cents / 100 }\n")
	f.repo.Commit("an unrelated history")
	f.repo.Branch("feature")
	f.repo.Write("pay.go", defectiveFee)
	if shown := f.Run(f.repo.Dir, "log"); shown.Stdout != "" {
		t.Errorf("expected no reviews in an unrelated repository, got %s", shown.Stdout)
	}
	f.expectFirstRound()
}

func TestRepository_StaleCloneSeesRejectionOnNewerBase(t *testing.T) {
	f := newFixture(t)
	stale := cloneMain(f.repo)
	f.advanceMain("elsewhere.go", "package pay\n")
	f.rejectOnce()
	f.repo = stale
	f.repo.Write("pay.go", defectiveFee)
	f.review(rejected)
}

func TestPrompt_ShowsRulingsAndWithdrawnFindings(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	rule := func(status gate.Status, reason string) e2e.Script {
		return func(c e2e.Call) e2e.Reply {
			return e2e.Reply{Stdout: strings.ReplaceAll(c.Answer(status).Stdout, "A scripted reason.", reason)}
		}
	}
	for _, number := range []string{"one", "two"} {
		f.rebut(id, "Argument "+number+".")
		f.a.Follow(rule(gate.Open, "Ruling "+number+"."))
		f.review(rejected)
	}
	f.rebut(id, "Argument three.")
	f.a.Follow(rule(gate.Withdrawn, "Ruling three."))
	f.review(approved)
	wantText(t, f.wantCalls(3, 0)[2].Prompt,
		"Rebuttal: Argument one.\n  Earlier ruling, open: Ruling one.\n  Rebuttal: Argument two.\n  Earlier ruling, open: Ruling two.\n  Rebuttal: Argument three.")

	f.repo.Append("other.go", "// more\n")
	f.review(approved)
	call := f.wantCalls(1, 1)[0]
	wantText(t, call.Prompt, "=== Withdrawn in an earlier round", divisionByZero.Issue, "Argument three.", "Ruling three.")
	if len(call.Open()) > 0 || strings.Contains(call.Prompt, "blockers only") {
		t.Errorf("expected no finding to mark and the policy's severity bar, got %q in:\n%s", call.Open(), call.Prompt)
	}
}

func TestPrompt_OmitsBaseEditsFromAuthorsEdits(t *testing.T) {
	f := newFixture(t)
	f.advanceMain("list.txt", numberLines(30))
	f.repo.Write("list.txt", strings.Replace(numberLines(30), "line 10\n", "first draft\n", 1))
	f.repo.Commit("edit the list")
	f.review(approved)
	f.advanceMain("list.txt", strings.NewReplacer("line 13\n", "near, by others\n", "line 25\n", "far, by others\n").Replace(numberLines(30)))
	f.repo.Write("list.txt", strings.Replace(f.repo.Git("show", "HEAD:list.txt"), "first draft", "second draft", 1)+"\n")
	f.repo.Commit("edit it again")
	f.review(approved)
	_, since, _ := strings.Cut(f.wantCalls(2, 2)[1].Prompt, "=== Changed since your last round")
	wantText(t, since, "-first draft", "+second draft", " near, by others")
	for _, edit := range []string{"+near", "-line 13", "far, by others"} {
		if strings.Contains(since, edit) {
			t.Errorf("expected the base's edit %q not to be shown as the author's:\n%s", edit, since)
		}
	}
}

func TestApproval_IsReusedOnlyWhileOpenedFilesAreUnchanged(t *testing.T) {
	f := newFixture(t)
	f.a.Follow(e2e.Steps(func(c e2e.Call) e2e.Reply {
		if _, err := c.View("pr_read_file", `{"path":"other.go"}`); err != nil {
			t.Error(err)
		}
		return e2e.Approve(c)
	}, e2e.Approve))
	f.review(approved)
	f.wantCalls(1, 1)
	f.advanceMain("elsewhere.go", "package pay\n")
	f.review(approved)
	f.wantCalls(0, 0)

	checkHook := func() e2e.Outcome {
		cmd := f.Command(f.repo.Dir, "hook", "check")
		cmd.Stdin = strings.NewReader("refs/heads/feature " + f.repo.Git("rev-parse", "HEAD") + " refs/heads/feature 0000\n")
		return e2e.Start(t, cmd)()
	}
	// The second time, the reviewer has not opened the file again, and its approval still rests on it.
	for _, name := range []string{"Renamed", "RenamedAgain"} {
		f.advanceMain("other.go", "package pay\n\nfunc "+name+"() {}\n")
		if outcome := checkHook(); outcome.Exit != 1 || !strings.Contains(outcome.Stderr, "other.go") {
			t.Errorf("expected the hook to refuse and name other.go, got %+v", outcome)
		}
		f.review(approved)
		wantText(t, f.wantCalls(1, 0)[0].Prompt, "=== Changed in the base since you opened it: other.go", "+func "+name+"() {}")
		f.review(approved)
		f.wantCalls(0, 0)
		if outcome := checkHook(); outcome.Exit != 0 {
			t.Errorf("expected the hook to pass, got %+v", outcome)
		}
	}
}

func TestFinding_IsNotClosedByAnotherBranch(t *testing.T) {
	for name, prepare := range map[string]func(*fixture){
		"stacked fix": func(f *fixture) {
			f.repo.Git("switch", "-c", "stacked")
			f.repo.Write("pay.go", correctFee)
			f.repo.Commit("fix")
		},
		"rebase of unrelated branch": func(f *fixture) { f.repo.Git("rebase", "main", "unrelated") },
		"rebase onto": func(f *fixture) {
			f.repo.Git("switch", "-c", "next")
			f.repo.Write("next.go", "package pay\n")
			f.repo.Commit("next")
			f.repo.Git("rebase", "--onto", "main", "feature")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.repo.Git("switch", "-c", "unrelated", "main")
			f.repo.Write("unrelated.go", "package pay\n")
			f.repo.Commit("unrelated")
			f.repo.Checkout("main")
			f.repo.Write("elsewhere.go", "package pay\n")
			f.repo.Commit("meanwhile")
			f.repo.Checkout("feature")
			id := f.rejectOnce()
			prepare(f)
			f.review(approved)
			if open := f.a.Take()[0].Open(); name == "rebase of unrelated branch" && len(open) > 0 {
				t.Errorf("expected the unrelated branch to inherit nothing, got %q", open)
			}
			f.repo.Checkout("feature")
			f.repo.Write("pay.go", editedDefectiveFee)
			f.repo.Commit("rename the parameter")
			f.expectOpen(id)
		})
	}
}

func TestFinding_ReopensWhenOneOfManyEditsIsReverted(t *testing.T) {
	for _, name := range []string{"300 lines", "other commit in the same round"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if name == "300 lines" {
				f.repo.Write("list.txt", numberLines(300))
				f.repo.Commit("list")
			}
			id := f.rejectOnce()
			if name == "other commit in the same round" {
				f.repo.Write("more.go", "package pay\n\nvar more = 1\n")
				f.repo.Commit("more")
			}
			f.repo.Append("other.go", "func guard() {}\n")
			f.repo.Commit("fix")
			f.review(approved)
			f.repo.Git("revert", "--no-commit", "HEAD")
			f.repo.Write("again.go", "package pay\n")
			f.expectOpen(id)
		})
	}
}

func TestFinding_BesideSupersededSectionKeepsItsLines(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("pay.go", defectiveFee+numberLines(20)+"// draft\n")
	f.repo.Commit("draft")
	f.repo.Write("pay.go", defectiveFee+numberLines(20))
	id := f.rejectOnce()
	f.repo.Write("pay.go", "// one\n// two\n"+defectiveFee+numberLines(20))
	if found := f.expectOpen(id); found.Line != 5 {
		t.Errorf("expected line 5, got %d", found.Line)
	}
	f.repo = f.addWorktree()
	f.repo.Write("pay.go", defectiveFee)
	f.expectOpen(id)
}

func TestFinding_FollowsSquashOnRenamedBranch(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	f.repo.Git("branch", "-m", "renamed")
	f.repo.Git("reset", "--soft", "main")
	f.repo.Write("pay.go", editedDefectiveFee)
	f.repo.Commit("squashed")
	f.expectOpen(id)
}

func TestApproval_OfPartIsReusedOnlyWhileOpenedFilesAreUnchanged(t *testing.T) {
	f := newFixture(t)
	f.pad(400)
	f.repo.Commit("many files")
	f.a.Follow(onTheBug(func(c e2e.Call) e2e.Reply {
		if text, _ := c.View("pr_read_file", `{"path":"other.go"}`); strings.Contains(text, "Renamed") {
			return e2e.Reject(divisionByZero)(c)
		}
		return e2e.Approve(c)
	}))
	f.review(approved)
	f.a.Take()
	f.b.Take()
	f.advanceMain("other.go", "package pay\n\nfunc Renamed() {}\n")
	f.repo.Append("m/p000/f0000.go", "// one more edit\n")
	f.review(rejected)
	f.wantCalls(3, 2) // the edited part and the whole-change pass, and for a the part for which it opened other.go
}

func TestFinding_CommittedToItsBranchSparesNextWorkInSameWorkTree(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("reset", "main")
	f.rejectOnce()
	f.repo.Commit("keep it")
	f.repo.Git("switch", "-c", "other", "main")
	f.repo.Write("pay.go", correctFee)
	f.expectFirstRound()
}

func TestFinding_FollowsSoftResetOntoNewBranch(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	f.repo.Git("reset", "--soft", "main")
	f.repo.Git("switch", "-c", "again")
	f.repo.Write("pay.go", editedDefectiveFee)
	f.expectOpen(id)
}

func TestFinding_OutsidePathFilterIsNotReportedClosed(t *testing.T) {
	f := newFixture(t)
	id := f.rejectOnce()
	f.repo.Append("other.go", "// more\n")
	if closed := f.review(partial, "other.go").Closed; len(closed) > 0 {
		t.Errorf("expected no closed finding, got %+v", closed)
	}
	if prompt := f.a.Take()[0].Prompt; strings.Contains(prompt, "cents / 0") {
		t.Errorf("expected the filtered file not to be shown as reverted:\n%s", prompt)
	}
	f.expectOpen(id)
}
