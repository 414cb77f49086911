package github_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func has(m *github.Mirror, object string) bool {
	return exec.Command("git", "--git-dir", m.Dir, "cat-file", "-e", object).Run() == nil
}

func TestFetchTakesAllHistoryButOnlyTheSnapshotsThatMatter(t *testing.T) {
	f := setUp(t)
	old := f.hub.Commit("main", fakegithub.Files{"deep/f": "old"})
	base := f.hub.Commit("main", fakegithub.Files{"deep/f": "base"})
	head := f.hub.Commit("topic", fakegithub.Files{"deep/f": "head"})
	tip := f.hub.Commit("main", fakegithub.Files{"deep/f": "tip"})

	m := must(f.Fetch(t.Context(), t.TempDir(), github.Wanted{Head: head, Branches: []string{"main"}}))
	for _, commit := range []string{base, head, tip} {
		if !has(m, commit+":deep/f") || !has(m, commit+":README.md") {
			t.Errorf("the snapshot of %s is incomplete", commit)
		}
	}
	if m.Tips["main"] != tip || !has(m, old) || has(m, old+":deep/f") {
		t.Errorf("tips %v; old commit %v, its file %v", m.Tips, has(m, old), has(m, old+":deep/f"))
	}
	if err := m.AddSnapshots(t.Context(), []string{f.hub.Git("rev-parse", head+"^{tree}")}, []string{old, strings.Repeat("1", 40)}); err != nil || !has(m, old+":deep/f") {
		t.Errorf("AddSnapshots: %v", err)
	}
	must(0, filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			for _, secret := range []string{f.hub.Token, github.BasicCredential(f.hub.Token), f.hub.URL, "promisor ="} {
				if bytes.Contains(must(os.ReadFile(path)), []byte(secret)) && !strings.HasSuffix(path, ".promisor") {
					t.Errorf("%s holds %s", path, secret)
				}
			}
		}
		return err
	}))
}

func TestFetch_TakesTheCommitsThatTheDefaultBranchLacks(t *testing.T) {
	f := setUp(t)
	f.hub.Git("branch", "release", "main")
	published := f.hub.Commit("main", fakegithub.Files{"deep/f": "published"})
	f.hub.Commit("main", fakegithub.Files{"deep/f": "tip"})
	intermediate := f.hub.Commit("topic", fakegithub.Files{"deep/f": "intermediate"})
	head := f.hub.Commit("topic", fakegithub.Files{"deep/f": "head"})

	m := must(f.Fetch(t.Context(), t.TempDir(), github.Wanted{Head: head, Branches: []string{"release", "main"}}))
	if !has(m, intermediate+":deep/f") || has(m, published+":deep/f") {
		t.Errorf("has the branch's commit: %v; the default branch's: %v", has(m, intermediate+":deep/f"), has(m, published+":deep/f"))
	}
}

func TestFetchRefusesWhatItCannotEstablish(t *testing.T) {
	f := setUp(t)
	orphan := f.hub.Git("commit-tree", "-m", "Unrelated", "feature^{tree}")
	f.hub.Git("branch", "orphan", orphan)
	want := github.Wanted{Head: orphan, Branches: []string{"main"}}
	if _, err := f.Fetch(t.Context(), t.TempDir(), want); err == nil || !strings.Contains(err.Error(), "no merge base") {
		t.Errorf("unrelated history: %v", err)
	}
	f.hub.Permit("contents", "none")
	if _, err := f.Fetch(t.Context(), t.TempDir(), want); err == nil || !strings.Contains(err.Error(), "`contents: read`") {
		t.Errorf("no permission: %v", err)
	}
}

func TestNamesake(t *testing.T) {
	f := setUp(t)
	must(0, os.WriteFile(filepath.Join(f.hub.Dir, "packed-refs"), []byte(f.hub.Tip("main")+" refs/heads/Feature\n"), 0o600))
	m := must(f.Fetch(t.Context(), t.TempDir(), github.Wanted{Head: f.pull.Head(), Branches: []string{"main"}}))
	if twin, none := must(m.Namesake(t.Context(), "feature")), must(m.Namesake(t.Context(), "main")); twin != "Feature" || none != "" {
		t.Errorf("got %q and %q", twin, none)
	}
}
