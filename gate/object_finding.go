package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// issueKeys are the normalized keys under which models describe a finding, in order of preference.
var issueKeys = []string{"issue", "description", "problem", "message", "title", "summary", "comment", "text"}

// isFinding reports whether value is a finding outside a list of findings.
func isFinding(value jsontext.Value) bool {
	var hasSeverity, hasIssue bool
	for key := range iterateMembers(value) {
		if key == "verdict" || key == "findings" {
			return false
		}
		hasSeverity = hasSeverity || key == "severity" || key == "requiredaction"
		hasIssue = hasIssue || slices.Contains(issueKeys, key)
	}
	return hasSeverity && hasIssue
}

func hasKnownSeverity(value jsontext.Value) bool {
	for key, member := range iterateMembers(value) {
		if key != "severity" {
			continue
		}
		if _, known := lookupSeverity(normalizeWords(decodeText(member))); known {
			return true
		}
	}
	return false
}

// readFinding decodes each member separately, so that one of the wrong type does not lose the others.
func (o *verdictObject) readFinding(entry jsontext.Value) Finding {
	members := map[string]string{}
	f := Finding{Side: Head}
	for key, value := range iterateMembers(entry) {
		members[key] = cmp.Or(members[key], decodeText(value))
		switch {
		case key == "severity": // of repeated ones, the most severe
			if severity := o.expected.parseSeverity(decodeText(value)); f.Severity == "" || severity.Compare(f.Severity) < 0 {
				f.Severity = severity
			}
		case key == "suggestion" && value.Kind() == '"' && !o.dropsSuggestions:
			unquoted, _ := jsontext.AppendUnquote(nil, value) // invalid UTF-8 is replaced
			f.Suggestion = string(unquoted)
		}
	}
	f.Severity = cmp.Or(f.Severity, o.expected.defaultSeverity())
	for _, key := range issueKeys {
		f.Issue = cmp.Or(f.Issue, members[key])
	}
	if f.Issue == "" {
		o.flag("a finding does not have the form asked for")
		f.Issue = decodeText(entry)
	}
	f.Path, f.Evidence, f.RequiredAction = cmp.Or(members["path"], members["file"]), members["evidence"], members["requiredaction"]
	if side := strings.ToLower(members["side"]); side == string(Base) || side == "left" {
		f.Side = Base
	}
	first, last, isRange := parseLineRange(cmp.Or(members["line"], members["lines"], members["startline"]))
	_, end, _ := parseLineRange(members["endline"])
	if f.Line = first; first > 0 && max(last, end) > first {
		f.EndLine = max(last, end)
	}
	if !isRange {
		f.Suggestion = "" // the lines that it replaces are unknown
	}
	return f
}

var (
	lineRangePattern  = compileLazily(`(?i)^(?:lines? ?|L)?(\d+)(?:\.0)?(?: ?(?:-|–|\.\.|to) ?L?(\d+))?$`)
	lineNumberPattern = compileLazily(`^[^\d-]*(\d+)`)
)

// parseLineRange reads "31", "30-31" or "L30-L31". For other text isRange is false, and first is its first number or 0.
func parseLineRange(text string) (first, last int, isRange bool) {
	parse := func(digits string) int {
		number, err := strconv.ParseInt(digits, 10, 32)
		if err != nil {
			return 0
		}
		return int(number)
	}
	if match := lineRangePattern().FindStringSubmatch(text); match != nil {
		return parse(match[1]), max(parse(match[1]), parse(match[2])), true
	}
	if match := lineNumberPattern().FindStringSubmatch(text); match != nil {
		first = parse(match[1])
	}
	return first, first, false
}

// formatNote renders a finding below the minimum severity as a note.
func formatNote(f Finding) string {
	location := f.Path
	if f.Line > 0 {
		location = fmt.Sprintf("%s:%d", f.Path, f.Line)
	}
	text := strings.TrimSpace(f.Issue + " " + f.RequiredAction)
	if f.Path == "" {
		return fmt.Sprintf("%s: %s", f.Severity, text)
	}
	return fmt.Sprintf("%s at %s: %s", f.Severity, location, text)
}
