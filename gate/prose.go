package gate

import (
	"strings"
	"unicode"
)

// scanLevel selects the patterns that count as an objection in text that is not valid JSON.
// Each level includes those before it.
type scanLevel int

const (
	scanFields     scanLevel = iota // labelled values, as in YAML or malformed JSON
	scanStatements                  // explicit statements, in the reasoning before a verdict object or a tool call
	scanResponse                    // any objection, in a message that has no verdict object
	scanTrailer                     // also instructions and provisos, after the verdict object
)

// segment is a sentence, a table cell or a member of an object.
type segment struct {
	start, end int
	words      string // normalized, without a list marker
	isListItem bool
	newlines   int // between the previous segment and this one
}

var (
	segmentSeparatorPattern = compileLazily(`[\n|{}]|\pL[.!?;]+[*"]*\s|,\s*["'][\w ]+["']\s*:`)
	fenceLinePattern        = compileLazily(`^\s*(?:\x60{3,}|~{3,})(?i:json[5c]?|ya?ml|xml|text|markdown|md)\s*$`)
)

func splitSegments(text string) (segments []segment) {
	wordsEnd := 0
	add := func(start, end int) {
		words := normalizeWords(text[start:end])
		trimmed := strings.TrimLeftFunc(words, func(r rune) bool { return !unicode.IsLetter(r) && r != '[' && r != maskByte })
		if trimmed == "" && strings.Trim(words, "0()") == "" {
			trimmed = words // a count of zero
		}
		if trimmed != "" && !fenceLinePattern().MatchString(text[start:end]) {
			marker := strings.TrimSpace(text[start:end])[0]
			segments = append(segments, segment{start, end, trimmed, strings.IndexByte("-*+123456789", marker) >= 0, strings.Count(text[wordsEnd:start], "\n")})
			wordsEnd = start + len(strings.TrimRight(text[start:end], "\n"))
		}
	}
	start := 0
	for _, match := range segmentSeparatorPattern().FindAllStringIndex(text, -1) {
		end, next := match[1], match[1]
		if match[1]-match[0] == 1 || text[match[0]] == ',' {
			end, next = match[0], match[0]+1
		}
		add(start, end)
		start = next
	}
	add(start, len(text))
	return segments
}

// Limits of the excerpts that findObjections returns.
const (
	maxObjections       = 8
	excerptContextBytes = 300
)

// findObjections returns an excerpt around each rejection, condition and blocking finding in text.
func findObjections(text string, level scanLevel, expected Expected) (excerpts []string) {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return nil
	}
	segments := splitSegments(text)
	scanner := proseScanner{text: text, segments: segments, level: level, expected: expected}
	for _, s := range segments {
		scanner.approves = scanner.approves || approvalPattern().MatchString(s.words)
	}
	excerptEnd := 0
	addExcerpt := func(s segment) {
		if len(excerpts) == 0 || s.end > excerptEnd {
			start := max(excerptEnd, s.start-excerptContextBytes)
			excerptEnd = min(len(text), s.start+3*excerptContextBytes)
			excerpts = append(excerpts, strings.TrimSpace(strings.ToValidUTF8(text[min(start, excerptEnd):excerptEnd], "")))
		}
	}
	for i, s := range segments {
		scanner.trackList(i)
		if len(excerpts) < maxObjections && (scanner.readField(i) || scanner.isObjection(s)) {
			addExcerpt(s)
		}
	}
	for _, match := range conditionListPattern().FindAllStringSubmatchIndex(text, -1) {
		if len(excerpts) == 0 && !isPlaceholder(text[match[2]:match[3]]) {
			addExcerpt(segment{start: match[0], end: match[1]})
		}
	}
	if len(excerpts) == 0 && scanner.hasUnratedFinding() {
		addExcerpt(*scanner.findingList)
	}
	return excerpts
}

// proseScanner holds what the segments of one text mean for each other.
type proseScanner struct {
	text     string
	segments []segment
	level    scanLevel
	expected Expected

	approves     bool // the text approves, so "changes required" inside a sentence describes the code
	inClosedList bool // the current segment is in a list of earlier findings

	findingList             *segment // the label of a list of findings that is not empty
	hasItems                bool     // that list has items, with or without an "issue" label
	issueCount, lesserCount int      // of "issue" labels, and of severities below the minimum
}

func (p *proseScanner) hasUnratedFinding() bool {
	return p.findingList != nil && (p.issueCount > p.lesserCount || (p.hasItems && p.lesserCount == 0))
}

