// Package evidence captures a change in a git repository as an immutable
// snapshot, and gives its diffs, its files and its review-evidence.v2 artifact.
// It never writes to the repository and never uses the network.
package evidence

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Repo is an open repository. It is safe for concurrent use.
// Its branches are read once, on first use; open it again to see them move.
type Repo struct {
	Root      string // the top of the work tree, or a bare repository's folder
	CommonDir string // the git folder that linked work trees share

	git     git
	gitDir  string
	bare    bool
	format  objectFormat
	objects *catFile

	mu       sync.Mutex
	branches *branches
	root     string // set by FindRoot
}

// Open finds the repository that holds dir, whatever GIT_DIR and its like say.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	out, err := userGit(dir).output(ctx, "", "rev-parse", "--path-format=absolute",
		"--is-inside-work-tree", "--show-object-format", "--git-dir", "--git-common-dir", "--show-cdup")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, notARepository(dir, err, exit)
	} else if err != nil {
		return nil, err
	}
	lines := records(out, "\n")
	if strings.Contains(dir, "\n") {
		return nil, invalid("move the repository", "the path %q holds a line break", dir)
	} else if len(lines) < 4 || (lines[0] != "false" && (lines[0] != "true" || len(lines) != 5)) {
		return nil, malformed("rev-parse")
	}
	r := &Repo{bare: lines[0] == "false", format: objectFormat(lines[1]), gitDir: filepath.Clean(lines[2]), CommonDir: filepath.Clean(lines[3])}
	if r.bare {
		r.Root = r.gitDir
		r.git = userGit(r.Root).withEnv("GIT_DIR=" + r.gitDir)
	} else {
		r.Root = filepath.Join(dir, lines[4])
		r.git = userGit(r.Root).withEnv("GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+r.Root)
	}
	r.objects = &catFile{git: r.git}
	go r.objects.warm(ctx)
	return r, nil
}

func realFolder(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", &Error{Category: NotARepository, Cause: fmt.Sprintf("%q is not a folder", dir), Hint: "name a folder inside a git repository"}
	}
	return resolved, nil
}

func notARepository(dir string, err error, exit *exec.ExitError) error {
	if !strings.Contains(err.Error(), "not a git repository") {
		return &Error{Category: NotARepository, Cause: err.Error(), err: exit} // git's own advice, as on safe.directory
	}
	return &Error{Category: NotARepository, Cause: fmt.Sprintf("%q is not in a git repository", dir), Hint: "run it inside one, or name one with -C"}
}

// Close ends the repository's git process. Its snapshots stay usable.
func (r *Repo) Close() { r.objects.close() }

// ReadFile returns a regular file of a commit. The error matches fs.ErrNotExist
// only when the commit is known to have nothing at that path.
func (r *Repo) ReadFile(ctx context.Context, commit, path string, limit int64) ([]byte, error) {
	if err := checkRevision(commit); err != nil {
		return nil, err
	}
	blob, err := r.objects.lookup(ctx, commit+"^{tree}", path)
	if err != nil {
		return nil, err
	}
	if !blob.IsRegular() {
		return nil, invalid("make it one", "%q in %s is not a regular file", path, commit)
	}
	o, content, err := r.objects.read(ctx, blob.ID, limit)
	if err == nil && o.size > limit {
		return nil, invalid("make it smaller", "%q in %s has %d bytes, more than the limit of %d", path, commit, o.size, limit)
	}
	return content, err
}

// objectFormat is the hash that names a repository's objects: sha1 or sha256.
type objectFormat string

func (f objectFormat) newHash() hash.Hash {
	if f == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

func (f objectFormat) emptyTree() string {
	h := f.newHash()
	h.Write([]byte("tree 0\x00"))
	return fmt.Sprintf("%x", h.Sum(nil))
}
