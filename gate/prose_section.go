package gate

import (
	"slices"
	"strings"
)

// The patterns in this file match text that went through normalizeWords.
var (
	absencePattern = compileLazily(`(?:^|[,:;—–-] ?|\b(?:found|find|see|saw|identified|there (?:are|is|were)|(?:i|we|and) have) )` +
		`(?:none (?:in|at|so|from|which)\b|(?:none|nothing)(?:$| ?[^\w ]| (?:that|i|here|left|to report|blocking|critical|major|serious|new|found|identified|remains?|(?:was|were) found)\b)` +
		`|no (?:[\w-]+ ){0,2}(?:issues|problems|concerns|blockers|defects|bugs|findings)\b)` +
		`|^zero\W*$|\b(?:not|didnt|dont|couldnt) (?:find|found|see|identify) (?:any(?:thing)?|one)(?:$|\W(?:$|\W)| (?:that|in|here)\b)` +
		`|\b(?:i|and) (?:found|see|saw) no (?:[\w-]+ ){0,2}(?:races?|deadlocks?|leaks?|regressions?|vulnerabilit\w+)\W*$|\bis unconditional\b`)
	// The absence is partial, as in "none except the zero check" or "no other issues".
	partialAbsencePattern = compileLazily(`\b(?:except|other|otherwise|else|further|apart from|aside from|besides|beyond|none but|unless|if|once|` + provisos + `|` +
		`but (?:please|you|\w+ (?:must|needs)|` + editVerbs + `))\b`)
	// What may precede an absence: a subject, or an account of what was checked that discovers nothing.
	// Other text may be a finding, as in "Fee panics, none of the callers check for zero".
	subjectPattern   = compileLazily(`^(?:(?:after|having|on|upon) [^,]*,? ?)?(?:(?:i|ive|we|the|my|this|approval|have|did|do|could|can) ?)*$`)
	checkPattern     = compileLazily(`^(?:(?:i|ive|we) )?(?:have |also |specifically |carefully )?(?:checked|looked|searched|traced|read|reviewed|examined|went|verified)\b`)
	discoveryPattern = compileLazily(`\b(?:but|however|and it|(?:found|noticed|saw) (?:an?|one|two|that))\b`)
	// The absence of one kind of defect, or in one location, says nothing about the others.
	scopedAbsencePattern = compileLazily(`\bno (?:[\w-]+ ){1,2}(?:issues|problems|concerns|defects|bugs|findings)\b|\bnone (?:in|from)\b|\bno (?:[\w-]+ ){0,2}(?:race|deadlock|leak|regression|vulnerabilit)`)
	totalAbsencePattern  = compileLazily(`^\W*(?:none|nothing|n/a|0)(?:$| ?[^\w ])|\bnone in (?:this|the) (?:change|diff|pr|patch)` +
		`|\bno (?:(?:new|blocking|critical|major|serious|significant|real|further|other|remaining|outstanding|obvious) )+(?:issues|problems|concerns|defects|bugs|findings)\b`)
	contrastPattern    = compileLazily(`\b(?:but|however|though|although|yet|whereas)\b`)
	minorRemarkPattern = compileLazily(`\b(?:nits?|nitpicks?|minor|cosmetic)\b`)
	// An instruction or obligation, as opposed to a description.
	demandPattern = compileLazily(`(?:^|\b(?:but|just) )(?:` + editVerbs + `|run|apply|rotate|make|ensure|keep|check|verify|confirm|use|wait|do not|dont|that|only)\b` +
		`|\b(?:must|should|needs?|has to|have to|please|you|first|before (?:merg|land|ship|deploy|releas)\w*|` + provisos + `)\b`)
	// "Conditions" introduces none, or the Boolean conditions in the code.
	noConditionPattern   = compileLazily(`^\W*(?:none|nothing|not (?:needed|required|necessary)|empty|unconditional|all (?:met|satisfied))\b|\bno (?:\w+ )?conditions\b`)
	codeConditionPattern = compileLazily(`[<>]|[=!]=|&&|\b(?:branch(?:es)?|covered|guards|holds|loops?|evaluate[sd]?|true|false|exhaustive|exclusive|(?:is|are) (?:both |all )?(?:correct|fine|right))\b`)

	// "Fixed" and "resolved" also describe code, as in "the size is fixed", so they must stand alone or refer to a finding.
	closedStatusPattern = compileLazily(`(?:^|[,:(\[→—–-] ?|\bnow |\b(?:all|both) |\b(?:(?:finding|issue|blocker|bug|defect|problem)s?|this|that|these|both|all) (?:is|are|was|were|has been|have been) (?:all |both )?)` +
		`(?:fully |correctly |properly )?` + closedStatuses + `(?:$| [^\w ]|[^\w -]| (?:by|in|with|now|and|since|because)\b)` +
		`|\b(?:it|they) (?:is|are|was|were|has been|have been) ` + closedStatuses + `(?: now)?[.!]?$` +
		`|\b(?:is|are|was|were|been) fixed by\b|\bi withdraw\b|^(?:the new|the added|this) [\w ~]*(?:fixes|resolves|addresses) (?:it|this|that)\b`)
	// With any subject it is a status only if the reviewer was asked about an open finding.
	passiveStatusPattern = compileLazily(`\b(?:is|are|was|were|been) (?:fully |correctly |properly )?(?:(?:fixed|addressed) (?:in|with)\b|` +
		closedStatuses + `(?:$| [^\w ]|[^\w ,-]| (?:by|now|and|since|because)\b|, (?:since|because|as|and|the|so (?:i|we|this))\b))`)
	// These make a closed status hypothetical or partial, or go on to another finding.
	stillBlockingPattern  = compileLazily(`\b(?:but|however|still|until|unless|once|if|when|must be|not (?:yet |fully |been )*(?:fixed|resolved|addressed)|partly|partially|new (?:\w+ )?(?:findings?|issues?|problems?|blockers?|ones?))\b`)
	listMarkerPattern     = compileLazily(`^(?:[-*+] |\d+[.)] |\||\s)`)
	earlierFindingPattern = compileLazily(`\b(?:earlier|previous|prior) (?:\w+ )?(?:findings?|issues?|blockers?|round|review)\b`)
	missedFindingPattern  = compileLazily(`\b(?:missed|overlooked|introduced|not (?:caught|raised|reported))\b`)
)

