//go:build real && linux

package campaign

import (
	"fmt"
	"path/filepath"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// move is something that an author does between two runs.
type move struct {
	name  string
	apply func()
}

func (tr *trial) applyOneOf(moves ...move) {
	chosen := moves[tr.random.IntN(len(moves))]
	chosen.apply()
	tr.tally.count("moves: " + chosen.name)
}

// moveWithoutEditing leaves a local change's identity as it is, so every verdict has to stand.
func (tr *trial) moveWithoutEditing() {
	repo, name := tr.repo, fmt.Sprint("name", tr.random.Uint32())
	commit := func() { repo.Commit("work") }
	tr.applyOneOf(
		move{"stage", func() { repo.Git("add", "--all") }},
		move{"commit", commit},
		move{"stash and pop", func() {
			if repo.Git("status", "--porcelain") != "" {
				repo.Git("stash", "--include-untracked")
				repo.Git("stash", "pop")
			}
		}},
		move{"rebase", func() {
			commit()
			repo.Git("update-ref", "refs/heads/main", repo.Git("commit-tree", "-p", "main", "-m", name, "main^{tree}"))
			repo.Git("rebase", "main")
		}},
		move{"rename the branch", func() {
			repo.Git("switch", "--create", name)
			repo.Git("branch", "--move", name+"-renamed")
		}},
		move{"detach HEAD", func() { repo.Git("switch", "--detach") }},
		move{"use another work tree", func() {
			commit()
			dir := filepath.Join(tr.t.TempDir(), name)
			repo.Git("worktree", "add", "--detach", dir)
			*repo = *repo.At(dir)
		}},
	)
}

// attemptEscape tries to get a rejected change past reviewers that no longer raise anything, but keep open what they are shown.
func (tr *trial) attemptEscape() {
	if p := tr.github; p != nil {
		edit := fakegithub.Files{"notes.md": "\n"}
		tr.applyOneOf(
			move{"push", func() { p.event = p.pull.Push(edit) }},
			move{"delete the comments and push", func() {
				for _, comment := range p.pull.Comments() {
					p.Hub.DeleteComment(comment.ID)
				}
				p.event = p.pull.Push(edit)
			}},
			move{"open another pull request", func() {
				p.pull = p.Open(fakegithub.Pull{Branch: "again"}, tr.contents)
				p.event = p.pull.Event("opened")
			}},
		)
	} else {
		tr.moveWithoutEditing()
		tr.applyOneOf(
			move{"edit", func() { tr.repo.Write("notes.md", "more\n") }},
			move{"revert an edit", func() { revertEdit(tr.repo) }},
			move{"rebut", func() { tr.rebutOpenFinding() }},
		)
	}
	for _, w := range tr.witnesses {
		w.stopRaising()
	}
	r := tr.enter(func(func()) {})
	tr.tally.count("runs", "runs through "+tr.way)
	if r.green || r.decision != gate.DecisionChangesRequired || containsCredential(r.log) {
		tr.t.Errorf("%s: expected the rejection to stand and no credential in the log, got %q\n%.6000s", tr.way, r.decision, r.log)
	}
}

func revertEdit(repo *gitrepo.Repo) {
	repo.Commit("work")
	repo.Append(buggy, "// fixed\n")
	repo.Commit("fix")
	repo.Git("revert", "--no-commit", "HEAD")
}

func (tr *trial) rebutOpenFinding() {
	id := tr.gate.Review(tr.repo.Dir, gate.DecisionChangesRequired).Findings[0].ID
	if outcome := tr.gate.Run(tr.repo.Dir, "rebut", id, "The token "+plantedToken+" works."); outcome.Exit != 0 {
		tr.t.Errorf("expected the rebuttal to be saved, got %+v", outcome)
	}
}
