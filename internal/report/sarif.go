package report

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

func newSARIF(r gate.Result) sarifLog {
	run := sarifRun{Invocations: []sarifInvocation{newInvocation(r)}}
	run.Tool.Driver = sarifDriver{Name: "gtwy-gate", Version: version.String()}
	for _, severity := range []gate.Severity{gate.Blocker, gate.Major, gate.Minor} {
		description := sarifMessage{"A reviewer's " + string(severity) + " finding, which must be closed before merging."}
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{string(severity), description, description, description})
	}
	for _, f := range r.Findings {
		run.Results = append(run.Results, newSARIFResult(f, r.Evidence))
	}
	run.Properties.Decision, run.Properties.Identity = r.Decision, r.Identity
	return sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}
}

// newInvocation is successful only if the results tell the whole story: an
// empty list from a review that was blocked or partial must not read as clean.
func newInvocation(r gate.Result) sarifInvocation {
	invocation := sarifInvocation{ExitCode: r.Decision.ExitCode()}
	invocation.Successful = r.Decision == gate.DecisionApproved || r.Decision == gate.DecisionChangesRequired && len(r.Findings) > 0
	notify := func(level, text string) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{level, newMessage(text)})
	}
	if !invocation.Successful {
		notify("error", wording.Grounds(r))
	}
	for _, review := range r.Reviewers {
		if review.Error != "" || wording.Standing(review) == gate.Blocked {
			invocation.Successful = false
			notify("error", review.Name+": "+cmp.Or(review.Error, wording.Verdict(review)))
		}
	}
	for _, sentence := range r.LeftOut {
		notify("warning", "Left out: "+sentence)
	}
	for _, file := range wording.Hidden(r.Evidence) {
		notify("note", "Not shown to the reviewers: "+wording.Join(file.Path, wording.Caveat(file)))
	}
	for _, sentence := range r.Notices {
		notify("note", sentence)
	}
	return invocation
}

func newSARIFResult(f gate.Finding, evidence gate.Evidence) sarifResult {
	result := sarifResult{RuleID: string(f.Severity), Level: "error"} // every finding blocks
	result.Fingerprints.Finding, result.Properties.Reviewers = f.ID, f.Reviewers

	// GitHub takes no result without a file and a line, and lines count in the final tree.
	file, region, text := f.Path, sarifRegion{f.Line, f.LastLine()}, explain(f)
	if file == "" && len(evidence.Files) > 0 {
		file = evidence.Files[0].Path
	}
	exact := f.Path != "" && f.Line > 0 && f.Side != gate.Base
	if !exact {
		region, text = sarifRegion{1, 1}, "About "+cmp.Or(wording.Place(f), "the whole change")+": "+text
	}
	result.Message = newMessage(text)
	if file == "" {
		return result
	}
	artifact := sarifArtifact{URI: strings.ReplaceAll((&url.URL{Path: strings.TrimLeft(secret.Redact(file), "/")}).EscapedPath(), ":", "%3A"), Base: "%SRCROOT%"}
	result.Locations = []sarifLocation{{sarifPlace{artifact, region}}}
	if exact && f.Suggestion != "" && inert(f.Suggestion) == f.Suggestion {
		// A region of whole lines stops short of the last line's ending.
		replacement := sarifReplacement{region, sarifMessage{strings.TrimRight(f.Suggestion, "\r\n")}}
		result.Fixes = []sarifFix{{[]sarifChange{{artifact, []sarifReplacement{replacement}}}}}
	}
	return result
}

func explain(f gate.Finding) string {
	text := f.Issue
	if f.Evidence != "" {
		text += "\n\nEvidence: " + f.Evidence
	}
	if f.RequiredAction != "" {
		text += "\n\nRequired: " + f.RequiredAction
	}
	return text
}

// newMessage undoes what SARIF would take for a link or a placeholder. Outside a link, a backslash escapes nothing.
func newMessage(text string) sarifMessage {
	return sarifMessage{strings.NewReplacer("](", "] (", "{", "{{", "}", "}}").Replace(inert(text))}
}