const closedStatuses = `(?:fixed|resolved|addressed|withdrawn)`

// maxItemSegments bounds the lookahead from a label, so that the scan stays linear.
const maxItemSegments = 8

// collectItem returns the segment at index and those that continue it,
// up to a blank line, a heading, a list item or the label of another finding.
func (p *proseScanner) collectItem(index int) []segment {
	item := p.segments[index:min(len(p.segments), index+maxItemSegments)]
	for i := 1; i < len(item); i++ {
		s, label := item[i], ""
		if match := fieldPattern().FindStringSubmatch(s.words); match != nil {
			label = match[1] + match[3]
		}
		_, hasSeverity := p.findInlineSeverity(s.words)
		startsBlock := s.newlines > 1 || (s.newlines == 1 && (s.isListItem || p.isHeading(s)))
		if label != "status" && (startsBlock || hasSeverity || severityLabelPattern().MatchString(label)) {
			return item[:i]
		}
	}
	return item
}

func (p *proseScanner) getSource(s segment) string { return strings.TrimSpace(p.text[s.start:s.end]) }

func (p *proseScanner) isHeading(s segment) bool {
	return strings.HasPrefix(p.getSource(s), "#") || strings.HasSuffix(s.words, ":")
}

// reportsAbsence reports whether the value of a label, in the segment at index, says that there is nothing to list.
// Sentences on what was checked may come first, as in "I looked for races. I found none."
func (p *proseScanner) reportsAbsence(value string, index int) bool {
	if p.level == scanFields || index >= len(p.segments) {
		return false
	}
	for i, s := range p.collectItem(index) {
		if i > 0 {
			value = s.words
		}
		describesCheck := checkPattern().MatchString(value) && !discoveryPattern().MatchString(value)
		if match := absencePattern().FindStringIndex(value); match != nil {
			startsSentence := match[0] == 0 || (subjectPattern().MatchString(value[:match[0]]) && !discoveryPattern().MatchString(value))
			return (startsSentence || describesCheck) && !partialAbsencePattern().MatchString(value[match[0]:]) &&
				(!isScopedAbsence(value) || (!hasSeriousContrast(value[match[0]:]) && p.endsWithAbsences(index+i+1)))
		}
		if !describesCheck {
			return false
		}
	}
	return false
}

