package evidence

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	os.Exit(m.Run())
}

func numbered(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s %d\n", prefix, i+1)
	}
	return text.String()
}

// feature is a repository with a.txt and b.txt on main, and the branch feature checked out.
func feature(t testing.TB) *gitrepo.Repo {
	return gitrepo.Feature(t, map[string]string{"a.txt": numbered("line", 30), "b.txt": "b\n"})
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t testing.TB, r *gitrepo.Repo) *Repo {
	t.Helper()
	repo := must(Open(t.Context(), r.Dir))(t)
	t.Cleanup(repo.Close)
	return repo
}

func tryCapture(t testing.TB, r *gitrepo.Repo, selection Selection) (*Snapshot, error) {
	t.Helper()
	s, err := open(t, r).Capture(t.Context(), selection, filepath.Join(t.TempDir(), "objects"))
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func capture(t testing.TB, r *gitrepo.Repo, selection Selection) *Snapshot {
	t.Helper()
	return must(tryCapture(t, r, selection))(t)
}

func diffsOf(t testing.TB, s *Snapshot) []FileDiff {
	t.Helper()
	return must(s.Diffs(t.Context(), Limits{}))(t)
}

// outline gives a line for each diff: what happened to which file, then its changed lines or why it has none.
func outline(diffs []FileDiff) (lines []string) {
	for _, d := range diffs {
		words := []string{d.Superseded, d.Status, d.OldPath, d.Path}
		if note := d.Reason + d.Encoding; note != "" {
			words = append(words, "("+note+")")
		}
		for line := range strings.Lines(d.Hunks) {
			if line[0] == '+' || line[0] == '-' {
				words = append(words, strings.TrimSuffix(line, "\n"))
			}
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	}
	return lines
}

func wantOutline(t testing.TB, diffs []FileDiff, want ...string) {
	t.Helper()
	if got := outline(diffs); !slices.Equal(got, want) {
		t.Errorf("got  %.200q\nwant %q", got, want)
	}
}

func wantError(t testing.TB, err error, category string, words ...string) {
	t.Helper()
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Category != category {
		t.Fatalf("got %#v, want an error of the category %s", err, category)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func artifactOf(t testing.TB, s *Snapshot) []byte {
	t.Helper()
	var out bytes.Buffer
	must(0, s.WriteArtifact(t.Context(), &out))(t)
	return out.Bytes()
}

type artifact struct {
	Scope struct {
		ResolvedMode, BaseSha string
		WorkingTreeIncluded   bool
	}
	WorkingTree                                struct{ StatusSha256 string }
	CommittedPatch, StagedPatch, UnstagedPatch payload
	UntrackedFiles                             []payload
}

type payload struct {
	Path, EntryType, Encoding, Sha256, Content string
	Mode, ByteLength                           int
}

func parseArtifact(t testing.TB, s *Snapshot) (a artifact) {
	t.Helper()
	must(0, json.Unmarshal(artifactOf(t, s), &a))(t)
	return a
}

func (p payload) bytes(t testing.TB) string {
	t.Helper()
	if p.Encoding == "base64" {
		return string(must(base64.StdEncoding.DecodeString(p.Content))(t))
	}
	return p.Content
}

// configureUser gives the code under test a global git configuration.
func configureUser(t *testing.T, config string) {
	file := filepath.Join(t.TempDir(), "gitconfig")
	must(0, os.WriteFile(file, []byte(config), 0o600))(t)
	t.Setenv("GIT_CONFIG_GLOBAL", file)
}

func mustFail(t testing.TB, r *gitrepo.Repo, args ...string) {
	t.Helper()
	if r.Command(args...).Run() == nil {
		t.Fatalf("git %v succeeded", args)
	}
}

// layered has a change in every layer.
func layered(t testing.TB) *gitrepo.Repo {
	r := feature(t)
	r.Git("mv", "a.txt", "é.txt")
	r.Append("é.txt", "\ncommitted\n")
	r.Commit("one")
	r.Append("b.txt", "staged\n")
	r.Git("add", "b.txt")
	r.Write("b.txt", "b\nunstaged  \n")
	r.Write("new/c.txt", "untracked\n")
	return r
}
