// Package preflight is the reviewer that needs no model. It looks at added lines for conflict
// markers and bidirectional control characters, and words the findings on credentials.
package preflight

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// maxPerFile bounds the findings of one check in one file. The last one counts the rest.
const maxPerFile = 10

// check reports what it finds in one hunk, leaving the path to its caller.
type check func(h hunk, report func(gate.Finding))

// Check returns the findings other than credentials, without ID and Reviewers.
func Check(diffs []evidence.FileDiff) []gate.Finding {
	var findings []gate.Finding
	for _, diff := range diffs {
		checks := []check{conflictMarkers(diff.Path), bidiControls}
		for _, f := range checkFile(diff.Hunks, checks) {
			f.Path = diff.Path
			if diff.Superseded != "" {
				f = inSuperseded(f, diff.Superseded)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func checkFile(diff string, checks []check) []gate.Finding {
	kept, counts := make([][]gate.Finding, len(checks)), make([]int, len(checks))
	for h := range hunks(diff) {
		for i, run := range checks {
			run(h, func(f gate.Finding) {
				if counts[i]++; counts[i] <= maxPerFile {
					kept[i] = append(kept[i], f)
				}
			})
		}
	}
	for i, count := range counts {
		if count > maxPerFile {
			kept[i][maxPerFile-1].Issue += fmt.Sprintf(" Further down, this file has %d more of the kind.", count-maxPerFile)
		}
	}
	findings := slices.Concat(kept...)
	slices.SortStableFunc(findings, func(a, b gate.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// inSuperseded moves the line number into the words, since a finding's own counts in the final tree.
func inSuperseded(f gate.Finding, layer string) gate.Finding {
	f.Issue += fmt.Sprintf(" This is at line %d of the %s version, which a later edit supersedes.", f.Line, layer)
	if layer == "staged" {
		f.RequiredAction += " Then stage the file again."
	} else {
		f.RequiredAction += " Then amend or rewrite the commit."
	}
	f.Line, f.EndLine = 0, 0
	return f
}
