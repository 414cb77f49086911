//go:build unix

package evidence

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// fingerprint describes everything below dir, with its git folder.
func fingerprint(t testing.TB, dir string) map[string]string {
	all := map[string]string{}
	must(0, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if all[path] = info.Mode().String(); info.Mode().IsRegular() {
			all[path] += fmt.Sprintf(" %x", sha256.Sum256(must(os.ReadFile(path))(t)))
		}
		return nil
	}))(t)
	return all
}

func wantUntouched(t testing.TB, dir string, before map[string]string) {
	t.Helper()
	after := fingerprint(t, dir)
	for _, paths := range []map[string]string{before, after} {
		for path := range paths {
			if before[path] != after[path] {
				t.Fatalf("%s was %q and is %q", path, before[path], after[path])
			}
		}
	}
}

func TestConfigurationHooksAndReplacementsHaveNoEffect(t *testing.T) {
	r := layered(t)
	clean := capture(t, r, Selection{})
	wantDiffs, wantArtifact := diffsOf(t, clean), artifactOf(t, clean)

	outside := r.At(t.TempDir())
	script := "#!/bin/sh\ntouch " + outside.Path("ran") + "\n"
	for _, path := range []string{outside.Path("program"), outside.Path("post-index-change"), r.Path(".git/hooks/post-index-change"), r.Path(".git/hooks/reference-transaction")} {
		r.At("/").Write(path, script)
		must(0, os.Chmod(path, 0o755))(t)
	}
	// Each kind of object is replaced by the base's, and the branch is cut off from its history.
	for _, names := range [][2]string{{"HEAD", "main"}, {"HEAD^{tree}", "main^{tree}"}, {"HEAD:é.txt", "main:a.txt"}} {
		ids := strings.Fields(r.Git("--no-replace-objects", "rev-parse", names[0], names[1]))
		r.Write(".git/refs/replace/"+ids[0], ids[1]+"\n")
	}
	r.Write(".git/info/grafts", clean.Change.Head+"\n")
	r.Write(".git/info/attributes", "*.txt diff=hide\nb.txt -diff\n")
	outside.Write("attributes", "* binary\n")
	outside.Write("order", "é.txt\n")
	config := strings.ReplaceAll(`
[core]
fsmonitor = OUT/program
hooksPath = OUT
pager = OUT/program
attributesFile = OUT/attributes
abbrev = 4
quotePath = false
bigFileThreshold = 1
useReplaceRefs = true
[color]
ui = always
[diff]
external = OUT/program
orderFile = OUT/order
noprefix = true
context = 0
renames = false
renameLimit = 1
algorithm = patience
suppressBlankEmpty = true
indentHeuristic = false
[diff "hide"]
command = OUT/program
textconv = OUT/program
xfuncname = .
[status]
renames = false
short = true
`, "OUT", outside.Dir)
	r.Append(".git/config", config)
	configureUser(t, config)
	t.Setenv("GIT_EXTERNAL_DIFF", outside.Path("program"))
	t.Setenv("GIT_CONFIG_PARAMETERS", "'diff.suppressBlankEmpty=true' 'core.quotePath=false'")

	before := fingerprint(t, r.Dir)
	s := capture(t, r, Selection{})
	if got := diffsOf(t, s); !reflect.DeepEqual(got, wantDiffs) || s.Identity != clean.Identity {
		t.Errorf("got  %+v\nwant %+v", got, wantDiffs)
	}
	if got := artifactOf(t, s); !bytes.Equal(got, wantArtifact) {
		t.Errorf("got  %s\nwant %s", got, wantArtifact)
	}
	if exists(outside.Path("ran")) {
		t.Error("a configured program ran")
	}
	wantUntouched(t, r.Dir, before)
}

func TestLaterEditsChangeNothing(t *testing.T) {
	r := layered(t)
	want := artifactOf(t, capture(t, r, Selection{}))
	s := capture(t, r, Selection{})
	r.Write("b.txt", "later\n")
	r.Remove("new")
	r.Commit("later")
	if got := artifactOf(t, s); !bytes.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if content := must(s.Read(t.Context(), gate.Head, "new/c.txt"))(t); content.Text != "untracked\n" {
		t.Errorf("read %q", content.Text)
	}
}

func TestOnlyUncommittedWorkLeavesObjects(t *testing.T) {
	repo := open(t, layered(t))
	for scope, want := range map[Scope]bool{Commit: false, Branch: true} {
		objects := filepath.Join(t.TempDir(), "objects")
		must(repo.Capture(t.Context(), Selection{Scope: scope}, objects))(t).Close()
		if scratch, _ := filepath.Glob(objects + "/scratch*"); exists(objects) != want || len(scratch) > 0 {
			t.Errorf("%s: the folder exists: %t; scratch: %q", scope, exists(objects), scratch)
		}
	}
}

func TestGitRunsAFixedNumberOfTimes(t *testing.T) {
	r := feature(t)
	for _, layer := range []string{"committed", "staged", "untracked"} {
		for i := range 20 {
			r.Write(fmt.Sprint(i, "/", layer), layer+"\n")
			r.Write(fmt.Sprint(i, "/", layer, ".png"), noise(300+i))
		}
		switch layer {
		case "committed":
			r.Commit("one")
		case "staged":
			r.Git("add", "--all")
		}
	}
	r.Append("b.txt", "unstaged\n")
	bin := r.At(t.TempDir())
	bin.Write("git", fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s' \"$@\"\n", bin.Path("runs"), must(exec.LookPath("git"))(t)))
	bin.Chmod("git", 0o755)
	t.Setenv("PATH", bin.Dir)
	s := capture(t, r, Selection{})
	diffsOf(t, s)
	artifactOf(t, s)
	if runs := len(must(os.ReadFile(bin.Path("runs")))(t)); runs > 17 {
		t.Errorf("git ran %d times", runs)
	}
}
