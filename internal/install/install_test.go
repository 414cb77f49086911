package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gtwy-gate/gtwy-gate/internal/install"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestMissingNPMSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := install.Into(t.Context(), filepath.Join(t.TempDir(), "cli"), provider.Package{NPM: "cli", Version: "1.0.0"})
	if err == nil || !strings.Contains(err.Error(), "hint: install Node.js") {
		t.Errorf("got %v", err)
	}
}

func TestTheCommandInstallsOnlyWhatIsMissing(t *testing.T) {
	g, present := e2e.New(t), provider.Packages()[0]
	dir := filepath.Join(g.Home, "clis", present.Name)
	if err := os.CopyFS(filepath.Join(dir, "node_modules"), fstest.MapFS{
		present.NPM + "/package.json":                    {Data: []byte(`{"version":"` + present.Version + `"}`)},
		".bin/" + filepath.Base(present.Executable(dir)): {Mode: 0o755},
	}); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]struct {
		exit int
		text string
	}{
		strings.ToUpper(present.Name): {0, present.Version + " is at " + present.Executable(dir)},
		"gemini,codex":                {2, "installing @openai/codex@"},
		"codx":                        {2, `did you mean "codex"?`},
	} {
		got := g.Run(t.TempDir(), "install", name)
		if got.Exit != want.exit || !strings.Contains(got.Stdout+got.Stderr, want.text) || strings.Count(got.Stderr, "npm is not on PATH") > 1 {
			t.Errorf("install %s: %+v", name, got)
		}
	}
}
