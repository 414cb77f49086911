package prompt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// overview lists the changed files within room. A list too long for that is
// folded into folders, and says so; each file was named in its own part.
func (c *Change) overview(room int) block {
	diffs := c.material.Diffs
	list := newBlock(listFiles(diffs), "")
	for depth := 4; list.weight > room; depth-- {
		list = newBlock(listFolders(diffs, depth), "")
	}
	return list
}

func listFiles(diffs []evidence.FileDiff) string {
	var list strings.Builder
	list.WriteString("=== Changed files, by folder; modified unless marked")
	current := ""
	for _, d := range diffs {
		if folder := path.Dir(d.Path); folder != current {
			current = folder
			list.WriteString("\n  " + plain.Line(folder) + "/:")
		} else {
			list.WriteString(",")
		}
		list.WriteString(" " + plain.Line(path.Base(d.Path)))
		switch {
		case d.Superseded != "":
			list.WriteString(" (superseded)")
		case !d.Shown:
			list.WriteString(" (" + d.Status + ", not shown)")
		case d.Status != "modified":
			list.WriteString(" (" + d.Status + ")")
		}
	}
	return list.String() + "\n"
}

func listFolders(diffs []evidence.FileDiff, depth int) string {
	counts := map[string]int{}
	for _, d := range diffs {
		steps := strings.Split(d.Path, "/")
		counts[strings.Join(steps[:min(depth, len(steps)-1)], "/")]++
	}
	var list strings.Builder
	list.WriteString("=== Changed files, too many to list here; pr_show_diff lists them all\n")
	for _, folder := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&list, "  %s/: %d files\n", plain.Line(folder), counts[folder])
	}
	return list.String()
}
