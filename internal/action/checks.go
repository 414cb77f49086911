package action

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// postChecks posts a check run for each reviewer and one for the decision. None has the
// status's own name: a check run of that name would have to pass too, and GitHub may never count it.
func (p *pullRun) postChecks(ctx context.Context, o outcome, unplaced []gate.Finding) error {
	var checks []github.Check
	if o.result != nil && o.override == nil {
		for _, review := range o.result.Reviewers {
			checks = append(checks, reviewerCheck(*o.result, review))
		}
	}
	summary := o.markdown(github.MaxCheckText, "[the job's summary and log]("+p.url+")")
	check := github.Check{Name: "decision", Conclusion: "failure", Title: plain.Line(p.redact(o.title)), Summary: p.redact(summary)}
	switch {
	case o.override != nil:
		check.Conclusion = "neutral"
	case o.decision.passes():
		check.Conclusion = "success"
	}
	for _, f := range unplaced {
		if _, changed := p.hunks[f.Path]; changed && f.Side != gate.Base && len(check.Annotations) < github.MaxAnnotations {
			level := strings.Replace(p.level(), "error", "failure", 1)
			check.Annotations = append(check.Annotations, github.Annotation{Path: f.Path, Line: f.Line, EndLine: f.EndLine, Level: level, Title: label(f), Message: message(f)})
		}
	}
	for _, check := range append(checks, check) {
		check.Name, check.URL = p.target.name+": "+check.Name, p.url
		if p.advisory && check.Conclusion == "failure" {
			check.Conclusion = "neutral"
		}
		if err := p.client.PostCheck(ctx, p.pull.Head, check); err != nil {
			return err
		}
	}
	return nil
}

func reviewerCheck(result gate.Result, review gate.Review) github.Check {
	const share = github.MaxCheckText / 8
	own := slices.DeleteFunc(slices.Clone(result.Findings), func(f gate.Finding) bool { return !slices.Contains(f.Reviewers, review.Name) })
	result.Reviewers = []gate.Review{review}
	findings, _ := markdown.Findings(own, 5*share)
	check := github.Check{
		Name: review.Name, Conclusion: "failure", Title: wording.Verdict(review),
		Summary: markdown.Join(markdown.Reviewers(result, share), findings, markdown.Notes(result, share)),
	}
	if wording.Standing(review) == gate.Approved {
		check.Conclusion = "success"
	}
	return check
}

// annotateFindings needs no token. The runner shows ten annotations of a level, and the decision takes one.
func (p *pullRun) annotateFindings(findings []gate.Finding) {
	for _, f := range findings[:min(len(findings), 9)] {
		properties := githubactions.CommandProperties{"title": label(f)}
		if f.Path != "" {
			properties["file"] = f.Path
		}
		if f.Line > 0 && f.Side != gate.Base {
			properties["line"], properties["endLine"] = strconv.Itoa(f.Line), strconv.Itoa(f.LastLine())
		}
		p.annotate(p.level(), message(f), properties)
	}
}

func label(f gate.Finding) string {
	return plain.Line(wording.Join(string(f.Severity), strings.Join(f.Reviewers, ", "), f.ID))
}

func message(f gate.Finding) string {
	return plain.Text(strings.TrimSpace(f.Issue + "\n\n" + f.RequiredAction))
}
