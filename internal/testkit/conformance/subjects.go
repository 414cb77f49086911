package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// Real is one of the real CLIs. It may only be connected inside [realcli.Isolated].
func Real(cli realcli.CLI) Subject {
	return Subject{Name: cli.Name, KeyEnv: cli.KeyEnv, Connect: func(t *testing.T, g *e2e.Gate, server string) {
		g.Link("node")
		g.Env = append(g.Env, cli.Env(server)...)
		g.Env = append(g.Env, "CLAUDE_CODE_MAX_RETRIES=1", "GROK_MAX_RETRIES=1", "GROK_TURN_TRANSIENT_RETRY=0") // their own waits would only add time
		g.Configure(fmt.Sprintf("[providers.%s]\npath = %q", cli.Name, cli.Path(t)))
	}}
}

// API is the reviewer "local", behind a vendor's API. Settings go into its table.
func API(vendor model.Vendor, settings ...string) Subject {
	return Subject{
		Name: "local", KeyEnv: "LOCAL_KEY", Flags: []string{"--allow-api-upload"},
		Connect: func(_ *testing.T, g *e2e.Gate, server string) {
			g.Env = append(g.Env, "LOCAL_KEY="+vendor.Key())
			g.Configure(fmt.Sprintf("[providers.local]\napi = %q\nbase_url = %q\nmodel = \"small\"\nkey_env = \"LOCAL_KEY\"\n%s",
				vendor, server+"/v1", strings.Join(settings, "\n")))
		},
	}
}
