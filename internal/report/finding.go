package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// widestSource bounds a source line where there is no terminal to fit.
const widestSource = 300

// findings prints the source once for consecutive findings on identical lines.
func (s *sheet) findings(findings []gate.Finding) {
	var previous gate.Finding
	for _, f := range findings {
		isRepeat := wording.Place(f) == wording.Place(previous) && slices.Equal(f.Source, previous.Source)
		if previous = f; isRepeat {
			f.Source = nil
		}
		s.finding(f)
	}
}

func (s *sheet) finding(f gate.Finding) {
	s.gap()
	s.flow("", severity(f), place(f), piece{faint, wording.Join(strings.Join(f.Reviewers, ", "), f.ID)})
	s.paragraph("  ", piece{bold, f.Issue})
	s.source(f)
	s.argument(f)
}

func severity(f gate.Finding) piece {
	if f.Severity == gate.Blocker {
		return piece{red, "BLOCKER"}
	}
	return piece{yellow, strings.ToUpper(string(f.Severity))}
}

func place(f gate.Finding) piece { return piece{cyan, cmp.Or(wording.Place(f), "the whole change")} }

func (s *sheet) source(f gate.Finding) {
	if len(f.Source) == 0 {
		return
	}
	digits := len(fmt.Sprint(f.Source[len(f.Source)-1].Number))
	s.gap()
	for _, line := range f.Source {
		mark, emphasis := " ", faint
		if f.Line <= line.Number && line.Number <= f.LastLine() {
			mark, emphasis = ">", normal
		}
		gutter := fmt.Sprintf("%*d │", digits, line.Number)
		room := cmp.Or(s.columns, widestSource) - cells("  > "+gutter+" ")
		text := clip(plain.Line(strings.TrimRight(readable(line.Text), " \r\n")), max(room, narrowestProse))
		s.WriteString(strings.TrimRight("  "+s.paint(red, mark)+" "+s.paint(faint, gutter)+" "+s.paint(emphasis, text), " ") + "\n")
	}
	s.gap()
}

func (s *sheet) argument(f gate.Finding) {
	label := func(name string) string { return "  " + pad(name, len("Suggestion  ")) }
	s.paragraph(label("Evidence"), piece{normal, f.Evidence})
	s.paragraph(label("Required"), piece{normal, f.RequiredAction})
	// A suggestion is meant to be copied, so it is neither wrapped nor clipped, and keeps its tabs.
	margin := label("Suggestion")
	for line := range strings.Lines(inert(f.Suggestion)) {
		s.WriteString(s.paint(faint, margin+"│ ") + s.paint(cyan, strings.TrimRight(line, "\r\n")) + "\n")
		margin = label("")
	}
	for _, rebuttal := range f.Rebuttals {
		s.paragraph(label("Rebuttal"), piece{normal, strings.TrimPrefix(rebuttal.Author+": "+rebuttal.Text, ": ")})
	}
	s.paragraph(label("Still open"), piece{normal, f.Reason})
}

func (s *sheet) closed(findings []gate.Finding) {
	if len(findings) > 0 {
		s.heading(wording.Count(len(findings), "finding") + " closed")
	}
	for _, f := range findings {
		s.flow("  ", piece{green, string(f.Status)}, place(f), piece{faint, wording.Join(strings.Join(f.Reviewers, ", "), f.ID)})
		s.paragraph("    ", piece{faint, cmp.Or(f.Reason, f.Issue)})
	}
}