var (
	fieldPattern         = compileLazily(`^\[([a-z ]+)\]:? ?(.*)$|^([a-z][a-z ]{0,30}?)(?: #?\d+)?(?: \(([^)]*)\))? ?(?:([:=>]|[-–—] |—)(.*))?$`)
	verdictLabelPattern  = compileLazily(`^(?:(?:my|our|the|final|overall|review) )*(?:verdict|decision|recommendation|conclusion)$`)
	severityLabelPattern = compileLazily(`^(blocker|blocking|critical|major|high|minor|low|nit)s?(?: severity)?( (?:issue|finding|defect|bug|problem)s?)?$`)
	emptyValuePattern    = compileLazily(`^[\[( ]*(?:\]|(?:i (?:did not|didnt|do not|dont) (?:find|see) any|not found)\b|` +
		`(?:there (?:are|is|were) |i (?:found|have|see) )?(?:` + placeholders + `|no \w+ (?:issues|problems|concerns))` + placeholderSuffixes +
		`(?:$| ?[.,;:!(\]—–-]| (?:in th|that i|here|detected|at this|remain)))`)
	// "Conclusion: failed writes are rolled back" is no verdict.
	rejectingConclusionPattern = compileLazily(`^\W*(?:(?:` + changeRequests + `)\b|(?:` + rejectingVerdicts + `)(?:$| ?[^\w ]| (?:this|it|the change|until|because)\b))`)
	// Matched against the raw text, where damaged punctuation can hide the label from fieldPattern.
	conditionListPattern = compileLazily(`"conditions[^\w\[]{0,6}\[[\s:"\[]*"([^"\]]+)`)
	exceptionPattern     = compileLazily(`\b(?:but|except|provided|unless|other than|apart from|as long as|none of)\b`)
	changeRequestPattern = compileLazily(`^\W*(?:` + changeRequests + `)\b`)
	// A severity inside a segment is a label if it is next to a source location or follows "severity:".
	inlineSeverityPattern = compileLazily(sourceLocation + `\W+` + severityWord + `(?:[)\]:]| [-–—]|$)|^` + severityWord + `\W+(?:at |in )?\S*` + sourceLocation +
		`|[(\[,–—-] ?severity ?[:=] ?` + severityWord + `\b`)
	bracketedSeverityPattern = compileLazily(`[(\[]` + severityWord + `(?: severity)?[)\]]|[-–—] ` + severityWord + ` [-–—]`)
)

const (
	sourceLocation = `(?:\.\w+:|\bline )\d[\d:-]*`
	severityWord   = `(blocker|critical|major|high|minor|low|nit)`
)

func isEmptyValue(words string) bool {
	return isPlaceholder(strings.Trim(words, "[],. ")) || (emptyValuePattern().MatchString(words) && !exceptionPattern().MatchString(words))
}

// readField reports whether the segment at index is a label whose value rejects.
// The value follows the label, or is the next segment.
func (p *proseScanner) readField(index int) bool {
	s, next := p.segments[index], segment{}
	if index+1 < len(p.segments) {
		next = p.segments[index+1]
	}
	if severity, found := p.findInlineSeverity(s.words); found {
		return p.rateFinding(severity, index)
	}
	match := fieldPattern().FindStringSubmatch(s.words)
	if match == nil {
		return false
	}
	label, remark, separator, value := match[1]+match[3], match[4], match[5], strings.TrimSpace(match[2]+match[6])
	if severity, known := lookupSeverity(remark); known && (label == "finding" || label == "issue") {
		return p.rateFinding(severity, index)
	}
	isHeading := match[1] == "" && separator == ""
	isBlock := strings.Trim(value, "[ ") == ""
	valueIndex := index
	if isBlock {
		value, valueIndex = next.words, index+1
	}
	switch {
	case verdictLabelPattern().MatchString(label):
		key, _, hasKey := strings.Cut(value, ":")
		introducesObject := isBlock && hasKey && isResponseKey(strings.ReplaceAll(key, " ", ""))
		return rejectingConclusionPattern().MatchString(value) ||
			(strings.HasSuffix(label, "verdict") && (rejectingVerdictPattern().MatchString(value) || (p.level == scanResponse && !introducesObject && isUnknownVerdict(value))))
	case label == "status" && len(p.expected.Open) > 0 && openStatusPattern().MatchString(value):
		return true
	case label == "status" || label == "result" || label == "outcome":
		return changeRequestPattern().MatchString(value)
	case label == "changes required" && value == "":
		return true
	case isEmptyValue(value) && (p.level == scanFields || !isScopedAbsence(value)):
	case label == "conditions" && p.level == scanStatements:
		return p.statesCondition(value, valueIndex)
	case label == "conditions" || label == "changes required" || label == "required changes" || (label == "condition" && p.level >= scanResponse):
		return !p.reportsAbsence(value, valueIndex) && !p.isClosedFinding(index)
	case label == "findings" || label == "issues":
		if !p.reportsAbsence(value, valueIndex) {
			p.findingList = &s
			p.hasItems = p.hasItems || (p.level >= scanResponse && (!isBlock || next.isListItem))
		}
	case label == "issue" && !isHeading:
		if !p.isClosedFinding(index) {
			p.issueCount++
		}
	case label == "severity" && !isHeading:
		word := value[:len(value)-len(strings.TrimLeftFunc(value, unicode.IsLetter))]
		return p.rateFinding(p.expected.parseSeverity(word), index)
	default:
		rating := severityLabelPattern().FindStringSubmatch(label)
		if rating != nil && (!isHeading || rating[2] != "" || (rating[1] != "high" && rating[1] != "low")) {
			severity := p.expected.parseSeverity(rating[1])
			// Beside a verdict object, "Nit: ..." is a note.
			return (severity != Minor || p.level >= scanResponse) && !p.reportsAbsence(value, valueIndex) && p.rateFinding(severity, index)
		}
	}
	return false
}

// findInlineSeverity returns the severity that labels a finding from inside words, as in "pay.go:3 (major): ...".
func (p *proseScanner) findInlineSeverity(words string) (severity Severity, found bool) {
	if p.level == scanFields {
		return "", false
	}
	match := inlineSeverityPattern().FindStringSubmatch(words)
	if match == nil && p.level >= scanResponse && !strings.HasPrefix(words, "[") {
		match = bracketedSeverityPattern().FindStringSubmatch(words)
	}
	if match == nil {
		return "", false
	}
	severity, _ = lookupSeverity(strings.Join(match[1:], ""))
	if severity == Minor && p.level < scanResponse {
		return "", false
	}
	return severity, true
}

// rateFinding reports whether the finding at index blocks, given its severity.
func (p *proseScanner) rateFinding(severity Severity, index int) bool {
	if !p.expected.blocks(severity) {
		p.lesserCount++
		return false
	}
	return !p.isClosedFinding(index)
}
