// Package process is the one place that starts reviewers' programs. It gives each an
// empty folder and a short environment, confines it, and leaves nothing of it behind.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// politeWait lets a program that is asked to end finish writing a refreshed login.
const politeWait = time.Second

// ErrSilent is the error of a program that was ended because it showed no sign of life.
var ErrSilent = errors.New("no sign of life")

// Launch describes one run of a program.
type Launch struct {
	Folder  *Folder
	Program string // an absolute path
	Args    []string
	// Dir is where the program starts, in place of the Folder's empty one.
	Dir string
	// Ambient runs it as the user would: unconfined, with the user's whole environment and home.
	Ambient bool
	// OwnSandbox lifts the confinement alone, for a program whose own sandbox cannot start inside it.
	OwnSandbox bool
	// Env holds NAME=value entries that add to the allow-list or override it.
	// A value that names a regular file makes that file readable.
	Env []string
	// Stdin reaches the program as a regular file, so all of it is there from the start.
	Stdin string
	// Talk, in place of Stdin, writes to the program while it runs, and must return once its context ends,
	// which is when the program has. A program that outlasts the talk is ended, and counts as having ended well.
	Talk func(ctx context.Context, stdin io.Writer)
	// StdoutFile makes stdout a regular file, for programs that exit before a pipe has taken their output.
	StdoutFile bool
	// Line receives stdout as it is written, in place of Outcome.Stdout. It must not keep the slice.
	Line func(line []byte)
	// Read and Write open more paths to the program. Missing ones are skipped.
	Read, Write []string
	// Checkout lists the folders under review, which stay closed wherever they lie.
	Checkout []string
	// Life carries signs of life other than output.
	Life <-chan struct{}
}

// Outcome is what a program left when it ended.
type Outcome struct {
	Stdout, Stderr string
	ExitCode       int    // -1 when a signal ended it
	Status         string // such as "exit status 1" or "signal: killed"
}

// User is an account to run programs as. Only root can do that, and not on Windows.
type User struct{ UID, GID int }

// Runner runs programs, a bounded number at a time.
type Runner struct {
	slots   chan struct{}
	options Options
}

// Options apply to every program of a Runner.
type Options struct {
	Parallel int           // programs at once
	Silence  time.Duration // with no output and no other sign of life, before ErrSilent
	RunAs    *User         // nil for the gate's own user
	Private  []string      // the gate's own folders, which stay closed like the user's home
}

// NewRunner returns a Runner that is safe for concurrent use.
func NewRunner(options Options) *Runner {
	return &Runner{slots: make(chan struct{}, options.Parallel), options: options}
}

// Run waits for a free slot, then runs a program for as long as it shows life.
// When Run returns, the processes that the program started have ended too.
// A non-zero exit is not an error. With an error, Outcome holds the output so far.
func (r *Runner) Run(ctx context.Context, launch Launch) (Outcome, error) {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	env := environment(launch)
	if r.options.RunAs != nil {
		if err := launch.Folder.handOver(env); err != nil {
			return Outcome{}, err
		}
	}
	streams, err := openStreams(launch, r.options.RunAs)
	if err != nil {
		return Outcome{}, err
	}
	defer streams.close()

	cmd := exec.Command(launch.Program, launch.Args...)
	cmd.Dir, cmd.Env = cmp.Or(launch.Dir, launch.Folder.Work), env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.stdin, streams.stdout.writer, streams.stderr.writer
	tree, err := startTree(cmd, launch, r.options)
	if err != nil {
		return Outcome{}, err
	}
	streams.follow()
	hangUp := streams.talk(launch.Talk)
	err = r.supervise(ctx, cmd, tree, streams, launch.Life)
	outcome, readErr := streams.finish()
	outcome.ExitCode, outcome.Status = cmd.ProcessState.ExitCode(), cmd.ProcessState.String()
	if hangUp(); errors.Is(err, errLingered) {
		outcome.ExitCode, err = 0, nil
	}
	if err == nil {
		err = readErr
	}
	return outcome, err
}

// supervise returns when the whole tree has ended, with the reason if it had to be stopped.
func (r *Runner) supervise(ctx context.Context, cmd *exec.Cmd, tree *tree, streams *streams, life <-chan struct{}) error {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // with files for streams, it only repeats cmd.ProcessState
		close(exited)
	}()
	err := r.watch(ctx, exited, streams, life)
	if err != nil {
		tree.askToEnd()
		select {
		case <-exited:
		case <-time.After(politeWait):
		}
	}
	tree.kill()
	<-exited
	return err
}

func (r *Runner) watch(ctx context.Context, exited <-chan struct{}, streams *streams, life <-chan struct{}) error {
	silence := time.NewTimer(r.options.Silence)
	defer silence.Stop()
	for {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case err := <-streams.failed:
			return err
		case <-streams.lingering:
			return errLingered
		case <-silence.C:
			return fmt.Errorf("%w for %s", ErrSilent, r.options.Silence)
		case <-streams.life:
		case <-life:
		}
		silence.Reset(r.options.Silence)
	}
}
