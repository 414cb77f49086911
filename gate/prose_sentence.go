package gate

import (
	"slices"
	"strings"
)

// The patterns in this file match text that went through normalizeWords.
const (
	approvals = `^(?:(?:i|id|ill|we|would|will|can|am|im|this|it|its|is|the|change|otherwise|overall|final|verdict),?:? )*` +
		`(?:approved?|approving|lgtm|ship it|looks (?:good|fine)|(?:ok|okay|fine|good|safe|ready) to merge|(?:can|may) be merged)\b`
	provisos    = `provided|as long as|so long as|on (?:the )?condition|only (?:if|after|once|when)|subject to|contingent|conditional (?:up)?on|assuming`
	editVerbs   = `fix|address|resolve|correct|add|remove|revert|change|update|guard|handle`
	obligations = `must|needs? to|has to|have to|should|please`
	beforeMerge = `(?:before|prior to) (?:(?:you|we|this|it|the|change|pr|can|is|be|gets) )*merg(?:e|es|ed|ing)(?:$|\W(?:$|\W)| (?:this|it|into|to|the change)\b)`
)

var (
	approvalPattern = compileLazily(approvals)
	negationPattern = compileLazily(`\b(?:no|not|nothing|none|never|neither|nor|without|dont|doesnt|isnt|wouldnt|cannot|whether|if|` +
		`instead of|rather than|would have|let me|earlier|previous|previously|initially)\b`)
	negatedPredicatePattern = compileLazily(`^ (?:is not|isnt|does not|doesnt|would)\b`)
	clauseSeparatorPattern  = compileLazily(`[,:] | (?:and|but|so|therefore|[-–]) |—`)

	// Matched against a sentence.
	statementPattern = compileLazily(approvals + `(?: (?:this|it|the|change|to|me|unconditionally))*[ ,:(—–-]*(?:but )?(?:` + provisos + `|with (?:one|a|two|the following) conditions?|if (?:you|ci|tests)|once (?:you|the|it|this|that|ci|tests)|pending|after you)\b` +
		`|^(?:(?:my|our|the|final|overall) )*verdict (?:is|remains) (?:therefore |still )?(?:` + rejectingVerdicts + `)\b` +
		`|^(?:(?:i|im|we|am|are|must|have to) )*(?:` + changeRequests + `)(?:[.!]|$| ?[,—–-] | (?:because|since|due to|before|on this)\b)` +
		`|^(?:(?:i|id|would|will|can) )*(?:approved?|lgtm)(?: (?:this|it|unconditionally))*,? if\b` +
		`|^(?:my |this |the )?approval (?:is conditional|is contingent|is subject to|depends on|assumes)` +
		`|^(?:please )?(?:do not|dont) merge(?:$| ?[^\w ]| (?:this|it|yet|until|before|without|unless|because|since|while|due to|as|the (?:change|pr))\b)|^(?:please )?(?:only merge|merge (?:this |it )?only)\b` +
		`|^(?:this|it|the change|this change|this pr) (?:(?:cannot|cant|must not|should not) be merged|is not (?:ready|safe) to merge)(?:$| ?[^\w ]| (?:yet|until|before|without|unless|because|since|as|in)\b)`)
	// The conclusion of a sentence that gives its reason first.
	conclusionPattern = compileLazily(`(?:^|[,;—–-] ?|\bso )(?:(?:this|(?:my|the) verdict) is changes required|(?:i|we) (?:cannot|cant|do not|dont|will not|wont) approve(?: this| it| the| change| pr| as is)*)[.!]?$` +
		`|(?:\(|[—–-] ?|\bso |\bmeans )changes required\)?[.!]?$`)
	hypothesisPattern = compileLazily(`\b(?:if|when|unless|otherwise|without|earlier|previous|last round|was)\b`)
	refusalPattern    = compileLazily(`^(?:please )?(?:do not|dont) merge|^(?:this|it|the change|this change|this pr) (?:cannot|cant|must not|should not) be merged|\b(?:i|we) (?:cannot|cant|do not|dont|will not|wont) approve\b|\b(?:and|so it) (?:must|should) not be merged|\b(?:but|so) changes required\b|^(?:(?:i|im|we|am|must|have to) )*reject(?:ed|ing)?(?:[.!:]|$| this\b| the change\b| ?[,—–-] )`)

	// Matched against a clause, where a negation before the match cancels it.
	requirementPattern = compileLazily(`(?:\b(?:must|needs?|has to|have to|should|please)|^(?:fix|add|remove))\b.*\b` + beforeMerge)
	// Code merges too: "the inputs must be sorted before merging" requires no edit and does not name the change.
	// "Please" asks for an edit, except in "please note".
	changeRequirementPattern = compileLazily(`(?:\b(?:` + obligations + `) (?:be )?(?:` + editVerbs + `)(?:e?d)?|\bneeds? (?:an?|fixing|tests)|\b(?:you|the author) (?:must|needs? to|ha(?:s|ve) to)|^please (?:[^n]|n[^o])\w*|^(?:` + editVerbs + `))\b.*\b` + beforeMerge +
		`|\b(?:needs?|` + obligations + `)\b.*\b(?:before|prior to) (?:(?:(?:you|we) (?:can )?)?merge(?:$|\W$)|merg(?:e|ing) (?:this(?:$|\W$)|(?:this|the) (?:change|pr)\b)|(?:this|(?:this|the) (?:change|pr)) (?:is |gets |can be )?merge[sd]\b)`)
	verdictMentionPattern   = compileLazily(`\b(?:` + changeRequests + `)\b`)
	blockerMentionPattern   = compileLazily(`\b(?:is|are|found|see|has|have) (?:a|one|two|three|\d+) (?:blockers?|(?:blocking|critical) (?:bug|issue|defect|problem)s?)\b|\bmust be fixed\b`)
	stillOpenPattern        = compileLazily(`\b(?:still|remains|stays) (?:open|unfixed|unresolved)\b|\bis not fixed\b`)
	trailerConditionPattern = compileLazily(`\b(?:` + provisos + `|` + beforeMerge + `|(?:before|prior to) (?:land|ship|deploy|releas)\w*|you (?:must|need to|have to)|(?:must|needs? to|has to) be \w+|one (?:condition|caveat))\b` +
		`|^(?:(?:but|however|just|please|also|first) )*(?:fix|make sure|ensure)\b|^(?:(?:but|just|please|also) )*(?:add|remove|run|update|apply|revert|rotate)\b.* first\b`)
)

