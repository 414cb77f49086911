//go:build unix

package approval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

func seat(t *testing.T, name string) provider.Seat {
	t.Helper()
	t.Setenv("PATH", "")
	found, err := provider.NewRegistry(config.Default(), provider.Options{}).Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// freshLog returns a function that reads the decisions from now on.
func freshLog(t *testing.T) func() string {
	home := t.TempDir()
	t.Setenv("GTWY_GATE_HOME", home)
	return func() string {
		data, _ := os.ReadFile(filepath.Join(home, LogFile))
		return string(data)
	}
}

func TestOnlyAConfiguredClaudeCLIIsManaged(t *testing.T) {
	freshLog(t)
	on := config.Approval{Enabled: true}
	for _, name := range provider.NewRegistry(config.Default(), provider.Options{}).Names() {
		if _, err := Admit(on, Request{Seat: seat(t, name)}); (err == nil) != (name == "claude") {
			t.Errorf("%s: %v", name, err)
		}
	}
	claude := seat(t, "claude")
	_, off := Admit(config.Approval{}, Request{Seat: claude})
	_, acp := Admit(on, Request{Seat: claude, Task: provider.Task{Transport: provider.TransportACP}})
	_, mistyped := Admit(on, Request{Seat: claude, Policy: "strcit"})
	for want, err := range map[string]error{"not configured": off, "ACP transport": acp, `did you mean "strict"`: mistyped} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAChangeOfPostureNeedsItsGrant(t *testing.T) {
	for _, test := range []struct {
		grant config.Grant
		task  provider.Task
	}{
		{config.GrantFolder, provider.Task{Dir: "/elsewhere"}},
		{config.GrantFolder, provider.Task{ExtraDirs: []string{"/more"}}},
		{config.GrantResume, provider.Task{Session: provider.Session{ID: "a"}}},
		{config.GrantResume, provider.Task{Session: provider.Session{Latest: true}}},
		{config.GrantTools, provider.Task{Tools: []string{"Read"}}},
		{config.GrantBypass, provider.Task{Access: provider.Full}},
	} {
		log := freshLog(t)
		test.task.Prompt = "a private prompt"
		request := Request{Seat: seat(t, "claude"), Task: test.task, Policy: "permissive"}
		_, without := Admit(config.Approval{Enabled: true}, request)
		_, with := Admit(config.Approval{Enabled: true, Grants: []config.Grant{test.grant}}, request)
		if !strings.Contains(fmt.Sprint(without), string(test.grant)) || with != nil {
			t.Errorf("%+v: %v, then %v", test.task, without, with)
		}
		if got := log(); strings.Count(got, `"denied"`) != 1 || strings.Count(got, `"approved"`) != 1 || strings.Contains(got, "private") {
			t.Errorf("the log: %s", got)
		}
	}
	if _, err := Admit(config.Approval{Enabled: true}, Request{Seat: seat(t, "claude"), Task: provider.Task{Dir: "/repo"}, Registered: true}); err != nil {
		t.Errorf("a registered workspace: %v", err)
	}
}

func TestWhatAToolCallNeeds(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := cmp.Or(os.Symlink(outside, dir+"/out"), os.Symlink(outside+"/new", dir+"/dangling")); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		tool, path string
		want       provider.Access
	}{
		{"Read", dir + "/.gitignore", provider.ReadOnly},
		{"Write", dir + "/new/file", provider.Edit},
		{"Read", outside + "/file", provider.Full},
		{"Write", dir + "-sibling/file", provider.Full},
		{"Write", dir + "/out/file", provider.Full},
		{"Write", dir + "/out/../file", provider.Full},
		{"Write", dir + "/dangling", provider.Full},
		{"Write", dir + "/.git/hooks/pre-commit", provider.Full},
		{"Write", "file", provider.Full},
		{"Bash", dir + "/file", provider.Full},
	} {
		asked := prompt{Tool: test.tool, Input: fmt.Appendf(nil, `{"file_path":%q}`, test.path)}
		if got := need(asked, seat(t, "claude").Abilities, provider.Task{Dir: dir}); got != test.want {
			t.Errorf("%s %s needs %s", test.tool, test.path, got)
		}
	}
}

func TestAPromptGetsNoMoreThanTheRequestAndThePolicyAllow(t *testing.T) {
	log, levels := freshLog(t), []provider.Access{provider.ReadOnly, provider.Edit, provider.Full}
	var allowed []string
	for _, policy := range Policies {
		for _, requested := range levels {
			for _, needed := range levels[1:] {
				if answer(Ticket{Policy: policy}, needed, requested, prompt{Input: json.RawMessage(`{"secret":1}`)}).Behavior == "allow" {
					allowed = append(allowed, fmt.Sprint(policy, "/", requested, "/", needed))
				}
			}
		}
	}
	if got := strings.Join(allowed, " "); got != "balanced/edit/edit balanced/full/edit permissive/edit/edit permissive/full/edit permissive/full/full" {
		t.Errorf("allowed: %s", got)
	}
	if got := log(); strings.Count(got, "\n") != 18 || strings.Contains(got, "secret") {
		t.Errorf("the log: %s", got)
	}
}

func TestWhatCannotBeRecordedIsDenied(t *testing.T) {
	t.Setenv("GTWY_GATE_HOME", os.DevNull)
	if _, err := Admit(config.Approval{Enabled: true}, Request{Seat: seat(t, "claude")}); err == nil {
		t.Error("the request was admitted")
	}
	if got := answer(Ticket{Policy: "permissive"}, provider.ReadOnly, provider.Full, prompt{}); got.Behavior != "deny" {
		t.Errorf("got %+v", got)
	}
}

func TestTheApproverWantsItsSecret(t *testing.T) {
	approver, stop, err := Serve(Ticket{}, provider.Seat{}, provider.Task{})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	response, err := http.Post(approver.URL, "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusForbidden {
		t.Error(response.Status)
	}
}
