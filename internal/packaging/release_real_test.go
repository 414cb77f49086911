//go:build real

package packaging_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/scaffold"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func script(name string) string { return filepath.Join(e2e.Root(), ".ci", "release", name) }

// tag runs the release's script in a repository, and returns the refspecs.
func tag(t *testing.T, repo *gitrepo.Repo, version, image string) string {
	cmd := exec.Command("/bin/bash", script("tag"), version, image)
	cmd.Env = append([]string{"PATH=/usr/bin:/bin"}, gitrepo.Env...)
	return succeed(t, repo.Path("."), cmd)
}

func withAction(t *testing.T) *gitrepo.Repo {
	repo := gitrepo.New(t)
	repo.Write("action.yml", source(t, "action.yml"))
	repo.Commit("Add the Action")
	return repo
}

// releasedAction is action.yml as it is at a release's tag.
func releasedAction(t *testing.T, image string) string {
	repo := withAction(t)
	tag(t, repo, "v1.0.0", image)
	return repo.Git("show", "v1.0.0:action.yml")
}

func TestRealOnlyATagsActionPointsAtTheImage(t *testing.T) {
	repo, remote := withAction(t), gitrepo.New(t, "--bare")
	for _, version := range []string{"v0.1.0", "v0.2.0", "v0.3.0-rc.1"} {
		repo.Checkout("main")
		refspecs := strings.Fields(tag(t, repo, version, "example.com/gate@sha256:"+version))
		repo.Git(append([]string{"push", "--atomic", remote.Path("."), "main"}, refspecs...)...)
	}
	for ref, want := range map[string]string{
		"main":        "Dockerfile",
		"v0.1.0":      "docker://example.com/gate@sha256:v0.1.0",
		"v0":          "docker://example.com/gate@sha256:v0.2.0",
		"v0.3.0-rc.1": "docker://example.com/gate@sha256:v0.3.0-rc.1",
	} {
		if got := parseMetadata(t, remote.Git("show", ref+":action.yml")).Runs.Image; got != want {
			t.Errorf("%s runs %s", ref, got)
		}
	}
}

// reviewsElsewhere has an installed binary review a change far from any checkout of the gate, and set its repository up.
func reviewsElsewhere(t *testing.T, binary, version string) {
	g := e2e.New(t)
	g.Reviewer("mine", e2e.Steps(e2e.Reject(e2e.Finding("a.txt", 1, "It is wrong.")), e2e.Approve))
	repo := gitrepo.Feature(t, map[string]string{"a.txt": "wrong\n"})
	run := func(exit int, want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir, cmd.Env = repo.Path("."), g.Env
		if outcome := e2e.Start(t, cmd)(); outcome.Exit != exit || !strings.Contains(outcome.Stdout, want) {
			t.Errorf("%s: want exit %d and %q, got %+v", args, exit, want, outcome)
		}
	}
	run(0, "gtwy-gate "+version+"\n", "version")
	run(1, "It is wrong.", "run", "--reviewers", "mine")
	repo.Write("a.txt", "right\n")
	run(0, string(gate.DecisionApproved), "run", "--reviewers", "mine", "--format", "json")
	run(0, "gh secret set", "init")
	if workflow, err := os.ReadFile(repo.Path(scaffold.WorkflowFile)); !strings.Contains(string(workflow), "gtwy-gate@"+version+"\n") {
		t.Errorf("%v\n%s", err, workflow)
	}
}

func TestRealAReleaseArchiveReviewsAChange(t *testing.T) {
	dist, name := t.TempDir(), "gtwy-gate_v0.9.1_"+runtime.GOOS+"_"+runtime.GOARCH
	succeed(t, dist, exec.Command(script("archives"), "v0.9.1", ".", runtime.GOOS+"/"+runtime.GOARCH))
	succeed(t, dist, exec.Command("sha256sum", "--check", "--strict", "checksums.txt"))
	succeed(t, dist, exec.Command("tar", "-xzf", name+".tar.gz"))
	for _, file := range []string{"README.md", "docs/install.md", "schemas/policy.schema.json"} {
		_, err := os.Stat(filepath.Join(dist, name, file))
		must(t, err)
	}
	reviewsElsewhere(t, filepath.Join(dist, name, "gtwy-gate"), "v0.9.1")
}

func TestRealGoInstallFromACloneReviewsAChange(t *testing.T) {
	// The origin has this checkout's files as they are now, committed or not.
	origin, scratch, bin := gitrepo.New(t), t.TempDir(), t.TempDir()
	origin.Git("--work-tree", e2e.Root(), "add", "--all")
	origin.Git("commit", "--message", "The gate")
	origin.Git("tag", "v0.9.2")
	clone := filepath.Join(scratch, "gtwy-gate")
	origin.Git("clone", "file://"+origin.Path("."), clone)

	// With -trimpath it shares the compiled packages of the other builds.
	install := exec.Command("go", "install", "-trimpath", "-buildvcs=true", "./cmd/gtwy-gate")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	succeed(t, clone, install)
	must(t, cmp.Or(os.RemoveAll(clone), os.RemoveAll(origin.Path("."))))
	reviewsElsewhere(t, filepath.Join(bin, "gtwy-gate"), "v0.9.2")
}
