package lineage

import (
	"cmp"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// maxFixEditCount bounds each list of a gate.Fix.
const maxFixEditCount = 64

// BuildFix returns the gate.Fix for since, the diffs from the previous round to this change. It keeps what this change
// still has of earlier, the fix of a closing that was reopened, which may be nil. It returns nil if no edit is known.
func (x *Index) BuildFix(since []evidence.FileDiff, earlier *gate.Fix) *gate.Fix {
	basePaths := map[string]string{}
	for i := range x.diffs {
		if diff := &x.diffs[i]; diff.Superseded == "" {
			basePaths[diff.Path] = diff.OldPath
		}
	}
	lacksLine := func(line gate.Fingerprint) bool { return !x.lines.Contains(line) }
	var fix gate.Fix
	for i := range since {
		diff := &since[i]
		fix.Added = appendEdits(fix.Added, diff, '+', diff.Path, x.lines.Contains)
		fix.Removed = appendEdits(fix.Removed, diff, '-', diff.Path, lacksLine)
		fix.Deleted = appendEdits(fix.Deleted, diff, '-', cmp.Or(basePaths[diff.Path], diff.Path), x.sites.Contains)
	}
	if earlier != nil {
		fix.Added = append(fix.Added, slices.DeleteFunc(slices.Clone(earlier.Added), lacksLine)...)
		fix.Removed = append(fix.Removed, slices.DeleteFunc(slices.Clone(earlier.Removed), x.lines.Contains)...)
		fix.Deleted = append(fix.Deleted, slices.DeleteFunc(slices.Clone(earlier.Deleted), func(line gate.Fingerprint) bool { return !x.sites.Contains(line) })...)
	}
	if len(fix.Added)+len(fix.Removed)+len(fix.Deleted) == 0 {
		return nil
	}
	for _, edits := range []*gate.Fingerprints{&fix.Added, &fix.Removed, &fix.Deleted} {
		*edits = gate.NewFingerprints(*edits).Sample(maxFixEditCount)
	}
	return &fix
}

// appendEdits adds the longest included line of each run of lines with sign in diff, as if its file were at path.
func appendEdits(edits []gate.Fingerprint, diff *evidence.FileDiff, sign byte, path string, includes func(gate.Fingerprint) bool) []gate.Fingerprint {
	longest := 0
	for line := range diff.Lines() {
		if line.Sign != sign {
			longest = 0
			continue
		}
		text := gate.NormalizeLine(line.Text)
		if fingerprint := gate.NewLineFingerprint(path, text); len(text) > longest && includes(fingerprint) {
			if longest > 0 {
				edits = edits[:len(edits)-1]
			}
			edits, longest = append(edits, fingerprint), len(text)
		}
	}
	return edits
}
