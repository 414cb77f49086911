package preflight

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	os.Exit(m.Run())
}

const unresolved = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n"

func findingsIn(t *testing.T, r *gitrepo.Repo) []gate.Finding {
	t.Helper()
	repo, err := evidence.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	snapshot, err := repo.Capture(t.Context(), evidence.Selection{}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	diffs, err := snapshot.Diffs(t.Context(), evidence.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return Check(diffs)
}

func TestCheck(t *testing.T) {
	filler := strings.Repeat("line\n", 20)
	files := map[string]struct{ before, after, want string }{
		"conflict.go": {filler, "top\n" + filler + unresolved, "22-26 conflict"},
		"crlf.go":     {"", strings.ReplaceAll(unresolved, "\n", "\r\n"), "1-5 conflict"},
		"bom.go":      {"", "\uFEFF" + unresolved, "1-5 conflict"},
		"half.go":     {"", "x\n>>>>>>> main", "2-0 conflict"},
		"utf16.ps1":   {"", "\xff\xfe" + strings.Join(strings.Split(unresolved, ""), "\x00") + "\x00", "1-5 conflict"},
		"conflict.md": {"", unresolved, "1-5 conflict"},
		"heading.md":  {"", "Heading\n=======\n>>>>>>>\n    <<<<<<< HEAD\n", ""},
		"old.go":      {unresolved + "\u202E\n", unresolved + "\u202E\nnew\n", ""},
		"removed.go":  {unresolved, "clean\n", ""},
		"isolate.txt": {"", "a\nb\n\u2066\n", "3-0 U+2066"},
		"bidi.c":      {"", "a\n/* \u202E } */\n", "2-0 U+202E"},
		"hebrew.txt":  {"", "שלום\u200F — world\n", ""},
	}
	r := gitrepo.New(t)
	for path, file := range files {
		r.Write(path, file.before)
	}
	r.Commit("before")
	for path, file := range files {
		r.Write(path, file.after)
	}
	findings := findingsIn(t, r)
	for path, file := range files {
		found := slices.DeleteFunc(slices.Clone(findings), func(f gate.Finding) bool { return f.Path != path })
		lines, words, _ := strings.Cut(file.want, " ")
		if len(found) != min(len(file.want), 1) || (len(found) == 1 && (fmt.Sprint(found[0].Line, "-", found[0].EndLine) != lines || !strings.Contains(found[0].Issue, words))) {
			t.Errorf("%s: got %+v, want %q", path, found, file.want)
		}
	}
}

func TestSupersededContentIsChecked(t *testing.T) {
	r := gitrepo.Feature(t, map[string]string{"a": "a\n"})
	r.Append("a", "\u202E\n")
	r.Commit("oops")
	r.Write("a", "a\n")
	got := findingsIn(t, r)
	if len(got) != 1 || got[0].Line != 0 || !strings.Contains(got[0].Issue, "line 2 of the committed version") {
		t.Errorf("got %+v", got)
	}
}

func TestManyOfAKindAreCounted(t *testing.T) {
	r := gitrepo.New(t)
	r.Write("a", strings.Repeat(unresolved, maxPerFile+5)+"\u202E")
	got := findingsIn(t, r)
	if len(got) != maxPerFile+1 || !strings.Contains(got[maxPerFile-1].Issue, "5 more") || !strings.Contains(got[maxPerFile].Issue, "U+202E") {
		t.Errorf("got %+v", got)
	}
}

func TestReportCredentials_CountsThosePastTheLimit(t *testing.T) {
	got := ReportCredentials(slices.Repeat([]evidence.Credential{{Kind: "a token", Path: "a"}}, maxPerFile+5))
	if len(got) != maxPerFile || !strings.Contains(got[maxPerFile-1].Issue, "5 more") {
		t.Errorf("got %+v", got)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("@@ -1 +1,2 @@\n+a\n b\n-\u202E\n+>>>>>>> x")
	f.Fuzz(func(t *testing.T, hunks string) {
		if got := Check([]evidence.FileDiff{{Hunks: hunks}}); len(got) > 0 && !strings.Contains(hunks, "\n+") {
			t.Errorf("no line is added, yet: %+v", got)
		}
	})
}
