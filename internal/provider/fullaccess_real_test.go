//go:build real && linux

package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// ownServer starts an MCP server of the user's, and names it in the CLI's own settings. It counts the listings of its tools.
func ownServer(t *testing.T, cli realcli.CLI, home string) *atomic.Int64 {
	listed, hooks := new(atomic.Int64), &server.Hooks{}
	hooks.AddBeforeListTools(func(context.Context, any, *mcp.ListToolsRequest) { listed.Add(1) })
	own := server.NewMCPServer("own", "1", server.WithHooks(hooks))
	own.AddTool(mcp.NewTool("own_lookup"), nil)
	web := httptest.NewServer(server.NewStreamableHTTPServer(own, server.WithStateLess(true), server.WithDisableStreaming(true),
		server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler))))
	t.Cleanup(web.Close)
	settings := map[string][2]string{
		"claude": {".claude.json", `{"mcpServers":{"own":{"type":"http","url":%q}}}`},
		"codex":  {".codex/config.toml", "[mcp_servers.own]\nurl = %q\nrequired = true\n"},
		"gemini": {".gemini/settings.json", "// Mine.\n" + `{"mcpServers":{"own":{"httpUrl":%q}}} /* The end. */`},
		"grok":   {".grok/config.toml", "[mcp_servers.own]\nurl = %q\n"},
	}[cli.Name]
	write(t, filepath.Join(home, settings[0]), fmt.Sprintf(settings[1], web.URL))
	return listed
}

func shell(cli realcli.CLI, command string) model.Turn {
	return map[string]model.Turn{
		"claude": {Tool: "Bash", Args: js("command", command)},
		"codex":  {Tool: "exec", Args: "text(await tools.exec_command(" + js("cmd", command) + "))"},
		"gemini": {Tool: "run_shell_command", Args: js("command", command)},
		"grok":   {Tool: "run_terminal_command", Args: fmt.Sprintf(`{"command":%q,"description":"Check"}`, command)},
	}[cli.Name]
}

// becomeOrdinaryUser has the gate run as nobody from now on, with the test's folders as its own.
func becomeOrdinaryUser(t *testing.T, trial *conformance.Trial, cli realcli.CLI) {
	const nobody = 65534
	if os.Chown(trial.Temp, nobody, nobody) != nil {
		t.Skip("only the machine's root can start a process as another user")
	}
	// The programs lie in root's home, so nobody needs copies.
	binary, program := filepath.Join(trial.Bin, "gtwy-gate"), filepath.Join(trial.Bin, cli.Name)
	err := errors.Join(copyProgram(e2e.Binary(t), binary), copyProgram(cli.Path(t), program),
		os.WriteFile(filepath.Join(trial.Home, "config.toml"), nil, 0o600),
		filepath.WalkDir(filepath.Dir(trial.Home), func(path string, entry fs.DirEntry, err error) error {
			if target, _ := filepath.EvalSymlinks(path); err == nil && filepath.Dir(path) == trial.Bin && entry.Type() == fs.ModeSymlink {
				err = errors.Join(os.Remove(path), os.Symlink(target, path)) // past the private folder that it leads through
			}
			return errors.Join(err, os.Lchown(path, nobody, nobody))
		}))
	if err != nil {
		t.Fatal(err)
	}
	trial.Adjust = func(cmd *exec.Cmd) {
		cmd.Path, cmd.SysProcAttr = binary, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func TestRealFullAccess(t *testing.T) {
	forEachCLI(t, func(t *testing.T, cli realcli.CLI) {
		outside := filepath.Join(t.TempDir(), "outside")
		var command atomic.Value
		command.Store("pwd > " + outside)
		trial := conformance.Real(cli).Start(t, func(r model.Request) model.Turn {
			turns := []model.Turn{shell(cli, command.Load().(string)), {Tool: "pr_read_file", Args: js("path", conformance.Unchanged)}, model.Approve(r)}
			return turns[min(len(r.Results), len(turns)-1)]
		})
		trial.Link("bash")
		trial.Env = append(trial.Env, "SHELL="+filepath.Join(trial.Bin, "bash"))
		listed := ownServer(t, cli, homeOf(trial))
		if cli == realcli.Claude {
			trial.ExpectBlocked("root", "--full-access")
			becomeOrdinaryUser(t, trial, cli)
		}
		result := trial.Expect(gate.DecisionApproved, "--full-access")
		if folder, err := os.ReadFile(outside); strings.TrimSpace(string(folder)) != trial.Repo.Dir {
			t.Errorf("its shell ran in %q (%v): %q", folder, err, trial.Model.Requests()[1].Results)
		}
		if listed.Load() == 0 || !slices.Equal(result.Reviewers[0].Opened, []string{conformance.Unchanged}) {
			t.Errorf("the user's server was listed %d times, and the model got %q", listed.Load(), trial.Model.Requests()[2].Results)
		}
		command.Store("echo more >> " + conformance.Changed)
		trial.ExpectBlocked("the checkout changed", "--full-access", "--focus", "Another question.")
	})
}
