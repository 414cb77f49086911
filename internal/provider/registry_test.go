//go:build unix

package provider

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// bareRegistry is a registry on a machine with no CLI, whose PATH is the returned folder.
func bareRegistry(t *testing.T, settings string) (registry *Registry, onPath string) {
	t.Helper()
	onPath = t.TempDir()
	t.Setenv("PATH", onPath)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GTWY_GATE_HOME", t.TempDir())
	user, err := config.Parse([]byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	return NewRegistry(user, Options{}), onPath
}

func TestLookupNamesTheMistake(t *testing.T) {
	registry, _ := bareRegistry(t, `providers = {mine = {command = ["x"]}, codx = {model = "m"}}`)
	for name, want := range map[string]string{"claud": `did you mean "claude"?`, "mien": `did you mean "mine"?`, "codx": `did you mean "codex"?`} {
		if _, err := registry.Lookup(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMissingProgramBlocksItsSeat(t *testing.T) {
	registry, _ := bareRegistry(t, `providers.mine.command = ["x"]`)
	for name, fix := range map[string]string{"codex": "gtwy-gate install codex", "mine": "[providers.mine]"} {
		seat, err := registry.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		_, err = seat.Ask(t.Context(), Request{})
		if failure, ok := errors.AsType[*Failure](err); !ok || failure.Kind != NotInstalled || !strings.Contains(failure.Hint, fix) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if ready := registry.Ready(t.Context()); len(ready) != 0 {
		t.Errorf("ready: %q", ready)
	}
}

func TestConfiguredPathThenOurInstallThenPATH(t *testing.T) {
	registry, onPath := bareRegistry(t, "")
	ours, _ := config.CLIDir()
	configured := filepath.Join(t.TempDir(), "codex")
	for _, path := range []string{filepath.Join(onPath, "codex"), filepath.Join(ours, "codex/node_modules/.bin/codex"), configured} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\necho \"$0\"\n"), 0o700)); err != nil {
			t.Fatal(err)
		}
		if path == configured {
			registry.config.Providers["codex"] = config.Provider{Path: path}
		}
		if status := registry.Inspect(t.Context(), "codex"); status.Path != path || status.Version != path {
			t.Errorf("got %+v, want %s", status, path)
		}
	}
	if err := os.Remove(configured); err != nil {
		t.Fatal(err)
	}
	if status := registry.Inspect(t.Context(), "codex"); status.Path != "" || status.Problem == nil {
		t.Errorf("another program stood in for the configured one: %+v", status)
	}
}

func TestDefinitionFollowsTheSettings(t *testing.T) {
	var seen []string
	for _, table := range []string{`command = ["a", "b c"]`, `command = ["a", "b", "c"]`, `base_url = "http://a.test"`, `base_url = "http://b.test"`, ``} {
		registry, _ := bareRegistry(t, "[providers.codex]\n"+table)
		seat, err := registry.Lookup("codex")
		if err != nil || slices.Contains(seen, seat.Definition) {
			t.Errorf("%s: definition %s, %v", table, seat.Definition, err)
		}
		seen = append(seen, seat.Definition)
	}
}
