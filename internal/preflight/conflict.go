package preflight

import (
	"path"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// conflictMarkers reports each conflict once. A row of equals signs never counts
// by itself, since it underlines headings in Markdown and reStructuredText.
func conflictMarkers(file string) check {
	// In prose, a bare row of angle brackets can be an underline or a nested quotation.
	needsLabel := false
	switch strings.ToLower(path.Ext(file)) {
	case ".md", ".markdown", ".rst", ".txt", ".adoc":
		needsLabel = true
	}
	return func(h hunk, report func(gate.Finding)) {
		opened := -1 // the index of an opening marker that is not yet reported
		flush := func(last int) {
			if opened >= 0 {
				report(conflict(h.first+opened, h.first+last))
			}
			opened = -1
		}
		for i, line := range h.lines() {
			switch {
			case !h.added[i]:
			case isMarker(line, "<<<<<<<", needsLabel):
				flush(opened)
				opened = i
			case isMarker(line, ">>>>>>>", needsLabel):
				if opened < 0 {
					opened = i
				}
				flush(i)
			}
		}
		flush(opened)
	}
}

func isMarker(line, marker string, needsLabel bool) bool {
	label, found := strings.CutPrefix(strings.TrimPrefix(line, "\uFEFF"), marker)
	return found && (strings.HasPrefix(label, " ") || label == "" && !needsLabel)
}

func conflict(first, last int) gate.Finding {
	f := gate.Finding{
		Severity:       gate.Blocker,
		Line:           first,
		Issue:          "A merge conflict marker is left in the file.",
		RequiredAction: "Resolve the conflict and remove its markers. To show a marker as an example, indent it.",
	}
	if last > first {
		f.EndLine = last
	}
	return f
}
