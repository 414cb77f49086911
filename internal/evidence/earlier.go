package evidence

import (
	"context"
	"errors"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Earlier is what is kept of an earlier snapshot: its Change.Base, its Change.Tree and its object folder.
type Earlier struct{ Base, Tree, Objects string }

// Since returns the author's edits from an earlier final tree to this one. What a new base brought is left out.
func (s *Snapshot) Since(ctx context.Context, earlier Earlier, limits Limits) ([]FileDiff, error) {
	if !isHex(earlier.Base) || !isHex(earlier.Tree) {
		return nil, errUnnamedEarlier
	}
	diffs, err := s.since(ctx, earlier, limits)
	return diffs, explainEarlierError(err, limits)
}

// BaseDiffs returns the diffs of the given paths from an earlier base to this one.
func (s *Snapshot) BaseDiffs(ctx context.Context, earlierBase string, paths []string, limits Limits) ([]FileDiff, error) {
	if !isHex(earlierBase) {
		return nil, errUnnamedEarlier
	}
	pairs, err := s.store.git.compare(ctx, earlierBase, s.Change.Base, noRenames)
	if err != nil {
		return nil, explainEarlierError(err, limits)
	}
	diffs, err := s.differ.render(ctx, setOf(paths).touching(pairs), limits)
	return diffs, explainEarlierError(err, limits)
}

var errUnnamedEarlier = invalid("", "the earlier snapshot is not named by object ids")

func explainEarlierError(err error, limits Limits) error {
	if errors.Is(err, errMissingObject) {
		return ErrEarlierGone
	}
	return explainOversize(err, limits.room())
}

func (s *Snapshot) since(ctx context.Context, earlier Earlier, limits Limits) ([]FileDiff, error) {
	both, err := s.store.borrowing(earlier.Objects)
	if err != nil {
		return nil, err
	}
	defer both.close()
	then, err := both.git.compare(ctx, earlier.Base, earlier.Tree, noRenames)
	if err != nil {
		return nil, err
	}
	pairs, err := both.git.compare(ctx, earlier.Tree, s.Change.Tree, findRenames)
	if err != nil {
		return nil, err
	}
	pairs = set{}.addPaths(then).addPaths(s.finalPairs).touching(pairs)
	differ := newDiffer(both)
	diffs, err := differ.render(ctx, pairs, limits)
	if err != nil || earlier.Base == s.Change.Base {
		return diffs, err
	}
	basePairs, err := both.git.compare(ctx, earlier.Base, s.Change.Base, findRenames)
	if err != nil {
		return nil, err
	}
	baseDiffs, err := differ.render(ctx, set{}.addPaths(pairs).touching(basePairs), limits)
	if err != nil {
		return nil, err
	}
	return subtractBaseEdits(diffs, baseDiffs), nil
}

// subtractBaseEdits removes from diffs what baseDiffs did to the same files, and drops a file of which nothing is left.
func subtractBaseEdits(diffs, baseDiffs []FileDiff) (remaining []FileDiff) {
	byOrigin := map[string]FileDiff{}
	for _, diff := range baseDiffs {
		byOrigin[diff.origin()] = diff
	}
	for _, diff := range diffs {
		base, found := byOrigin[diff.origin()]
		if found && diff.Path == base.Path && diff.After == base.After && diff.Before == base.Before {
			continue
		}
		if found && diff.Shown && base.Shown {
			diff.setHunks(subtractHunks(diff.Hunks, base.Hunks))
			if diff.Hunks == "" && diff.Path == base.Path && isModeFromBase(diff.Before, diff.After, base.After) {
				continue
			}
		}
		remaining = append(remaining, diff)
	}
	return remaining
}

func isModeFromBase(before, after, base gate.Blob) bool {
	return after.Mode == before.Mode || after.Mode == base.Mode
}

// subtractHunks turns the lines that baseHunks add into context, and drops those that they remove.
// Each line of baseHunks accounts for one line. The old side's numbers still count in the earlier tree.
func subtractHunks(hunks, baseHunks string) string {
	baseCounts := map[change]int{}
	for line := range scanHunks(baseHunks) {
		if line.sign != ' ' {
			baseCounts[change{line.sign, line.text}]++
		}
	}
	var lines []hunkLine
	for line := range scanHunks(hunks) {
		if key := (change{line.sign, line.text}); baseCounts[key] > 0 {
			baseCounts[key]--
			if line.sign == '-' {
				continue
			}
			line.sign = ' '
		}
		lines = append(lines, line)
	}
	return excerpt(lines, func(hunkLine) bool { return true })
}
