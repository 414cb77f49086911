package evidence

import (
	"cmp"
	"context"
	"math"
	"strings"
	"unicode"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// layer is a step of the change that later steps may hide.
type layer struct {
	name  string
	tree  string
	pairs []pair // from the layer below
	later set    // the paths that the layers above it edit
}

// superseded returns what the commits and the index hold of the paths, but the final tree does not.
func (s *Snapshot) superseded(ctx context.Context, paths set, limits Limits) ([]FileDiff, error) {
	layers := []layer{{"committed", s.headTree, s.committedPairs, pathsOf(s.work.layers()...)}}
	if len(s.work.staged) > 0 {
		if err := s.staged.wait(ctx); err != nil {
			return nil, err
		}
		layers = append(layers, layer{"staged", s.indexTree, s.staged.pairs, pathsOf(s.work.unstaged, s.work.untracked)})
	}
	var all []FileDiff
	for _, l := range layers {
		if l.pairs = paths.touching(l.later.touching(l.pairs)); len(l.pairs) > 0 {
			hidden, err := s.hiddenIn(ctx, l, limits)
			if err != nil {
				return nil, err
			}
			all = append(all, hidden...)
		}
	}
	return all, nil
}

func (s *Snapshot) hiddenIn(ctx context.Context, l layer, limits Limits) ([]FileDiff, error) {
	onward, err := s.compareWithFinal(ctx, l.tree)
	if err != nil {
		return nil, err
	}
	onward = set{}.addPaths(l.pairs).touching(onward)
	limits.MaxBytes = 2 * min(limits.room(), math.MaxInt64/2) // each line of these diffs is also in the final ones or the superseded ones
	earlier, err := s.differ.renderUnredacted(ctx, l.pairs, limits)
	if err != nil {
		return nil, err
	}
	later, err := s.differ.renderUnredacted(ctx, onward, limits)
	if err != nil {
		return nil, err
	}
	edited, created := map[string]FileDiff{}, set{}
	for _, diff := range later {
		if !absent(diff.Before) {
			edited[diff.origin()] = diff
		}
		if absent(diff.Before) || diff.OldPath != "" {
			created.add(diff.Path)
		}
	}
	var hidden []FileDiff
	for _, diff := range earlier {
		restored := (absent(diff.After) || diff.OldPath != "") && created.has(diff.origin())
		if next, isEdited := edited[diff.Path]; restored || (isEdited && diff.narrowToHidden(next)) {
			diff.Superseded = l.name
			hidden = append(hidden, diff)
		}
	}
	return hidden, s.differ.redactDiffs(ctx, hidden)
}

// compareWithFinal lists the files that differ between a layer's tree and the final one, from the unstaged patch where that is the same comparison.
func (s *Snapshot) compareWithFinal(ctx context.Context, tree string) ([]pair, error) {
	if tree != s.indexTree || len(s.work.untracked) > 0 {
		return s.store.git.compare(ctx, tree, s.Change.Tree, findRenames)
	}
	if err := s.unstaged.wait(ctx); err != nil {
		return nil, err
	}
	return s.unstaged.pairs, nil
}

func (f *FileDiff) origin() string {
	return cmp.Or(f.OldPath, f.Path)
}

// narrowToHidden cuts the diff down to what next, the diff from it to the final tree, hides. It reports whether that is anything.
func (f *FileDiff) narrowToHidden(next FileDiff) bool {
	hidesName := (absent(f.Before) || f.OldPath != "") && (absent(next.After) || next.OldPath != "")
	hidesMode := f.After.Mode != cmp.Or(f.Before.Mode, gate.ModeFile) && next.After.Mode != f.After.Mode
	hidesEntry := hidesName || hidesMode
	switch {
	case next.Before.ID == next.After.ID:
		f.setHunks("")
		return hidesEntry
	case f.Before.ID == f.After.ID && f.Hunks == "":
		return hidesEntry
	case !f.Shown || !next.Shown || next.After.ID == f.Before.ID || strings.Contains(next.Encoding, "(was "):
		return true
	}
	undone := changesIn(parseHunks(next.Hunks))
	f.setHunks(excerpt(parseHunks(f.Hunks), undone.reverses))
	return hidesEntry || f.Hunks != ""
}

// changes holds where a diff adds and removes each text, by line number in the file that it starts from.
type changes map[change]map[int]bool

type change struct {
	sign byte
	text string
}

func changesIn(lines []hunkLine) changes {
	all := changes{}
	for _, line := range lines {
		if key := (change{line.sign, line.text}); line.sign != ' ' {
			if all[key] == nil {
				all[key] = map[int]bool{}
			}
			all[key][line.old] = true
		}
	}
	return all
}

// reverses reports whether these changes take out a line that an earlier diff added, or put back one that it removed.
// Blank lines and lone brackets are everywhere, so they count only at about the same place.
func (c changes) reverses(line hunkLine) bool {
	opposite := change{'+', line.text}
	if line.sign == '+' {
		opposite.sign = '-'
	}
	places := c[opposite]
	if strings.ContainsFunc(line.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return len(places) > 0
	}
	for n := line.new - contextLines; n <= line.new+contextLines; n++ {
		if places[n] {
			return true
		}
	}
	return false
}
