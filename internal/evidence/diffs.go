package evidence

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// maxText is the most text that is held in memory for a caller who sets no limit.
const maxText = 64 << 20

// Limits says what is shown.
type Limits struct {
	Summarize func(path string) bool // files to name instead of show; nil for none
	MaxBytes  int64                  // of all hunks together; 0 means 64 MiB
}

func (l Limits) room() int64 { return cmp.Or(l.MaxBytes, maxText) }

func (l Limits) summarizes(path string) bool { return l.Summarize != nil && l.Summarize(path) }

// Summarized is the Reason of a file that is named because Limits say so.
const Summarized = "listed under summarize"

// FileDiff is one changed file, as reviewers get it.
type FileDiff struct {
	gate.File
	Before, After         gate.Blob
	BeforeSize, AfterSize int64

	// Encoding is "" for UTF-8. A change of it reads "UTF-8 (was UTF-16LE)", and may be all that changed.
	Encoding string
	// Hunks are unified hunks from the first "@@", with three lines of context, decoded and redacted but
	// not yet made safe by plain.Text. They are "" when the file is not shown or its text is the same.
	Hunks string

	Redacted          bool // redaction changed a line of Hunks
	AddedLineRedacted bool // redaction changed an added line

	holdsCredential bool // in Before or After, perhaps outside Hunks
}

// Diffs returns the diffs from the base to the final tree by path, then those of committed and staged
// content that a later layer hides. Git's work for them is done once, however often they are asked for.
func (s *Snapshot) Diffs(ctx context.Context, limits Limits) ([]FileDiff, error) {
	diffs, err := s.diffsOf(ctx, s.paths, limits)
	return diffs, explainOversize(err, limits.room())
}

// Diff is Diffs for one changed file, by either of its names, even if it is summarized.
func (s *Snapshot) Diff(ctx context.Context, path string) ([]FileDiff, error) {
	path, err := cleanPath(path)
	if err != nil {
		return nil, err
	}
	diffs, err := s.diffsOf(ctx, setOf([]string{path}), Limits{})
	if _, tooLarge := errors.AsType[*oversize](err); tooLarge {
		return nil, invalid("search it instead", "the diff of %q has more than %d bytes", path, maxText)
	} else if err == nil && len(diffs) == 0 {
		return nil, &fs.PathError{Op: "diff", Path: path, Err: fs.ErrNotExist}
	}
	return diffs, err
}

func (s *Snapshot) diffsOf(ctx context.Context, paths set, limits Limits) ([]FileDiff, error) {
	diffs, err := s.differ.render(ctx, paths.touching(s.finalPairs), limits)
	if err != nil {
		return nil, err
	}
	hidden, err := s.superseded(ctx, paths, limits)
	if err != nil || len(hidden) == 0 {
		return diffs, err
	}
	diffs = slices.Concat(diffs, hidden)
	if err := checkRoom(diffs, limits.room()); err != nil {
		return nil, err
	}
	return diffs, nil
}
