package gate

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// lazyPattern compiles its regular expression on first use, not at start-up.
type lazyPattern func() *regexp.Regexp

func compileLazily(pattern string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// normalizeWords returns text in lower case, without Markdown emphasis and quotes, and with single spaces between words.
func normalizeWords(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch r {
		case '*', '`', '"', '\'', '“', '”', '’', '\\':
			return -1
		case '_':
			return ' '
		}
		return r
	}, strings.ToLower(text))), " ")
}

// lookupSeverity maps our severities, and the synonyms that models use, from lower case.
func lookupSeverity(word string) (severity Severity, known bool) {
	switch word {
	case "blocker", "critical":
		return Blocker, true
	case "major", "high":
		return Major, true
	case "minor", "low", "nit", "nitpick":
		return Minor, true
	}
	return "", false
}

func (e Expected) parseSeverity(text string) Severity {
	if severity, known := lookupSeverity(normalizeWords(text)); known {
		return severity
	}
	return e.defaultSeverity()
}

// defaultSeverity is for a condition, and for a finding whose severity is missing or unknown. It always blocks.
func (e Expected) defaultSeverity() Severity {
	if e.MinSeverity == Blocker {
		return Blocker
	}
	return Major
}

func (e Expected) blocks(severity Severity) bool {
	return severity.Compare(e.MinSeverity) <= 0 || (e.MinSeverity != Blocker && e.MinSeverity != Major)
}

var openStatusPattern = compileLazily(`^(?:(?:still|remains) )?(?:open|present|unfixed|unresolved|upheld)\b|^(?:not|partly|partially) (?:yet |fully )?(?:fixed|resolved|addressed)\b`)

func parseStatus(text string) (status Status, known bool) {
	switch text = normalizeWords(text); {
	case text == "fixed" || text == "resolved":
		return Fixed, true
	case text == "withdrawn":
		return Withdrawn, true
	case openStatusPattern().MatchString(text):
		return Open, true
	}
	return "", false
}

// Alternatives in normalized words. changeRequests reject without a label too.
const (
	changeRequests = `changes?[ -](?:are |is )?(?:required|requested|needed)|(?:requests?|requesting|requires?|needs?)[ -]changes|needs[ -](?:work|revision)|` +
		`not[ -]approved|conditional(?:ly)? approv\w+|approved?[ -]conditionally|approved?[ -]with[ -](?:conditions?|changes)`
	rejectingVerdicts = changeRequests + `|reject(?:ed|ion|ing)?|disapproved?|denied|fail(?:ed)?|do not (?:merge|approve)`
)

var rejectingVerdictPattern = compileLazily(`^\W*(?:` + rejectingVerdicts + `)\b`)

// isRejectingVerdict also accepts a prefix of CHANGES_REQUIRED, which a truncated response ends with.
func isRejectingVerdict(text string) bool {
	if text == string(Approved) {
		return false
	}
	text = normalizeWords(text)
	isTruncatedRejection := text != "" && strings.HasPrefix("changes required", text) //nolint:gocritic // text is the prefix
	return isTruncatedRejection || rejectingVerdictPattern().MatchString(text)
}

var (
	approvingVerdictPattern = compileLazily(`\b(?:approv\w*|accept\w*|pass\w*|lgtm|ok|okay|yes|true|good|fine|correct|clean|sound|safe|ready|ship|merge|success|external|pending|see|below)\b`)
	negatedVerdictPattern   = compileLazily(`(?:^\W*|: )(?:no\W*$|false\b|no[ -]go\b)|\b(?:not|dont|cannot|cant)\b`)
)

// isUnknownVerdict reports whether words is a short verdict that is no synonym of approval, such as "block" or "needs revision".
// Like an unknown severity, it blocks.
func isUnknownVerdict(words string) bool {
	const maxVerdictWords = 4
	if !strings.ContainsFunc(words, unicode.IsLetter) || len(strings.Fields(words)) > maxVerdictWords {
		return false
	}
	if absencePattern().MatchString(words) && !partialAbsencePattern().MatchString(words) && !hasSeriousContrast(words) {
		return false
	}
	isTruncatedApproval := strings.HasPrefix("approved", words) //nolint:gocritic // words is the prefix
	isHarmless := approvingVerdictPattern().MatchString(words) || isEmptyValue(words) || isTruncatedApproval
	return negatedVerdictPattern().MatchString(words) || !isHarmless
}

const (
	placeholders = `none|nothing|n/a|na|nil|null|false|empty|not applicable|0|` +
		`no (?:(?:new|other|further|blocking|major|critical|significant) )?(?:conditions?|findings?|issues?|problems?|defects?|blockers?|errors?|notes|changes)`
	placeholderSuffixes = `(?: (?:were |are )?(?:found|identified|required|needed|noted|to report))?`
)

var placeholderPattern = compileLazily(`^\(?(?:(?:` + placeholders + `)` + placeholderSuffixes + `|no|-+|—|\[ ?\]|\{ ?\})?\)?[.!]?$`)

// isPlaceholder reports whether all of text stands for an empty value, as "None" and "N/A" do.
func isPlaceholder(text string) bool {
	const maxPlaceholderBytes = 64
	return len(text) <= maxPlaceholderBytes && placeholderPattern().MatchString(normalizeWords(text))
}
