// Package install puts the tested version of a reviewer's CLI into the gate's own folder.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

const (
	npmOutputShown = 4 << 10
	// npmLinger ends the wait for output that an install script's child holds open.
	npmLinger = 2 * time.Second
)

// ErrNoNPM means that no package can be installed.
var ErrNoNPM = errors.New("npm is not on PATH\nhint: install Node.js 20 or later, which comes with npm")

// Present reports whether dir already holds the package at its tested version.
func Present(dir string, pkg provider.Package) bool {
	var manifest struct{ Version string }
	data, err := os.ReadFile(filepath.Join(dir, "node_modules", filepath.FromSlash(pkg.NPM), "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil || manifest.Version != pkg.Version {
		return false
	}
	_, err = exec.LookPath(pkg.Executable(dir))
	return err == nil
}

// Into installs the package as dir, with the user's own npm and registry settings.
// What was in dir is replaced only by a complete install.
func Into(ctx context.Context, dir string, pkg provider.Package) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return fmt.Errorf("%w\nhint: set GTWY_GATE_HOME to a folder that you can write to", err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := filepath.Join(scratch, "new")
	if err := npmInstall(ctx, fresh, pkg); err != nil {
		return err
	}
	if !Present(fresh, pkg) {
		return fmt.Errorf("npm installed %s@%s without its program\nhint: look for the cause in `npm config list`", pkg.NPM, pkg.Version)
	}
	if err := os.Rename(dir, filepath.Join(scratch, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(fresh, dir)
}

func npmInstall(ctx context.Context, dir string, pkg provider.Package) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	// This marks dir as the project. With --prefix in its place, npm would not find the machine's own npmrc.
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private":true}`), 0o644); err != nil {
		return err
	}
	// The CLIs' native programs are optional dependencies.
	npm := exec.CommandContext(ctx, "npm", "install", "--global=false", "--bin-links", "--save-exact", "--include=optional",
		"--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", pkg.NPM+"@"+pkg.Version)
	npm.Dir = dir // not the checkout, whose .npmrc could name another registry
	npm.WaitDelay = npmLinger
	output, err := npm.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return ErrNoNPM
	case err != nil:
		return fmt.Errorf("npm could not install %s@%s: %w\n%s\nhint: check the network and `npm config get registry`, then run this again",
			pkg.NPM, pkg.Version, err, plain.Shorten(strings.TrimSpace(string(output)), npmOutputShown))
	}
	return nil
}
