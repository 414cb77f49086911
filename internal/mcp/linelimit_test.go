package mcp

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestAMessagePastTheLimitEndsTheSession(t *testing.T) {
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	longest := ping + strings.Repeat(" ", maxLineBytes-len(ping)) + "\n"
	cmd := e2e.New(t).Command(t.TempDir(), "mcp")
	cmd.Stdin = strings.NewReader(longest + longest + " " + longest)
	got := e2e.Start(t, cmd)()
	if strings.Count(got.Stdout, `"result"`) != 2 || got.Exit != 2 || !strings.Contains(got.Stderr, "over the limit of 16 MiB") {
		t.Errorf("%+v", got)
	}
}
