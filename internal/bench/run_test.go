package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// fresh prepares runs that each ask a new question, so that nothing is reused and every prompt is stored.
func fresh(g *e2e.Gate, repo *gitrepo.Repo, args ...string) func() *exec.Cmd {
	runs := 0
	return func() *exec.Cmd {
		runs++
		return g.Command(repo.Dir, append([]string{"run", "--focus", fmt.Sprint(runs)}, args...)...)
	}
}

func same(g *e2e.Gate, repo *gitrepo.Repo, args ...string) func() *exec.Cmd {
	return func() *exec.Cmd { return g.Command(repo.Dir, args...) }
}

func BenchmarkRun(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			repo := s.build(b)
			firstAndAgain(b, repo)
			if s == small || s == large {
				b.Run("seven-reviewers", func(b *testing.B) {
					measure(b, repo, fresh(install(b), repo, "--reviewers", "r1,r2,r3,r4,r5,r6,r7"))
				})
			}
		})
	}
}

// BenchmarkRealHistory reviews the last commits of the repository in GTWY_GATE_BENCH_REPO, or else of this one, in a clone.
func BenchmarkRealHistory(b *testing.B) {
	source := gitrepo.New(b).At(must(filepath.Abs(cmp.Or(os.Getenv("GTWY_GATE_BENCH_REPO"), "../.."))))
	for _, commits := range []int{1, 10, 50} {
		b.Run(fmt.Sprint("last-", commits), func(b *testing.B) {
			repo := source.Clone()
			repo.Git("checkout", "--quiet", "-B", "feature")
			repo.Git("remote", "remove", "origin")
			repo.Git("branch", "--force", "main", fmt.Sprint("HEAD~", commits))
			policy := filepath.Join(b.TempDir(), "policy.toml")
			must(0, os.WriteFile(policy, []byte("reviewers = ['r1']"), 0o600))
			settle(repo)
			firstAndAgain(b, repo, "--policy", policy)
		})
	}
}

func firstAndAgain(b *testing.B, repo *gitrepo.Repo, args ...string) {
	run := append([]string{"run"}, args...)
	var plan gate.Plan
	must(0, json.Unmarshal([]byte(install(b).Run(repo.Dir, append(run, "--dry-run", "--format", "json")...).Stdout), &plan))
	b.Run("first", func(b *testing.B) {
		measure(b, repo, fresh(install(b), repo, args...))
		b.ReportMetric(float64(plan.Seats[0].Calls), "prompts")
		b.ReportMetric(float64(plan.Seats[0].PromptBytes)/1000, "prompt-kB")
		b.ReportMetric(float64(len(repo.Git("diff", "main")))/1000, "diff-kB")
	})
	b.Run("reviewer-alone", func(b *testing.B) { reviewerAlone(b, plan.Seats[0]) })
	b.Run("again", func(b *testing.B) {
		next := same(install(b), repo, run...)
		timed(b, next())
		measure(b, repo, next)
	})
}

// reviewerAlone times the instant reviewer's processes without the gate: as many, four at a time, on prompts of the mean size.
func reviewerAlone(b *testing.B, seat gate.Seat) {
	instant, prompt := e2e.Tool(b, "instant"), filepath.Join(b.TempDir(), "prompt")
	must(0, os.WriteFile(prompt, make([]byte, seat.PromptBytes/seat.Calls), 0o600))
	repeat(b, nil, func() time.Duration {
		var group errgroup.Group
		group.SetLimit(4)
		started := time.Now()
		for range seat.Calls {
			group.Go(func() error {
				stdin := must(os.Open(prompt))
				defer stdin.Close()
				cmd := exec.Command(instant)
				cmd.Stdin = stdin
				return cmd.Run()
			})
		}
		must(0, group.Wait())
		return time.Since(started)
	})
}
