package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// Report renders a whole result in at most limit bytes, of which the findings
// get all that the other sections leave. See [Findings] for whole, and [Decision] for rebut.
func Report(r gate.Result, rebut string, limit int) (report string, whole int) {
	const rule = "\n---\n"
	share := limit / 16
	before := Join(Decision(r, rebut, 2*share), Reviewers(r, 2*share), Judge(r, share))
	after := Join(NotShown(r, share), Notes(r, 2*share), Closed(r, share), Footer(r, share))
	findings, whole := Findings(r.Findings, limit-len(before)-len(after)-len("\n\n"+rule))
	if findings != "" {
		findings += rule
	}
	return Join(before, findings, after), whole
}

// Decision is the heading, its grounds, what ends the block, and what else the reader
// must know, in at most limit bytes. Rebut is the command that disputes a finding.
func Decision(r gate.Result, rebut string, limit int) string {
	icon := "⛔"
	switch r.Decision {
	case gate.DecisionApproved:
		icon = "✅"
	case gate.DecisionChangesRequired:
		icon = "❌"
	case gate.DecisionPartial:
		icon = "⚠️"
	}
	return within(limit, func(a allowance) string {
		return Join("## "+icon+" gtwy-gate: "+wording.Headline(r.Decision),
			a.text(wording.Grounds(r)+"\n"+wording.NextStep(r, rebut)), a.remarks(r.LeftOut, r.Notices))
	})
}

func (a allowance) remarks(leftOut, notices []string) string {
	return bullets(a, leftOut, func(s string) string { return "**Left out:** " + a.text(s) }) + bullets(a, notices, a.text)
}

// Reviewers is the table of verdicts, and under it each error, in at most limit bytes.
func Reviewers(r gate.Result, limit int) string {
	icons := map[gate.Verdict]string{gate.Approved: "✅", gate.ChangesRequired: "❌", gate.Blocked: "⛔"}
	return within(limit, func(a allowance) string {
		rows := [][]string{{"Reviewer", "Verdict", "Model", "Tokens", "Cost", "Time"}}
		var failures []string
		for _, review := range r.Reviewers {
			rows = append(rows, []string{
				Cell(a.shorten(review.Name)), icons[wording.Standing(review)] + " " + wording.Verdict(review), Cell(a.shorten(wording.Model(review))),
				wording.Tokens(review.Usage), escape(wording.Cost(review.Usage)), wording.Took(review),
			})
			if review.Error != "" {
				failures = append(failures, "What stopped "+a.text(review.Name)+":", Fence("", a.shorten(review.Error)))
			}
		}
		return Join(table(rows), Join(failures...))
	})
}

// table takes its headings from the first row, and drops the columns that have nothing under them.
func table(rows [][]string) string {
	lines := make([]string, len(rows)+1)
	for column, heading := range rows[0] {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		lines[0] += "| " + heading + " "
		lines[1] += "| :-- "
		for i, row := range rows[1:] {
			lines[i+2] += "| " + row[column] + " "
		}
	}
	if lines[0] == "" {
		return ""
	}
	return strings.Join(lines, "|\n") + "|\n"
}

// Judge is the judge's summary, or why there is none, in at most limit bytes.
func Judge(r gate.Result, limit int) string {
	if r.Judge == nil {
		return ""
	}
	return within(limit, func(a allowance) string {
		if r.Judge.Error != "" {
			return Join("The findings are not ranked. What stopped the judge, "+a.text(r.Judge.Name)+":", Fence("", a.shorten(r.Judge.Error)))
		}
		return Join(a.prose("**Judge** ("+a.text(r.Judge.Name)+", no vote):", r.Judge.Summary), bullets(a, wording.ListJudgeGroups(r), a.text))
	})
}

// NotShown lists the files that reviewers were only told of, in at most limit bytes. A long list is folded.
func NotShown(r gate.Result, limit int) string {
	hidden := wording.Hidden(r.Evidence)
	if len(hidden) == 0 {
		return ""
	}
	title := wording.Count(len(hidden), "file") + " not shown to the reviewers"
	return within(limit, func(a allowance) string {
		list := bullets(a, hidden, func(file gate.File) string { return wording.Join(a.code(file.Path), a.text(wording.Caveat(file))) })
		if len(hidden) > 5 {
			return folded(title, list)
		}
		return Join("**"+title+":**", list)
	})
}

// Notes lists, folded, the remarks that never block, in at most limit bytes.
func Notes(r gate.Result, limit int) string {
	notes := wording.Notes(r)
	return within(limit, func(a allowance) string {
		return folded(wording.Count(len(notes), "note")+" (not blocking)", bullets(a, notes, a.text))
	})
}

// Footer says exactly what was reviewed, on what terms and at what cost, in at most limit bytes.
func Footer(r gate.Result, limit int) string {
	return within(limit, func(a allowance) string {
		return fmt.Sprintf("<sub>%s</sub><br><sub>%s</sub>\n",
			wording.Join(a.text(wording.Subject(r.Change)), wording.Size(r.Evidence), wording.Round(r), a.text(wording.Terms(r.Terms))),
			wording.Join(Code(string(r.Decision)), "identity "+Code(wording.Abbreviate(r.Identity)), escape(wording.Total(r))))
	})
}
