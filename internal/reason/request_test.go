package reason

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

func TestReadFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	largest := write("largest", strings.Repeat("a", MaxFileBytes))
	files, err := ReadFiles([]string{write("utf16", "\xff\xfeh\x00i\x00"), write("bom", "\xef\xbb\xbfhi"), largest, largest})
	if err != nil || len(files) != 3 || files[0].Text != "hi" || files[1].Text != "hi" {
		t.Errorf("got %d files, %v", len(files), err)
	}
	for want, paths := range map[string][]string{
		"files that exist":   {filepath.Join(dir, "missing")},
		"relative path":      {"notes.md"},
		"not a regular file": {dir},
		"512 KiB for a file": {write("large", strings.Repeat("a", MaxFileBytes+1))},
		"768 KiB in all":     {largest, write("more", strings.Repeat("a", MaxFileBytes))},
		"is not text":        {write("binary", "\x7fELF\x00")},
	} {
		if _, err := ReadFiles(paths); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPrepare(t *testing.T) {
	self, _ := os.Executable()
	settings, err := config.Parse(fmt.Appendf(nil, "[providers.codex]\ncommand = [%q]\n[providers.other]\ncommand = [%[1]q]\nmodel = 'its-own'\n[providers.gone]\ncommand = ['no-such-program']", self))
	if err != nil {
		t.Fatal(err)
	}
	providers := provider.NewRegistry(settings, provider.Options{})
	run, err := Prepare(t.Context(), providers, Request{Prompt: "Why?"})
	if err != nil || run.seats[0].Name != "codex" || run.seats[0].Tuning != (gate.Tuning{Effort: "medium"}) || run.Request.Iterations != 5 {
		t.Fatalf("the defaults: %+v, %v", run, err)
	}
	run, err = Prepare(t.Context(), providers, Request{Prompt: "Why?", Providers: []string{"Codex", " other", "codex"}, Tuning: gate.Tuning{Model: "m", Effort: "None"}})
	if err != nil || len(run.seats) != 2 || run.seats[0].Tuning.Model != "m" || run.seats[1].Tuning != (gate.Tuning{Model: "its-own", Effort: "none"}) {
		t.Fatalf("two providers: %+v, %v", run, err)
	}
	for want, request := range map[string]Request{
		"prompt is empty":        {Prompt: " "},
		"attach the long part":   {Prompt: strings.Repeat("a", MaxPromptBytes+1)},
		"11 iterations":          {Prompt: "a", Iterations: 11},
		"-1 approaches":          {Prompt: "a", Approaches: -1},
		`unknown effort "ultra"`: {Prompt: "a", Tuning: gate.Tuning{Effort: "ultra"}},
		`did you mean "codex"`:   {Prompt: "a", Providers: []string{"codx"}},
		"gone is not installed":  {Prompt: "a", Providers: []string{"codex", "gone"}},
	} {
		if _, err := Prepare(t.Context(), providers, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