// isObjection reports whether a sentence rejects the change or states a condition.
func (p *proseScanner) isObjection(s segment) bool {
	sentence := s.words
	if p.level == scanFields || strings.HasSuffix(sentence, "?") {
		return false
	}
	// A bare "Changes required" may be a heading, which readField has judged by the text below it.
	if strings.TrimSuffix(sentence, ":") == "changes required" || strings.HasPrefix(sentence, "changes required:") {
		return false
	}
	if statementPattern().MatchString(sentence) || (p.level >= scanResponse && refusalPattern().MatchString(sentence)) {
		return true
	}
	if conclusionPattern().MatchString(sentence) && !hypothesisPattern().MatchString(sentence) {
		return true
	}
	patterns := []lazyPattern{changeRequirementPattern}
	if p.level >= scanResponse {
		if assertsRejectionToken(p.getSource(s)) {
			return true
		}
		patterns = append(patterns, requirementPattern, blockerMentionPattern)
		if !p.approves && !strings.Contains(sentence, "approved unconditionally") {
			patterns = append(patterns, verdictMentionPattern)
		}
		if len(p.expected.Open) > 0 {
			patterns = append(patterns, stillOpenPattern)
		}
	}
	if p.level == scanTrailer {
		patterns = append(patterns, trailerConditionPattern)
	}
	return slices.ContainsFunc(clauseSeparatorPattern().Split(sentence, -1), func(clause string) bool {
		return slices.ContainsFunc(patterns, func(pattern lazyPattern) bool {
			match := pattern().FindStringIndex(clause)
			return match != nil && !negationPattern().MatchString(clause[:match[0]]) && !negatedPredicatePattern().MatchString(clause[match[1]:])
		})
	})
}

// inertTokenPattern matches CHANGES_REQUIRED in double quotes, directly negated, or listed as an alternative to approval.
var inertTokenPattern = compileLazily(`["“]CHANGES_REQUIRED\W?["”]|(?:(?i:\b(?:no|not|never|nor|than|instead of)|n['’]t)(?: an?)? |APPROVED_UNCONDITIONALLY\W+or )[*\x60]*CHANGES_REQUIRED` +
	`|CHANGES_REQUIRED[*\x60]* (?:is|does)(?: not|n['’]t)\b`)

// assertsRejectionToken reports whether source has CHANGES_REQUIRED, in upper case and neither quoted nor directly negated.
func assertsRejectionToken(source string) bool {
	return strings.Contains(source, string(ChangesRequired)) && strings.Contains(inertTokenPattern().ReplaceAllString(source, ""), string(ChangesRequired))
}
