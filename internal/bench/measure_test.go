package bench

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// install returns an installation with the instant reviewers r1 to r7.
func install(b *testing.B) *e2e.Gate {
	return withReviewers(b, e2e.New(b))
}

func withReviewers(b *testing.B, g *e2e.Gate) *e2e.Gate {
	for i := range 7 {
		g.Configure(fmt.Sprintf("[providers.r%d]\ncommand = [%q]", i+1, e2e.Tool(b, "instant")))
	}
	return g
}

// timed runs a command that has to succeed. Its output goes nowhere, as git's does in the comparison.
func timed(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	return time.Since(started)
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}

// measure reports the median time and the peak memory of the commands that next prepares.
func measure(b *testing.B, repo *gitrepo.Repo, next func() *exec.Cmd) {
	b.Helper()
	memory := peakMiB(b, next()) // which also warms the caches
	repeat(b, repo, func() time.Duration { return timed(b, next()) })
	b.ReportMetric(memory, "MiB")
}

// repeat reports the median of the times that once returns.
// Given a repository, it takes turns with git, so that both meet the same noise, and reports the share of the budget used.
func repeat(b *testing.B, repo *gitrepo.Repo, once func() time.Duration) {
	b.Helper()
	var ours, gits []time.Duration
	for b.Loop() {
		ours = append(ours, once())
		if repo != nil {
			gits = append(gits, timed(b, repo.Command("status", "--porcelain"))+timed(b, repo.Command("diff", "main")))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(ours), "ms")
	if repo != nil {
		b.ReportMetric(medianMilliseconds(gits), "git-ms")
		b.ReportMetric(100*medianMilliseconds(ours)/(1.5*medianMilliseconds(gits)+40), "%budget")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMiB is the most that the process itself had resident, or 0 where there is no /proc.
// The kernel's figure at exit won't do, because it includes git's.
func peakMiB(b *testing.B, cmd *exec.Cmd) (peak float64) {
	b.Helper()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		match := highWaterMark.FindSubmatch(status)
		if match == nil {
			break
		}
		kib, _ := strconv.ParseFloat(string(match[1]), 64)
		peak = kib / 1024
	}
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%q: %v", cmd.Args, err)
	}
	return peak
}
