//go:build real

package packaging_test

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

// The images that .ci/run builds.
const image, baseImage = "localhost/gtwy-gate-ci:latest", "localhost/gtwy-gate-ci-node:24"

// On a hosted runner, the job's files belong to this user and the Docker socket to this group.
const runnerUser, dockerGroup = 1001, 118

// containerOptions join the test's own network, which has only loopback.
var containerOptions = []string{"--network=host", "--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"}

func podman(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), realcli.Tool("podman"), append([]string{"--runtime=runc"}, args...)...)
}

// container is a step as GitHub's runner starts a container action.
type container struct {
	*workflow.Step
	t      *testing.T
	action metadata
	mounts []string
}

func newContainer(t *testing.T, repo *workflow.Repo, event fakegithub.Event, inputs workflow.Inputs) container {
	c := container{Step: repo.Step(event, inputs), t: t, action: parseMetadata(t, source(t, "action.yml"))}
	for name, input := range c.action.Inputs {
		variable := "INPUT_" + strings.ToUpper(name)
		c.Env[variable] = cmp.Or(c.Env[variable], input.Default)
	}
	c.Env["HOME"], c.Env["ACTIONS_RUNTIME_TOKEN"] = "/github/home", "the-runtime-token"
	must(t, os.Mkdir(filepath.Join(c.Dir, "home"), 0o755))
	for _, folder := range []string{"home", "workspace", "workflow", "file_commands", "runner_temp"} {
		c.mounts = append(c.mounts, "--volume="+filepath.Join(c.Dir, folder)+":/github/"+folder)
	}
	must(t, filepath.WalkDir(c.Dir, func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Chown(path, runnerUser, runnerUser))
	}))

	// A socket of the test's own stands in for Docker's.
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	must(t, cmp.Or(os.Chown(socket, 0, dockerGroup), os.Chmod(socket, 0o660)))
	c.mounts = append(c.mounts, "--volume="+socket+":/var/run/docker.sock")
	return c
}

// command takes podman's options, the image and its arguments.
func (c container) command(rest ...string) *exec.Cmd {
	cmd := podman(c.t, "run", "--rm", "--pull=never", "--workdir=/github/workspace")
	cmd.Args = append(append(cmd.Args, containerOptions...), c.mounts...)
	for name, value := range c.Env {
		cmd.Args = append(cmd.Args, "--env="+name+"="+strings.Replace(value, c.Dir, "/github", 1))
	}
	cmd.Args = append(cmd.Args, rest...)
	return cmd
}

func (c container) run(want gate.Decision) workflow.Result {
	c.t.Helper()
	c.Cmd = c.command(append([]string{image}, c.action.Runs.Args...)...)
	return c.Run(string(want))
}

func modelVariables(server string) map[string]string {
	variables := map[string]string{}
	for _, cli := range realcli.All {
		for _, entry := range cli.Env(server) {
			name, value, _ := strings.Cut(entry, "=")
			variables[name] = value
		}
	}
	return variables
}

func TestRealImageReviewsAPullRequest(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		var names []string
		for _, pkg := range provider.Packages() {
			names = append(names, pkg.Name)
		}
		firstRequest := sync.OnceValue(time.Now)
		server := model.Start(t, func(r model.Request) model.Turn {
			firstRequest()
			return model.AfterCalling("pr_read_file", `{"path":"rule.txt"}`, func(r model.Request) model.Turn {
				if strings.Contains(r.Results[0], "never negative") && strings.Contains(r.Prompt, "limit = -1") {
					return model.Reject("limit.py", "The limit is negative.")(r)
				}
				return model.Approve(r)
			})(r)
		})
		repo := workflow.New(t)
		repo.Hub.Commit("main", fakegithub.Files{"rule.txt": "A limit is never negative.\n"})
		repo.Policy(`reviewers = ["` + strings.Join(names, `", "`) + `"]`)

		for i, c := range []struct {
			code     string
			decision gate.Decision
			state    string
		}{{"limit = 1\n", gate.DecisionApproved, "success"}, {"limit = -1\n", gate.DecisionChangesRequired, "failure"}} {
			pull := repo.Open(fakegithub.Pull{Branch: "change-" + strconv.Itoa(i)}, fakegithub.Files{"limit.py": c.code})
			step := newContainer(t, repo, pull.Event("opened"), workflow.Inputs{"config": ""})
			maps.Copy(step.Env, modelVariables(server.URL))
			started := time.Now()
			result := step.run(c.decision)
			if i == 0 {
				t.Logf("from podman run to the first model request: %s; to the end: %s", firstRequest().Sub(started), time.Since(started))
			}
			if status := repo.Hub.Status(pull.Head(), "gtwy-gate"); status.State != c.state || result.Exit != c.decision.ExitCode() {
				t.Errorf("exit %d, status %+v", result.Exit, status)
			}
			for _, name := range names {
				if !strings.Contains(result.Summary(), name) {
					t.Errorf("no %s in the summary:\n%s", name, result.Summary())
				}
			}
			if _, err := os.Stat(filepath.Join(step.Dir, "workspace", result.Outputs()["receipt"])); err != nil || strings.Contains(result.Summary(), "no verdict") {
				t.Errorf("receipt: %v\n%s", err, result.Summary())
			}
		}
		t.Logf("the image has %d MB, of which %d MB are the stand-in for its base", megabytes(t, image), megabytes(t, baseImage))
	})
}

