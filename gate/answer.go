package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// Answer is a reviewer's reply to one prompt, as the gate understands it.
type Answer struct {
	Verdict   Verdict      `json:"verdict"`
	Inspected []string     `json:"inspected,omitempty"`
	Findings  []Finding    `json:"findings,omitempty"` // conditions included
	Notes     []string     `json:"notes,omitempty"`
	Summary   string       `json:"summary,omitempty"`
	Previous  []Resolution `json:"previous,omitempty"` // with a flaw, only those that keep a finding open
	Error     string       `json:"error,omitempty"`

	// Flaw says what was wrong with the form of the reply. With a flaw the
	// verdict is NoVerdict or ChangesRequired, and it is worth asking again.
	Flaw string `json:"flaw,omitempty"`
	// Objections are excerpts that reject in prose, YAML or malformed JSON, and so are not in Findings.
	Objections []string `json:"objections,omitempty"`
}

// Resolution is a reviewer's word on an earlier finding.
type Resolution struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// Expected is what an answer has to fit.
type Expected struct {
	Token   string   // the review token in the prompt
	Open    []string // ids of the earlier findings that it must mark
	Summary bool     // it answers one part of a change, so it must summarize that part

	// MinSeverity is the least severity that blocks. With the zero value every finding does.
	MinSeverity Severity
}

// ReadAnswer reads a reviewer's final message.
//
// An approval is read strictly: exactly one complete verdict object, last in the
// message, with the right token, no repeated key, something inspected, every
// open finding closed, and no error. Syntax errors that lose no text are
// repaired, and findings below want.MinSeverity become notes.
//
// A rejection is read leniently: a rejecting verdict, a condition or any other
// finding gives ChangesRequired, in JSON, YAML or prose, complete or truncated.
// Anything else is NoVerdict.
//
// If the reviewer's process did not end well, use [Answer.Interrupted].
func ReadAnswer(message string, want Expected) Answer {
	return parseMessage(message, want, scanResponse).buildAnswer(want)
}

// ReadCommentary reads a message that the reviewer wrote while it worked, as before a tool call.
// It returns a rejection with a flaw if the message explicitly objects, and otherwise NoVerdict.
func ReadCommentary(message string, want Expected) Answer {
	answer := parseMessage(message, want, scanStatements).buildAnswer(want)
	// Under a schema, some models format a progress note as a verdict object without findings.
	if !answer.namesFinding() && jsontext.Value(message).IsValid() {
		answer = Answer{}
	}
	return answer.Interrupted("it was not the final message")
}

func (p parsedMessage) buildAnswer(want Expected) Answer {
	answer := Answer{Objections: p.objections[:min(len(p.objections), maxObjections)]}
	rejected := len(p.objections) > 0
	for _, object := range slices.Concat(p.fragments, p.objects) {
		rejected = rejected || object.rejects()
		answer.Findings = append(answer.Findings, object.findings...)
		answer.uphold(object.resolutionsOf(want.Open))
	}
	last := p.last()
	answer.Inspected, answer.Notes, answer.Summary, answer.Error = last.inspected, last.notes, last.summary, last.err
	if answer.Flaw = cmp.Or(p.flaw(), last.flawAgainst(want)); answer.Flaw == "" {
		answer.Verdict = last.verdict
		if answer.Verdict != Blocked {
			upheld := answer.Previous
			answer.Previous = last.resolutionsOf(want.Open)
			if len(p.fragments) > 0 {
				answer.uphold(upheld)
			}
		}
	}
	if rejected {
		answer.Verdict = ChangesRequired
	}
	return answer
}

// Amend returns the answer that counts when a reviewer was asked the same
// prompt again. The second answer may repair a rejection, but never erases it.
func (a Answer) Amend(again Answer) Answer {
	switch {
	case a.Verdict != ChangesRequired:
		return again
	case again.Verdict != ChangesRequired:
		a.Summary = cmp.Or(a.Summary, again.Summary)
		return a
	}
	again.uphold(a.Previous)
	again.Findings = slices.Concat(again.Findings, findUnrepeated(a.Findings, again.Findings))
	again.Objections = slices.Concat(a.Objections, again.Objections)
	return again
}

