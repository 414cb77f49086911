package review

import (
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// shown digests what reviewers see of a change beyond its identity:
// superseded sections, and which files are only named.
type shown struct {
	identity        string
	superseded      string            // of all superseded sections; empty when there are none
	byPath          map[string]string // for every changed file; empty for one that is simply shown
	inFinalDiff     map[string]bool   // the paths that the identity covers
	supersededDiffs []evidence.FileDiff
	parts           []string
	narrowed        bool // by flags, to less than the whole change or the policy's terms
}

const notShown = "not shown"

func describeShown(identity string, diffs []evidence.FileDiff) shown {
	s := shown{identity: identity, byPath: make(map[string]string, len(diffs)), inFinalDiff: make(map[string]bool, len(diffs))}
	for _, d := range diffs {
		s.inFinalDiff[d.Path] = s.inFinalDiff[d.Path] || d.Superseded == ""
		switch {
		case d.Superseded != "":
			s.supersededDiffs = append(s.supersededDiffs, d)
			section := gate.Digest(d.Path, d.After.Mode, d.After.ID)
			s.superseded = gate.Digest(s.superseded, section)
			s.byPath[d.Path] = gate.Digest(s.byPath[d.Path], section)
		case !d.Shown:
			s.byPath[d.Path] = notShown
		default:
			s.byPath[d.Path] = ""
		}
	}
	return s
}

// bytes digests what a finding can concern. One on a changed file is not
// reopened for discussion by what happens to other files' superseded sections.
func (s shown) bytes(f gate.Finding) string {
	extra, changed := s.byPath[f.Path]
	if !changed {
		extra = s.superseded
	}
	return bytesOf(s.identity, extra)
}

func bytesOf(identity, extra string) string { return gate.Digest(identity, extra)[:16] }

// digestMarkedBytes returns the Bytes of a mark that is made now. An open finding on lines far from any superseded
// edit is about the final tree, so it still stands once the superseded content is gone.
func (s shown) digestMarkedBytes(m gate.Mark) string {
	if f := m.Locate(); f.Status == gate.Open && f.Line > 0 && s.inFinalDiff[f.Path] && len(s.supersededDiffs) > 0 && !s.mayConcernSuperseded(f) {
		return bytesOf(s.identity, "")
	}
	return s.bytes(m.Finding)
}

func (s shown) mayConcernSuperseded(f gate.Finding) bool {
	const margin = 3
	isNear := func(number int) bool { return f.Line-margin <= number && number <= f.LastLine()+margin }
	return s.byPath[f.Path] == notShown || slices.ContainsFunc(s.supersededDiffs, func(d evidence.FileDiff) bool {
		if d.Path != f.Path {
			return false
		}
		for line := range d.Lines() {
			if (line.Sign != ' ' && isNear(line.Head)) || (line.Sign == '-' && isNear(line.Base)) {
				return true
			}
		}
		return d.Hunks == ""
	})
}

func (s shown) position() gate.Position {
	return gate.Position{Bytes: s.bytes, FinalBytes: bytesOf(s.identity, ""), Parts: s.parts, Partial: s.narrowed}
}

// coveredBy reports whether a conclusion was reached on all that is shown now.
func (s shown) coveredBy(e gate.Entry) bool {
	return e.Conclusion != nil && e.Identity == s.identity && (s.superseded == "" || s.superseded == e.Conclusion.Superseded)
}
