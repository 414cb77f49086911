package evidence

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func commitFile(r *gitrepo.Repo, name string) {
	r.Write(name, name+"\n")
	r.Commit(name)
}

// forked has two commits on feature, and a later one on main, which is checked out.
func forked(t testing.TB) *gitrepo.Repo {
	r := feature(t)
	commitFile(r, "one")
	commitFile(r, "two")
	r.Checkout("main")
	commitFile(r, "later")
	return r
}

func wantPaths(t testing.TB, s *Snapshot, scope Scope, paths string) {
	t.Helper()
	if got := strings.Join(s.Paths(), " "); got != paths || s.Change.Scope != string(scope) {
		t.Errorf("got %s: %s, want %s: %s", s.Change.Scope, got, scope, paths)
	}
}

// followHint runs the git commands that an error recommends.
func followHint(t testing.TB, r *gitrepo.Repo, err error) {
	t.Helper()
	_, commands, found := strings.Cut(err.Error(), "run: ")
	if !found {
		t.Fatalf("no command in %q", err)
	}
	commands, _, _ = strings.Cut(commands, ";")
	for command := range strings.SplitSeq(strings.ReplaceAll(commands, "'", ""), "&&") {
		r.Git(strings.Fields(command)[1:]...)
	}
}

func TestScopes(t *testing.T) {
	r := forked(t)
	wantPaths(t, capture(t, r, Selection{}), Commit, "later")
	r.Write("dirty", "x\n")
	wantPaths(t, capture(t, r, Selection{}), Uncommitted, "dirty")
	r.Checkout("feature")
	r.Git("tag", "main", "feature~") // must not stand in for the branch
	for _, c := range []struct {
		Selection
		scope Scope
		paths string
	}{
		{Selection{}, Branch, "dirty one two"},
		{Selection{Scope: " Branch "}, Branch, "dirty one two"},
		{Selection{Scope: Uncommitted}, Uncommitted, "dirty"},
		{Selection{Scope: Commit}, Commit, "two"},
		{Selection{Base: "main"}, Branch, "dirty one two"},
		{Selection{Base: "HEAD~"}, Branch, "dirty two"},
		{Selection{Base: "refs/tags/main"}, Branch, "dirty two"},
		{Selection{Scope: Commit, Base: "main"}, Commit, "later one two"},
		{Selection{Scope: Uncommitted, Base: "main"}, Uncommitted, "dirty later one two"},
		{Selection{Head: "HEAD"}, Branch, "one two"},
		{Selection{Head: "feature~"}, Branch, "one"},
		{Selection{Head: "main"}, Commit, "later"},
		{Selection{Scope: Commit, Head: "feature~2"}, Commit, "a.txt b.txt"},
	} {
		s := capture(t, r, c.Selection)
		wantPaths(t, s, c.scope, c.paths)
		if dirty := strings.Contains(c.paths, "dirty"); s.Change.Dirty != dirty || parseArtifact(t, s).Scope.WorkingTreeIncluded != dirty {
			t.Errorf("%+v: dirty is %t", c.Selection, s.Change.Dirty)
		}
	}
}

func TestBadSelections(t *testing.T) {
	r := forked(t)
	for _, c := range []struct {
		Selection
		category, words string
	}{
		{Selection{Scope: "brnach"}, InvalidInput, `"branch"`},
		{Selection{Base: "mian"}, BaseNotFound, `"main"`},
		{Selection{Base: "main:a.txt"}, BaseNotFound, "names no commit"},
		{Selection{Base: "main..feature"}, BaseNotFound, "names no commit"},
		{Selection{Base: "--output=x"}, InvalidInput, "not a revision"},
		{Selection{Head: strings.Repeat("a", 40)}, HeadNotFound, "names no commit"},
		{Selection{Scope: Uncommitted, Head: "main"}, InvalidInput, "drop --head"},
		{Selection{Paths: []string{"../x"}}, InvalidInput, "not inside"},
		{Selection{Paths: []string{"later", "lat*"}}, InvalidInput, `"lat*" matches no changed file`},
	} {
		_, err := tryCapture(t, r, c.Selection)
		wantError(t, err, c.category, c.words)
	}
	_, err := Open(t.Context(), t.TempDir())
	wantError(t, err, NotARepository, "-C")
}

