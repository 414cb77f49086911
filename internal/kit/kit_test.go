package kit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestAdmit(t *testing.T) {
	for _, test := range []struct {
		backend config.Backend
		request Request
		want    string
	}{
		{config.SQLite, Request{Provider: "claude", Workspace: true}, "<nil>"},
		{config.Postgres, Request{Provider: "mistral", Workspace: true}, "<nil>"},
		{config.SQLite, Request{Provider: "codex", WorkingDir: true}, "<nil>"},
		{config.SQLite, Request{Provider: "gemini", Workspace: true}, "gemini does not run in Kit mode"},
		{config.Memory, Request{Provider: "codex", Workspace: true}, "needs durable jobs"},
		{config.None, Request{Provider: "codex", Workspace: true}, "needs durable jobs"},
		{config.SQLite, Request{Provider: "claude", WorkingDir: true, Workspace: true}, "takes no workingDir"},
		{config.SQLite, Request{Provider: "mistral", WorkingDir: true}, "takes no workingDir"},
		{config.SQLite, Request{Provider: "codex"}, "never takes the server's own"},
		{config.SQLite, Request{Provider: "codex", Workspace: true, Remote: true}, "no remote callers"},
	} {
		if err := Admit(config.Persistence{Backend: test.backend}, test.request); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s, %+v: %v", test.backend, test.request, err)
		}
	}
}

func baseline(t *testing.T, text string) (*gitrepo.Repo, config.Kit) {
	repo := gitrepo.New(t)
	repo.Write(BaselineFile, text)
	repo.Commit("Add instructions")
	return repo, config.Kit{Enabled: true, BaselinePath: repo.Dir}
}

func TestCompileLayersAndStamps(t *testing.T) {
	own, settings := baseline(t, "Be brief.\nBe kind.\n")
	own.Write(BaselineFile, "Not committed.")
	project := gitrepo.New(t)
	project.Write(ProjectFile, `instructions = "Use tabs."`)
	project.Write("src/main.go", "")
	compile := func(settings config.Kit, instructions string) Context {
		c, err := Compile(t.Context(), settings, project.Path("src"), instructions)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := compile(settings, "In French.")
	want := "# The user's standing instructions\n\nBe brief.\nBe kind.\n\n# The project's instructions\n\nUse tabs.\n\n" +
		"# Instructions for this request\n\nIn French.\n\n# The request\n\nHello"
	if got := c.Wrap("Hello"); got != want || len(c.Layers) != 3 {
		t.Errorf("got %q from %+v", got, c.Layers)
	}
	if _, elsewhere := baseline(t, "\xef\xbb\xbfBe brief.\r\nBe kind.\r\n"); compile(elsewhere, "In French.").Digest != c.Digest {
		t.Error("the same instructions from another machine have another digest")
	}
	if compile(settings, "In Dutch.").Digest == c.Digest {
		t.Error("other instructions have the same digest")
	}
	if c, err := Compile(t.Context(), settings, t.TempDir(), ""); err != nil || len(c.Layers) != 1 {
		t.Errorf("a plain folder: %+v, %v", c, err)
	}
}

func TestCompileRefuses(t *testing.T) {
	own, settings := baseline(t, "Be brief.")
	own.Write("inner/"+BaselineFile, "Not a repository.")
	_, large := baseline(t, strings.Repeat("a", MaxFileBytes+1))
	mistyped, linked, outside := gitrepo.New(t), gitrepo.New(t), filepath.Join(t.TempDir(), "config.toml")
	mistyped.Write(ProjectFile, `instruction = "x"`)
	linked.Symlink(ProjectFile, outside)
	if err := os.WriteFile(outside, []byte(`instructions = "x"`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ baseline, dir, instructions, want string }{
		{filepath.Join(t.TempDir(), "missing"), "", "", "not a git repository with a committed"},
		{gitrepo.New(t).Dir, "", "", "not a git repository with a committed"},
		{own.Path("inner"), "", "", "not a git repository with a committed"},
		{large.BaselinePath, "", "", "more than the limit"},
		{settings.BaselinePath, mistyped.Dir, "", `did you mean "instructions"`},
		{settings.BaselinePath, linked.Dir, "", "inside the project"},
		{settings.BaselinePath, "", strings.Repeat("a", MaxRequestBytes+1), "requestInstructions is over"},
	} {
		if _, err := Compile(t.Context(), config.Kit{BaselinePath: test.baseline}, test.dir, test.instructions); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
