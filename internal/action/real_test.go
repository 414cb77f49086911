//go:build real

package action_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// In this build the fake checks each request against GitHub's schemas.
func TestRealRequestsFitGitHubsSchemas(t *testing.T) {
	t.Run("findings", TestAFindingIsPostedOnceAndClosedByItsFix)
	t.Run("annotations", TestFindingsBecomeAnnotationsWhereTheyCannotBeComments)
	t.Run("two summaries", TestRunsThatStartTogetherLeaveOneSummary)
}

// Each sample runs with its commits replaced by ones that the fake has.
func TestRealEverySampleEventIsHandled(t *testing.T) {
	f := setUp(t)
	var webhooks []struct {
		Name     string
		Examples []json.RawMessage
	}
	must(0, json.Unmarshal(must(fakegithub.ReadPackage("webhooks-examples/api.github.com/index.json")), &webhooks))
	f.open()
	pull := f.open()
	f.Run(pull.Event("opened"), approved)
	_, merge := pull.Enqueue(nil)

	handled := map[string]int{}
	for _, webhook := range webhooks {
		if !slices.Contains([]string{"pull_request", "merge_group", "issue_comment", "pull_request_review_comment"}, webhook.Name) {
			continue
		}
		for _, sample := range webhook.Examples {
			event := must(github.ParseEvent(webhook.Name, sample))
			payload, want := string(sample), notAsked
			if slices.Contains([]string{"opened", "synchronize", "reopened", "ready_for_review", "checks_requested"}, event.Action) {
				want = approved
			}
			if event.Pull != nil {
				payload = strings.ReplaceAll(payload, event.Pull.Head, pull.Head())
			} else if entry := event.Queue; entry != nil {
				payload = strings.NewReplacer(entry.Head, merge, entry.Parent, f.Hub.Tip("main"), fmt.Sprint("pr-", event.Number), "pr-2").Replace(payload)
				payload = regexp.MustCompile(`"default_branch":\s*"\w+"`).ReplaceAllString(payload, `"default_branch":"main"`)
			}
			step := f.Step(fakegithub.Event{Name: webhook.Name}, nil)
			must(0, os.WriteFile(step.Env["GITHUB_EVENT_PATH"], []byte(payload), 0o644))
			step.Run(want)
			handled[webhook.Name]++
		}
	}
	if handled["pull_request"] < 29 || handled["merge_group"] < 2 {
		t.Errorf("handled %v", handled)
	}
}

// standIn is a composite action that runs one script, with its inputs as INPUT_ variables.
func standIn(t *testing.T, script string, inputs, outputs []string) string {
	text := "name: stand-in\ndescription: stand-in\ninputs:\n"
	for _, name := range inputs {
		text += "  " + name + ": {description: in}\n"
	}
	text += "outputs:\n  none: {description: out, value: ''}\n"
	for _, name := range outputs {
		text += fmt.Sprintf("  %s:\n    description: out\n    value: ${{ steps.it.outputs.%[1]s }}\n", name)
	}
	text += fmt.Sprintf("runs:\n  using: composite\n  steps:\n  - id: it\n    shell: sh\n    run: %q\n    env:\n", script)
	for _, name := range inputs {
		text += fmt.Sprintf("      INPUT_%s: ${{ inputs.%s }}\n", strings.ToUpper(strings.ReplaceAll(name, "-", "_")), name)
	}
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "action.yml"), []byte(text), 0o644))
	return dir
}

func TestRealActRunsTheDocumentedMatrix(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		f := setUp(t)
		page := string(must(os.ReadFile(filepath.Join(e2e.Root(), "docs", "matrix.md"))))
		checkout := gitrepo.Feature(t, map[string]string{".github/workflows/gate.yml": regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1]})
		artifacts := t.TempDir()
		gateAction := standIn(t, fmt.Sprintf("PATH=%s GTWY_GATE_HOME=%s INPUT_GITHUB_TOKEN=%s %s action", f.Gate.Bin, f.Gate.Home, f.Hub.Token, e2e.Binary(t)),
			[]string{"step", "plan", "job", "signing-key"}, []string{"plan", "parts", "seats"})
		upload := standIn(t, `mkdir `+artifacts+`/$INPUT_NAME && cp $INPUT_PATH `+artifacts+`/$INPUT_NAME`, []string{"name", "path"}, nil)
		download := standIn(t, `mkdir -p $INPUT_PATH && cp -r `+artifacts+`/$INPUT_PATTERN $INPUT_PATH`, []string{"pattern", "path"}, nil)

		act := func(event fakegithub.Event) string {
			job := f.Hub.Job(event)
			cmd := exec.CommandContext(t.Context(), realcli.Tool("act"), event.Name, "--eventpath", job.Env["GITHUB_EVENT_PATH"],
				"--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server", "--action-cache-path", t.TempDir(),
				"--container-daemon-socket", "-", "--secret", "GTWY_GATE_SIGNING_KEY="+f.Inputs["signing-key"], "--secret", "GITHUB_TOKEN=unused",
				"--local-repository", "gtwy-gate/gtwy-gate@main="+gateAction,
				"--local-repository", "actions/upload-artifact@v4="+upload, "--local-repository", "actions/download-artifact@v4="+download)
			for _, name := range []string{"GITHUB_REPOSITORY", "GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"} {
				cmd.Args = append(cmd.Args, "--env", name+"="+job.Env[name])
			}
			cmd.Dir = checkout.Dir
			cmd.Env = append(os.Environ(), "PATH=/usr/bin:/bin", "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://"+filepath.Join(artifacts, "none"))
			outcome := e2e.Start(t, cmd)()
			return outcome.Stdout + outcome.Stderr
		}
		want := func(pull *fakegithub.Pull, event fakegithub.Event, state, ran string) {
			t.Helper()
			if log := act(event); f.Hub.Status(pull.Head(), "gtwy-gate").State != state || !strings.Contains(log, ran) {
				t.Fatalf("want %s after %q, got %v\n%s", state, ran, f.Hub.Statuses(pull.Head()), log)
			}
		}

		f.ann.Follow(e2e.Steps(e2e.Reject(e2e.Finding("", 0, "It says nothing.")), e2e.Approve))
		large := manyFiles(20, 300)
		pull := f.Open(fakegithub.Pull{}, large)
		want(pull, pull.Event("opened"), "failure", "Finished bob+2")
		want(pull, pull.Event("reopened"), "failure", "(reused)")
		for path := range large {
			large[path] = fakegithub.Deleted
		}
		large["a.go"] = "package a\n"
		want(pull, pull.Push(large), "success", string(gate.DecisionApproved))
	})
}
