package evidence

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

const contextLines = 3

// hunkLine is one line of a unified diff.
type hunkLine struct {
	sign     byte   // ' ', '+' or '-'
	text     string // with its line break, and git's note if the file lacks that
	old, new int    // its number on each side; on a side that lacks it, the next line's
	hunk     int
}

func parseHunks(hunks string) []hunkLine { return slices.Collect(scanHunks(hunks)) }

func scanHunks(hunks string) iter.Seq[hunkLine] {
	return func(yield func(hunkLine) bool) {
		var next hunkLine
		for rest := hunks; rest != ""; {
			end := findLineEnd(rest, 0)
			if strings.HasPrefix(rest[end:], `\`) {
				end = findLineEnd(rest, end)
			}
			next.sign, next.text, rest = rest[0], rest[1:end], rest[end:]
			switch next.sign {
			case '@':
				_, ranges, _ := strings.Cut(next.text, " -")
				before, after, _ := strings.Cut(ranges, " +")
				next.old, next.new = firstLine(before), firstLine(after)
				next.hunk++
			case '\\':
			default:
				if !yield(next) {
					return
				}
				next.old, next.new = next.after()
			}
		}
	}
}

// findLineEnd returns the offset after the line of text that begins at start.
func findLineEnd(text string, start int) int {
	if length := strings.IndexByte(text[start:], '\n'); length >= 0 {
		return start + length + 1
	}
	return len(text)
}

// DiffLine is one line of a FileDiff's hunks.
type DiffLine struct {
	Sign       byte   // ' ', '+' or '-'
	Text       string // without its line break
	Base, Head int    // its number on each side; on a side that lacks it, the next line's
	Hunk       int    // from 1
}

// Lines yields the lines of the hunks in order.
func (f *FileDiff) Lines() iter.Seq[DiffLine] {
	return func(yield func(DiffLine) bool) {
		for line := range scanHunks(f.Hunks) {
			text, _, _ := strings.Cut(line.text, "\n")
			if !yield(DiffLine{line.sign, text, line.old, line.new, line.hunk}) {
				return
			}
		}
	}
}

// after returns the numbers of the line that follows.
func (l hunkLine) after() (before, after int) {
	switch l.sign {
	case '+':
		return l.old, l.new + 1
	case '-':
		return l.old + 1, l.new
	}
	return l.old + 1, l.new + 1
}

// firstLine reads "start,count" or "start". An empty range is named by the line before it.
func firstLine(text string) int {
	text, _, _ = strings.Cut(text, " ")
	digits, count, _ := strings.Cut(text, ",")
	start, _ := strconv.Atoi(digits) // git wrote it
	if count == "0" {
		return start + 1
	}
	return start
}

func formatRange(first, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", first-1)
	case 1:
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d,%d", first, count)
}

// excerpt returns hunks that hold the wanted added and removed lines, and those around them.
func excerpt(lines []hunkLine, wanted func(hunkLine) bool) string {
	keep := make([]bool, len(lines))
	for i, line := range lines {
		if line.sign != ' ' && wanted(line) {
			for j := max(0, i-contextLines); j <= min(len(lines)-1, i+contextLines); j++ {
				keep[j] = keep[j] || lines[j].hunk == line.hunk
			}
		}
	}
	var out strings.Builder
	for start := 0; start < len(lines); {
		end := start + 1
		if keep[start] {
			for end < len(lines) && keep[end] && lines[end].hunk == lines[start].hunk {
				end++
			}
			writeHunk(&out, lines[start:end])
		}
		start = end
	}
	return out.String()
}

func writeHunk(out *strings.Builder, lines []hunkLine) {
	first := lines[0]
	oldEnd, newEnd := lines[len(lines)-1].after()
	fmt.Fprintf(out, "@@ -%s +%s @@\n", formatRange(first.old, oldEnd-first.old), formatRange(first.new, newEnd-first.new))
	for _, line := range lines {
		out.WriteByte(line.sign)
		out.WriteString(line.text)
	}
}
