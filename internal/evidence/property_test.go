//go:build unix

package evidence

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// author edits a working tree at random. Its few names make files, folders and links collide.
type author struct {
	*rand.Rand
	t    *testing.T
	repo *gitrepo.Repo
}

func (a author) path() string {
	names := []string{"a", "a.b", "a0", "é \"x\"", "-n\tl\n"}
	path := names[a.IntN(len(names))]
	for range a.IntN(3) {
		path = names[a.IntN(3)] + "/" + path
	}
	return path
}

func (a author) text(lines int) (text string) {
	for range lines {
		text += fmt.Sprintf([]string{"w%x\n", "\t%x é\r\n", "@@ -%d\n", "nul\x00 and some text %x\n", "diff --git %x\n"}[a.IntN(5)], a.Uint64())
	}
	return text
}

// clear makes room for a file at path.
func (a author) clear(path string) {
	for i := range path {
		if info, err := os.Lstat(a.repo.Path(path[:i])); path[i] == '/' && err == nil && !info.IsDir() {
			a.repo.Remove(path[:i])
		}
	}
	a.repo.Remove(path)
}

func (a author) edit(times int) {
	var files []string
	for path, facts := range fingerprint(a.t, a.repo.Dir) {
		if path = strings.TrimPrefix(path, a.repo.Dir+"/"); facts[0] == '-' && !strings.HasPrefix(path, ".git") {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	for range times {
		path, old, content := a.path(), "", ""
		if len(files) > 0 {
			old = files[a.IntN(len(files))]
			if info, err := os.Lstat(a.repo.Path(old)); err != nil || !info.Mode().IsRegular() {
				continue
			}
			content = string(must(os.ReadFile(a.repo.Path(old)))(a.t))
		}
		switch action := a.IntN(10); {
		case old == "" || action < 2:
			a.clear(path)
			a.repo.Write(path, []string{a.text(20), a.text(20), "", fmt.Sprint("no final newline ", a.Uint64())}[a.IntN(4)])
		case action == 2:
			a.clear(path)
			a.repo.Symlink(path, fmt.Sprint("nowhere", a.Uint64()))
		case action == 3:
			a.repo.Remove(old)
		case action == 4:
			a.repo.Chmod(old, 0o755)
		case action == 5:
			a.repo.Remove(old)
			a.clear(path)
			a.repo.Write(path, content+a.text(a.IntN(2)))
		default:
			lines := strings.SplitAfter(content, "\n")
			at := a.IntN(len(lines))
			a.repo.Write(old, strings.Join(slices.Replace(lines, at, min(at+a.IntN(4), len(lines)), a.text(a.IntN(4))), ""))
		}
	}
}

// Set GTWY_GATE_TEST_SEEDS to try more changes.
func TestRandomChanges(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("GTWY_GATE_TEST_SEEDS"))
	for seed := range uint64(max(seeds, 12)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := gitrepo.New(t)
			a := author{rand.New(rand.NewPCG(seed, 0)), t, r}
			a.edit(10)
			base := r.Commit("base")
			r.Branch("feature")
			r.Write(".github", "the author leaves this one alone\n")
			a.edit(a.IntN(8))
			r.Commit("committed")
			a.edit(a.IntN(8))
			r.Git("add", "--all")
			index := r.Git("write-tree")
			a.edit(a.IntN(8))
			if a.IntN(3) == 0 {
				r.Git("add", "--intent-to-add", "--ignore-removal", ".")
				index = r.Git("write-tree")
			}

			before := fingerprint(t, r.Dir)
			s := capture(t, r, Selection{Base: "main"})
			diffs, written := diffsOf(t, s), parseArtifact(t, s)
			wantUntouched(t, r.Dir, before)
			status := must(r.Command("status", "--porcelain=v2", "-z", "--untracked-files=all").Output())(t)
			if want := fmt.Sprintf("%x", sha256.Sum256(status)); written.WorkingTree.StatusSha256 != want {
				t.Errorf("statusSha256 is not that of %q", status)
			}

			r.Git("add", "--all")
			if final := r.Git("write-tree"); s.Change.Tree != final {
				t.Fatalf("the final tree is %s, and git records %s", s.Change.Tree, final)
			}
			checkAgainstGoGit(t, r, s, diffs)
			checkEveryLineIsShown(t, r, diffs, base, "HEAD", index, s.Change.Tree)
			checkPatchesApply(t, r, written, r.Git("rev-parse", "HEAD^{tree}"), index, s.Change.Tree)
			checkIdentityIsStable(t, r, s.Identity)
		})
	}
}

