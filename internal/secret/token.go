package secret

import (
	"encoding/base64"
	"strings"
)

const jwtOpening = "eyJ"

func matchToken(text string, start int) (Match, bool) {
	for i := range tokenFormats {
		format := &tokenFormats[i]
		if format.prefix[0] != text[start] || !strings.HasPrefix(text[start:], format.prefix) {
			continue
		}
		rest := text[start+len(format.prefix):]
		body := format.readBody(rest)
		if body == "" {
			continue
		}
		match := Match{Kind: format.kind, Start: start, End: start + len(format.prefix) + len(body), Confidence: Certain}
		placeholder := isPlaceholder(body)
		if !placeholder && !format.oftenPublic {
			return match, true
		}
		// A match that does not block must not be an expression or the name in a call.
		match.Confidence = Possible
		return match, !strings.HasPrefix(rest[len(body):], "(") && (!placeholder || leadingRun(body, "") == body)
	}
	return Match{}, false
}

// readBody returns the token's body that text starts with, or "".
func (f *tokenFormat) readBody(text string) string {
	limit := maxValueLength
	if f.maxLength > 0 {
		limit = f.maxLength + 2 // room for a period that ends the sentence
	}
	body := strings.TrimRight(leadingRun(text[:min(len(text), limit)], f.punctuation), ".")
	if len(body) < f.minLength || f.maxLength > 0 && len(body) > f.maxLength || f.alphabet != "" && strings.Trim(body, f.alphabet) != "" {
		return ""
	}
	return body
}

// matchJWT recognizes a signed JSON web token. Many are public or expired, so none blocks.
func matchJWT(text string, start int) (Match, bool) {
	if !strings.HasPrefix(text[start:], jwtOpening) {
		return Match{}, false
	}
	end := start
	for index := range 3 {
		segment := leadingRun(text[end:min(len(text), end+maxValueLength)], "-_")
		end += len(segment)
		if index == 2 {
			return Match{Kind: "a JSON web token", Start: start, End: end}, len(segment) >= 20 && !strings.HasPrefix(text[end:], "(")
		}
		if len(segment) < 10 || !strings.HasPrefix(segment, jwtOpening) || !strings.HasPrefix(text[end:], ".") {
			break
		}
		end++
	}
	return Match{}, false
}

// matchAuthorization recognizes the value of an HTTP Authorization header.
func matchAuthorization(text string, start int) (Match, bool) {
	scheme, _, _ := strings.Cut(text[start:min(len(text), start+len("Bearer "))], " ")
	if scheme != "Basic" && scheme != "Bearer" {
		return Match{}, false
	}
	start = min(len(text), start+len(scheme)+1)
	rest := text[start:min(len(text), start+maxValueLength)]
	value := strings.TrimRight(leadingRun(rest, "+/=-_."), ".")
	match := Match{Kind: "an HTTP authorization value", Start: start, End: start + len(value), Confidence: Likely}
	if scheme == "Basic" {
		decoded, err := base64.StdEncoding.DecodeString(value)
		_, password, _ := strings.Cut(string(decoded), ":")
		return match, err == nil && len(password) >= minSecretLength && leadingRun(password, inertPunctuation) == password && !isSampleValue(password)
	}
	return match, isRandom(value) && !isSampleValue(value) && !strings.HasPrefix(value, jwtOpening) && !strings.HasPrefix(rest[len(value):], "(")
}

// findAWSSecrets returns the secret access keys near an access key id. They have no prefix of their own.
func findAWSSecrets(text string, id Match) (matches []Match) {
	const secretLength, maxDistance = 40, 300
	for start, limit := max(0, id.Start-maxDistance), min(len(text), id.End+maxDistance); start < limit; start++ {
		if !startsWord(text, start) || start > 0 && strings.IndexByte(`+/\`, text[start-1]) >= 0 {
			continue
		}
		run := leadingRun(text[start:min(len(text), start+secretLength+1)], "+/")
		if len(run) == secretLength && hasMixedCase(run) && (id.Confidence == Certain || isRandom(run)) {
			match := Match{Kind: "an AWS secret access key", Start: start, End: start + secretLength}
			if isRandom(run) && !isPlaceholder(run) {
				match.Confidence = Certain
			}
			matches = append(matches, match)
		}
	}
	return matches
}
