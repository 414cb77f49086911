package fix

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// worktree is a temporary checkout whose work is committed to a branch.
// Its HEAD is detached, so that the branch is free even if the gate is killed.
type worktree struct {
	dir, gitDir string
	branch      string
	tip, tree   string // of the last commit
	repo        *evidence.Repo
	env         []string
}

func addWorktree(ctx context.Context, repo *evidence.Repo, branch, commit string) (*worktree, error) {
	parent, err := process.TempDir("fix")
	if err != nil {
		return nil, err
	}
	w := &worktree{dir: filepath.Join(parent, filepath.Base(repo.Root)), branch: branch, tip: commit, repo: repo}
	if err := w.checkOut(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *worktree) checkOut(ctx context.Context) (err error) {
	if _, err := w.run(ctx, w.repo.Root, "", "var", "GIT_AUTHOR_IDENT"); err != nil {
		w.env = []string{"GIT_AUTHOR_NAME=gtwy-gate", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=gtwy-gate", "GIT_COMMITTER_EMAIL="}
	}
	if _, err := w.run(ctx, w.repo.Root, "", "worktree", "add", "--detach", w.dir, w.tip); err != nil {
		return err
	}
	if w.gitDir, err = w.git(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return err
	}
	// From here on git is told where it is: the implementer could rewrite the .git file to point at settings of its own.
	w.env = append(w.env, "GIT_DIR="+w.gitDir, "GIT_WORK_TREE="+w.dir)
	w.tree, err = w.git(ctx, "rev-parse", w.tip+"^{tree}")
	return err
}

// adopt commits a tree whose new objects are in a snapshot's folder.
func (w *worktree) adopt(ctx context.Context, tree, objects, message string) error {
	borrowing := *w
	borrowing.env = slices.Concat(w.env, []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects})
	pack := filepath.Join(w.repo.CommonDir, "objects", "pack", "pack")
	if _, err := borrowing.run(ctx, w.dir, tree+"\n^"+w.tree+"\n", "pack-objects", "--quiet", "--revs", pack); err != nil {
		return err
	}
	if err := w.commitTree(ctx, tree, message); err != nil {
		return err
	}
	return w.restore(ctx)
}

// commit records the files as they are, if that is any change.
// It passes over submodules, in which git would run under settings that the implementer can write.
func (w *worktree) commit(ctx context.Context, message string) error {
	index, err := w.git(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	paths := []string{"."}
	for entry := range strings.SplitSeq(index, "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			paths = append(paths, ":(exclude,literal)"+path)
		}
	}
	if _, err := w.run(ctx, w.dir, strings.Join(paths, "\x00"), "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return err
	}
	tree, err := w.git(ctx, "write-tree")
	if err != nil {
		return err
	}
	return w.commitTree(ctx, tree, message)
}

func (w *worktree) commitTree(ctx context.Context, tree, message string) error {
	if tree == w.tree {
		return nil
	}
	commit, err := w.run(ctx, w.dir, message, "commit-tree", "-p", w.tip, tree)
	if err != nil {
		return err
	}
	w.tip, w.tree = commit, tree
	return w.publish(ctx)
}

// publish points HEAD and the branch at the last commit.
func (w *worktree) publish(ctx context.Context) error {
	_, err := w.run(ctx, w.dir, fmt.Sprintf("update HEAD %[1]s\nupdate refs/heads/%[2]s %[1]s\n", w.tip, w.branch), "update-ref", "--no-deref", "--stdin")
	return err
}

// restore undoes what has happened to the files since the last commit. Ignored ones, such as build caches, stay.
func (w *worktree) restore(ctx context.Context) error {
	if _, err := w.git(ctx, "read-tree", "--reset", "-u", w.tip); err != nil {
		return err
	}
	_, err := w.git(ctx, "clean", "-ffdq")
	return err
}

// close removes the checkout and git's record of it. `git worktree remove` would refuse one that was tampered with.
func (w *worktree) close() {
	_ = process.RemoveAll(filepath.Dir(w.dir)) // the watchdog tries again
	if w.gitDir != "" {
		_ = os.RemoveAll(w.gitDir) // git prunes what stays
		_ = os.Remove(filepath.Dir(w.gitDir))
	}
}

func (w *worktree) git(ctx context.Context, args ...string) (string, error) {
	return w.run(ctx, w.dir, "", args...)
}

// run has git's hooks off, since core.hooksPath may lead into files that a model has written.
func (w *worktree) run(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "submodule.recurse=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesRepository), w.env...)
	out, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git %s failed: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error())))
	}
	return strings.TrimSpace(string(out)), nil
}

// namesRepository picks the variables with which a calling hook or alias would lead git to the user's own index and files.
func namesRepository(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}, name)
}
