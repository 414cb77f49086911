package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestWorkspaceGet_RunsNoConfiguredProgram(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.txt": "one\n", "b.txt": "two\n", ".gitattributes": "a.txt filter=x=y\nb.txt filter=long\n"}
	repo, markers := gitrepo.Feature(t, files), t.TempDir()
	check(t, os.Rename(gitrepo.Feature(t, files).Dir, repo.Path("submodule")))
	repo.Commit("Add a submodule")
	for name, r := range map[string]*gitrepo.Repo{"top": repo, "submodule": repo.At("submodule")} {
		for _, key := range []string{"core.fsmonitor", "filter.x=y.clean", "filter.long.process"} {
			r.Git("config", key, fmt.Sprintf("echo > '%s'; false", filepath.Join(markers, name+" "+key)))
		}
		r.Git("config", "filter.long.required", "true")
		for path := range files { // git runs a clean filter only on a file whose timestamp changed
			check(t, os.Chtimes(r.Path(path), time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	g := e2e.New(t)
	g.Configure(workspace("app", repo.Dir))
	user := serveRemote(t, g, newIssuer(t), "").as("ann", nil)

	user.call("workspace_get", arguments{"alias": "app"}).expect(t, "workspace.branch", "feature", "workspace.dirty", "false")
	repo.Write("a.txt", "two\n")
	user.call("workspace_get", arguments{"alias": "app"}).expect(t, "workspace.dirty", "true")
	if executed, err := os.ReadDir(markers); err != nil || len(executed) > 0 {
		t.Errorf("expected no configured program to run, got %v, %v", executed, err)
	}
}
