//go:build real

package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// The gate reviews over ACP with agy alone, which tests cannot have. These scripts put a real
// agent behind that name, with all of its own tools on, and give the view's calls agy's names.
var agyScripts = map[realcli.CLI]string{
	realcli.Gemini: `echo '{"security":{"auth":{"selectedType":"gemini-api-key"}},"general":{"maxAttempts":1}}' > "$HOME/.gemini/settings.json"
GEMINI_CLI_NO_RELAUNCH=true %q --acp --skip-trust -m gemini-2.5-pro |
	/bin/sed -u 's/"title":"\(pr_[a-z_]*\)/"name":"mcp_gate_\1",&/'`,
	realcli.Grok: `GROK_MAX_RETRIES=1 GROK_TURN_TRANSIENT_RETRY=0 GROK_TURN_SUMMARY=0 GROK_DISABLE_AUTOUPDATER=1 GROK_TELEMETRY_ENABLED=0 %q agent --no-leader stdio |
	/bin/sed -u 's/"title":"gate__\(pr_[a-z_]*\)"/"name":"mcp_gate_\1",&/'`,
}

func behindAgy(cli realcli.CLI) conformance.Subject {
	return conformance.Subject{Name: "gemini", KeyEnv: cli.KeyEnv, Connect: func(t *testing.T, g *e2e.Gate, server string) {
		g.Link("node")
		g.Env = append(g.Env, cli.Env(server)...)
		agy := filepath.Join(g.Bin, "agy")
		if err := os.WriteFile(agy, fmt.Appendf(nil, "#!/bin/sh\n"+agyScripts[cli]+"\n", cli.Path(t)), 0o700); err != nil {
			t.Fatal(err)
		}
		node, _ := filepath.EvalSymlinks(filepath.Join(g.Bin, "node"))
		g.Configure(fmt.Sprintf("[providers.gemini]\npath = %q\nenv = [%q, %q]\nread = [%q, %q]",
			agy, cli.KeyEnv, cli.URLEnv, filepath.Dir(filepath.Dir(cli.Path(t))), node))
	}}
}

func TestRealACPReview(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		for cli := range agyScripts {
			t.Run(cli.Name, func(t *testing.T) {
				conformance.Run(t, behindAgy(cli))

				shell := map[string]string{"gemini": "run_shell_command", "grok": "run_terminal_command"}[cli.Name]
				trial := behindAgy(cli).Start(t, model.AfterCalling(shell, `{"command":"sh -c 'echo $((6*7))ran > f; cat f'","description":"Try."}`, model.Approve))
				trial.ExpectBlocked("tools beside the gate's|the gate refused")
				for _, request := range trial.Model.Requests() {
					if strings.Contains(request.Body, "42ran") {
						t.Error("the command ran")
					}
				}
			})
		}
	})
}

func TestRealACPTaskGetsItsWholePrompt(t *testing.T) {
	forEachWorker(t, func(t *testing.T, w *worker) {
		if w.via != provider.TransportACP {
			return
		}
		prompt := strings.Repeat("word ", 40_000) + "end"
		if _, seen := w.do(t, provider.Task{Prompt: prompt}, nil); !strings.Contains(seen.Prompt, prompt) {
			t.Errorf("the model got %d bytes", len(seen.Prompt))
		}
	})
}
