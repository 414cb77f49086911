package provider

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// causeShown is how much of the end of a program's words explains a failure.
const causeShown = 4 << 10

type symptom struct {
	kind  Kind
	words *regexp.Regexp
}

// symptoms are in order of precedence: a spent quota also comes with status 429.
var symptoms = sync.OnceValue(func() []symptom {
	of := func(kind Kind, words string) symptom { return symptom{kind, regexp.MustCompile("(?i)" + words)} }
	return []symptom{
		of(NotLoggedIn, `unauthori[sz]ed|unauthenticated|not (logged|signed) in|(log|sign) in again|(invalid|incorrect) (x-)?api.key|api key not valid|`+
			`invalid authentication|authentication (failed|required)|invalid_grant|(http|status|error):? 401`),
		of(Unavailable, `check quota|per.?minute|retry in \d`),
		of(OutOfQuota, `quota(\b|_)[^i]|quota$|quota is|credit balance|out of credits|(usage|spending) limit|hit your .*limit`),
		of(TooLarge, `context.(length|window)|prompt is too long|input_too_large|input exceeds|input token count|maximum prompt length`),
		of(Refused, `permission denied|eacces|certificate|unknown (option|argument)|unexpected argument|model.{0,60}(not found|does not exist)|`+
			`max_(output_)?tokens|content_filter|with root/sudo`),
		of(Unavailable, `rate.?limit|too many requests|overloaded|at capacity|high demand|service unavailable|internal (server )?error has|server (had an )?error|`+
			`(http|status|error):? (429|5\d\d)|stream (disconnected|closed|ended)|connection|econn|timed out|fetch failed|error sending request|terminated`),
		of(Refused, `(http|status|error):? 4\d\d`),
	}
})

// classify sorts a failure by a program's own words.
func classify(words string) Kind {
	for _, s := range symptoms() {
		if s.words.MatchString(words) {
			return s.kind
		}
	}
	return Crashed
}

// classifyStatus sorts a refusal from a vendor by its words, and else by its HTTP status, which may be 0.
func classifyStatus(status int, words string) Kind {
	kind := classify(words)
	switch {
	case kind != Crashed:
		return kind
	case status == http.StatusUnauthorized:
		return NotLoggedIn
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return Unavailable
	case status >= http.StatusBadRequest:
		return Refused
	}
	return Crashed
}

// hint is the next step after a failure that has no more exact one.
func (p program) hint(failure *Failure) string {
	cause := strings.ToLower(failure.Cause)
	switch {
	case failure.Kind == OutOfQuota:
		return "add credit or wait for the quota to renew, then run again"
	case failure.Kind == TooLarge:
		return "give it a model with a larger context window"
	case failure.Kind == Unavailable:
		return "run again later; answers that were already given are kept"
	case strings.Contains(cause, "permission denied") || strings.Contains(cause, "eacces"):
		return p.confinementHint()
	case strings.Contains(cause, "with root/sudo"):
		return "run the gate as another user than root, or without full access"
	case strings.Contains(cause, "certificate"):
		return "if a private authority signed it, name that authority's file in SSL_CERT_FILE"
	case failure.Kind == Refused && strings.Contains(cause, "model"):
		return fmt.Sprintf("check model and effort, under [reviewer.%[1]s] in the policy or [providers.%[1]s] in config.toml", p.name)
	}
	return "run again; if it keeps happening, gtwy-gate doctor --live tests this reviewer"
}

// lastWords shortens a program's output to its end, where the cause usually is.
func lastWords(text string) string {
	if text = strings.TrimSpace(text); len(text) > causeShown {
		return "…" + strings.ToValidUTF8(text[len(text)-causeShown:], "")
	}
	return text
}
