package prompt

import (
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// Fence sets untrusted sections, each ending in a newline, apart from the instructions around them.
func Fence(sections ...string) string {
	var text strings.Builder
	fence(&text, sections)
	return text.String()
}

// Outline shows a change to a model that does not review it: as diffs if they
// fit room, and otherwise as a list of files to look up through the view.
func Outline(diffs []evidence.FileDiff, room int) string {
	blocks := diffBlocks("", diffs, room)
	if totalWeight(blocks) > room {
		return "=== The change is too large to show here: read it with pr_show_diff\n" + (&Change{material: Material{Diffs: diffs}}).overview(room).text
	}
	var text strings.Builder
	for _, b := range blocks {
		text.WriteString(b.text)
	}
	return text.String()
}
