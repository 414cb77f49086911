package releasedformats

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// This file is shared with testdata/generate_test.go. Its values are part of the fixtures.

const (
	fixtureDir   = "testdata/e1af0f1"
	policy       = "reviewers = [\"ann\", \"bob\"]\n"
	rebuttalText = "The caller checks the count."
)

var (
	branches   = []string{"approved", "rebutted", "rejected"}
	signingKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
)

// installation is a gate with the reviewers ann and bob, and the repository that the fixtures refer to.
type installation struct {
	*e2e.Gate
	repo     *gitrepo.Repo
	ann, bob *e2e.Reviewer
}

func newInstallation(t *testing.T) installation {
	t.Helper()
	g := e2e.New(t)
	g.Configure("[persistence]\nretention_days = 36500") // or the fixture's prompts and jobs expire
	return installation{g, buildRepository(t), addReviewer(t, g, "ann"), addReviewer(t, g, "bob")}
}

// addReviewer defines a reviewer whose command is the same in every test run, because the command is part of an approval's cache key.
func addReviewer(t *testing.T, g *e2e.Gate, name string) *e2e.Reviewer {
	t.Helper()
	scratch := e2e.New(t)
	reviewer := scratch.Reviewer(name, e2e.Approve)
	url := regexp.MustCompile(`http://[^"]+`).FindString(scratch.Config())
	requireNoError(t, os.WriteFile(filepath.Join(g.Bin, name), fmt.Appendf(nil, "#!%s %s\n", e2e.Tool(t, "relay"), url), 0o700))
	g.Configure(fmt.Sprintf("[providers.%s]\ncommand = [%[1]q]", name))
	return reviewer
}

// buildRepository commits BRANCH.go on each of branches. Fixed dates make the commit ids reproducible.
func buildRepository(t *testing.T) *gitrepo.Repo {
	t.Helper()
	repo := gitrepo.New(t, "--object-format=sha1")
	commitFile := func(path, content string) {
		repo.Write(path, content)
		repo.Git("add", "--all")
		cmd := repo.Command("commit", "--quiet", "--message", "Add "+path)
		cmd.Env = append(cmd.Env, "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
		requireNoError(t, cmd.Run())
	}
	commitFile(gate.PolicyFile, policy)
	for _, branch := range branches {
		repo.Checkout("main")
		repo.Branch(branch)
		commitFile(branch+".go", "package "+branch+"\n\nfunc Mean(sum, count int) int {\n\treturn sum / count\n}\n")
	}
	return repo
}

// runCommand returns the stdout of a command that must exit with status 0.
func (i installation) runCommand(t *testing.T, args ...string) string {
	t.Helper()
	outcome := i.Run(i.repo.Dir, args...)
	if outcome.Exit != 0 {
		t.Fatalf("gtwy-gate %q: expected exit status 0, got %+v", args, outcome)
	}
	return outcome.Stdout
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
