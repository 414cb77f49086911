package gate

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// tolerant lets a faulty object be read at all, so that a rejection in it is not lost.
var tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// maxNestingDepth is how many levels of unknown keys are searched for a rejection. Each level reads its bytes again.
const maxNestingDepth = 4

// verdictObject is what could be salvaged from one JSON object, and the first thing wrong with it.
type verdictObject struct {
	expected         Expected
	dropsSuggestions bool // the JSON was repaired, which loses backslashes

	keys                map[string]bool // by normalizeKey
	verdict             Verdict
	saysChangesRequired bool   // under any of its verdict keys
	decision            string // the value of that synonym of "verdict"
	token, summary, err string
	inspected, notes    []string
	findings            []Finding // conditions included
	previous            []Resolution
	flaw                string
}

// readVerdictObject goes key by key, so that one bad or repeated value doesn't take the others with it.
func readVerdictObject(span objectSpan, expected Expected) verdictObject {
	o := verdictObject{expected: expected, dropsSuggestions: span.repaired, keys: map[string]bool{}}
	if !span.value.IsValid(jsontext.AllowInvalidUTF8(true)) {
		o.flag("a key is repeated")
	}
	for key, value := range iterateMembers(span.value) {
		if o.keys[key] {
			o.flag("a key is repeated")
		}
		o.keys[key] = true
		o.readMember(key, value)
	}
	if isFinding(span.value) {
		o.findings = append(o.findings, o.readFinding(span.value))
	}
	if !o.saysChangesRequired {
		o.moveLesserFindingsToNotes()
	}
	return o
}

func (o *verdictObject) flag(flaw string) { o.flaw = cmp.Or(o.flaw, flaw) }

func (o verdictObject) isResponse() bool {
	return o.keys["verdict"] || o.keys["reviewtoken"] || o.keys["inspected"]
}

// isResponseKey reports whether a normalized key belongs to a response or to one of its findings.
func isResponseKey(key string) bool {
	return slices.Contains([]string{"inspected", "findings", "conditions", "previous", "notes", "summary", "reviewtoken", "verdict", "severity", "issue"}, key)
}

func (o *verdictObject) readMember(key string, value jsontext.Value) {
	switch key {
	case "verdict":
		o.verdict = Verdict(decodeText(value))
		if !slices.Contains([]Verdict{Approved, ChangesRequired, Blocked}, o.verdict) {
			o.flag(fmt.Sprintf("%q is not a verdict", o.verdict))
		}
		o.readObjection(key, value, 0)
	case "decision":
		o.decision = decodeText(value)
		o.readObjection(key, value, 0)
	case "reviewtoken":
		o.token = strings.ToLower(decodeText(value))
	case "summary":
		o.summary = strings.Join(o.readRemarks(value), "\n")
	case "error":
		o.err = strings.Join(slices.DeleteFunc(decodeTexts(value), isPlaceholder), "; ")
	case "inspected":
		o.inspected = slices.DeleteFunc(decodeTexts(value), isPlaceholder)
	case "notes":
		o.notes = append(o.notes, slices.DeleteFunc(o.readRemarks(value), isPlaceholder)...)
	default:
		o.readObjection(key, value, 0)
	}
}

// readRemarks returns the texts of "notes" or "summary". An entry with a known severity is a finding wherever it stands.
func (o *verdictObject) readRemarks(value jsontext.Value) (texts []string) {
	for _, entry := range decodeList(value) {
		if hasKnownSeverity(entry) {
			o.findings = append(o.findings, o.readFinding(entry))
		} else {
			texts = append(texts, decodeTexts(entry)...)
		}
	}
	return texts
}

