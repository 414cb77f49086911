package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/replay"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// WriteEstimate writes what a replay would send, as Text or JSON.
func WriteEstimate(w io.Writer, format Format, e replay.Estimate) error {
	if format == JSON {
		return WriteJSON(w, e)
	}
	s := &sheet{terminal: detect(w)}
	s.flow("", piece{bold, "Replay of " + wording.Count(len(e.Changes), "change")})
	for _, change := range e.Changes {
		if change.Plan == nil {
			s.replayed(change, piece{yellow, "!"}, "refused")
		} else {
			s.replayed(change, piece{}, wording.Size(change.Plan.Evidence))
		}
	}
	s.heading("Estimate, without what reviewers choose to read")
	s.seats(e.Reviewers)
	return writeLines(w, s.String())
}

// WriteReplay writes what a replay found, as Text or JSON.
func WriteReplay(w io.Writer, format Format, summary replay.Summary) error {
	if format == JSON {
		return WriteJSON(w, summary)
	}
	s := &sheet{terminal: detect(w)}
	s.flow("", piece{bold, "Changes"})
	for _, change := range summary.Changes {
		s.outcome(change)
	}
	s.gap()
	rows := [][]piece{{{bold, "Reviewer"}, {bold, "Rejected"}, {bold, "Alone"}, {bold, "No verdict"}, {bold, "Median"}, {bold, "Longest"}, {bold, "Tokens"}, {bold, "Cost"}}}
	for _, t := range slices.Concat(summary.Reviewers, []replay.Tally{summary.Roster}) {
		rows = append(rows, []piece{
			{normal, cmp.Or(t.Name, "the roster")}, {normal, fmt.Sprintf("%d of %d", t.Rejected, t.Reviewed)},
			{normal, fmt.Sprint(t.Alone)}, {normal, fmt.Sprint(t.NoVerdict)},
			{faint, wording.Elapsed(time.Duration(t.MedianMilliseconds) * time.Millisecond)},
			{faint, wording.Elapsed(time.Duration(t.MaxMilliseconds) * time.Millisecond)},
			{faint, cmp.Or(wording.Tokens(t.Usage), "-")}, {faint, cmp.Or(wording.Cost(t.Usage), "-")},
		})
	}
	for _, row := range columnsOf(rows) {
		s.flow("", row...)
	}
	roster := summary.Roster
	s.gap()
	s.paragraph("", piece{bold, fmt.Sprintf("The gate would have stopped %d of %s.",
		roster.Rejected+roster.NoVerdict+summary.Refused, wording.Count(len(summary.Changes), "change"))})
	s.paragraph("  ", piece{normal, fmt.Sprintf("%d rejected, %d without a verdict, %d refused. Tokens and cost count only what providers report. "+
		"`gtwy-gate show ID` prints a review in full.", roster.Rejected, roster.NoVerdict, summary.Refused)})
	return writeLines(w, s.String())
}

func (s *sheet) outcome(change replay.Change) {
	r := change.Result
	switch {
	case r == nil:
		s.replayed(change, piece{yellow, "!"}, "refused")
		return
	case r.Decision == gate.DecisionChangesRequired:
		s.replayed(change, piece{red, "✗"}, r.ID)
	case r.Decision == gate.DecisionBlocked:
		s.replayed(change, piece{yellow, "!"}, r.ID)
	default:
		s.replayed(change, piece{green, "✓"}, r.ID)
	}
	for _, f := range r.Findings {
		s.flow("      ", severity(f), place(f), piece{faint, strings.Join(f.Reviewers, ", ")})
		s.paragraph("        ", piece{normal, f.Issue})
	}
	for _, review := range r.Reviewers {
		if review.Error != "" {
			s.paragraph("      ", piece{normal, review.Name + ": " + review.Error})
		}
	}
}

func (s *sheet) replayed(change replay.Change, mark piece, remark string) {
	const subjectCells = 60
	s.flow("  ", mark, piece{cyan, wording.Abbreviate(change.Commit)}, piece{normal, clip(inert(change.Subject), subjectCells)}, piece{faint, remark})
	s.paragraph("      ", piece{normal, change.Refusal})
}
