//go:build real

package fix_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/fix"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// Each CLI writes a file in the worktree with its own tool, and so makes the command pass.
func TestRealCLIsImplement(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		for cli, c := range map[realcli.CLI]struct {
			model string
			edit  model.Turn
		}{
			realcli.Claude: {"sonnet", model.Turn{Tool: "Write", Args: `{"file_path":"new.txt","content":"mended\n"}`}},
			realcli.Codex:  {"gpt-5.5", model.Turn{Tool: "apply_patch", Args: "*** Begin Patch\n*** Add File: new.txt\n+mended\n*** End Patch"}},
			realcli.Gemini: {"gemini-3.5-flash", model.Turn{Tool: "write_file", Args: `{"file_path":"new.txt","content":"mended\n"}`}},
		} {
			t.Run(cli.Name, func(t *testing.T) {
				server := model.Start(t, model.AfterCalling(c.edit.Tool, c.edit.Args, model.Always(model.Turn{Text: "Mended it."})))
				s := newShop(t)
				s.Link("node")
				s.Env = append(s.Env, cli.Env(server.URL)...)
				s.Configure(fmt.Sprintf("[providers.%s]\npath = %q\nmodel = %q", cli.Name, cli.Path(t), c.model))

				o := s.fix(0, fix.Decided, 1, "--with", cli.Name, "--verify", "test -f new.txt")
				if changed := s.repo.Git("diff", "--name-only", "feature", o.Branch); changed != "new.txt" || o.Usage.InputTokens == 0 {
					t.Errorf("it changed %q: %+v", changed, o)
				}
				if prompt := server.Requests()[0].Prompt; !strings.Contains(prompt, "There is a defect.") || !strings.Contains(prompt, "$ test -f new.txt") {
					t.Errorf("the model got:\n%s", prompt)
				}
			})
		}
	})
}
