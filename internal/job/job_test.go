package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

const workerVariable = "JOB_TEST_WORKER_IN"

func TestMain(m *testing.M) {
	if dir := os.Getenv(workerVariable); dir != "" {
		jobs, err := openManager(dir)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		jobs.Serve(context.Background(), os.Stdin, os.Stdout)
		jobs.Close()
		return
	}
	m.Run()
}

func openManager(dir string) (*Manager, error) {
	kept, err := store.Open(context.Background(), config.Default().Persistence, dir)
	if err != nil {
		return nil, err
	}
	m := New(kept)
	Handle(m, "echo", func(_ context.Context, r *Run, text string) (Result, error) {
		switch text {
		case "panic":
			panic("on purpose")
		case "fail":
			return Result{Text: "so far"}, fmt.Errorf("wrapped: %w", &Failure{Category: "own", Message: "cause", Retryable: true})
		case "chatter":
			for range 50 {
				r.Report(Thinking)
				r.Report(Thinking)
				r.Report(Writing)
			}
		}
		return Result{Text: text}, nil
	})
	// A "hold" job counts its starts, notes its process, and runs until the named file exists.
	Handle(m, "hold", func(ctx context.Context, r *Run, file string) (Result, error) {
		starts, _, err := Saved[int](r, "starts")
		if starts == 0 {
			_, err = r.Part(Spec{ID: r.ID + "-part"})
		}
		if err := errors.Join(err, Save(r, "starts", starts+1), Save(r, "pid", os.Getpid())); err != nil {
			return Result{}, err
		}
		for _, err := os.Stat(file); err != nil && ctx.Err() == nil; _, err = os.Stat(file) {
			time.Sleep(5 * time.Millisecond)
		}
		if ctx.Err() != nil {
			return Result{}, errors.Join(ctx.Err(), os.WriteFile(file+".stopped", nil, 0o600))
		}
		return Result{Text: strconv.Itoa(starts + 1)}, nil
	})
	return m, nil
}