func megabytes(t *testing.T, name string) int {
	printed, err := podman(t, "image", "inspect", "--format={{.Size}}", name).Output()
	size, parseErr := strconv.Atoi(strings.TrimSpace(string(printed)))
	must(t, cmp.Or(err, parseErr))
	return size / 1e6
}

func TestRealImageTrustsAnAuthorityAmongTheRunnersFiles(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		gateway := httptest.NewTLSServer(model.Start(t, model.Approve))
		defer gateway.Close()
		repo := workflow.New(t)
		step := newContainer(t, repo, repo.Open(fakegithub.Pull{}, fakegithub.Files{"a.txt": "a\n"}).Event("opened"), workflow.Inputs{"reviewers": "claude"})
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})
		must(t, os.WriteFile(filepath.Join(step.Dir, "runner_temp", "ca.pem"), authority, 0o644))
		maps.Copy(step.Env, modelVariables(gateway.URL))
		step.Env["NODE_EXTRA_CA_CERTS"] = "/github/runner_temp/ca.pem"
		step.run(gate.DecisionApproved)
	})
}

// probe is a reviewer that rejects with a finding for each thing that it could reach, and otherwise approves.
const probe = `
const fs = require("fs"), reached = [];
const attempt = (name, works) => { try { if (works()) reached.push(name) } catch {} };
attempt("root", () => process.getuid() == 0);
attempt("variables", () => Object.keys(process.env).some(name => /^(INPUT|ACTIONS|GITHUB)_/.test(name)));
attempt("the gate's environment", () => fs.readFileSync("/proc/1/environ").includes("INPUT_GITHUB-TOKEN"));
attempt("the event", () => fs.readFileSync("/github/workflow/event.json"));
attempt("checkout's token", () => fs.readFileSync("/github/runner_temp/git-credentials.config"));
attempt("the outputs", () => fs.readFileSync("/github/file_commands/output"));
attempt("the workspace", () => fs.readdirSync("/github/workspace"));
attempt("the home", () => fs.readdirSync("/github/home"));
const answer = () => {
  console.log(JSON.stringify({
    verdict: reached.length ? "CHANGES_REQUIRED" : "APPROVED_UNCONDITIONALLY", inspected: ["the diff"], conditions: [],
    review_token: fs.readFileSync(0, "utf8").trim().slice(-16),
    findings: reached.map(issue => ({severity: "major", path: "", line: 0, issue, evidence: "reached", required_action: "close it"})),
  }));
  process.exit();
};
require("net").connect("/var/run/docker.sock", () => answer(reached.push("the socket"))).on("error", answer);
`

func TestRealImageKeepsReviewersFromTheRunner(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		repo := workflow.New(t)
		repo.Gate.Configure(fmt.Sprintf("[providers.probe]\ncommand = [\"node\", \"-e\", %q]", probe))
		step := newContainer(t, repo, repo.Open(fakegithub.Pull{}, fakegithub.Files{"a.txt": "a\n"}).Event("opened"), workflow.Inputs{"reviewers": "probe"})
		must(t, os.WriteFile(filepath.Join(step.Dir, "runner_temp", "git-credentials.config"), []byte(repo.Hub.Token), 0o644))

		if result := step.run(gate.DecisionApproved); !strings.Contains(result.Stdout, "Reviewers run as gtwy-reviewer") {
			t.Error(result.Stdout)
		}

		// Started without the gate, the probe shows that it can see, and what the other user keeps out with no Landlock.
		for user, want := range map[string]int{"root": 9, "gtwy-reviewer": 0} {
			outcome := e2e.Start(t, step.command("--entrypoint=node", "--user="+user, image, "-e", probe))()
			var answer struct{ Findings []gate.Finding }
			err := json.Unmarshal([]byte(outcome.Stdout), &answer)
			reached := 0
			for _, finding := range answer.Findings {
				// Only the gate can withhold its variables, and only there is the first process root's.
				if user == "root" || (finding.Issue != "variables" && finding.Issue != "the gate's environment") {
					reached++
				}
			}
			if err != nil || reached != want {
				t.Errorf("as %s: %+v", user, outcome)
			}
		}
	})
}
