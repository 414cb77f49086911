package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// shape describes a repository with a checked-out branch feature on top of main.
type shape struct {
	name           string
	files, lines   int // on main
	changed        int // files in which feature replaces removed lines with added ones
	removed, added int
	renamed        int // files that feature moves and edits
	longLine       int // bytes of one line in a new file
	history        int // earlier commits on main
	edited, fresh  int // uncommitted: files staged and as many unstaged, and untracked ones
}

var (
	small  = shape{name: "small", files: 30, lines: 40, changed: 3, removed: 3, added: 7}
	medium = shape{name: "medium", files: 1_000, lines: 60, changed: 100, removed: 15, added: 35}
	large  = shape{name: "large", files: 50_000, lines: 30, changed: 2_000, removed: 5, added: 15}

	longHistory = shape{name: "100000-commits", files: 1_000, lines: 20, changed: 10, removed: 3, added: 7, history: 100_000}

	shapes = []shape{
		small, small.dirty(1, 1), medium, medium.dirty(5, 5), large, large.dirty(100, 200),
		{name: "200000-files", files: 200_000, lines: 12, changed: 50, removed: 1, added: 5, edited: 5, fresh: 5},
		{name: "2.6MB-change", files: 500, lines: 30, changed: 130, removed: 10, added: 520},
		{name: "26MB-change", files: 5_000, lines: 30, changed: 1_300, removed: 10, added: 520},
		{name: "5000-renames", files: 6_000, lines: 30, renamed: 5_000},
		{name: "10MB-line", files: 30, lines: 40, longLine: 10 << 20},
		longHistory,
	}
)

func (s shape) dirty(edited, fresh int) shape {
	s.name, s.edited, s.fresh = s.name+"-dirty", edited, fresh
	return s
}

func fileName(i int) string { return fmt.Sprintf("src/m%02d/p%03d/f%05d.go", i/1000, i/25%40, i) }

// code is the same for the same seed, and averages 37 bytes a line.
func code(seed, lines int) []string {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	nouns := strings.Fields("account batch cursor entry handle ledger packet queue route session ticket window")
	forms := []string{"\t%s%d := open(ctx, %q)\n", "\tif err := %s%d.Add(%s); err != nil {\n", "\treturn %s%d, wrap(err, %q)\n", "\t// %s%d has to outlive its %s\n"}
	text := make([]string, lines)
	for i := range text {
		text[i] = fmt.Sprintf(forms[random.IntN(len(forms))], nouns[random.IntN(len(nouns))], random.IntN(1000), nouns[random.IntN(len(nouns))])
	}
	return text
}

// stream is input for git fast-import.
type stream struct{ strings.Builder }

func (s *stream) commit(branch string, second int) {
	fmt.Fprintf(s, "commit refs/heads/%s\ncommitter Test <test@example.invalid> %d +0000\ndata 6\ncommit\n", branch, 1_700_000_000+second)
}

func (s *stream) write(path string, lines ...string) {
	text := strings.Join(lines, "")
	fmt.Fprintf(s, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
}

func (s shape) build(b *testing.B) *gitrepo.Repo {
	var in stream
	for i := range s.history {
		in.commit("main", i)
		in.write(fileName(i%s.files), code(-i, s.lines)...)
	}
	in.commit("main", s.history)
	in.write(gate.PolicyFile, "reviewers = [\"r1\"]\nmax_bytes = 67108864\n[pull_request]\nauto_max_bytes = 67108864\n")
	for i := range s.files {
		in.write(fileName(i), code(i, s.lines)...)
	}

	in.commit("feature", s.history+1)
	in.WriteString("from refs/heads/main\n")
	picked := rand.New(rand.NewPCG(1, 1)).Perm(s.files)
	for _, i := range picked[:s.changed] {
		old := code(i, s.lines)
		in.write(fileName(i), strings.Join(old[:10], ""), strings.Join(code(s.files+i, s.added), ""), strings.Join(old[10+s.removed:], ""))
	}
	for _, i := range picked[s.changed:][:s.renamed] {
		in.WriteString("D " + fileName(i) + "\n")
		in.write("moved/"+fileName(i), append(code(i, s.lines), "// moved\n")...)
	}
	if s.longLine > 0 {
		in.write("bundle.js", strings.ReplaceAll(strings.Join(code(0, s.longLine/37), ""), "\n", ";"), "\n")
	}

	repo := gitrepo.New(b)
	repo.Pipe(in.String(), "fast-import", "--quiet")
	repo.Git("checkout", "-qf", "feature")
	s.soil(repo)
	settle(repo)
	return repo
}

// settle waits out the second in which git reads every file again that is as new as its index.
func settle(repo *gitrepo.Repo) {
	time.Sleep(1100 * time.Millisecond)
	repo.Git("status", "--porcelain")
}

func (s shape) soil(repo *gitrepo.Repo) {
	var paths []string
	for _, i := range rand.New(rand.NewPCG(2, 2)).Perm(s.files)[:2*s.edited] {
		paths = append(paths, fileName(i))
		repo.Append(fileName(i), strings.Join(code(-i, 5), ""))
	}
	if s.edited > 0 {
		repo.Git(append([]string{"add", "--"}, paths[:s.edited]...)...)
	}
	for i := range s.fresh {
		repo.Write(fmt.Sprintf("new/u%04d.go", i), strings.Join(code(-i, 20), ""))
	}
}
