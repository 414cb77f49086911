//go:build unix

package process

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func newRunner() *Runner { return NewRunner(Options{Parallel: 4, Silence: time.Minute}) }

func shell(t testing.TB, script string) Launch {
	t.Helper()
	folder, err := NewFolder()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(folder.Close)
	return Launch{Folder: folder, Program: "/bin/sh", Args: []string{"-c", script}}
}

func mustRun(t testing.TB, runner *Runner, launch Launch) Outcome {
	t.Helper()
	outcome, err := runner.Run(t.Context(), launch)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestStreamsAndExitStatus(t *testing.T) {
	launch := shell(t, `cat; echo one >/dev/stderr; echo two >/dev/stderr; exit 7`)
	launch.Stdin = strings.Repeat("a line of the prompt\x00é\r\n", 50_000)
	got := mustRun(t, newRunner(), launch)
	if got.Stdout != launch.Stdin {
		t.Errorf("got %d bytes back of %d", len(got.Stdout), len(launch.Stdin))
	}
	if got.Stderr != "one\ntwo\n" || got.ExitCode != 7 || got.Status != "exit status 7" {
		t.Errorf("stderr %q, exit %d, status %q", got.Stderr, got.ExitCode, got.Status)
	}
}

func TestEnvironmentIsAllowListed(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "not-for-reviewers")
	t.Setenv("WANTED", "yes")
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	t.Setenv("no_proxy", "inner.test")
	launch := shell(t, `ls -A; env`)
	launch.Env = Inherit("WANTED", "NOT_SET_ANYWHERE")
	lines := strings.Split(strings.TrimSpace(mustRun(t, newRunner(), launch).Stdout), "\n")
	for _, want := range []string{
		"WANTED=yes", "HTTPS_PROXY=http://proxy.test:3128", "NO_PROXY=inner.test,127.0.0.1",
		"HOME=" + launch.Folder.Home, "TMPDIR=" + launch.Folder.Temp, "PWD=" + launch.Folder.Work,
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("%s is missing", want)
		}
	}
	for _, line := range lines {
		if !strings.Contains(line, "=") || strings.HasPrefix(line, "GITHUB_TOKEN") || strings.HasPrefix(line, "NOT_SET") {
			t.Errorf("the program saw %q", line)
		}
	}
}

func TestLinesArriveWhileTheProgramRuns(t *testing.T) {
	for _, toFile := range []bool{false, true} {
		// The script goes on only when its first line has been seen.
		launch := shell(t, `if [ -f /dev/stdout ]; then echo file; else echo pipe; fi; until [ -e seen ]; do sleep 0.02; done; printf 'last'`)
		var lines []string
		launch.StdoutFile = toFile
		launch.Line = func(line []byte) {
			lines = append(lines, string(line))
			if err := os.WriteFile(filepath.Join(launch.Folder.Work, "seen"), nil, 0o600); err != nil {
				t.Error(err)
			}
		}
		mustRun(t, newRunner(), launch)
		if want := []string{map[bool]string{true: "file", false: "pipe"}[toFile], "last"}; !slices.Equal(lines, want) {
			t.Errorf("got %q, want %q", lines, want)
		}
	}
}

func TestSlowReaderLosesNothing(t *testing.T) {
	launch := shell(t, `echo first; cat`)
	launch.Stdin = strings.Repeat("line\n", 10_000)
	count := 0
	launch.Line = func([]byte) {
		if count++; count == 1 {
			time.Sleep(300 * time.Millisecond)
		}
	}
	if mustRun(t, newRunner(), launch); count != 10_001 {
		t.Errorf("got %d lines", count)
	}
}

func TestTooMuchOutputFails(t *testing.T) {
	for name, script := range map[string]string{
		"endless stdout":  `cat /dev/zero`,
		"endless stderr":  `cat /dev/zero >&2`,
		"one byte over":   `head -c 16777217 /dev/zero`,
		"an endless line": `cat /dev/zero`,
	} {
		launch := shell(t, script)
		if name == "an endless line" {
			launch.Line = func([]byte) {}
		}
		if _, err := newRunner().Run(t.Context(), launch); !errors.Is(err, ErrTooMuchOutput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSilenceEndsAProgramAndKeepsItsOutput(t *testing.T) {
	t.Parallel()
	runner := NewRunner(Options{Parallel: 1, Silence: time.Second})
	got, err := runner.Run(t.Context(), shell(t, `trap '' TERM; echo so far; sleep 600`))
	if !errors.Is(err, ErrSilent) || got.Stdout != "so far\n" {
		t.Errorf("got %q, %v", got.Stdout, err)
	}
}

func TestSignsOfLifeOutlastTheSilence(t *testing.T) {
	t.Parallel()
	runner := NewRunner(Options{Parallel: 1, Silence: time.Second})
	mustRun(t, runner, shell(t, `for i in 1 2 3 4 5 6 7 8; do echo . >&2; sleep 0.2; done`))

	life := make(chan struct{}, 1)
	go func() {
		for t.Context().Err() == nil {
			Signal(life)
			time.Sleep(50 * time.Millisecond)
		}
	}()
	launch := shell(t, `sleep 1.5`)
	launch.Life = life
	mustRun(t, runner, launch)
}

func TestParallelismIsBounded(t *testing.T) {
	runner, shared := NewRunner(Options{Parallel: 1, Silence: time.Minute}), t.TempDir()
	var runs sync.WaitGroup
	for range 4 {
		launch := shell(t, `mkdir "$SHARED/lock" && sleep 0.05 && rmdir "$SHARED/lock"`)
		launch.Env, launch.Write = []string{"SHARED=" + shared}, []string{shared}
		runs.Go(func() {
			if got, err := runner.Run(t.Context(), launch); err != nil || got.ExitCode != 0 {
				t.Errorf("two ran at once: %s %v", got.Stderr, err)
			}
		})
	}
	runs.Wait()
}

func TestCancelledProgramMayTidyUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	launch := shell(t, `trap 'echo saved >&2; exit' TERM; echo ready; while :; do sleep 0.02; done`)
	launch.Line = func([]byte) { cancel() }
	got, err := newRunner().Run(ctx, launch)
	if !errors.Is(err, context.Canceled) || !strings.Contains(got.Stderr, "saved") {
		t.Errorf("got %q, %v", got.Stderr, err)
	}
}

func TestCloseRemovesReadOnlyFolders(t *testing.T) {
	launch := shell(t, `mkdir -p a/b && touch a/b/c && chmod 0 a/b && chmod 500 a`)
	if got := mustRun(t, newRunner(), launch); got.ExitCode != 0 {
		t.Fatal(got.Stderr)
	}
	launch.Folder.Close()
	if _, err := os.Lstat(launch.Folder.root); !os.IsNotExist(err) {
		t.Errorf("the folder is still there: %v", err)
	}
}

// BenchmarkRun is all that the runner adds to a review, plus one shell.
func BenchmarkRun(b *testing.B) {
	runner := newRunner()
	for b.Loop() {
		folder, err := NewFolder()
		if err != nil {
			b.Fatal(err)
		}
		mustRun(b, runner, Launch{Folder: folder, Program: "/bin/sh", Args: []string{"-c", ":"}})
		folder.Close()
	}
}
