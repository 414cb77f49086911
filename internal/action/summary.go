package action

import (
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

const rebutCommand = commandPrefix + " rebut"

// markdown renders the outcome in at most limit bytes. Elsewhere is where to find what doesn't fit.
func (o outcome) markdown(limit int, elsewhere string) string {
	if o.result == nil {
		return o.heading()
	}
	result, limit := *o.result, limit-len(elsewhere)-200
	var page string
	var whole int
	if o.detail == "" {
		page, whole = markdown.Report(result, rebutCommand, limit-len(o.nextStep()))
		page = markdown.Join(page, o.nextStep())
	} else {
		page = markdown.Join(o.heading(), markdown.Reviewers(result, limit/8))
		var findings string
		findings, whole = markdown.Findings(result.Findings, limit-len(page))
		page = markdown.Join(page, findings)
	}
	if cut := len(result.Findings) - whole; cut > 0 {
		page = markdown.Join(page, fmt.Sprintf("There is no room here for the full text of %s. It is in %s.", wording.Count(cut, "finding"), elsewhere))
	}
	return page
}

func (o outcome) heading() string {
	const maxDetail = 1500 // escaping can make it several times as long
	icon := map[decision]string{approved: "✅", noChanges: "✅", changesRequired: "❌", overridden: "⚠️", notReviewed: "⏸️", blocked: "⛔", failed: "⛔"}[o.decision]
	title, cause, _ := strings.Cut(o.title, ": ")
	detail := markdown.Text(plain.Shorten(o.detail, maxDetail))
	switch {
	case o.decision == failed && !o.cancelled:
		detail = markdown.Fence("", plain.Shorten(o.detail, maxDetail))
	case o.override != nil: // its detail has the whole reason
	case cause != "":
		detail = markdown.Text(strings.ToUpper(cause[:1])+strings.TrimSuffix(cause[1:], ".")+".") + "<br>" + detail
	}
	return markdown.Join(strings.TrimSpace("## "+icon)+" gtwy-gate: "+markdown.Text(title), detail, o.nextStep())
}

func (o outcome) nextStep() string {
	switch {
	case o.command == "":
		return ""
	case o.decision == failed:
		return markdown.Join("If this can't be put right first, a repository admin can let the commit through:", markdown.Fence("", o.command))
	case o.detail == "":
		return markdown.Join("This run had no access to the repository's secrets. For one that has, someone with write permission comments:", markdown.Fence("", o.command))
	default:
		return markdown.Fence("", o.command)
	}
}