// server is a detached Manager, as one server process has. The test ends once its workers have.
func server(t *testing.T, dir string) *Manager {
	m, err := openManager(dir)
	check(t, err)
	m.Detach(func() (*exec.Cmd, error) {
		self, err := os.Executable()
		cmd := exec.Command(self)
		cmd.Env = []string{workerVariable + "=" + dir}
		return cmd, err
	})
	t.Cleanup(func() {
		process := m.detached.process
		if m.Close(); process != nil {
			<-process.answers
		}
		m.store.Close()
	})
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ends(t *testing.T, m *Manager, id string, state State, text string) Job {
	t.Helper()
	job, err := m.Wait(t.Context(), id, time.Now().Add(time.Minute), nil)
	check(t, err)
	result, err := m.Result(t.Context(), id)
	if err != nil || job.State != state || result.Text != text || job.Progress.Last().Step != Step(state) {
		t.Fatalf("got %+v with %q, %v; want %s with %q", job, result.Text, err, state, text)
	}
	return job
}

// hold starts a job that runs until its file exists, and returns it with its worker's process.
func hold(t *testing.T, m *Manager, spec Spec) (id, file string, worker *os.Process) {
	file, spec.Kind = t.TempDir()+"/go", "hold"
	job, err := Start(t.Context(), m, spec, file)
	check(t, err)
	pid := 0
	_, err = m.Wait(t.Context(), job.ID, time.Time{}, func(Job) (found bool) {
		pid, found, _ = Checkpoint[int](t.Context(), m, job.ID, "pid")
		return found
	})
	if err != nil || pid == 0 || pid == os.Getpid() {
		t.Fatalf("the job runs in process %d: %v", pid, err)
	}
	worker, _ = os.FindProcess(pid)
	return job.ID, file, worker
}

func TestOutcomes(t *testing.T) {
	detached := server(t, t.TempDir())
	for _, m := range []*Manager{detached, detached.Here()} {
		run := func(input string, state State, text string) Job {
			job, err := Start(t.Context(), m, Spec{Kind: "echo"}, input)
			check(t, err)
			return ends(t, m, job.ID, state, text)
		}
		if f := run("fail", Failed, "so far").Failure; *f != (Failure{"own", "wrapped: cause", true}) {
			t.Errorf("got %+v", f)
		}
		if f := run("panic", Failed, "").Failure; !strings.Contains(f.Message, "on purpose") {
			t.Errorf("got %+v", f)
		}
		if p := run("chatter", Completed, "chatter").Progress; len(p.Events) != MaxEvents || p.Last().Seq != 102 {
			t.Errorf("got %d events up to %d", len(p.Events), p.Last().Seq)
		}
	}
}

func TestAJobOutlivesItsServer(t *testing.T) {
	dir := t.TempDir()
	first := server(t, dir)
	id, file, _ := hold(t, first, Spec{})
	process := first.detached.process
	first.Close()
	check(t, os.WriteFile(file, nil, 0o600))
	ends(t, server(t, dir), id, Completed, "1")
	<-process.answers
}

func TestCancelFromAnotherProcess(t *testing.T) {
	dir := t.TempDir()
	first, second := server(t, dir), server(t, dir)
	for _, suffix := range []string{"", "-part"} {
		id, file, _ := hold(t, first, Spec{})
		if _, err := second.As("stranger").Cancel(t.Context(), id); !errors.Is(err, ErrNotFound) {
			t.Errorf("a stranger got %v", err)
		}
		for _, want := range []bool{true, false} {
			if canceled, err := second.Cancel(t.Context(), id+suffix); canceled != want || err != nil {
				t.Errorf("canceled: %t, %v", canceled, err)
			}
		}
		ends(t, first, id, Canceled, "")
		ends(t, first, id+"-part", Canceled, "")
		if _, err := os.Stat(file + ".stopped"); err != nil {
			t.Error("the handler was not stopped")
		}
	}
}

func TestAKilledWorkersJobIsOrphanedAndResumedOnce(t *testing.T) {
	dir := t.TempDir()
	first := server(t, dir)
	id, file, worker := hold(t, first, Spec{})
	private, _, _ := hold(t, first, Spec{Private: true})
	check(t, worker.Kill())
	lost := ends(t, first, id, Orphaned, "")
	if _, err := first.Resume(t.Context(), private); err == nil || !strings.Contains(err.Error(), "not stored") {
		t.Errorf("resuming a private job: %v", err)
	}
	var racers sync.WaitGroup
	for _, m := range []*Manager{first, server(t, dir), server(t, dir), first} {
		racers.Go(func() {
			if job, err := m.Resume(t.Context(), id); err != nil || job.State != Running {
				t.Errorf("got %+v, %v", job, err)
			}
		})
	}
	racers.Wait()
	check(t, os.WriteFile(file, nil, 0o600))
	if done := ends(t, first, id, Completed, "2"); done.Progress.Last().Seq != lost.Progress.Last().Seq+2 {
		t.Errorf("events were renumbered: %+v", done.Progress)
	}
}

func TestAnIDStartsOneJob(t *testing.T) {
	dir := t.TempDir()
	servers := []*Manager{server(t, dir), server(t, dir)}
	var racers sync.WaitGroup
	var started atomic.Int32
	for i := range 20 {
		racers.Go(func() {
			if _, err := Start(t.Context(), servers[i%2], Spec{ID: "once", Kind: "echo"}, "x"); err == nil {
				started.Add(1)
			} else if !errors.Is(err, ErrExists) {
				t.Error(err)
			}
		})
	}
	if racers.Wait(); started.Load() != 1 {
		t.Errorf("%d started", started.Load())
	}
}

func TestOnlyAnIdleWorkerIsReleased(t *testing.T) {
	m := server(t, t.TempDir())
	id, file, _ := hold(t, m, Spec{})
	process := m.detached.process
	if m.detached.releaseIfIdle(process); m.detached.process == nil {
		t.Fatal("a busy worker was released")
	}
	check(t, os.WriteFile(file, nil, 0o600))
	ends(t, m, id, Completed, "1")
	m.detached.releaseIfIdle(process)
	<-process.answers
}

func TestAWorkerThatCannotStartSaysWhy(t *testing.T) {
	m := server(t, t.TempDir())
	m.Detach(func() (*exec.Cmd, error) { return exec.Command("git", "no-such-command"), nil })
	if _, err := Start(t.Context(), m, Spec{Kind: "echo"}, "x"); err == nil || !strings.Contains(err.Error(), "no-such-command") {
		t.Errorf("got %v", err)
	}
}
