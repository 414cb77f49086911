package prompt

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// diffBlocks renders each file under a heading that starts with label.
func diffBlocks(label string, diffs []evidence.FileDiff, room int) []block {
	blocks := make([]block, 0, len(diffs))
	for _, d := range diffs {
		blocks = append(blocks, section(label+heading(d), numbered(plain.Text(d.Hunks)), d.Path, room)...)
	}
	return blocks
}

// heading says everything about a changed file that its hunks don't.
func heading(d evidence.FileDiff) string {
	facts := []string{d.Status}
	if d.OldPath != "" {
		facts[0] += " from " + d.OldPath
	}
	switch before, after := d.Before.Mode, d.After.Mode; {
	case before != "" && after != "" && before != after:
		facts = append(facts, "mode changed from "+modeName(before)+" to "+modeName(after))
	case after != "" && after != gate.ModeFile:
		facts = append(facts, modeName(after))
	}
	if d.Encoding != "" {
		facts = append(facts, "encoding: "+d.Encoding)
	}
	if d.Superseded != "" {
		facts = append(facts, "SUPERSEDED: "+d.Superseded+", then hidden by a later edit")
	}
	if d.Redacted {
		facts = append(facts, "REDACTED: "+secret.Explanation)
	}
	if !d.Shown {
		facts = append(facts, fmt.Sprintf("NOT SHOWN: %s; before: %s; after: %s", d.Reason, object(d.Before, d.BeforeSize), object(d.After, d.AfterSize)))
	}
	return plain.Line(d.Path + " (" + strings.Join(facts, "; ") + ")")
}

func modeName(mode string) string {
	switch mode {
	case gate.ModeFile:
		return "regular file"
	case gate.ModeExecutable:
		return "executable"
	case gate.ModeSymlink:
		return "symbolic link"
	case gate.ModeSubmodule:
		return "submodule"
	}
	return mode
}

func object(blob gate.Blob, size int64) string {
	if blob.ID == "" {
		return "absent"
	}
	return fmt.Sprintf("%d bytes, object %s", size, blob.ID)
}

// numbered puts a line number before each line of unified hunks, since models miscount from hunk headers.
func numbered(hunks string) string {
	var out strings.Builder
	out.Grow(len(hunks) + len(hunks)/6 + 1)
	digits := make([]byte, 0, 24)
	var base, head int64
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			base, head = numberAfter(line, " -"), numberAfter(line, " +")
		case '\\': // no newline at end of file
		case '-':
			out.Write(append(strconv.AppendInt(digits, base, 10), ' '))
			base++
		default:
			out.Write(append(strconv.AppendInt(digits, head, 10), ' '))
			head++
			if line[0] != '+' {
				base++
			}
		}
		out.WriteString(line)
	}
	if hunks != "" && !strings.HasSuffix(hunks, "\n") {
		out.WriteByte('\n')
	}
	return out.String()
}

// numberAfter reads where one side of a hunk starts, from a header such as "@@ -3,4 +3,6 @@".
func numberAfter(header, sign string) int64 {
	_, rest, _ := strings.Cut(header, sign)
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	number, _ := strconv.ParseInt(digits, 10, 64)
	return number
}
