package action

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

// maxInlineRecordBytes fits into a comment beside maxRemark.
const maxInlineRecordBytes = 16_000

// encodeInlineRecord returns the hidden copy of a finding for its inline comment, or "" if it is not in history or too large.
func encodeInlineRecord(history gate.History, findingID string) string {
	for _, e := range slices.Backward(history) {
		if objection, found := extractObjection(e, func(m gate.Mark) bool { return m.Finding.ID == findingID }); found {
			objection.Conclusion = nil
			if record, err := ledger.EncodeEntries([]gate.Entry{objection}); err == nil && len(record) <= maxInlineRecordBytes {
				return "\n" + record + "\n"
			}
			break
		}
	}
	return ""
}

// decodeThreads returns an unverified entry for each finding of the open threads.
func decodeThreads(threads []thread) (history gate.History) {
	for _, t := range threads {
		if t.closed {
			continue
		}
		recorded := ledger.DecodeEntries(t.text)
		for i, id := range t.keys {
			if strings.HasPrefix(id, gate.Preflight) {
				continue
			}
			entry, found := gate.Entry{}, false
			if len(recorded) > 0 {
				entry, found = extractObjection(recorded[0], func(m gate.Mark) bool { return m.Finding.ID == id })
			}
			if !found {
				entry = gate.Entry{ID: id, At: t.Created, Marks: []gate.Mark{{Finding: parseThreadText(t, i)}}}
			}
			entry.Unverified = true
			history = append(history, entry)
		}
	}
	return history
}

var bylinePattern = regexp.MustCompile("<sub>([^<]+) · `[0-9a-f]+`</sub>")

// parseThreadText returns the finding of t.keys[keyIndex] for a comment that has no record. Its issue is the comment's visible text.
func parseThreadText(t thread, keyIndex int) gate.Finding {
	f := gate.Finding{ID: t.keys[keyIndex], Severity: gate.Major, Status: gate.Open}
	text, _, _ := strings.Cut(t.text, "\n<!-- gtwy-gate ")
	if byline := bylinePattern.FindStringSubmatch(text); byline != nil {
		if names := strings.Split(byline[1], ", "); keyIndex < len(names) {
			f.Reviewers = []string{strings.ReplaceAll(html.UnescapeString(names[keyIndex]), `\`, "")}
		}
		text = strings.Replace(text, byline[0], "", 1)
	}
	if label, rest, found := strings.Cut(text, "** ·"); found {
		if severity, err := gate.ParseSeverity(label[strings.LastIndex(label, "*")+1:]); err == nil {
			f.Severity, text = severity, rest
		}
	}
	f.Issue = html.UnescapeString(strings.TrimSpace(text))
	return f
}
