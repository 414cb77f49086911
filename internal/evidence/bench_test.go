package evidence

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// imported returns a repository whose branches main and feature are made by fast-import commands.
func imported(b *testing.B, main, feature string) *gitrepo.Repo {
	const commit = "commit refs/heads/%s\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n%s"
	r := gitrepo.New(b)
	r.Pipe(fmt.Sprintf(commit+commit, "main", main, "feature", "from refs/heads/main\n"+feature), "fast-import", "--quiet")
	return r
}

func importFiles(count, lines int, name string) string {
	var commands strings.Builder
	for i := range count {
		content := numbered(fmt.Sprint("file ", i), lines)
		fmt.Fprintf(&commands, "M 100644 inline %d/%d%s\ndata %d\n%s\n", i/25, i, name, len(content), content)
	}
	return commands.String()
}

// BenchmarkEvidence has two sizes of each shape, to show that the cost grows no faster than the change.
func BenchmarkEvidence(b *testing.B) {
	for name, shape := range map[string]func(b *testing.B, n int) *gitrepo.Repo{
		"added": func(b *testing.B, n int) *gitrepo.Repo { return imported(b, "", importFiles(10*n, 1, "")) },
		"edited": func(b *testing.B, n int) *gitrepo.Repo {
			return imported(b, importFiles(n, 30, ""), importFiles(n, 40, ""))
		},
		"renamed": func(b *testing.B, n int) *gitrepo.Repo {
			return imported(b, importFiles(n, 30, ".js"), "deleteall\n"+importFiles(n, 31, ".ts"))
		},
	} {
		for _, n := range []int{2000, 8000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				repo := open(b, shape(b, n))
				b.ReportAllocs()
				for b.Loop() {
					s := must(repo.Capture(b.Context(), Selection{Head: "feature"}, b.TempDir()))(b)
					diffsOf(b, s)
					must(0, s.WriteArtifact(b.Context(), io.Discard))(b)
					s.Close()
				}
			})
		}
	}
}
