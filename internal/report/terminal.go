package report

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// terminal is what an output can do. The zero value is a pipe or a file.
type terminal struct {
	columns, rows int
	colour        bool
	redraws       bool
}

// detect asks only the kernel and the environment: a query to the terminal itself can stall or leak into the input.
func detect(w io.Writer) terminal {
	file, ok := w.(*os.File)
	if !ok {
		return terminal{}
	}
	columns, rows, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return terminal{}
	}
	if columns == 0 || rows == 0 { // a terminal that nobody gave a size
		columns, rows = 80, 24
	}
	escapes := os.Getenv("TERM") != "dumb" && enableEscapes(file)
	return terminal{columns: columns, rows: rows, colour: escapes && os.Getenv("NO_COLOR") == "", redraws: escapes}
}

// style is the parameter of an ANSI colour sequence.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "36"
)

func (t terminal) paint(s style, text string) string {
	if !t.colour || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// cells is the room that plain text takes on a terminal.
func cells(text string) int {
	total := 0
	for _, r := range text {
		total += runeCells(r)
	}
	return total
}

func runeCells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	case r != '\uFE0F' && unicode.Is(unicode.Mn, r): // that selector widens the symbol before it
		return 0
	default:
		return 1
	}
}

// clip cuts text to a number of cells, and marks the cut.
func clip(text string, room int) string {
	if cells(text) <= room {
		return text
	}
	for i, r := range text {
		if room -= runeCells(r); room < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

func pad(text string, room int) string { return text + strings.Repeat(" ", max(room-cells(text), 0)) }

// wrap breaks a line at spaces. A word that is longer than the room, such as a path, stays whole.
func wrap(line string, room int) []string {
	var lines []string
	start, end, used := 0, 0, 0
	for word := range strings.SplitAfterSeq(line, " ") {
		if needed := cells(strings.TrimSuffix(word, " ")); used > 0 && needed > 0 && used+needed > room {
			lines = append(lines, strings.TrimRight(line[start:end], " "))
			start, used = end, 0
		}
		end, used = end+len(word), used+cells(word)
	}
	return append(lines, line[start:])
}
