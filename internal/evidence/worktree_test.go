//go:build unix

package evidence

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func withSubmodule(t *testing.T, r *gitrepo.Repo) *gitrepo.Repo {
	r.Checkout("main")
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", feature(t).Dir, "sub")
	r.Commit("add a submodule")
	r.Git("checkout", "--quiet", "-B", "feature")
	return r.At("sub")
}

func TestWorkingTreeIsWhatGitWouldRecord(t *testing.T) {
	const nested = " (a submodule or nested repository)"
	for name, c := range map[string]struct {
		make func(t *testing.T, r *gitrepo.Repo)
		want []string
	}{
		"a rename": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("mv", "a.txt", "moved.txt")
			r.Append("moved.txt", "new\n")
			r.Commit("move")
		}, []string{"renamed a.txt moved.txt +new"}},
		"a rename that git was not told of": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Remove("a.txt")
			r.Write("dir/c.txt", numbered("line", 30))
		}, []string{"renamed a.txt dir/c.txt"}},
		"a link out of the repository": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Symlink("link", "../outside")
			r.Symlink("root", "/")
		}, []string{"added link +../outside", "added root +/"}},
		"a file becomes a link": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Remove("b.txt")
			r.Symlink("b.txt", "a.txt")
		}, []string{"modified b.txt -b +a.txt"}},
		"a file becomes a folder": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Remove("b.txt")
			r.Write("b.txt/inner", "new\n")
		}, []string{"deleted b.txt -b", "added b.txt/inner +new"}},
		"a folder becomes a link": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("dir/b.txt", "inner\n")
			r.Commit("folder")
			r.Remove("dir")
			r.Symlink("dir", ".")
		}, []string{"added dir +.", "committed added dir/b.txt +inner"}},
		"odd names": {func(_ *testing.T, r *gitrepo.Repo) {
			for _, name := range []string{" lead", `"q"`, "*", "-rf", ":(glob)x", "back\\slash", "new\nline", "世界"} {
				r.Write(name, "x\n")
			}
		}, []string{"added  lead +x", `added "q" +x`, "added * +x", "added -rf +x", "added :(glob)x +x", "added back\\slash +x", "added new\nline +x", "added 世界 +x"}},
		"attributes that call text binary": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write(".gitattributes", "*.txt binary export-ignore\n")
			r.Append("a.txt", "new\n")
			r.Commit("hide")
		}, []string{"added .gitattributes +*.txt binary export-ignore", "modified a.txt +new"}},
		"an empty file and a mode": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("empty", "")
			r.Chmod("b.txt", 0o755)
		}, []string{"modified b.txt", "added empty"}},
		"modes that the user's git ignores": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("config", "core.fileMode", "false")
			r.Chmod("a.txt", 0o755)
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
		"intent to add": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("c.txt", "new\n")
			r.Write("empty", "")
			r.Write("gone", "gone\n")
			r.Git("add", "--intent-to-add", ".")
			r.Remove("gone")
		}, []string{"added c.txt +new", "added empty"}},
		"intent to add a moved file": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Remove("a.txt")
			r.Write("c.txt", numbered("line", 31))
			r.Git("add", "--intent-to-add", "c.txt")
		}, []string{"renamed a.txt c.txt +line 31"}},
		"intent to add a file that was removed from the index": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("rm", "--quiet", "--cached", "b.txt")
			r.Git("add", "--intent-to-add", "b.txt")
		}, []string{"staged deleted b.txt -b"}},
		"ignored in every way": {func(t *testing.T, r *gitrepo.Repo) {
			r.Write(".git/global", "one\n")
			configureUser(t, "[core]\nexcludesFile = "+r.Path(".git/global")+"\n")
			r.Write(".git/info/exclude", "two\n")
			r.Write("dir/.gitignore", "*\n")
			for _, name := range []string{"one", "two", "dir/three"} {
				r.Write(name, "private\n")
			}
			r.Write("dir/forced", "new\n")
			r.Git("add", "--force", "dir/forced")
			r.Append("dir/forced", "more\n")
		}, []string{"added dir/forced +new +more"}},
		"untracked files that status is told to hide": {func(t *testing.T, r *gitrepo.Repo) {
			configureUser(t, "[status]\nshowUntrackedFiles = no\nshowStash = true\nrenames = copies\n")
			r.Write("dir/c.txt", "new\n")
		}, []string{"added dir/c.txt +new"}},
		"local edits that git is told to skip": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("update-index", "--skip-worktree", "a.txt")
			r.Git("update-index", "--assume-unchanged", "b.txt")
			r.Append("a.txt", "private\n")
			r.Append("b.txt", "private\n")
			r.Write("c.txt", "new\n")
		}, []string{"added c.txt +new"}},
		"a sparse checkout with a sparse index": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("in/f", "1\n")
			r.Write("out/f", "2\n")
			r.Commit("folders")
			r.Git("sparse-checkout", "set", "--sparse-index", "in")
			r.Append("in/f", "3\n")
		}, []string{"added in/f +1 +3", "added out/f +2"}},
		"a split index of version 4": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("config", "core.splitIndex", "true")
			r.Git("update-index", "--index-version=4", "--split-index", "--untracked-cache")
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
		"an index that another git has locked": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Write(".git/index.lock", "")
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
		"line endings of a Windows checkout": {func(t *testing.T, r *gitrepo.Repo) {
			configureUser(t, "[core]\nautocrlf = true\nsafecrlf = true\n")
			r.Write("a.txt", strings.ReplaceAll(numbered("line", 30), "\n", "\r\n"))
			r.Write("b.txt", "b\r\nnew\n")
		}, []string{"modified b.txt +new"}},
		"line endings that are already committed": {func(t *testing.T, r *gitrepo.Repo) {
			r.Write("c.txt", "one\r\n")
			r.Commit("crlf")
			configureUser(t, "[core]\nautocrlf = true\n")
			r.Append("c.txt", "two\r\n")
		}, []string{"added c.txt +one\r +two\r"}},
		"the user's clean filter": {func(t *testing.T, r *gitrepo.Repo) {
			configureUser(t, "[filter \"redact\"]\nclean = sed s/private/hidden/\n")
			r.Write(".git/info/attributes", "* filter=redact\n")
			r.Append("b.txt", "private\n")
		}, []string{"modified b.txt +hidden"}},
		"nested repositories": {func(_ *testing.T, r *gitrepo.Repo) {
			r.Git("init", "--quiet", "vendor")
			r.Write("vendor/x", "private\n")
			r.Git("worktree", "add", "--quiet", "trees/other")
		}, []string{"added trees/other" + nested, "added vendor" + nested}},
		"a submodule that the configuration hides": {func(t *testing.T, r *gitrepo.Repo) {
			sub := withSubmodule(t, r)
			r.Git("config", "submodule.sub.ignore", "all")
			r.Git("config", "diff.ignoreSubmodules", "all")
			sub.Commit("move on")
		}, []string{"modified sub" + nested}},
		"a submodule that is not checked out": {func(t *testing.T, r *gitrepo.Repo) {
			withSubmodule(t, r)
			r.Git("submodule", "--quiet", "deinit", "sub")
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
		"a file in place of a submodule": {func(t *testing.T, r *gitrepo.Repo) {
			withSubmodule(t, r)
			r.Remove("sub")
			r.Write("sub", "new\n")
		}, []string{"modified sub (UTF-8 (was a submodule or nested repository)) +new"}},
		"an untracked pipe": {func(t *testing.T, r *gitrepo.Repo) {
			must(0, syscall.Mkfifo(r.Path("pipe"), 0o600))(t)
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
		"the environment of a hook in another repository": {func(t *testing.T, r *gitrepo.Repo) {
			other := feature(t)
			t.Setenv("GIT_DIR", other.Path(".git"))
			t.Setenv("GIT_INDEX_FILE", other.Path(".git/index"))
			t.Setenv("GIT_DIFF_OPTS", "--unified=0")
			r.Append("b.txt", "new\n")
		}, []string{"modified b.txt +new"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := feature(t)
			c.make(t, r)
			before := fingerprint(t, r.Dir)
			s := capture(t, r, Selection{})
			wantOutline(t, diffsOf(t, s), c.want...)
			parseArtifact(t, s)
			wantUntouched(t, r.Dir, before)
		})
	}
}

func TestKindsOfRepository(t *testing.T) {
	for name, kind := range map[string]func(t *testing.T) *gitrepo.Repo{
		"SHA-256": func(t *testing.T) *gitrepo.Repo {
			r := gitrepo.New(t, "--object-format=sha256")
			r.Write("b.txt", "b\n")
			r.Commit("start")
			return r
		},
		"a linked work tree": func(t *testing.T) *gitrepo.Repo {
			r, dir := feature(t), filepath.Join(t.TempDir(), "linked")
			r.Git("worktree", "add", "--quiet", dir)
			return r.At(dir)
		},
		"a work tree of a bare clone": func(t *testing.T) *gitrepo.Repo {
			origin, dir := feature(t), filepath.Join(t.TempDir(), "linked")
			origin.Checkout("main")
			origin.Clone("--bare").Git("worktree", "add", "--quiet", dir)
			return origin.At(dir)
		},
		"a submodule": func(t *testing.T) *gitrepo.Repo { return withSubmodule(t, feature(t)) },
		"borrowed objects": func(t *testing.T) *gitrepo.Repo {
			origin := feature(t)
			return origin.Clone("--reference", origin.Dir)
		},
		"an odd folder": func(t *testing.T) *gitrepo.Repo {
			r, dir := feature(t), filepath.Join(t.TempDir(), `a:b "é" c`)
			must(0, os.Rename(r.Dir, dir))(t)
			return r.At(dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := kind(t)
			r.Branch("topic")
			r.Append("b.txt", "committed\n")
			r.Commit("one")
			r.Append("b.txt", "unstaged\n")
			r.Write("dir/c.txt", "untracked\n")
			s := capture(t, r.At("dir"), Selection{})
			wantOutline(t, diffsOf(t, s), "modified b.txt +committed +unstaged", "added dir/c.txt +untracked")
			r.Git("add", "--all")
			if want := r.Git("write-tree"); s.Change.Tree != want {
				t.Errorf("the tree is %s, want %s", s.Change.Tree, want)
			}
		})
	}
}

func TestNothingToReview(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, r *gitrepo.Repo){
		"a touched file": func(t *testing.T, r *gitrepo.Repo) {
			must(0, os.Chtimes(r.Path("a.txt"), time.Time{}, time.Now().Add(time.Minute)))(t)
		},
		"an empty folder": func(t *testing.T, r *gitrepo.Repo) { must(0, os.Mkdir(r.Path("dir"), 0o700))(t) },
		"commits that cancel out": func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("c.txt", "c\n")
			r.Commit("do")
			r.Git("revert", "--no-edit", "HEAD")
		},
		"intent to add a file that is gone": func(_ *testing.T, r *gitrepo.Repo) {
			r.Write("c.txt", "c\n")
			r.Git("add", "--intent-to-add", "c.txt")
			r.Remove("c.txt")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := feature(t)
			spoil(t, r)
			if _, err := tryCapture(t, r, Selection{Scope: Branch}); !errors.Is(err, ErrNothingToReview) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestUnfinishedOperations(t *testing.T) {
	diverged := func(t *testing.T, file string) *gitrepo.Repo {
		r := feature(t)
		r.Append("a.txt", "ours\n")
		r.Commit("ours")
		r.Checkout("main")
		r.Append(file, "theirs\n")
		r.Commit("theirs")
		r.Checkout("feature")
		return r
	}
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		r := diverged(t, "a.txt")
		mustFail(t, r, operation, "main")
		_, err := tryCapture(t, r, Selection{})
		wantError(t, err, InvalidInput, "a.txt", "git "+operation+" --abort")
		wantOutline(t, diffsOf(t, capture(t, r, Selection{Head: "feature"})), "modified a.txt +ours")
	}
	r := diverged(t, "b.txt")
	r.Git("merge", "--no-commit", "main")
	_, err := tryCapture(t, r, Selection{})
	wantError(t, err, InvalidInput, "a merge is in progress")
}

func TestPipeInPlaceOfAFileIsRefused(t *testing.T) {
	r := feature(t)
	r.Remove("b.txt")
	must(0, syscall.Mkfifo(r.Path("b.txt"), 0o600))(t)
	_, err := tryCapture(t, r, Selection{})
	wantError(t, err, UnsafeFileType, "b.txt")
}

func TestWorkInsideASubmoduleIsPointedOut(t *testing.T) {
	r := feature(t)
	withSubmodule(t, r).Append("b.txt", "private\n")
	r.Append("b.txt", "new\n")
	s := capture(t, r, Selection{})
	wantOutline(t, diffsOf(t, s), "modified b.txt +new")
	if len(s.Notices) != 1 || !strings.Contains(s.Notices[0], "submodule sub has uncommitted work") {
		t.Errorf("notices: %q", s.Notices)
	}
}
