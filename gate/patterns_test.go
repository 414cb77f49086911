package gate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestAPatternMatchesWhatGitIgnores(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func(most int, names ...string) string {
		steps := make([]string, 1+random.IntN(most))
		for i := range steps {
			steps[i] = names[random.IntN(len(names))]
		}
		return strings.Join(steps, "/")
	}
	files := make([]string, 300)
	for i := range files {
		files[i] = some(6, "a", "b", "c.go")
	}
	repo, matched := gitrepo.New(t), 0
	for range 300 {
		pattern := some(1, "", "/") + some(5, "a", "b", "*", "*.go", "[!a]", "**", "**") + some(1, "", "", "/")
		repo.Write(".gitignore", pattern+"\n/always\n") // git fails if nothing matches
		ignored := strings.Fields(repo.Pipe("always\n"+strings.Join(files, "\n"), "check-ignore", "--no-index", "--stdin"))
		matches := gate.Patterns{pattern}.Matcher()
		if i := slices.IndexFunc(files, func(file string) bool { return matches(file) != slices.Contains(ignored, file) }); i >= 0 {
			t.Errorf("%q on %q: got %v", pattern, files[i], matches(files[i]))
		}
		matched += len(ignored) - 1
	}
	if matched < 3000 {
		t.Errorf("only %d matches were compared", matched)
	}
}

func TestADoubledSlashInAPatternCountsAsOne(t *testing.T) {
	matches := gate.Patterns{"a//b/**/c"}.Matcher()
	for file, want := range map[string]bool{"a/b": false, "a/b/c": true, "a/b/x/c": true} {
		if matches(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}
