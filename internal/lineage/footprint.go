// Package lineage compares a change with earlier versions by their text: it computes
// the fingerprints in a gate.Origin, and finds a finding's lines after renames and edits.
package lineage

import (
	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// Footprint returns the Lines and Sites of a gate.Origin. Superseded sections are not part of either.
func Footprint(diffs []evidence.FileDiff) (lines, sites gate.Fingerprints) {
	for i := range diffs {
		if diff := &diffs[i]; diff.Superseded == "" {
			lines, sites = appendLines(lines, diff, diff.Path), appendSites(sites, diff)
		}
	}
	return gate.NewFingerprints(lines), gate.NewFingerprints(sites)
}

// appendLines adds the lines that diff adds, as if its file were at path.
// A file with none is represented by its removed lines, or else by its object.
func appendLines(lines []gate.Fingerprint, diff *evidence.FileDiff, path string) []gate.Fingerprint {
	count := len(lines)
	for _, sign := range []byte{'+', '-'} {
		for line := range diff.Lines() {
			if text := gate.NormalizeLine(line.Text); line.Sign == sign && text != "" {
				lines = append(lines, gate.NewLineFingerprint(path, text))
			}
		}
		if len(lines) > count {
			return lines
		}
	}
	return append(lines, gate.NewFingerprint(path, diff.After.Mode, diff.After.ID))
}

// appendSites adds the lines that diff removes and the unchanged lines next to each edit, or else its path.
func appendSites(sites []gate.Fingerprint, diff *evidence.FileDiff) []gate.Fingerprint {
	path := diff.Path
	if diff.OldPath != "" {
		path = diff.OldPath
	}
	if diff.Before.ID == "" {
		return append(sites, gate.NewFingerprint("file", path))
	}
	count := len(sites)
	var above string
	var hunk int
	var inEdit bool
	for line := range diff.Lines() {
		if line.Hunk != hunk {
			hunk, above, inEdit = line.Hunk, "", false
		}
		switch text := gate.NormalizeLine(line.Text); {
		case line.Sign != ' ':
			if !inEdit && above != "" {
				sites = append(sites, gate.NewFingerprint("below", path, above))
			}
			if inEdit = true; line.Sign == '-' && text != "" {
				sites = append(sites, gate.NewLineFingerprint(path, text))
			}
		case text != "":
			if inEdit {
				sites = append(sites, gate.NewFingerprint("above", path, text))
			}
			above, inEdit = text, false
		}
	}
	if len(sites) == count {
		return append(sites, gate.NewFingerprint("file", path))
	}
	return sites
}
