package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// program is a reviewer's executable together with the user's settings for it.
type program struct {
	name     string // of the seat
	path     string
	settings config.Provider
	runner   *process.Runner
}

// run adds the request's and the user's share to a launch and runs it.
// Any error but a cancellation is a [Failure]. A non-zero exit is no error.
func (p program) run(ctx context.Context, req Request, launch process.Launch) (process.Outcome, error) {
	life := make(chan struct{}, 1)
	if req.View != nil {
		req.View.OnUse(func() {
			process.Signal(life)
			req.report(UsingTool)
		})
	}
	launch.Program, launch.Checkout, launch.Life = p.path, req.Checkout, life
	launch.Env = slices.Concat(process.Inherit(p.settings.Env...), launch.Env)
	launch.Read = slices.Concat(launch.Read, p.settings.Read)
	launch.Write = slices.Concat(launch.Write, p.settings.Write)
	req.report(Starting)
	outcome, err := p.runner.Run(ctx, launch)
	if err == nil || ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	return outcome, p.runFailure(err)
}

func (p program) runFailure(err error) *Failure {
	failure := &Failure{Kind: Refused, Cause: fmt.Sprintf("%s: %v", p.name, err)}
	switch {
	case errors.Is(err, process.ErrSilent):
		failure.Kind, failure.Hint = Hung, "if it is slow and not stuck, raise silence under [run] in config.toml"
	case errors.Is(err, process.ErrTooMuchOutput):
		failure.Hint = "have it print its answer and little else"
	case errors.Is(err, fs.ErrNotExist):
		failure.Kind, failure.Hint = NotInstalled, "check that "+p.path+" exists, and the interpreter on its first line too"
	case errors.Is(err, fs.ErrPermission):
		failure.Hint = p.confinementHint()
	default:
		failure.Hint = "check that " + p.path + " runs by itself"
	}
	return failure
}

func (p program) confinementHint() string {
	return fmt.Sprintf("reviewers can open only system files and their own install: list other paths "+
		"as read = [...] or write = [...] under [providers.%s] in config.toml", p.name)
}

// redact hides keys, and the values that the user passes on, in a program's own words.
func (p program) redact(text string, keys ...string) string {
	for _, name := range p.settings.Env {
		keys = append(keys, os.Getenv(name))
	}
	return secret.Redact(text, keys...)
}
