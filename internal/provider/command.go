package provider

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// A shell exits with these when it cannot run, or cannot find, a program.
const exitCannotRun, exitNotFound = 126, 127

// command is a reviewer that the user defines: prompt on stdin, answer on stdout.
type command struct{ program }

var commandAbilities = Abilities{
	Files: true, AnyEffort: true, ExtraDirsParameter: "addDir", PermissionParameter: "access",
	Permissions: []Permission{{ReadOnly.String(), ReadOnly}, {Edit.String(), Edit}, {Full.String(), Full}},
}

func (c command) Ask(ctx context.Context, req Request) (Reply, error) {
	return c.answer(ctx, req, process.Launch{Dir: req.FullAccess, Ambient: req.FullAccess != ""})
}

func (c command) Do(ctx context.Context, task Task) (Reply, error) {
	return c.answer(ctx, task.request(), task.place(process.Launch{Env: []string{"GTWY_GATE_ACCESS=" + task.Access.String()}}))
}

func (c command) answer(ctx context.Context, req Request, launch process.Launch) (Reply, error) {
	folder, err := process.NewFolder()
	if err != nil {
		return Reply{}, err
	}
	defer folder.Close()
	launch.Folder, launch.Args, launch.Stdin = folder, c.settings.Command[1:], req.Prompt
	launch.Env = append(launch.Env, "GTWY_GATE_MODEL="+req.Tuning.Model, "GTWY_GATE_EFFORT="+req.Tuning.Effort)
	var token string
	if req.View != nil {
		token = req.View.Token()
		launch.Env = append(launch.Env, "GTWY_GATE_VIEW_URL="+req.View.URL())
	}
	outcome, err := c.run(ctx, req, launch)
	reply := Reply{Text: outcome.Stdout, Program: filepath.Base(c.path), Model: req.Tuning.Model, Usage: gate.Usage{Calls: 1}}
	// A script that goes on after a refused read ends well with nothing to say, and only stderr tells why.
	if err == nil && (outcome.ExitCode != 0 || (strings.TrimSpace(outcome.Stdout) == "" && strings.TrimSpace(outcome.Stderr) != "")) {
		outcome.Stderr = c.redact(outcome.Stderr, token)
		return reply, c.failure(outcome)
	}
	return reply, err
}

func (c command) failure(outcome process.Outcome) *Failure {
	failure := &Failure{Kind: Crashed, Cause: fmt.Sprintf("%s ended with %s", c.name, outcome.Status)}
	if outcome.ExitCode == 0 {
		failure.Cause = c.name + " printed no answer"
	}
	stderr := lastWords(outcome.Stderr)
	if stderr != "" {
		failure.Cause += ": " + stderr
	}
	switch failure.Kind = classify(stderr); {
	case outcome.ExitCode == exitCannotRun:
		failure.Kind, failure.Hint = Refused, c.confinementHint()
	case outcome.ExitCode == exitNotFound:
		failure.Kind, failure.Hint = NotInstalled, "install what it could not find; it starts in an empty folder, so paths must be absolute"
	case failure.Kind == NotLoggedIn:
		failure.Hint = fmt.Sprintf("its key reaches it only if env = [...] under [providers.%s] in config.toml names it", c.name)
	case !failure.Passing():
		failure.Hint = c.hint(failure)
	}
	return failure
}
