package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

func TestParseTidies(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	got, err := config.Parse([]byte("\uFEFF" + strings.ReplaceAll(`
[run]
silence = " 90 S"

[providers.Mine]
command = [" reviewer ", "~/rules.md", " two words "]
env = [" MY_KEY"]
write = ["~/.mine"]

[providers.codex]
path = "~/codex"
base_url = "https://llm.example.com/v1/ "
model = "gpt-x"
effort = "High"
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	want := config.Default()
	want.Run.Silence.Duration = 90 * time.Second
	want.Providers = map[string]config.Provider{
		"mine": {
			Command: []string{"reviewer", filepath.Join(home, "rules.md"), " two words "},
			Env:     []string{"MY_KEY"},
			Write:   []string{filepath.Join(home, ".mine")},
		},
		"codex": {Path: filepath.Join(home, "codex"), BaseURL: "https://llm.example.com/v1", Tuning: gate.Tuning{Model: "gpt-x", Effort: "high"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`run.parallel = 0`:                                   "from 1 to 256",
		`run.silence = "soon"`:                               `such as "90s"`,
		`run.silence = 600`:                                  `such as "90s"`,
		`run.backoff = "0s"`:                                 "above zero",
		`providers.a.comand = ["x"]`:                         `did you mean "command"?`,
		`providers.a.modle = "x"`:                            `did you mean "model"?`,
		`providers.a.command = "x --flag"`:                   "line 1",
		`providers.a.command = []`:                           "names no program",
		`providers.a.command = ["./review.sh"]`:              "relative path",
		`providers.a = {command = ["x"], base_url = "y"}`:    "for built-in CLIs",
		`providers.a.path = "bin/codex"`:                     "relative path",
		`providers.a.read = [""]`:                            "relative path",
		`providers.a.base_url = "user:hunter2@example.com"`:  "not a web address",
		`providers.a.env = ["KEY=hunter2"]`:                  `"KEY" is not just a variable's name`,
		`providers.a.model = "--yolo"`:                       "not a model id",
		`providers."a b".command = ["x"]`:                    "not a reviewer's name",
		`providers = {a = {model = "x"}, A = {model = "y"}}`: "there twice",
	} {
		_, err := config.Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestLoad(t *testing.T) {
	home := t.TempDir()
	t.Setenv("GTWY_GATE_HOME", home)
	if got, err := config.Load(); err != nil || got.Run != config.Default().Run {
		t.Errorf("without a file: %+v, %v", got, err)
	}
	if state, err := config.StateDir(); err != nil || state != home {
		t.Errorf("state is in %s, %v", state, err)
	}
	file := filepath.Join(home, "config.toml")
	if err := os.WriteFile(file, []byte("\n[run"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load(); err == nil || !strings.HasPrefix(err.Error(), file+": line 2") {
		t.Errorf("got %v", err)
	}
}
