// Package gitrepo builds real git repositories for tests. Every method fails the test on an error.
package gitrepo

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Repo is a repository in a temporary folder.
type Repo struct {
	Dir string
	t   testing.TB
}

// Env shields git from the machine's configuration and gives it an author.
var Env = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// Isolate puts Env into this process, for the code under test. Call it from TestMain.
func Isolate() {
	for _, entry := range Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
}

// New returns a repository on the branch main, without a commit. The flags go to `git init`.
func New(t testing.TB, flags ...string) *Repo {
	t.Helper()
	r := empty(t)
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, flags...)...)
	return r
}

// Feature returns a repository with the files committed on main, and a new branch feature checked out.
func Feature(t testing.TB, files map[string]string) *Repo {
	t.Helper()
	r := New(t)
	for path, content := range files {
		r.Write(path, content)
	}
	r.Commit("start")
	r.Branch("feature")
	return r
}

func empty(t testing.TB) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{Dir: dir, t: t}
	r.must(err)
	return r
}

// Clone returns a clone whose origin is r. The flags go to `git clone`.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := empty(r.t)
	clone.Git(slices.Concat([]string{"clone", "--quiet", "--template="}, flags, []string{"file://" + filepath.ToSlash(r.Dir), "."})...)
	return clone
}

// At returns the repository in another folder, such as a submodule. A relative dir starts at r.
func (r *Repo) At(dir string) *Repo {
	if !filepath.IsAbs(dir) {
		dir = r.Path(dir)
	}
	return &Repo{Dir: dir, t: r.t}
}

// Git runs git and returns its output without the final line break.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with standard input.
func (r *Repo) Pipe(stdin string, args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Command prepares git without running it, for a command that is meant to fail.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	cmd.Env = append(cmd.Env, Env...)
	return cmd
}

// Path returns the absolute form of a slash-separated path in the repository.
func (r *Repo) Path(path string) string { return filepath.Join(r.Dir, filepath.FromSlash(path)) }

// Write creates or replaces a file, with the folders above it.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.Path(path)), 0o755))
	r.must(os.WriteFile(r.Path(path), []byte(content), 0o644))
}

// Append adds to the end of an existing file.
func (r *Repo) Append(path, content string) {
	r.t.Helper()
	old, err := os.ReadFile(r.Path(path))
	r.must(err)
	r.Write(path, string(old)+content)
}

// Remove deletes a file or folder from the working tree.
func (r *Repo) Remove(path string) {
	r.t.Helper()
	r.must(os.RemoveAll(r.Path(path)))
}

// Symlink creates a symbolic link at path.
func (r *Repo) Symlink(path, target string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.Path(path)), 0o755))
	r.must(os.Symlink(target, r.Path(path)))
}

// Chmod sets a file's permissions.
func (r *Repo) Chmod(path string, mode os.FileMode) {
	r.t.Helper()
	r.must(os.Chmod(r.Path(path), mode))
}

// Commit commits the whole working tree and returns the commit's id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Branch creates a branch at HEAD and checks it out.
func (r *Repo) Branch(name string) {
	r.t.Helper()
	r.Git("checkout", "--quiet", "-b", name)
}

// Checkout switches to an existing branch.
func (r *Repo) Checkout(name string) {
	r.t.Helper()
	r.Git("checkout", "--quiet", name)
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