func checkAgainstGoGit(t *testing.T, r *gitrepo.Repo, s *Snapshot, diffs []FileDiff) {
	repo := must(gogit.PlainOpen(r.Dir))(t)
	files := func(id string) map[string]gate.Blob {
		all := map[string]gate.Blob{}
		var walk func(prefix string, id plumbing.Hash)
		walk = func(prefix string, id plumbing.Hash) {
			for _, entry := range must(gitobject.GetTree(repo.Storer, id))(t).Entries {
				if entry.Mode.IsFile() {
					all[prefix+entry.Name] = gate.Blob{Mode: entry.Mode.String()[1:], ID: entry.Hash.String()}
				} else {
					walk(prefix+entry.Name+"/", entry.Hash)
				}
			}
		}
		walk("", plumbing.NewHash(id))
		return all
	}
	before, after := files(s.baseTree), files(s.Change.Tree)
	want, got := map[string]gate.Delta{}, set{}
	for _, paths := range []map[string]gate.Blob{before, after} {
		for path := range paths {
			if before[path] != after[path] {
				want[path] = gate.Delta{Path: path, Before: before[path], After: after[path]}
			}
		}
	}
	for _, d := range diffs {
		if d.Superseded == "" {
			got.add(d.Path)
			got.add(d.origin())
		}
	}
	if paths := slices.Sorted(maps.Keys(want)); !slices.Equal(got.sorted(), paths) || s.Identity != gate.Identity(slices.Collect(maps.Values(want))) {
		t.Errorf("the files are %q, and go-git finds %q", got.sorted(), paths)
	}
}

// checkEveryLineIsShown relies on the author, who never writes the same line twice.
func checkEveryLineIsShown(t *testing.T, r *gitrepo.Repo, diffs []FileDiff, base string, layers ...string) {
	linesOf := func(tree string) set {
		out, _ := r.Command("grep", "-h", "--text", "", tree).Output() // it fails on a tree without lines
		return setOf(records(string(out), "\n"))
	}
	shown := set{}
	for _, d := range diffs {
		maps.Copy(shown, setOf(records(d.Hunks, "\n")))
	}
	old := linesOf(base)
	for _, layer := range layers {
		now := linesOf(layer)
		for sign, sides := range map[string][2]set{"+": {now, old}, "-": {old, now}} {
			for line := range sides[0] {
				if !sides[1].has(line) && !shown.has(sign+line) {
					t.Errorf("%s: %q is not shown in %q", layer, sign+line, outline(diffs))
				}
			}
		}
	}
}

func checkPatchesApply(t *testing.T, r *gitrepo.Repo, a artifact, head, index, final string) {
	r.Git("read-tree", a.Scope.BaseSha)
	apply := func(p payload) {
		if patch := p.bytes(t); len(patch) != p.ByteLength || fmt.Sprintf("%x", sha256.Sum256([]byte(patch))) != p.Sha256 {
			t.Errorf("the length or hash is wrong: %+v", p)
		} else if patch != "" {
			r.Pipe(patch, "apply", "--cached", "--whitespace=nowarn")
		}
	}
	wantTree := func(want string) {
		if got := r.Git("write-tree"); got != want {
			t.Fatalf("the patches give %s, want %s:\n%s", got, want, r.Git("diff", got, want))
		}
	}
	apply(a.CommittedPatch)
	wantTree(head)
	apply(a.StagedPatch)
	wantTree(index)
	apply(a.UnstagedPatch)
	for _, file := range a.UntrackedFiles {
		mode := gate.ModeFile
		if file.EntryType == "symlink" {
			mode = gate.ModeSymlink
		} else if file.Mode&0o100 != 0 {
			mode = gate.ModeExecutable
		}
		r.Git("update-index", "--add", "--cacheinfo", mode, r.Pipe(file.bytes(t), "hash-object", "-w", "--stdin"), file.Path)
	}
	wantTree(final)
}

func checkIdentityIsStable(t *testing.T, r *gitrepo.Repo, want string) {
	check := func(after string) {
		if got := capture(t, r, Selection{Base: "main"}).Identity; got != want {
			t.Errorf("after %s the identity is %s, want %s", after, got, want)
		}
	}
	check("staging")
	r.Commit("all")
	check("committing")
	r.Git("reset", "--soft", "HEAD~")
	r.Git("commit", "--quiet", "--amend", "--allow-empty", "--message=squashed")
	check("amending")
	r.Checkout("main")
	commitFile(r, "unrelated")
	r.Git("-c", "merge.directoryRenames=false", "rebase", "--quiet", "main", "feature")
	check("rebasing")
	if got := capture(t, r.Clone("--bare"), Selection{Base: "main", Head: "feature"}).Identity; got != want {
		t.Errorf("in a bare clone the identity is %s, want %s", got, want)
	}
}

func TestIdentityTellsChangesApart(t *testing.T) {
	r := feature(t)
	seen := set{}
	for i, step := range []func(){
		func() { r.Write("c", "if x:\n  y\n") },
		func() { r.Write("c", "if x:\ny\n") },
		func() { r.Chmod("c", 0o755) },
		func() { must(0, os.Rename(r.Path("c"), r.Path("d")))(t) },
	} {
		step()
		if seen.add(capture(t, r, Selection{}).Identity); len(seen) != i+1 {
			t.Fatalf("step %d left the identity as it was", i)
		}
	}
}