func TestPathFilter(t *testing.T) {
	r := feature(t)
	commitFile(r, "src/committed")
	commitFile(r, "src2/committed")
	r.Write("src/untracked", "x\n")
	r.Write("b.txt", "left out\n")
	s := capture(t, r, Selection{Paths: []string{"./src/"}})
	wantPaths(t, s, Branch, "src/committed src/untracked")
	if !slices.Equal(s.LeftOut, []string{"b.txt", "src2/committed"}) || strings.Contains(string(artifactOf(t, s)), "left out") {
		t.Errorf("left out %q", s.LeftOut)
	}
	whole := capture(t, r, Selection{})
	if all := capture(t, r, Selection{Paths: []string{"src", "src2", r.Path("b.txt")}}); all.Identity != whole.Identity || len(all.LeftOut) > 0 || s.Identity == whole.Identity {
		t.Errorf("identities %s, %s and %s", s.Identity, all.Identity, whole.Identity)
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	r := gitrepo.New(t)
	if _, err := tryCapture(t, r, Selection{}); !errors.Is(err, ErrNothingToReview) {
		t.Errorf("got %v", err)
	}
	r.Write("staged", "1\n")
	r.Git("add", ".")
	r.Write("untracked", "2\n")
	wantOutline(t, diffsOf(t, capture(t, r, Selection{})), "added staged +1", "added untracked +2")
	_, err := tryCapture(t, r, Selection{Scope: Commit})
	wantError(t, err, HeadNotFound, "no commit yet")
}

func TestDefaultBranch(t *testing.T) {
	renamed := func(name string) func(*gitrepo.Repo) *gitrepo.Repo {
		return func(r *gitrepo.Repo) *gitrepo.Repo {
			r.Git("branch", "--move", "main", name)
			return r
		}
	}
	for name, c := range map[string]struct {
		from func(origin *gitrepo.Repo) *gitrepo.Repo
		want string
	}{
		"master":                   {renamed("master"), "master"},
		"trunk":                    {renamed("trunk"), "trunk"},
		"any name":                 {renamed("release/stable"), "release/stable"},
		"a clone":                  {func(r *gitrepo.Repo) *gitrepo.Repo { return renamed("stable")(r).Clone() }, "origin/stable"},
		"a remote of another name": {func(r *gitrepo.Repo) *gitrepo.Repo { return r.Clone("--origin=github") }, "github/main"},
		"a local main that holds the change": {func(r *gitrepo.Repo) *gitrepo.Repo {
			clone := r.Clone()
			clone.Git("merge", "--no-edit", "origin/feature")
			return clone
		}, "origin/main"},
		"a remote HEAD that names a branch that is gone": {func(r *gitrepo.Repo) *gitrepo.Repo {
			clone := r.Clone()
			clone.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/master")
			return clone
		}, "origin/main"},
		"a fork whose main tracks the original": {func(r *gitrepo.Repo) *gitrepo.Repo {
			clone := r.Clone()
			clone.Git("remote", "add", "--fetch", "upstream", r.Dir)
			clone.Git("branch", "--set-upstream-to=upstream/main")
			return clone
		}, "upstream/main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := forked(t)
			r := c.from(origin)
			r.Git("checkout", "--quiet", "--detach", origin.Git("rev-parse", "feature"))
			if ref, _, err := open(t, r).DefaultBranch(t.Context()); err != nil || ref.Name != c.want {
				t.Errorf("got %+v, %v", ref, err)
			}
			wantPaths(t, capture(t, r, Selection{}), Branch, "one two")
		})
	}
}

func TestMissingHistoryIsRefusedWithTheCommandThatGetsIt(t *testing.T) {
	origin := forked(t)
	origin.Git("config", "uploadpack.allowFilter", "true")
	origin.Checkout("feature")
	origin.Write("b.txt", "changed\n")
	origin.Commit("edit")
	origin.Checkout("main")
	for flags, category := range map[string]string{
		"--depth=1":                    DefaultBranchNotFound,
		"--single-branch":              DefaultBranchNotFound,
		"--depth=2 --no-single-branch": BaseNotFound,
		"--filter=blob:none":           GitFailed,
		"--filter=tree:0":              GitFailed,
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			r := origin.Clone(append(strings.Fields(flags), "--branch=feature")...)
			s, err := tryCapture(t, r, Selection{})
			if err == nil {
				_, err = s.Diffs(t.Context(), Limits{})
			}
			wantError(t, err, category)
			followHint(t, r, err)
			wantOutline(t, diffsOf(t, capture(t, r, Selection{})), "modified b.txt -b +changed", "added one +one", "added two +two")
		})
	}
	t.Run("the last commit", func(t *testing.T) {
		r := origin.Clone("--depth=1")
		_, err := tryCapture(t, r, Selection{})
		wantError(t, err, BaseNotFound, "shallow")
		followHint(t, r, err)
		wantPaths(t, capture(t, r, Selection{}), Commit, "later")
	})
}

func TestMergeBase(t *testing.T) {
	t.Run("after merging the target", func(t *testing.T) {
		r := forked(t)
		r.Checkout("feature")
		r.Git("merge", "--no-edit", "main")
		wantPaths(t, capture(t, r, Selection{}), Branch, "one two")
	})
	t.Run("in a shallow clone that reaches it", func(t *testing.T) {
		wantPaths(t, capture(t, forked(t).Clone("--depth=3", "--no-single-branch", "--branch=feature"), Selection{}), Branch, "one two")
	})
	t.Run("of unrelated histories", func(t *testing.T) {
		r := feature(t)
		r.Git("checkout", "--quiet", "--orphan", "pages")
		commitFile(r, "index")
		_, err := tryCapture(t, r, Selection{})
		wantError(t, err, BaseNotFound, "shares no history")
	})
	for _, undone := range []string{"one", "later"} {
		t.Run("of criss-cross merges that would hide the removal of "+undone, func(t *testing.T) {
			r := forked(t)
			r.Git("merge", "--no-edit", "feature")
			r.Checkout("feature")
			r.Git("merge", "--no-edit", "main~")
			r.Remove(undone)
			r.Commit("undo")
			if got := outline(diffsOf(t, capture(t, r, Selection{}))); !slices.Contains(got, "deleted "+undone+" -"+undone) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestReadFile(t *testing.T) {
	r := feature(t)
	r.Symlink("link", "b.txt")
	commit, repo := r.Commit("link"), open(t, r)
	if got := must(repo.ReadFile(t.Context(), commit, "b.txt", 2))(t); string(got) != "b\n" {
		t.Errorf("got %q", got)
	}
	if _, err := repo.ReadFile(t.Context(), commit, "b.txt/none", 9); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	_, err := repo.ReadFile(t.Context(), commit, "link", 9)
	wantError(t, err, InvalidInput, "not a regular file")
	_, err = repo.ReadFile(t.Context(), commit, "b.txt", 1)
	wantError(t, err, InvalidInput, "limit")
	_, err = repo.ReadFile(t.Context(), strings.Repeat("1", 40), "b.txt", 9)
	wantError(t, err, GitFailed, "lacks the object")
}
