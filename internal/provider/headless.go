package provider

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// viewName is the MCP server's name in every CLI's settings.
const viewName = "gate"

// dialect is how to drive a CLI that takes one prompt, prints what happens and exits.
type dialect struct {
	// launch builds the command line, the environment and the files.
	launch func(*attempt)
	// task does the same for a [Task], which is already placed in its folder.
	task func(*attempt, Task)
	// acp does the same for a task over ACP, with [attempt.speakACP].
	acp func(*attempt, Task)
	// read takes one line of stdout.
	read func(*transcript, []byte)
	// audit, if there is one, looks at what else the run has left.
	audit func(*attempt, *transcript, process.Outcome)
	// ownTools lets the model have the CLI's own tools, as in a task.
	ownTools bool
	// secrets names the variables whose values must not show in a failure.
	secrets []string
	// loginFix is the next step when the CLI's login is missing or refused.
	loginFix string
}

// provider fits [builtin.provider].
func (d dialect) provider(p program) Provider { return headless{p, d} }

// headless is an installed CLI that speaks a dialect.
type headless struct {
	program
	dialect
}

func (h headless) Ask(ctx context.Context, req Request) (Reply, error) {
	t, err := h.converse(ctx, req)
	t.Text = t.answer()
	return t.Reply, err
}

// converse runs the CLI once. The transcript is never nil.
func (h headless) converse(ctx context.Context, req Request) (*transcript, error) {
	t := newTranscript(req)
	t.mayCompact = h.ownTools
	t.Program, t.Model, t.Usage.Calls = filepath.Base(h.path), req.Tuning.Model, 1
	folder, err := process.NewFolder()
	if err != nil {
		return t, err
	}
	defer folder.Close()
	a := &attempt{Request: req, program: h.program, ctx: ctx, transcript: t, read: h.read}
	defer a.close()
	a.cmd = process.Launch{Folder: folder, Stdin: req.Prompt, Line: func(line []byte) {
		if a.read(t, line); t.began() && a.View != nil && !a.View.Listed() {
			t.blind()
		}
	}}
	if req.FullAccess != "" {
		a.cmd.Dir, a.cmd.Ambient = req.FullAccess, true
	}
	if h.launch(a); a.err != nil {
		return t, a.err
	}
	outcome, err := a.run(ctx, req, a.cmd)
	if err != nil {
		t.say(outcome.Stdout) // of a CLI that prints plain text: a rejection counts all the same
		return t, err
	}
	t.Version = cmp.Or(t.Version, h.packageVersion())
	if h.audit != nil {
		h.audit(a, t, outcome)
	}
	if h.ownTools || req.FullAccess != "" {
		t.tools = nil
	}
	if failure := t.failure(a.Request, outcome); failure != nil {
		if a.borrowed && failure.Kind == NotLoggedIn {
			failure.Kind = Unavailable
		}
		return t, h.explain(a, failure)
	}
	return t, nil
}

// explain names the CLI in a failure, hides keys, and adds the next step.
func (h headless) explain(a *attempt, failure *Failure) *Failure {
	var keys []string
	for _, entry := range slices.Concat(os.Environ(), a.cmd.Env) {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(h.secrets, name) {
			keys = append(keys, value)
		}
	}
	if a.View != nil {
		keys = append(keys, a.View.Token())
	}
	failure.Cause = h.name + ": " + lastWords(h.redact(failure.Cause, keys...))
	if failure.Kind == NotLoggedIn {
		failure.Hint = h.loginFix
	}
	if failure.Hint == "" {
		failure.Hint = h.hint(failure)
	}
	return failure
}

// attempt is one launch while it is being built. Its methods keep the first
// error for the end, so that a dialect reads like the command line that it makes.
type attempt struct {
	Request
	program
	ctx      context.Context
	cmd      process.Launch
	borrowed bool // its login is a copy that it cannot renew, so a refusal may pass
	err      error
	cleanups []func()

	transcript *transcript
	read       func(*transcript, []byte) // the dialect's, unless the launch chooses another transport
}

func (a *attempt) args(args ...string) { a.cmd.Args = append(a.cmd.Args, args...) }

// option adds a flag with its value, unless the value is empty.
func (a *attempt) option(flag, value string) {
	if value != "" {
		a.args(flag, value)
	}
}

// env adds NAME=value entries. Of two with one name, the later counts.
func (a *attempt) env(entries ...string) { a.cmd.Env = append(a.cmd.Env, entries...) }

// set adds a variable, unless the value is empty.
func (a *attempt) set(name, value string) {
	if value != "" {
		a.env(name + "=" + value)
	}
}

// inherit passes on those of the gate's variables that are set.
func (a *attempt) inherit(names ...string) { a.env(process.Inherit(names...)...) }

// home and work name a path in the private home and in the empty working folder.
func (a *attempt) home(name string) string { return filepath.Join(a.cmd.Folder.Home, name) }
func (a *attempt) work(name string) string { return filepath.Join(a.cmd.Folder.Work, name) }

// file writes a private file, with the folders above it, and returns its path.
func (a *attempt) file(path, content string) string {
	a.check(os.MkdirAll(filepath.Dir(path), 0o700))
	a.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// check stops the launch if err is not nil.
func (a *attempt) check(err error) { a.err = errors.Join(a.err, err) }

// afterwards has cleanup called when the process has ended, while its folder is still there.
func (a *attempt) afterwards(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

func (a *attempt) close() {
	for _, cleanup := range a.cleanups {
		cleanup()
	}
}
