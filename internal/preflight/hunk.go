package preflight

import (
	"iter"
	"strconv"
	"strings"
)

// hunk is a stretch of a file as the change leaves it.
type hunk struct {
	text  string // added and unchanged lines
	first int    // the number of its first line
	added []bool // for each line
}

// hunks reads unified hunks and drops their removed lines.
func hunks(diff string) iter.Seq[hunk] {
	return func(yield func(hunk) bool) {
		for diff != "" {
			header, body, _ := strings.Cut(diff, "\n")
			if next := strings.Index(body, "\n@@"); next >= 0 {
				body, diff = body[:next+1], body[next+1:]
			} else {
				diff = ""
			}
			if !yield(readHunk(header, body)) {
				return
			}
		}
	}
}

func readHunk(header, body string) hunk {
	_, after, _ := strings.Cut(header, "+") // @@ -1,2 +3,4 @@
	first, _ := strconv.Atoi(after[:max(strings.IndexAny(after, ", "), 0)])
	h := hunk{first: first}
	var text strings.Builder
	text.Grow(len(body))
	for line := range strings.Lines(body) {
		if line[0] == '+' || line[0] == ' ' {
			text.WriteString(line[1:])
			h.added = append(h.added, line[0] == '+')
		}
	}
	h.text = text.String()
	return h
}

// lines yields each line without its ending, and its index in the hunk.
func (h hunk) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		index := 0
		for line := range strings.Lines(h.text) {
			if !yield(index, strings.TrimRight(line, "\r\n")) {
				return
			}
			index++
		}
	}
}
