package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

// BenchmarkAction times a whole step against the fake GitHub. Git's own time is that of fetching the two snapshots and comparing them.
func BenchmarkAction(b *testing.B) {
	for _, s := range []shape{small, medium, large, longHistory} {
		b.Run(s.name, func(b *testing.B) {
			w, repo := workflow.New(b), s.build(b)
			withReviewers(b, w.Gate)
			repo.Git("push", "--quiet", "--force", w.Hub.Dir, "main", "feature")
			opened := func() fakegithub.Event { return w.Hub.Open(fakegithub.Pull{Branch: "feature"}).Event("opened") }

			b.Run("whole", func(b *testing.B) {
				steps, before := 0, len(w.Hub.Requests())
				measure(b, nil, func() *exec.Cmd {
					steps++
					return w.Step(opened(), nil).Cmd
				})
				b.ReportMetric(float64(len(w.Hub.Requests())-before)/float64(steps), "requests")
			})
			b.Run("to-first-reviewer", func(b *testing.B) {
				called := make(chan time.Time, 1)
				w.Gate.Reviewer("early", func(c e2e.Call) e2e.Reply {
					select {
					case called <- time.Now():
					default:
					}
					return e2e.Approve(c)
				})
				repeat(b, nil, func() time.Duration {
					step, started := w.Step(opened(), workflow.Inputs{"reviewers": "early"}), time.Now()
					step.Run(string(gate.DecisionApproved))
					return (<-called).Sub(started)
				})
			})
			b.Run("git", func(b *testing.B) {
				repeat(b, nil, func() time.Duration {
					bare := repo.At(b.TempDir())
					bare.Git("init", "--quiet", "--bare")
					fetch := strings.Fields(fmt.Sprintf("fetch --quiet --depth=1 file://%s main:main feature:feature", w.Hub.Dir))
					return timed(b, bare.Command(fetch...)) + timed(b, bare.Command("diff", "main", "feature"))
				})
			})
		})
	}
}
