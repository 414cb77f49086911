//go:build real

package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

// serveDockerAPI returns the address of a podman that act can drive.
func serveDockerAPI(t *testing.T) string {
	socket := filepath.Join(t.TempDir(), "s")
	wait := e2e.Start(t, podman(t, "system", "service", "--time=0", "unix://"+socket))
	t.Cleanup(func() { wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := os.Stat(socket)
		if err == nil || time.Now().After(deadline) {
			must(t, err)
			return "unix://" + socket
		}
	}
}

// The workflow is init's, action.yml is a release's, and the image and the CLI in it are the real ones.
func TestRealActRunsTheWorkflow(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		const uses = "octo/gtwy-gate@v1"
		checkout, _ := generated(t, "--reviewers", "claude", "--action", uses)
		action := t.TempDir()
		must(t, os.WriteFile(filepath.Join(action, "action.yml"), []byte(releasedAction(t, image)), 0o644))
		checkout.Commit("Add the gate")
		server := model.Start(t, model.Approve)
		repo := workflow.New(t)
		pull := repo.Open(fakegithub.Pull{}, fakegithub.Files{"a.txt": "a\n"})
		docker, cache := serveDockerAPI(t), t.TempDir()

		act := func(event fakegithub.Event, options ...string) string {
			job := repo.Hub.Job(event)
			cmd := exec.CommandContext(t.Context(), realcli.Tool("act"), event.Name, "--eventpath", job.Env["GITHUB_EVENT_PATH"], "--actor", event.Actor,
				"--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--pull=false", "--no-cache-server", "--action-cache-path", cache,
				"--local-repository", uses+"="+action,
				"--container-daemon-socket", "-", "--container-options", strings.Join(containerOptions, " ")+" --volume="+cache+":"+cache,
				"--secret", "GITHUB_TOKEN="+repo.Hub.Token, "--secret", "ANTHROPIC_API_KEY="+model.Anthropic.Key(),
				"--secret", "GTWY_GATE_SIGNING_KEY="+receipt.EncodeKey(repo.Key), "--env", "ANTHROPIC_BASE_URL="+server.URL)
			for _, name := range []string{"GITHUB_REPOSITORY", "GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"} {
				cmd.Args = append(cmd.Args, "--env", name+"="+job.Env[name])
			}
			// Unlike the runner, act would give the container the PATH of the host.
			cmd.Args = append(append(cmd.Args, "--env", "PATH=/usr/local/bin:/usr/bin"), options...)
			cmd.Env = append(os.Environ(), "DOCKER_HOST="+docker, "ACT_DISABLE_VERSION_CHECK=1")
			return succeed(t, checkout.Path("."), cmd)
		}

		const started = "Run Main " + uses
		log := act(pull.Event("opened"))
		if status := repo.Hub.Status(pull.Head(), "gtwy-gate"); status.State != "success" || len(server.Requests()) == 0 || !strings.Contains(log, started) {
			t.Fatalf("the status is %+v\n%s", status, log)
		}
		queued, _ := pull.Enqueue(nil)
		repo.Hub.Commit("other", fakegithub.Files{"b.txt": "b\n"})
		for name, c := range map[string]struct {
			event fakegithub.Event
			runs  bool
		}{
			"a new title":   {pull.Event("edited"), false},
			"small talk":    {pull.Say(fakegithub.Writer, "Thanks!"), false},
			"a command":     {pull.Say(fakegithub.Writer, "/gtwy-gate review "+pull.Head()), true},
			"a merge queue": {queued, true},
			"a new base":    {pull.Retarget("other"), true},
		} {
			if log := act(c.event, "--dryrun"); strings.Contains(log, started) != c.runs {
				t.Errorf("%s: want the step to run: %t\n%s", name, c.runs, log)
			}
		}
	})
}
