//go:build real

package hook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestRealPreCommitFramework(t *testing.T) {
	program := os.Getenv("PRE_COMMIT_PROGRAM")
	if program == "" {
		t.Fatal("PRE_COMMIT_PROGRAM is not set\nhint: .ci/run sets it")
	}
	c := newClone(t)
	c.Link("bash", "dirname", "basename", "sed", "uname")
	definition, err := os.ReadFile(filepath.Join(e2e.Root(), ".pre-commit-hooks.yaml"))
	if err == nil {
		err = os.Symlink(e2e.Binary(t), filepath.Join(c.Bin, "gtwy-gate"))
	}
	if err != nil {
		t.Fatal(err)
	}
	source := gitrepo.New(t)
	source.Write(".pre-commit-hooks.yaml", string(definition))
	c.change(".pre-commit-config.yaml", fmt.Sprintf("repos: [{repo: %q, rev: %q, hooks: [{id: gtwy-gate}]}]", source.Dir, source.Commit("hooks")))
	if got := c.exec(program, "install", "--hook-type", "pre-push"); got.Exit != 0 {
		t.Fatalf("%+v", got)
	}

	c.followHint(c.push(false, "feature has no approval", "origin", "feature"))
	c.push(true, "Passed", "origin", "feature")
	c.Write("a.txt", "two\n")
	c.Git("commit", "-am", "two")
	c.push(false, "has no approval", "origin", "HEAD")
	c.Git("tag", "v2")
	c.push(true, "Passed", "origin", "v2")
}
