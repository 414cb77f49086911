package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/standin"
)

// seatIn moves this process into a trial's environment, and looks a provider up there.
func seatIn(t *testing.T, trial *conformance.Trial, name string) provider.Seat {
	t.Helper()
	for _, entry := range os.Environ() {
		variable, _, _ := strings.Cut(entry, "=")
		t.Setenv(variable, "")
		os.Unsetenv(variable)
	}
	for _, entry := range trial.Env {
		variable, value, _ := strings.Cut(entry, "=")
		if variable != "TMPDIR" { // this process has chosen its folder for good
			t.Setenv(variable, value)
		}
	}
	seat, err := apiRegistry(t, trial.Config()).Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return seat
}

// forEachTransport gives the test a way to have each stand-in do a task, by each transport.
func forEachTransport(t *testing.T, script model.Script, test func(*testing.T, func(provider.Task) (provider.Reply, error))) {
	for _, cli := range standin.All {
		for _, transport := range []provider.Transport{provider.TransportCLI, provider.TransportACP} {
			t.Run(cli.Programs[0]+"/"+string(transport), func(t *testing.T) {
				trial, home := cli.Subject().Start(t, script), t.TempDir()
				trial.Env = append(trial.Env, "HOME="+home)
				logIn(t, cli, home)
				seat := seatIn(t, trial, cli.Name)
				test(t, func(task provider.Task) (provider.Reply, error) {
					task.Transport = transport
					return seat.Do(t.Context(), task)
				})
			})
		}
	}
}

func TestStandInTaskAccess(t *testing.T) {
	// The prompt names the tool to try, and the answer is its result.
	script := func(r model.Request) model.Turn {
		if len(r.Results) > 0 {
			return model.Turn{Text: r.Results[0]}
		}
		return model.Turn{Tool: strings.TrimSpace(r.Prompt), Args: `{"path":"file"}`}
	}
	forEachTransport(t, script, func(t *testing.T, do func(provider.Task) (provider.Reply, error)) {
		for _, access := range []provider.Access{provider.ReadOnly, provider.Edit, provider.Full} {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "file"), []byte("as it was"), 0o600); err != nil {
				t.Fatal(err)
			}
			try := func(tool string) string {
				reply, err := do(provider.Task{Prompt: tool, Dir: dir, Access: access})
				if err != nil {
					t.Fatalf("%s, %s: %v", access, tool, err)
				}
				return reply.Text
			}
			read, write, shell := try("read"), try("write"), try("shell")
			content, _ := os.ReadFile(filepath.Join(dir, "file"))
			// Where there is no confinement, the CLI's own refusal has to hold.
			leftToConfinement := strings.Contains(write, "permission denied")
			if !strings.Contains(read, "as it was") || leftToConfinement || (string(content) == "written") != (access != provider.ReadOnly) ||
				strings.Contains(shell, "ran") != (access == provider.Full) {
				t.Errorf("%s: read %q, write %q, shell %q, and the file holds %q", access, read, write, shell, content)
			}
		}
	})
}

func TestStandInTaskSessions(t *testing.T) {
	echo := func(r model.Request) model.Turn { return model.Turn{Text: strings.Join(strings.Fields(r.Prompt), " ")} }
	forEachTransport(t, echo, func(t *testing.T, do func(provider.Task) (provider.Reply, error)) {
		store := t.TempDir()
		say := func(prompt string, session provider.Session, want string) string {
			session.Store = store
			reply, err := do(provider.Task{Prompt: prompt, Session: session})
			if err != nil || reply.Text != want || reply.Session == "" {
				t.Fatalf("%s: got %+v, %v", prompt, reply, err)
			}
			return reply.Session
		}
		first := say("one", provider.Session{}, "one")
		say("other", provider.Session{}, "other")
		say("two", provider.Session{ID: first}, "one two")
		say("more", provider.Session{Latest: true}, "other more")
		if reply, err := do(provider.Task{Prompt: "lost", Session: provider.Session{Store: store, ID: "unknown"}}); err == nil {
			t.Errorf("an unknown conversation was continued: %+v", reply)
		}
	})
}
