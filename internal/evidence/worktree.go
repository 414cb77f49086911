package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// work is what lies on top of HEAD, as `git add --all` would record it.
type work struct {
	*status
	scanned             bool
	unstaged, untracked []edit
	permissions         map[string]fs.FileMode
}

// noWork stands for a working tree that is left out.
func noWork() work {
	empty, _ := parseStatus("", nil) // nothing cannot be malformed
	return work{status: empty}
}

func (w work) layers() [][]edit { return [][]edit{w.staged, w.unstaged, w.untracked} }

func (w work) isClean() bool {
	return len(w.staged)+len(w.unstaged)+len(w.untracked)+len(w.leftOut) == 0
}

// workTree reads the user's files under the user's configuration, and writes only to the store.
type workTree struct {
	repo *Repo
	git  git
	// index is private and holds only the touched files, whatever the size and kind of the user's.
	index string
}

func (r *Repo) workTree(s *store) workTree {
	return workTree{repo: r, index: filepath.Join(s.scratch, "work-index"), git: r.git.withEnv(s.objectEnv()...).withSettings(quickWrites...).withSettings(
		"core.hooksPath="+filepath.Join(s.scratch, "hooks"), // none run, and Git LFS installs its own there
		"lfs.storage="+filepath.Join(s.scratch, "lfs"),
		"core.safecrlf=false",
		"status.renames=true",
		"status.renameLimit=1000",
	)}
}

func (t workTree) capture(ctx context.Context, f filter, limits Limits) (work, error) {
	st, err := t.scan(ctx, f)
	if err != nil {
		return work{}, err
	}
	if len(st.touched) > maxFiles {
		return work{}, errTooManyFiles
	}
	w := work{status: st, scanned: true, unstaged: st.removed}
	if w.permissions, err = t.inspect(st.touched); err != nil {
		return w, err
	}
	if err := t.checkUntracked(ctx, st, limits); err != nil {
		return w, err
	}
	blobs, err := t.record(ctx, st.touched)
	if err != nil {
		return w, err
	}
	for _, file := range st.touched {
		switch blob := blobs[file.path]; {
		case absent(blob):
			return w, invalid("rename it, or add it to .gitignore", "git refuses to record the path %q", file.path)
		case file.untracked:
			w.untracked = append(w.untracked, edit{file.path, blob})
		case blob != file.indexed:
			w.unstaged = append(w.unstaged, edit{file.path, blob})
		}
	}
	return w, nil
}

// scan is the only walk over the working tree.
func (t workTree) scan(ctx context.Context, f filter) (*status, error) {
	p := t.git.prepare(ctx, statusArgs...)
	out, err := p.output(ctx, "")
	if err != nil {
		return nil, err
	}
	st, err := parseStatus(out, f)
	if err != nil {
		return nil, err
	}
	for _, line := range records(p.stderr.String(), "\n") {
		if strings.HasSuffix(line, "Permission denied") {
			st.notices = append(st.notices, "What git cannot read is not part of this change: "+plain.Line(strings.TrimPrefix(line, "warning: "))+".")
		}
	}
	return st, t.checkOperation(st)
}

// checkOperation refuses a tree that is partway through someone else's changes.
func (t workTree) checkOperation(st *status) error {
	operation := t.operation()
	hint := fmt.Sprintf("finish the %[1]s with `git %[1]s --continue`, or abort it with `git %[1]s --abort`", operation)
	switch {
	case len(st.conflicts) > 0 && operation == "":
		return invalid("resolve them and stage the files with `git add`", "there are unresolved conflicts, as in %q", st.conflicts[0])
	case len(st.conflicts) > 0:
		return invalid(hint, "git %s has stopped at unresolved conflicts, as in %q", operation, st.conflicts[0])
	case operation == "merge":
		return invalid(hint, "a merge is in progress, so the other branch's work would count as part of this change")
	case operation != "":
		st.notices = append(st.notices, fmt.Sprintf("git %s is in progress: what it has yet to apply is not part of this change.", operation))
	}
	return nil
}

func (t workTree) operation() string {
	for _, sign := range []struct{ file, operation string }{
		{"MERGE_HEAD", "merge"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(t.repo.gitDir, sign.file)) {
			return sign.operation
		}
	}
	return ""
}

// inspect notes the files' sizes and returns their permissions. It refuses any that git could not read or would hang on.
func (t workTree) inspect(files []workFile) (map[string]fs.FileMode, error) {
	permissions := make(map[string]fs.FileMode, len(files))
	for i, file := range files {
		info, err := os.Lstat(filepath.Join(t.repo.Root, file.path))
		switch {
		case errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir() != file.repository):
			return nil, changedMeanwhile(fmt.Sprintf("%q", file.path))
		case err != nil:
			return nil, invalid(unreadableHint, "cannot read %q: %v", file.path, errors.Unwrap(err))
		case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
			return nil, &Error{Category: UnsafeFileType, Cause: fmt.Sprintf("%q is a pipe, socket or device, which git cannot record", file.path), Hint: "remove it, or restore the file with `git restore`"}
		}
		permissions[file.path] = info.Mode().Perm()
		if info.Mode().IsRegular() {
			files[i].size = info.Size()
		}
	}
	return permissions, nil
}

const unreadableHint = "make it readable, or add it to .gitignore"

// record stores the files as blobs.
func (t workTree) record(ctx context.Context, files []workFile) (folder, error) {
	blobs := make(folder, len(files))
	var indexed, paths strings.Builder
	for _, file := range files {
		if file.repository {
			commit, err := t.headOf(ctx, file)
			if err != nil {
				return nil, err
			}
			blobs[file.path] = gate.Blob{Mode: gate.ModeSubmodule, ID: commit}
			continue
		}
		if !absent(file.indexed) {
			fmt.Fprintf(&indexed, "%s %s\t%s\x00", file.indexed.Mode, file.indexed.ID, file.path)
		}
		paths.WriteString(file.path + "\x00")
	}
	if paths.Len() == 0 {
		return blobs, nil
	}
	out, err := t.add(ctx, indexed.String(), paths.String())
	for _, record := range records(out, "\x00") {
		header, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(header); len(fields) == 3 {
			blobs[path] = newBlob(fields[0], fields[1])
		}
	}
	return blobs, err
}

// add records the paths in the private index and lists it. The index first gets the
// user's entries for them, since line endings and modes depend on what was there before.
func (t workTree) add(ctx context.Context, indexed, paths string) (string, error) {
	g := t.git.streaming().withEnv("GIT_INDEX_FILE="+t.index).withSettings(
		"core.splitIndex=false", "core.sparseCheckout=false", "core.untrackedCache=false", "core.ignoreStat=false")
	if indexed != "" {
		if _, err := g.output(ctx, indexed, "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	if _, err := g.output(ctx, paths, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Cause, "Permission denied") {
			failure.Hint = unreadableHint
		}
		return "", err
	}
	return g.output(ctx, "", "ls-files", "--stage", "-z")
}

// headOf returns the commit that a repository inside the working tree is at.
// For a new one without a commit, which git cannot record, the empty tree's id stands in.
func (t workTree) headOf(ctx context.Context, file workFile) (string, error) {
	nested := userGit(t.repo.Root).withEnv("GIT_DIR=" + filepath.Join(t.repo.Root, file.path, ".git"))
	out, err := nested.output(ctx, "", "rev-parse", "--verify", "--quiet", "HEAD")
	empty := t.repo.format.emptyTree()
	if commit := strings.TrimSpace(out); len(commit) == len(empty) || (err != nil && !saidNo(err)) {
		return commit, err
	}
	return cmp.Or(file.indexed.ID, empty), nil
}
