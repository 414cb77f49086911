package provider

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// checkTimeout bounds a check of version or login, which calls no model.
const checkTimeout = 30 * time.Second

// Status is what can be learned about a reviewer without calling its model.
type Status struct {
	Name    string
	Path    string // empty when it is not installed, or is an API
	Builtin bool
	Version string // of a built-in CLI, as it prints it
	Tested  string // the version that the gate is tested with, if any
	Problem error  // why it cannot review, with the fix; nil if it can
}

// Inspect finds a reviewer's program and, for a built-in CLI, its version and login.
func (r *Registry) Inspect(ctx context.Context, name string) Status {
	if r.isAPI(name) {
		return r.apiModel(name).status()
	}
	cli, err := r.definition(name)
	if err != nil {
		return Status{Name: name, Problem: err}
	}
	found, failure := r.locate(cli)
	status := Status{Name: name, Path: found.path, Builtin: found.settings.Command == nil, Tested: cli.testedVersion}
	if failure != nil {
		status.Problem = failure
		return status
	}
	if !status.Builtin {
		return status
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if status.Version, status.Problem = found.printedVersion(ctx); status.Problem == nil && !cli.loggedIn(ctx, found) {
		status.Problem = &Failure{Kind: NotLoggedIn, Cause: name + " is not logged in", Hint: cli.loginFix}
	}
	return status
}

// Ready lists the built-in CLIs that are installed and logged in.
func (r *Registry) Ready(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	names := builtinNames()
	ready := make([]bool, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() {
			cli, _ := r.definition(name)
			found, failure := r.locate(cli)
			ready[i] = failure == nil && (found.settings.Command != nil || cli.loggedIn(ctx, found))
		})
	}
	checks.Wait()
	var roster []string
	for i, name := range names {
		if ready[i] {
			roster = append(roster, name)
		}
	}
	return roster
}

// query runs the program for something other than a model's answer.
func (p program) query(ctx context.Context, launch func(*attempt)) (process.Outcome, error) {
	folder, err := process.NewFolder()
	if err != nil {
		return process.Outcome{}, err
	}
	defer folder.Close()
	a := &attempt{program: p, ctx: ctx, cmd: process.Launch{Folder: folder}}
	defer a.close()
	if launch(a); a.err != nil {
		return process.Outcome{}, a.err
	}
	return p.run(ctx, Request{}, a.cmd)
}

func (p program) succeeds(ctx context.Context, launch func(*attempt)) bool {
	outcome, err := p.query(ctx, launch)
	return err == nil && outcome.ExitCode == 0
}

func (p program) printedVersion(ctx context.Context) (string, error) {
	outcome, err := p.query(ctx, func(a *attempt) { a.args("--version") })
	if err != nil {
		return "", err
	}
	if outcome.ExitCode != 0 {
		outcome.Stderr = p.redact(outcome.Stderr)
		return "", command{p}.failure(outcome)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(outcome.Stdout), "\n")
	return strings.TrimSpace(line), nil
}

// packageVersion is the version of a program that npm installed, which costs no start of it. Otherwise it is "".
func (p program) packageVersion() string {
	file, _ := filepath.EvalSymlinks(p.path)
	if !strings.Contains(file, "node_modules") {
		return ""
	}
	manifest, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "..", "package.json"))
	return decode[struct{ Version string }](manifest).Version
}

// Package is the npm package of a built-in CLI, at the version that the gate is tested with.
type Package struct {
	Name       string // of the reviewer
	NPM        string
	Version    string
	executable string
}

// Packages lists the built-in CLIs that npm can install.
func Packages() []Package {
	var packages []Package
	for _, cli := range builtins {
		if cli.npmPackage != "" {
			packages = append(packages, cli.pack())
		}
	}
	return packages
}

func (b builtin) pack() Package {
	return Package{Name: b.name, NPM: b.npmPackage, Version: b.testedVersion, executable: b.executables[0]}
}

// Executable returns where npm puts the CLI when it installs the package into dir.
func (p Package) Executable(dir string) string {
	return filepath.Join(dir, "node_modules", ".bin", p.executable)
}
