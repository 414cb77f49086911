package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// onEachSize runs a benchmark on a small change, on a large one, and on a small one after 10,000 stored reviews.
func onEachSize(b *testing.B, run func(*testing.B, *e2e.Gate, *gitrepo.Repo)) {
	for _, s := range []shape{small, large} {
		b.Run(s.name, func(b *testing.B) { run(b, install(b), s.build(b)) })
	}
	b.Run("10000-reviews", func(b *testing.B) {
		g, repo := install(b), small.build(b)
		copyReview(b, g, g.Review(repo.Dir, gate.DecisionApproved).ID, 10_000)
		run(b, g, repo)
	})
}

// copyReview stores a review again and again as other changes of its repository, ten to a branch.
func copyReview(b *testing.B, g *e2e.Gate, id string, copies int) {
	ctx := b.Context()
	kept := must(store.Open(ctx, config.Persistence{Backend: config.SQLite}, g.Home))
	defer kept.Close()
	review := must(kept.Review(ctx, id))
	entries := must(kept.Load(ctx, review.Thread, review.Result.Identity, nil))
	for i := range copies {
		review.Thread.Branch = fmt.Sprint("earlier", i/10)
		review.Result.ID, review.Result.Identity = fmt.Sprint(i), gate.Digest(fmt.Sprint(i))
		for _, entry := range entries {
			entry.ID, entry.Identity = fmt.Sprint(entry.ID, i), review.Result.Identity
			entry.Origin = &gate.Origin{Base: entry.Origin.Base, Head: fmt.Sprint(i), Branch: review.Thread.Branch, Lines: entry.Origin.Lines, Sites: entry.Origin.Sites}
			must(0, kept.Append(ctx, review.Thread, entry))
		}
		must(0, kept.SaveResult(ctx, review.Thread, review.Result))
	}
}

// BenchmarkCommands times every command but run, action and mcp, which have their own, and install, whose time is npm's.
func BenchmarkCommands(b *testing.B) {
	onEachSize(b, func(b *testing.B, g *e2e.Gate, repo *gitrepo.Repo) {
		key, receipt := filepath.Join(b.TempDir(), "key.pub"), filepath.Join(b.TempDir(), "receipt.json")
		must(0, os.WriteFile(key, []byte(g.Run(repo.Dir, "key", "new").Stdout), 0o600))
		g.Review(repo.Dir, gate.DecisionApproved, "--receipt", receipt)
		for _, line := range []string{
			"version", "key public", "doctor", "log", "show", "evidence", "run --dry-run", "hook install",
			"verify " + receipt + " --key " + key, "replay --head feature --last 1 --yes", "reason --providers r1 --change Why?",
		} {
			words := strings.Fields(line)
			b.Run(words[0], func(b *testing.B) { measure(b, nil, same(g, repo, words...)) })
		}
		b.Run("push", func(b *testing.B) {
			pushed := fmt.Sprintf("refs/heads/feature %s refs/heads/feature %040d\n", strings.TrimSpace(repo.Git("rev-parse", "HEAD")), 0)
			measure(b, nil, func() *exec.Cmd {
				cmd := g.Command(repo.Dir, "hook", "check")
				cmd.Stdin = strings.NewReader(pushed)
				return cmd
			})
		})
		b.Run("fix", func(b *testing.B) { measure(b, nil, same(g, repo, "fix", "--with", "r2")) })
		b.Run("rebut", func(b *testing.B) {
			finding := reject(g, repo).Findings[0].ID
			measure(b, nil, func() *exec.Cmd { return g.Command(repo.Dir, "rebut", finding, time.Now().String()) })
		})
		b.Run("init", func(b *testing.B) { measure(b, nil, same(g, repo, "init")) })
	})
}

// reject leaves a finding open on the change.
func reject(g *e2e.Gate, repo *gitrepo.Repo) gate.Result {
	g.Reviewer("strict", e2e.Reject(e2e.Finding("", 0, "It has no test.")))
	return g.Review(repo.Dir, gate.DecisionChangesRequired, "--reviewers", "r1,strict")
}