// statesCondition reports whether the value of a "Conditions" label before a verdict object, in the segment at index, is one.
func (p *proseScanner) statesCondition(value string, index int) bool {
	switch {
	case p.reportsAbsence(value, index):
		return false
	case demandPattern().MatchString(value):
		return true
	case noConditionPattern().MatchString(value):
		return partialAbsencePattern().MatchString(value)
	}
	isNextSection := strings.HasPrefix(p.getSource(p.segments[index]), "#") && value == p.segments[index].words
	return !isNextSection && !codeConditionPattern().MatchString(value)
}

// hasSeriousContrast reports whether words go on, after "but" or the like, to more than a minor remark.
func hasSeriousContrast(words string) bool {
	match := contrastPattern().FindStringIndex(words)
	return match != nil && !minorRemarkPattern().MatchString(words[match[1]:])
}

func isScopedAbsence(words string) bool {
	return scopedAbsencePattern().MatchString(words) && !totalAbsencePattern().MatchString(words)
}

// endsWithAbsences reports whether the rest of a section, from the segment at index, names no defect.
// Where the message approves, its other sentences are taken for praise.
func (p *proseScanner) endsWithAbsences(index int) bool {
	if p.level == scanStatements || p.approves {
		return true
	}
	for _, s := range p.segments[index:min(len(p.segments), index+maxItemSegments)] {
		if s.newlines > 1 || (s.newlines == 1 && !s.isListItem && (p.isHeading(s) || strings.Contains(s.words, ":"))) {
			break
		}
		if hasSeriousContrast(s.words) || (!absencePattern().MatchString(s.words) && !checkPattern().MatchString(s.words)) {
			return false
		}
	}
	return true
}

// trackList records whether the segment at index is in a list whose heading introduces earlier findings.
func (p *proseScanner) trackList(index int) {
	if p.level != scanStatements {
		return
	}
	switch s := p.segments[index]; {
	case p.isHeading(s) || (s.isListItem && strings.HasSuffix(p.getSource(s), "**") && !strings.Contains(s.words, ":")):
		p.inClosedList = (p.hasClosedStatus(s) || (earlierFindingPattern().MatchString(s.words) && !missedFindingPattern().MatchString(s.words))) &&
			!stillBlockingPattern().MatchString(s.words)
	case s.newlines > 0 && !listMarkerPattern().MatchString(p.text[strings.LastIndexByte(p.text[:s.start], '\n')+1:s.end]):
		p.inClosedList = false
	}
}

// isClosedFinding reports whether the label at index belongs to a finding that is already fixed or withdrawn.
// The item itself or its list's heading must say so: a status elsewhere in the text is that of another finding.
func (p *proseScanner) isClosedFinding(index int) bool {
	if p.level != scanStatements {
		return false
	}
	item := p.collectItem(index)
	isClosed := p.inClosedList
	for i, s := range item {
		if stillBlockingPattern().MatchString(s.words) {
			isClosed = false
			continue
		}
		namesID := slices.ContainsFunc(p.expected.Open, func(id string) bool { return strings.Contains(p.getSource(s), id) })
		isAnotherFinding := i > 0 && (namesID || earlierFindingPattern().MatchString(s.words))
		isClosed = isClosed || (i == 0 && namesID) || (!isAnotherFinding && p.hasClosedStatus(s))
	}
	return isClosed
}

func (p *proseScanner) hasClosedStatus(s segment) bool {
	return closedStatusPattern().MatchString(s.words) || (len(p.expected.Open) > 0 && passiveStatusPattern().MatchString(s.words))
}
