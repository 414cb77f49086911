// Package e2e runs the real gtwy-gate binary in tests, with a home of its own
// and command reviewers whose answers the test scripts.
package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// Gate is one user's installation. Its PATH holds git and sh alone, so no AI CLI on the machine can run.
type Gate struct {
	Home string   // GTWY_GATE_HOME
	Temp string   // TMPDIR
	Bin  string   // the one folder on PATH
	Env  []string // the whole environment; append to it
	// Adjust, if set, changes each command before it starts.
	Adjust func(*exec.Cmd)

	t      testing.TB
	config string
}

// New returns an installation with no reviewers, in which retries hardly wait.
func New(t testing.TB) *Gate {
	t.Helper()
	g := &Gate{Home: t.TempDir(), Temp: t.TempDir(), Bin: t.TempDir(), t: t}
	g.Env = slices.Concat(gitrepo.Env, []string{"PATH=" + g.Bin, "HOME=" + t.TempDir(), "TMPDIR=" + g.Temp, "GTWY_GATE_HOME=" + g.Home})
	if raceEnabled {
		g.Env = append(g.Env, watchRaceReports(t))
	}
	g.Link("git", "sh")
	g.Configure("[run]\nbackoff = \"1ms\"\n")
	return g
}

// Link puts more of the machine's programs on PATH.
func (g *Gate) Link(names ...string) {
	g.t.Helper()
	for _, name := range names {
		program, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(program, filepath.Join(g.Bin, name))
		}
		if err != nil {
			g.t.Fatal(err)
		}
	}
}

// Configure appends to config.toml. Keys without a table go to the last one, which at first is [run].
func (g *Gate) Configure(toml string) {
	g.t.Helper()
	g.config += toml + "\n"
	if err := os.WriteFile(filepath.Join(g.Home, "config.toml"), []byte(g.config), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// Config returns the text of config.toml.
func (g *Gate) Config() string { return g.config }

// Command prepares the binary to run in dir. It is killed when the test ends.
func (g *Gate) Command(dir string, args ...string) *exec.Cmd {
	g.t.Helper()
	cmd := exec.CommandContext(g.t.Context(), Binary(g.t), args...)
	cmd.Dir, cmd.Env = dir, slices.Clone(g.Env)
	if g.Adjust != nil {
		g.Adjust(cmd)
	}
	return cmd
}

// Outcome is how a command ended.
type Outcome struct {
	Exit           int // -1 after a signal
	Stdout, Stderr string
}

// Run runs the binary in dir to its end.
func (g *Gate) Run(dir string, args ...string) Outcome {
	g.t.Helper()
	return Start(g.t, g.Command(dir, args...))()
}

// Start starts a command, and returns the function that waits for it.
func Start(t testing.TB, cmd *exec.Cmd) (wait func() Outcome) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() Outcome {
		if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			t.Error(err)
		}
		return Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	}
}

// Review runs `gtwy-gate run` with more arguments, and fails the test unless it ends with the wanted decision.
func (g *Gate) Review(dir string, want gate.Decision, args ...string) gate.Result {
	g.t.Helper()
	outcome := g.Run(dir, append([]string{"run", "--format", "json"}, args...)...)
	var result gate.Result
	if err := json.Unmarshal([]byte(outcome.Stdout), &result); err != nil || result.Decision != want || outcome.Exit != want.ExitCode() {
		g.t.Fatalf("run %q: want %s, got exit %d\n%.4000s\n%s", args, want, outcome.Exit, outcome.Stdout, outcome.Stderr)
	}
	return result
}
