//go:build unix

package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

func TestACommandGetsTheAccessOfItsTask(t *testing.T) {
	if _, err := process.Landlock(); err != nil {
		t.Skip("no Landlock:", err)
	}
	t.Setenv("USERS_OWN", "environment")
	for access, want := range map[Access]string{ReadOnly: "read-only inside", Edit: "edit inside wrote", Full: "full inside wrote outside environment"} {
		dir, other := t.TempDir(), t.TempDir()
		for folder, text := range map[string]string{dir: "inside\n", other: "outside\n"} {
			if err := os.WriteFile(filepath.Join(folder, "file"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		user := config.Default()
		user.Providers = map[string]config.Provider{"mine": {Command: []string{"sh", "-c",
			`echo $GTWY_GATE_ACCESS; cat file; touch new && echo wrote; cat "$(cat)/file"; echo $USERS_OWN`}}}
		seat, err := NewRegistry(user, Options{}).Lookup("mine")
		if err != nil {
			t.Fatal(err)
		}
		reply, err := seat.Do(t.Context(), Task{Prompt: other, Dir: dir, Access: access})
		if got := strings.Join(strings.Fields(reply.Text), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v", access, got, err)
		}
	}
}

func TestATaskIsRefusedWhatItsSeatCannotDo(t *testing.T) {
	plain := Seat{Name: "plain"}
	able := Seat{Name: "able", Abilities: Abilities{
		Files: true, Sessions: true, Efforts: []string{"low", "high"}, PermissionParameter: "mode", Permissions: []Permission{{"plan", ReadOnly}},
	}}
	for _, test := range []struct {
		seat Seat
		task Task
		want string
	}{
		{plain, Task{Dir: "/"}, "no working folder"},
		{plain, Task{Access: Edit}, "changes no files"},
		{plain, Task{Tuning: gate.Tuning{Effort: "low"}}, "no effort"},
		{plain, Task{Permission: "plan"}, "no permission setting"},
		{plain, Task{Session: Session{Latest: true}}, "keeps no conversations"},
		{able, Task{Tuning: gate.Tuning{Effort: "hihg"}}, `did you mean "high"`},
		{able, Task{Tuning: gate.Tuning{Model: "--yolo"}}, "not a model id"},
		{able, Task{Permission: "plna"}, `no mode "plna"`},
		{able, Task{ExtraDirs: []string{"/"}}, "no further folders"},
		{able, Task{Workspace: "saved"}, "no workspace selector"},
		{able, Task{Transport: TransportACP}, `no transport "acp"`},
		{able, Task{Session: Session{ID: "gw-1234"}}, "own session ids"},
		{able, Task{Session: Session{ID: "--last"}}, "own session ids"},
		{able, Task{Session: Session{ID: "a", Latest: true}}, "choose one"},
		{able, Task{Dir: "src"}, "relative path"},
		{able, Task{Dir: filepath.Join(t.TempDir(), "missing")}, "not a folder"},
	} {
		test.task.Prompt = "hello"
		if _, err := test.seat.Check(test.task); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.task, err, test.want)
		}
	}
}
