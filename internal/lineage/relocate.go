package lineage

import (
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// ReadFile returns the text of a file of the change's base or final tree, if it is there.
type ReadFile func(side gate.Side, path string) (text string, found bool)

// Relocate returns a mark's finding with the path and lines that its code has in this change, and without Source.
// Where nothing of its source is left, only the path can change.
func (x *Index) Relocate(m gate.Mark, read ReadFile) gate.Finding {
	for _, f := range []gate.Finding{m.Finding, m.Locate()} {
		if best, found := x.findChangedLines(f); found {
			return moveFinding(f, best.file.path, best.shift)
		}
	}
	f := m.Locate()
	if f.Path == "" {
		return f
	}
	path := f.Path
	if renamed := x.getSide(f).files[path]; renamed != nil && f.Side != gate.Base {
		path = renamed.path
	}
	text, found := read(f.Side, path)
	if !found {
		path, shift := x.findInNewFiles(f, m.Anchor)
		return moveFinding(f, path, shift)
	}
	whole, number := &file{lines: map[int]string{}}, 0
	for line := range strings.Lines(text) {
		number++
		whole.lines[number] = gate.NormalizeLine(line)
	}
	return moveFinding(f, path, newQuote(f).findBestShift(whole).shift)
}

// findInNewFiles looks for a file that the change itself added and then renamed, which no diff shows as a rename.
func (x *Index) findInNewFiles(f gate.Finding, anchor gate.Fingerprints) (path string, shift int) {
	quote, best := newQuote(f), match{}
	for i := range x.diffs {
		diff := &x.diffs[i]
		if diff.Superseded != "" || (diff.Before.ID != "" && diff.OldPath == "") {
			continue
		}
		if len(quote.lines) == 0 && gate.NewFingerprints(appendLines(nil, diff, f.Path)).ContainsMost(anchor) {
			return diff.Path, 0
		}
		if m := quote.findBestShift(x.getSide(f).files[diff.Path]); 2*m.context.matched > m.context.total && m.isBetterThan(best) {
			best = m
		}
	}
	if best.file == nil {
		return f.Path, 0
	}
	return best.file.path, best.shift
}

func moveFinding(f gate.Finding, path string, shift int) gate.Finding {
	f.Path, f.Source = path, nil
	if f.Line > 0 {
		f.Line = max(f.Line+shift, 1)
	}
	if f.EndLine > 0 {
		f.EndLine = max(f.EndLine+shift, f.Line)
	}
	return f
}
