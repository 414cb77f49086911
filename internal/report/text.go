package report

import (
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// Notes are folded to a short list, so that they don't bury what blocks.
const (
	maxNotes     = 5
	maxNoteBytes = 300
)

// resultText ends with the decision, where the eye lands once the output has scrolled by.
func resultText(r gate.Result, t terminal) string {
	s := &sheet{terminal: t}
	s.subject(wording.Join(wording.Subject(r.Change), wording.Size(r.Evidence), wording.Round(r)), r.Terms, r.Identity)
	s.findings(r.Findings)
	s.judge(r.Judge, wording.ListJudgeGroups(r))
	s.closed(r.Closed)
	s.notes(wording.Notes(r))
	s.hidden(wording.Hidden(r.Evidence))
	s.remarks(r.LeftOut, r.Notices)
	s.reviewers(r)
	s.decision(r)
	s.paragraph("  ", piece{normal, wording.NextStep(r, rebutCommand)})
	return s.String()
}

func (s *sheet) hidden(files []gate.File) {
	if len(files) > 0 {
		s.heading("Not shown to the reviewers")
	}
	for _, file := range files {
		s.flow("  ", piece{normal, file.Path}, piece{faint, wording.Caveat(file)})
	}
}

func (s *sheet) decision(r gate.Result) {
	s.gap()
	s.flow("", piece{decisionStyle(r.Decision), string(r.Decision)})
	s.paragraph("  ", piece{normal, wording.Grounds(r)})
}

func planText(plan gate.Plan, t terminal) string {
	s := &sheet{terminal: t}
	s.subject(wording.Subject(plan.Change), plan.Terms, plan.Identity)
	s.heading(wording.Size(plan.Evidence))
	var files [][]piece
	for _, file := range plan.Evidence.Files {
		extent, from := piece{faint, fmt.Sprintf("+%d -%d", file.Added, file.Removed)}, ""
		if !file.Shown {
			extent = piece{yellow, "not shown"}
		}
		if file.OldPath != "" {
			from = "from " + file.OldPath
		}
		files = append(files, []piece{{faint, file.Status}, {normal, file.Path}, extent, {faint, wording.Join(from, wording.Caveat(file))}})
	}
	for _, row := range columnsOf(files) {
		s.flow("  ", row...)
	}
	s.remarks(plan.LeftOut, plan.Notices)
	s.heading("Reviewers")
	s.seats(plan.Seats)
	s.heading("Dry run")
	s.paragraph("  ", piece{normal, wording.Estimate(plan)})
	return s.String()
}

func (s *sheet) seats(seats []gate.Seat) {
	var rows [][]piece
	for _, seat := range seats {
		rows = append(rows, []piece{{normal, seat.Name}, {faint, seat.Model}, {normal, wording.Workload(seat)}})
	}
	for _, row := range columnsOf(rows) {
		s.flow("  ", row...)
	}
}

func (s *sheet) subject(subject string, terms gate.Terms, identity string) {
	s.paragraph("", piece{bold, plain.Line("Review of " + subject)})
	s.paragraph("", piece{faint, plain.Line(wording.Join("identity "+wording.Abbreviate(identity), wording.Terms(terms)))})
}

func (s *sheet) judge(judge *gate.Judgement, groups []string) {
	switch {
	case judge == nil || (judge.Error == "" && len(judge.Groups) == 0):
	case judge.Error != "":
		s.heading("Not ranked: the judge, " + judge.Name + ", was stopped")
		s.paragraph("  ", piece{normal, judge.Error})
	default:
		s.heading("Ranked by " + judge.Name + ", which has no vote")
		s.paragraph("  ", piece{normal, judge.Summary})
		for _, group := range groups {
			s.paragraph("  - ", piece{normal, group})
		}
	}
}

func (s *sheet) notes(notes []string) {
	if len(notes) == 0 {
		return
	}
	s.heading(wording.Count(len(notes), "note") + " (not blocking)")
	for _, note := range notes[:min(len(notes), maxNotes)] {
		s.paragraph("  - ", piece{faint, plain.Shorten(strings.Join(strings.Fields(readable(note)), " "), maxNoteBytes)})
	}
	if len(notes) > maxNotes {
		s.paragraph("  - ", piece{faint, fmt.Sprintf("and %d more, which --format markdown shows", len(notes)-maxNotes)})
	}
}

func (s *sheet) remarks(leftOut, notices []string) {
	list := func(title string, sentences []string) {
		if len(sentences) > 0 {
			s.heading(title)
		}
		for _, sentence := range sentences {
			s.paragraph("  - ", piece{normal, sentence})
		}
	}
	list("Left out", leftOut)
	list("Notices", notices)
}

func (s *sheet) reviewers(r gate.Result) {
	s.heading("Reviewers")
	var rows [][]piece
	for _, review := range r.Reviewers {
		mark := verdictMark(review)
		rows = append(rows, []piece{
			{mark.style, mark.text + " " + review.Name}, {normal, wording.Verdict(review)}, {faint, wording.Model(review)},
			{faint, wording.Tokens(review.Usage)}, {faint, wording.Cost(review.Usage)}, {faint, wording.Took(review)},
		})
	}
	for i, row := range columnsOf(rows) {
		s.flow("  ", row...)
		s.paragraph("      ", piece{normal, r.Reviewers[i].Error})
	}
	if total := wording.Total(r); total != "" && (len(r.Reviewers) > 1 || r.Judge != nil) {
		s.paragraph("  ", piece{faint, "In all, " + total})
	}
}

func verdictMark(review gate.Review) piece {
	switch wording.Standing(review) {
	case gate.Approved:
		return piece{green, "✓"}
	case gate.ChangesRequired:
		return piece{red, "✗"}
	default:
		return piece{yellow, "!"}
	}
}

func decisionStyle(decision gate.Decision) style {
	switch decision {
	case gate.DecisionApproved:
		return green
	case gate.DecisionChangesRequired:
		return red
	default:
		return yellow
	}
}
