package provider

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Registry turns reviewers' names into providers. It is safe for concurrent use.
type Registry struct {
	config config.Config
	runner *process.Runner
}

// Options are what an entrance decides, and not the user's configuration.
type Options struct {
	RunAs *process.User // nil for the gate's own user
}

// Seat is a reviewer as this machine defines it.
type Seat struct {
	Provider
	Name       string
	Definition string      // a digest of how it is defined
	Tuning     gate.Tuning // the user's default
	PartBytes  int         // the largest prompt that reaches it whole; 0 for the default
	API        bool        // the gate itself uploads the change
	Consented  bool        // to that upload, in the user's configuration
	Abilities  Abilities
	Unescape   func(string) string // nil, or undoes in a suggestion what was escaped in the prompt
}

// NewRegistry returns the built-in reviewers and those that settings define.
// A command that has a built-in CLI's name takes its place.
func NewRegistry(settings config.Config, options Options) *Registry {
	var private []string
	if state, err := config.StateDir(); err == nil {
		private = append(private, state)
	}
	if file, err := config.File(); err == nil {
		private = append(private, filepath.Dir(file))
	}
	return &Registry{config: settings, runner: process.NewRunner(process.Options{
		Parallel: settings.Run.Parallel,
		Silence:  settings.Run.Silence.Duration,
		RunAs:    options.RunAs,
		Private:  private,
	})}
}

// Names lists the built-in reviewers, then the user's own.
func (r *Registry) Names() []string {
	names := builtinNames()
	for _, name := range slices.Sorted(maps.Keys(r.config.Providers)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Lookup fails only for a name that nothing defines. A program that is not installed fails when it is asked.
func (r *Registry) Lookup(name string) (Seat, error) {
	if r.isAPI(name) {
		return r.apiSeat(name), nil
	}
	cli, err := r.definition(name)
	if err != nil {
		return Seat{}, err
	}
	found, failure := r.locate(cli)
	seat := Seat{Name: name, Definition: found.digest(), Tuning: found.settings.Tuning, Unescape: cli.unescape, Abilities: cli.abilities}
	if failure != nil {
		seat.Provider = missing{failure}
	} else {
		seat.Provider = cli.provider(found)
	}
	return seat, nil
}

// definition describes a user's command in the same terms as a built-in CLI.
func (r *Registry) definition(name string) (builtin, error) {
	settings, configured := r.config.Providers[name]
	if settings.API != "" {
		return builtin{}, fmt.Errorf("providers.%s in config.toml is an API, which cannot stand in for the CLI of that name\nhint: rename it, as [providers.%[1]s-api]", name)
	}
	if settings.Command != nil {
		return builtin{
			name:        name,
			executables: settings.Command[:1],
			installFix:  fmt.Sprintf("install it, or correct command under [providers.%s] in config.toml", name),
			provider:    func(p program) Provider { return command{p} },
			abilities:   commandAbilities,
		}, nil
	}
	if i := slices.Index(builtinNames(), name); i >= 0 {
		return r.orAgy(builtins[i]), nil
	}
	if name == gate.Preflight {
		return builtin{}, errors.New("preflight has no model, so it can only review\nhint: name a model's provider here")
	}
	if configured {
		return builtin{}, fmt.Errorf("providers.%s in config.toml has no command or api, and is not a built-in CLI\nhint: give it command = [...] or api = \"openai\", or %s",
			name, spelling.Advice(name, builtinNames()))
	}
	return builtin{}, fmt.Errorf("unknown reviewer %q: %s\nhint: a reviewer of your own goes under [providers.%s] in config.toml",
		name, spelling.Advice(name, append(r.Names(), gate.Preflight)), name)
}

// locate takes the configured path, else our own install, else PATH.
func (r *Registry) locate(cli builtin) (program, *Failure) {
	found := program{name: cli.name, settings: r.config.Providers[cli.name], runner: r.runner}
	candidates, fix := cli.executables, cli.installFix
	if dir, err := config.CLIDir(); err == nil && cli.npmPackage != "" {
		candidates = slices.Concat([]string{cli.pack().Executable(filepath.Join(dir, cli.name))}, candidates)
		fix = "run: gtwy-gate install " + cli.name
	}
	if found.settings.Path != "" {
		candidates, fix = []string{found.settings.Path}, fmt.Sprintf("correct path under [providers.%s] in config.toml", cli.name)
	}
	var err error
	for _, candidate := range candidates {
		if found.path, err = exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return found, &Failure{Kind: NotInstalled, Cause: fmt.Sprintf("%s is not installed: %v", cli.name, err), Hint: fix}
}

// digest leaves out where a program was found, which differs between machines that ask the same question.
func (p program) digest() string {
	s := p.settings
	definition := fmt.Appendf(nil, "%q %q %q %q %q %q %q %q", p.name, filepath.Base(p.path), s.Command, s.Path, s.BaseURL, s.Env, s.Read, s.Write)
	return fmt.Sprintf("%x", sha256.Sum256(definition))
}

func builtinNames() []string {
	var names []string
	for _, cli := range builtins {
		names = append(names, cli.name)
	}
	return names
}

// missing fills the seat of a program that is not installed, so that the seat blocks.
type missing struct{ failure *Failure }

func (m missing) Ask(context.Context, Request) (Reply, error) { return Reply{}, m.failure }
