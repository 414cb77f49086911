package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

const (
	maxFiles      = 500_000 // in one change
	largestNamed  = 5       // files in a refusal
	mostShrinkage = 4       // of a file, when it is decoded or its line endings are converted
)

var errTooManyFiles = &Error{
	Category: TooLarge,
	Cause:    fmt.Sprintf("the change has more than %d files", maxFiles),
	Hint:     "add what is not meant to be committed to .gitignore, or split the change",
}

// oversize is the error for more text than there is room for.
type oversize struct{ files []weight }

// weight is how much text a file has to show, at least.
type weight struct {
	path  string
	bytes int64
}

func (*oversize) Error() string { return "too much text" }

func bytesOf(drafts []*draft) (total int64) {
	for _, f := range drafts {
		total += f.bytes
	}
	return total
}

func (f *draft) weight() weight { return weight{f.Path, f.bytes} }

func (f FileDiff) weight() weight { return weight{f.Path, int64(len(f.Hunks))} }

func checkRoom[File interface{ weight() weight }](files []File, room int64) error {
	for _, f := range files {
		room -= f.weight().bytes
	}
	if room >= 0 {
		return nil
	}
	over := &oversize{make([]weight, len(files))}
	for i, f := range files {
		over.files[i] = f.weight()
	}
	return over
}

// explainOversize words an *oversize for the user, and leaves other errors as they are.
func explainOversize(err error, limit int64) error {
	over, ok := errors.AsType[*oversize](err)
	if !ok {
		return err
	}
	slices.SortFunc(over.files, func(a, b weight) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.path, b.path)) })
	var largest []string
	var total int64
	for i, f := range over.files {
		if total += f.bytes; i < largestNamed && f.bytes > 0 {
			largest = append(largest, fmt.Sprintf("%s (%d bytes)", plain.Line(f.path), f.bytes))
		}
	}
	return &Error{
		Category: TooLarge,
		Cause:    fmt.Sprintf("the change has at least %d bytes of text to show, more than the limit of %d; the largest files are %s", total, limit, strings.Join(largest, ", ")),
		Hint:     "add what is not meant to be committed to .gitignore, list generated files under `summarize` in the target branch's " + gate.PolicyFile + ", raise `max_bytes` there, or split the change",
	}
}

// checkUntracked refuses a forgotten dump or dependency folder without copying it.
// Whatever is near the limit, or might shrink or prove to be a rename, is left to be measured exactly.
func (t workTree) checkUntracked(ctx context.Context, st *status, limits Limits) error {
	var files []workFile
	var total int64
	for _, file := range st.touched {
		if file.untracked && file.size > 0 {
			files, total = append(files, file), total+file.size
		}
	}
	if total/mostShrinkage <= limits.room() || len(st.removed) > 0 || slices.ContainsFunc(st.staged, func(e edit) bool { return absent(e.blob) }) {
		return nil
	}
	filtered, err := t.filtered(ctx, files)
	if err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b workFile) int { return cmp.Compare(b.size, a.size) })
	var over oversize
	total = 0
	for _, file := range files {
		if filtered.has(file.path) || limits.summarizes(file.path) || !holdsText(filepath.Join(t.repo.Root, file.path)) {
			continue
		}
		over.files = append(over.files, weight{file.path, file.size})
		if total += file.size; total/mostShrinkage > limits.room() {
			return explainOversize(&over, limits.room())
		}
	}
	return nil
}

// filtered returns the paths that a clean filter, such as Git LFS's, applies to.
func (t workTree) filtered(ctx context.Context, files []workFile) (set, error) {
	var paths strings.Builder
	for _, file := range files {
		paths.WriteString(file.path + "\x00")
	}
	out, err := t.git.output(ctx, paths.String(), "check-attr", "-z", "--stdin", "filter")
	filtered := set{}
	for fields := range slices.Chunk(records(out, "\x00"), 3) { // path, attribute, value
		if fields[len(fields)-1] != "unspecified" {
			filtered.add(fields[0])
		}
	}
	return filtered, err
}

// holdsText is false for a file that cannot be read, which git will report.
func holdsText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sample, err := io.ReadAll(io.LimitReader(file, sampleSize))
	return err == nil && classify(sample).isText()
}