// findUnrepeated returns the findings of earlier that later does not repeat. A finding of later repeats
// at most one: the one with its issue or a truncation of it, or else one on the same line.
func findUnrepeated(earlier, later []Finding) []Finding {
	earlier, later = slices.Clone(earlier), slices.Clone(later)
	for _, repeats := range []func(f, g Finding) bool{
		func(f, g Finding) bool {
			return strings.HasPrefix(g.Issue, f.Issue) && (f.Path == "" || f.Path == g.Path)
		},
		func(f, g Finding) bool { return f.Line > 0 && f.Path == g.Path && f.Line == g.Line },
	} {
		earlier = slices.DeleteFunc(earlier, func(f Finding) bool {
			index := slices.IndexFunc(later, func(g Finding) bool { return repeats(f, g) })
			if index >= 0 {
				later = slices.Delete(later, index, index+1)
			}
			return index >= 0
		})
	}
	return earlier
}

// Interrupted returns what is left of an answer whose process did not end well:
// a rejection, with that as its flaw, or else no verdict.
func (a Answer) Interrupted(cause string) Answer {
	if a.Verdict != ChangesRequired {
		return Answer{Flaw: cause}
	}
	resolutions := a.Previous
	a.Previous, a.Flaw = nil, cause
	a.uphold(resolutions)
	return a
}

// Grounded returns a with something to fix or rebut: a rejection that names no
// finding and upholds none gets one that quotes the reviewer's message.
func (a Answer) Grounded(message string) Answer {
	const maxEvidenceBytes = 16_000
	if a.Verdict == ChangesRequired && !a.namesFinding() {
		if len(message) > maxEvidenceBytes { // the objections may be in the part that is cut
			message = strings.Join(append(slices.Clip(a.Objections), message), "\n[…]\n")
		}
		a.Findings = []Finding{{
			Severity:       Major,
			Side:           Head,
			Issue:          "The reviewer required changes without naming a finding.",
			Evidence:       plain.Shorten(strings.TrimSpace(message), maxEvidenceBytes),
			RequiredAction: "Act on the reviewer's message, or rebut this finding.",
		}}
	}
	return a
}

func (a Answer) namesFinding() bool {
	return len(a.Findings) > 0 || slices.ContainsFunc(a.Previous, Resolution.upholds)
}

// uphold takes over those resolutions that keep a finding open.
func (a *Answer) uphold(resolutions []Resolution) {
	for _, r := range resolutions {
		if r.upholds() {
			others := slices.DeleteFunc(slices.Clone(a.Previous), func(other Resolution) bool { return other.ID == r.ID })
			a.Previous = slices.Concat(others, []Resolution{r})
		}
	}
}

func (r Resolution) upholds() bool { return r.Status == Open }

// rejects counts an open status under any id if findings await one, since the id may be mistyped.
func (o verdictObject) rejects() bool {
	return o.saysChangesRequired || len(o.findings) > 0 || (len(o.expected.Open) > 0 && slices.ContainsFunc(o.previous, Resolution.upholds))
}

// resolutionsOf drops what the reviewer said of findings that it was not asked about.
func (o verdictObject) resolutionsOf(open []string) []Resolution {
	return slices.DeleteFunc(slices.Clone(o.previous), func(r Resolution) bool { return !slices.Contains(open, r.ID) })
}

func (o verdictObject) flawAgainst(want Expected) string {
	switch {
	case o.flaw != "":
		return o.flaw
	case o.verdict == Blocked && len(o.findings) == 0:
		return "" // it approves nothing and closes nothing, so its form doesn't matter
	case want.Token == "" || o.token != want.Token:
		return `"review_token" is not the review token of this prompt`
	case o.verdict == Approved && o.err != "":
		return "it approves and also reports an error: " + o.err
	case o.verdict == Approved && len(o.inspected) == 0:
		return `"inspected" is empty`
	case o.verdict == Approved && (!o.keys["findings"] || !o.keys["conditions"]):
		return `"findings" and "conditions" must both be there`
	case want.Summary && o.summary == "":
		return `"summary" is empty`
	}
	marks := map[string]int{}
	for _, r := range o.previous {
		marks[r.ID]++
		if r.upholds() && o.verdict == Approved && !slices.Contains(want.Open, r.ID) {
			return fmt.Sprintf("it approves and leaves %q open, which is not an earlier finding", r.ID)
		}
	}
	for _, id := range want.Open {
		if marks[id] != 1 {
			return fmt.Sprintf(`"previous" must mark finding %s exactly once`, id)
		}
	}
	if o.verdict == ChangesRequired && len(o.findings) == 0 && !slices.ContainsFunc(o.resolutionsOf(want.Open), Resolution.upholds) {
		return "it requires changes and names no finding"
	}
	return ""
}
