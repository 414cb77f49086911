package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

const (
	maxSourceLine = 300 // bytes
	maxBrief      = 400 // bytes for a finding on one line
)

// Finding renders one finding in at most limit bytes. What is wrong and what to do stay in sight, and the grounds are folded.
func Finding(f gate.Finding, limit int) string {
	return within(limit, func(a allowance) string {
		grounds := Join(a.source(f), a.prose("**Evidence:**", f.Evidence), a.suggestion(f.Suggestion, false))
		title := "Evidence"
		if f.Suggestion != "" {
			title += " and suggestion"
		}
		return Join("#### "+wording.Join(severity(f), a.place(f))+" &nbsp;"+a.byline(f), a.prose("", f.Issue),
			a.prose("**Required:**", f.RequiredAction), a.dispute(f), folded(title, grounds))
	})
}

// Comment renders a finding for a comment on its own lines, in at most limit
// bytes. Set applicable only if the comment spans exactly those lines in the
// head commit: the suggestion can then be committed with one click.
func Comment(f gate.Finding, applicable bool, limit int) string {
	return within(limit, func(a allowance) string {
		return Join(a.prose(severity(f)+" ·", f.Issue), a.argument(f, applicable), a.byline(f))
	})
}

// Findings renders the findings in at most limit bytes: in full as far as that
// leaves a line for each of the rest, and counting those that get not even that.
// The first whole of them are complete; the caller owes the others a place elsewhere.
func Findings(findings []gate.Finding, limit int) (section string, whole int) {
	if len(findings) == 0 {
		return "", 0
	}
	const frame = 200 // for the headings and the count
	briefs, needed := make([]string, len(findings)), frame
	for i, f := range findings {
		briefs[i] = within(maxBrief, func(a allowance) string { return "- " + a.brief(severity(f), f) + "\n" })
		needed += len(briefs[i])
	}
	sections, used := []string{"### Findings"}, frame
	for i, f := range findings {
		full := Finding(f, Unlimited)
		// The gravest findings get a third of the room even when the list is long.
		if needed += len(full) + 1 - len(briefs[i]); needed > limit && used+len(full) > limit/3 {
			break
		}
		sections, used, whole = append(sections, full), used+len(full)+1, whole+1
	}
	var list strings.Builder
	for i, brief := range briefs[whole:] {
		if used+list.Len()+len(brief) > limit {
			fmt.Fprintf(&list, "- and %d more\n", len(findings)-whole-i)
			break
		}
		list.WriteString(brief)
	}
	if list.Len() > 0 {
		sections = append(sections, "#### In brief, for lack of room", list.String())
	}
	if section = Join(sections...); len(section) > limit {
		return "", 0
	}
	return section, whole
}

// Closed lists, folded, the earlier findings that were fixed or withdrawn.
func Closed(r gate.Result, limit int) string {
	return within(limit, func(a allowance) string {
		return folded(wording.Count(len(r.Closed), "finding")+" closed", bullets(a, r.Closed, func(f gate.Finding) string {
			return strings.TrimSuffix(a.brief("**"+Text(string(f.Status))+"**", f)+"<br>"+a.text(f.Reason), "<br>")
		}))
	})
}

func severity(f gate.Finding) string {
	switch f.Severity {
	case gate.Blocker:
		return "🔴 **Blocker**"
	case gate.Minor:
		return "🟡 **Minor**"
	default:
		return "🟠 **Major**"
	}
}

func (a allowance) place(f gate.Finding) string {
	return cmp.Or(a.code(wording.Place(f)), "the whole change")
}

func (a allowance) brief(label string, f gate.Finding) string {
	return wording.Join(label, a.place(f), Code(f.ID), a.text(strings.Join(strings.Fields(f.Issue), " ")))
}

func (a allowance) source(f gate.Finding) string {
	if len(f.Source) == 0 {
		return ""
	}
	var lines strings.Builder
	digits := len(fmt.Sprint(f.Source[len(f.Source)-1].Number))
	for _, line := range f.Source {
		mark := " "
		if f.Line <= line.Number && line.Number <= f.LastLine() {
			mark = ">"
		}
		text := allowance(maxSourceLine).shorten(strings.TrimRight(line.Text, "\r\n"))
		fmt.Fprintf(&lines, "%s %*d | %s\n", mark, digits, line.Number, text)
	}
	return Fence("", plain.Shorten(lines.String(), int(a)))
}

func (a allowance) byline(f gate.Finding) string {
	return "<sub>" + wording.Join(a.text(strings.Join(f.Reviewers, ", ")), Code(f.ID)) + "</sub>"
}

func (a allowance) argument(f gate.Finding, applicable bool) string {
	return Join(a.prose("**Evidence:**", f.Evidence), a.prose("**Required:**", f.RequiredAction), a.suggestion(f.Suggestion, applicable), a.dispute(f))
}

func (a allowance) dispute(f gate.Finding) string {
	var sections []string
	for _, rebuttal := range f.Rebuttals {
		sections = append(sections, a.prose("**Rebuttal by "+cmp.Or(a.text(rebuttal.Author), "the author")+":**", rebuttal.Text))
	}
	return Join(append(sections, a.prose("**Still open:**", f.Reason))...)
}

func (a allowance) suggestion(code string, applicable bool) string {
	shown := a.shorten(code)
	switch {
	case code == "":
		return ""
	case applicable && neutral(shown) == strings.ReplaceAll(code, "\r\n", "\n"): // never offer to commit what was altered for display
		return Fence("suggestion", code)
	default:
		return Join("**Suggestion:**", Fence("", shown))
	}
}
