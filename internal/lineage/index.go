package lineage

import (
	"slices"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// Index finds the lines that a finding quotes among those of a change. It is safe for concurrent use.
type Index struct {
	diffs []evidence.FileDiff
	lines gate.Fingerprints
	sites gate.Fingerprints
	sides map[gate.Side]func() *sideIndex // built on first use: most reviews have no finding
}

// NewIndex indexes diffs, whose Footprint has the given lines and sites.
func NewIndex(diffs []evidence.FileDiff, lines, sites gate.Fingerprints) *Index {
	return &Index{diffs: diffs, lines: lines, sites: sites, sides: map[gate.Side]func() *sideIndex{
		gate.Head: sync.OnceValue(func() *sideIndex { return indexSide(diffs, gate.Head) }),
		gate.Base: sync.OnceValue(func() *sideIndex { return indexSide(diffs, gate.Base) }),
	}}
}

// sideIndex holds one side of the hunks.
type sideIndex struct {
	files   map[string]*file        // by both names of a rename
	changed map[string][]occurrence // added or removed lines, by normalized text
}

// file is the known lines of one file, normalized, by line number.
type file struct {
	path  string
	lines map[int]string
}

type occurrence struct {
	file   *file
	number int
}

func indexSide(diffs []evidence.FileDiff, side gate.Side) *sideIndex {
	index := &sideIndex{files: map[string]*file{}, changed: map[string][]occurrence{}}
	for i := range diffs {
		diff := &diffs[i]
		if diff.Superseded != "" {
			continue
		}
		f := &file{path: diff.Path, lines: map[int]string{}}
		if index.files[diff.Path] = f; diff.OldPath != "" && index.files[diff.OldPath] == nil {
			index.files[diff.OldPath] = f
		}
		for line := range diff.Lines() {
			number, otherSide := line.Head, byte('-')
			if side == gate.Base {
				number, otherSide = line.Base, '+'
			}
			if text := gate.NormalizeLine(line.Text); text != "" && line.Sign != otherSide {
				if f.lines[number] = text; line.Sign != ' ' {
					index.changed[text] = append(index.changed[text], occurrence{f, number})
				}
			}
		}
	}
	return index
}

func (x *Index) getSide(f gate.Finding) *sideIndex {
	if f.Side == gate.Base {
		return x.sides[gate.Base]()
	}
	return x.sides[gate.Head]()
}

// ContainsLines reports whether the change adds most of f's lines, or for a finding on the base side removes them.
func (x *Index) ContainsLines(f gate.Finding) bool {
	_, found := x.findChangedLines(f)
	return found
}

// HasExactLines is ContainsLines for all of f's lines.
func (x *Index) HasExactLines(f gate.Finding) bool {
	best, found := x.findChangedLines(f)
	return found && best.own.isComplete()
}

// BuildAnchor returns the gate.Mark.Anchor of a finding that is raised on this change.
func (x *Index) BuildAnchor(f gate.Finding) gate.Fingerprints {
	if x.ContainsLines(f) {
		return nil
	}
	if i := slices.IndexFunc(x.diffs, func(d evidence.FileDiff) bool { return d.Path == f.Path && d.Superseded == "" }); i >= 0 {
		return gate.NewAnchor(gate.NewFingerprints(appendLines(nil, &x.diffs[i], f.Path)))
	}
	return gate.NewAnchor(x.lines)
}

// How many bytes of source must match before they are taken for a finding's, unless all of it does.
const (
	minBytesInSameFile  = 16
	minBytesInOtherFile = 48
	// maxOtherOccurrences bounds the positions in other files that are tried for one very common line.
	maxOtherOccurrences = 1000
)

func (x *Index) findChangedLines(f gate.Finding) (best match, found bool) {
	quote := newQuote(f)
	if len(quote.lines) == 0 {
		return match{}, false
	}
	side := x.getSide(f)
	for _, line := range quote.lines {
		if !line.own {
			continue
		}
		for i, at := range side.changed[line.text] {
			sameFile := at.file == side.files[f.Path]
			if !sameFile && i >= maxOtherOccurrences {
				continue
			}
			m := quote.compare(at.file, at.number-line.number)
			if m.sameFile = sameFile; m.isDistinctive() && (!found || m.isBetterThan(best)) {
				best, found = m, true
			}
		}
	}
	return best, found
}
