//go:build unix

package provider

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

func askShell(t *testing.T, settings config.Provider, script string, req Request) (Reply, error) {
	t.Helper()
	settings.Command = []string{"sh", "-c", script}
	user := config.Default()
	user.Providers = map[string]config.Provider{"mine": settings}
	seat, err := NewRegistry(user, Options{}).Lookup("mine")
	if err != nil {
		t.Fatal(err)
	}
	return seat.Ask(t.Context(), req)
}

func TestCommandGetsPromptTuningAndNamedVariables(t *testing.T) {
	t.Setenv("MY_KEY", "mine")
	t.Setenv("OTHER_KEY", "not mine")
	reply, err := askShell(t, config.Provider{Env: []string{"MY_KEY"}}, `echo "$(cat)|$GTWY_GATE_MODEL|$GTWY_GATE_EFFORT|$MY_KEY|$OTHER_KEY"`,
		Request{Prompt: "the prompt", Tuning: gate.Tuning{Model: "m", Effort: "high"}})
	if want := "the prompt|m|high|mine|\n"; err != nil || reply.Text != want {
		t.Errorf("got %q, %v", reply.Text, err)
	}
}

func TestCommandFailures(t *testing.T) {
	t.Setenv("MY_KEY", "a-long-secret")
	for _, test := range []struct {
		script, text string
		kind         Kind
		cause        string
	}{
		{`echo verdict; echo "broke with $MY_KEY" >&2; exit 3`, "verdict\n", Crashed, "mine ended with exit status 3: broke with [redacted]"},
		{`echo verdict; kill -KILL $$`, "verdict\n", Crashed, "signal: killed"},
		{`head -c 100000 /dev/zero >&2; echo the end >&2; exit 1`, "", Crashed, "the end"},
		{`echo no luck >&2`, "", Crashed, "mine printed no answer: no luck"},
		{`no-such-program-anywhere`, "", NotInstalled, "not found"},
		{`echo "401 Unauthorized" >&2; exit 1`, "", NotLoggedIn, "401"},
		{`echo "429 Too Many Requests" >&2; exit 1`, "", Unavailable, "429"},
		{`echo "429 Too Many Requests: insufficient_quota" >&2; exit 1`, "", OutOfQuota, "429"},
		{`echo "maximum context length is 8192" >&2; exit 1`, "", TooLarge, "8192"},
	} {
		reply, err := askShell(t, config.Provider{Env: []string{"MY_KEY"}}, test.script, Request{})
		failure, ok := errors.AsType[*Failure](err)
		if !ok || failure.Kind != test.kind || !strings.Contains(failure.Cause, test.cause) || len(failure.Cause) > 2*causeShown || reply.Text != test.text {
			t.Errorf("%s: got %q, %#v", test.script, reply.Text, err)
		}
	}
}

func TestCommandIsToldHowToOpenAPath(t *testing.T) {
	if _, err := process.Landlock(); err != nil {
		t.Skip("no Landlock:", err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "rules"), []byte("be strict"), 0o600); err != nil {
		t.Fatal(err)
	}
	script := "cat '" + dir + "/rules'"
	_, err := askShell(t, config.Provider{}, script, Request{})
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Passing() || !strings.Contains(failure.Hint, "read = [...]") {
		t.Errorf("got %v", err)
	}
	if reply, err := askShell(t, config.Provider{Read: []string{dir}}, script, Request{}); err != nil || reply.Text != "be strict" {
		t.Errorf("with read: %q, %v", reply.Text, err)
	}
}
