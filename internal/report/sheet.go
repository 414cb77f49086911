package report

import (
	"math"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Prose is wrapped to the terminal, within these bounds.
const (
	widestProse    = 110
	narrowestProse = 20
)

// sheet lays out text. Its methods take untrusted text and make it plain.
type sheet struct {
	terminal
	strings.Builder
}

// piece is a stretch of one line.
type piece struct {
	style style
	text  string
}

func (s *sheet) gap() { s.WriteByte('\n') }

func (s *sheet) heading(title string) {
	s.gap()
	s.flow("", piece{bold, title})
}

// flow sets pieces two spaces apart, and goes on to a further line where the terminal is too narrow.
func (s *sheet) flow(indent string, pieces ...piece) {
	line, used := "", 0
	for _, p := range pieces {
		text := plain.Line(secret.Redact(p.text))
		word := strings.TrimRight(text, " ")
		switch {
		case text == "":
			continue
		case used == 0:
			line, used = indent, len(indent)
		case s.columns > 0 && word != "" && used+2+cells(word) > s.columns:
			s.WriteString(strings.TrimRight(line, " ") + "\n")
			line, used = indent+"  ", len(indent)+2
		default:
			line, used = line+"  ", used+2
		}
		line, used = line+s.paint(p.style, word)+text[len(word):], used+cells(text)
	}
	s.WriteString(strings.TrimRight(line, " ") + "\n")
}

// paragraph hangs text from a trusted label, so that no line of it can pass for one of the report's own.
func (s *sheet) paragraph(label string, body piece) {
	room := math.MaxInt
	if s.columns > 0 {
		room = max(min(s.columns, widestProse)-cells(label), narrowestProse)
	}
	margin, indent := s.paint(faint, label), pad("", cells(label))
	for line := range strings.Lines(strings.TrimSpace(readable(body.text))) {
		for _, wrapped := range wrap(strings.TrimRight(line, " \r\n"), room) {
			s.WriteString(strings.TrimRight(margin+s.paint(body.style, wrapped), " ") + "\n")
			margin = indent
		}
	}
}

// columnsOf pads each column of a table to its widest entry.
func columnsOf(rows [][]piece) [][]piece {
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		widest := 0
		for _, row := range rows {
			row[column].text = plain.Line(row[column].text)
			widest = max(widest, cells(row[column].text))
		}
		for _, row := range rows {
			row[column].text = pad(row[column].text, min(widest, widestProse/2))
		}
	}
	return rows
}

func inert(text string) string { return plain.Text(secret.Redact(text)) }

// readable is inert text whose width can be told.
func readable(text string) string { return strings.ReplaceAll(inert(text), "\t", "    ") }