// readObjection reads a member that can reject, under the schema's key or a synonym, at any depth up to maxNestingDepth.
func (o *verdictObject) readObjection(key string, value jsontext.Value, depth int) {
	switch key {
	case "verdict", "decision", "recommendation":
		o.saysChangesRequired = o.saysChangesRequired || slices.ContainsFunc(decodeTexts(value), isRejectingVerdict)
	case "status", "result", "outcome":
		o.saysChangesRequired = o.saysChangesRequired || strings.EqualFold(decodeText(value), string(ChangesRequired))
	case "approved", "approve":
		o.saysChangesRequired = o.saysChangesRequired || value.Kind() == 'f'
	case "previous":
		o.readResolutions(value, depth)
		return
	case "conditions", "condition":
		for _, entry := range decodeEntries(value) {
			o.findings = append(o.findings, Finding{
				Severity: o.expected.defaultSeverity(), Side: Head, Issue: "Approval depends on a condition: " + decodeText(entry),
				RequiredAction: "Meet the condition, or rebut it with evidence that it already holds.",
			})
		}
		return
	case "findings", "finding", "issues", "problems", "defects", "blockers", "blockingissues", "requiredchanges":
		for _, entry := range decodeEntries(value) {
			o.findings = append(o.findings, o.readFinding(entry))
		}
		return
	}
	if depth == maxNestingDepth || (value.Kind() != '{' && value.Kind() != '[') {
		return
	}
	for _, entry := range decodeList(value) {
		if isFinding(entry) {
			o.findings = append(o.findings, o.readFinding(entry))
			continue
		}
		for nestedKey, nested := range iterateMembers(entry) {
			o.readObjection(nestedKey, nested, depth+1)
		}
	}
}

// readResolutions reads a list of resolutions, or an object that maps ids to statuses. A nested one closes nothing.
func (o *verdictObject) readResolutions(value jsontext.Value, depth int) {
	add := func(r Resolution) {
		status, known := parseStatus(string(r.Status))
		if !known {
			o.flag(fmt.Sprintf(`unknown status %q: expected "fixed", "withdrawn" or "open"`, r.Status))
		}
		if r.Status = status; depth == 0 || r.upholds() {
			o.previous = append(o.previous, r)
		}
	}
	for _, entry := range decodeEntries(value) {
		var resolution Resolution
		var statuses []Status
		for key, member := range iterateMembers(entry) {
			switch text := decodeText(member); {
			case key == "id":
				resolution.ID = text
			case key == "reason":
				resolution.Reason = text
			case key == "status":
				statuses = append(statuses, Status(text))
			case slices.Contains(o.expected.Open, key):
				add(Resolution{ID: key, Status: Status(text)})
			}
		}
		if entry.Kind() != '{' || (resolution.ID != "" && len(statuses) == 0) {
			o.flag(`an entry of "previous" has no "status"`)
		}
		for _, resolution.Status = range statuses {
			add(resolution)
		}
	}
}

func (o *verdictObject) moveLesserFindingsToNotes() {
	o.findings = slices.DeleteFunc(o.findings, func(f Finding) bool {
		if o.expected.blocks(f.Severity) {
			return false
		}
		o.notes = append(o.notes, formatNote(f))
		return true
	})
}

// iterateMembers yields an object's members, repeated ones included, with normalized keys. Any other value has none.
func iterateMembers(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if object.Kind() != '{' {
			return
		}
		decoder := jsontext.NewDecoder(bytes.NewBuffer(object), tolerant)
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() == '"' {
			var key string
			var value jsontext.Value
			if err = json.UnmarshalDecode(decoder, &key); err == nil {
				value, err = decoder.ReadValue()
			}
			if err == nil && !yield(normalizeKey(key), value) {
				return
			}
		}
	}
}

// normalizeKey makes "review_token", "reviewToken" and "Review Token" equal.
func normalizeKey(key string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// decodeText returns a string's text, "" for null, or any other value as it was written.
func decodeText(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text, tolerant) != nil {
		text = string(value)
	}
	return strings.TrimSpace(text)
}

// decodeList returns an array's elements, or any other value as the only element.
func decodeList(value jsontext.Value) []jsontext.Value {
	var elements []jsontext.Value
	if value.Kind() != '[' || json.Unmarshal(value, &elements, tolerant) != nil {
		return []jsontext.Value{value}
	}
	return elements
}

func decodeTexts(value jsontext.Value) (texts []string) {
	for _, element := range decodeList(value) {
		if text := decodeText(element); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// decodeEntries is decodeList without placeholders such as "None".
func decodeEntries(value jsontext.Value) []jsontext.Value {
	return slices.DeleteFunc(decodeList(value), func(entry jsontext.Value) bool { return isPlaceholder(decodeText(entry)) })
}
