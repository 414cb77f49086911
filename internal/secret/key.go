package secret

import (
	"encoding/base64"
	"strings"
)

const (
	privateKey        = "a private key"
	pemOpening        = "-----BEGIN "
	puttyOpening      = "Private-Lines: "
	encodedPEMOpening = "LS0tLS1CRUdJTi" // pemOpening in base64, as in a kubeconfig
	base64Punctuation = "+/="
	minKeyLineLength  = 60  // PEM, OpenSSH, PGP and PuTTY all wrap at 64 characters or more
	maxKeyLineGap     = 256 // bytes of fields, quotes or log prefixes before a line of a key
)

// matchPrivateKey returns the base64 lines of the private key whose header is at start, in a file of its own or
// quoted in source or a log. A header alone is not a key, and other text between the markers is not matched.
func matchPrivateKey(text string, start int) (lines []Match) {
	header := readKeyHeader(text[start:])
	if header == "" {
		return nil
	}
	previousEnd := start + len(header)
	for index := previousEnd; index < len(text) && index-previousEnd <= maxKeyLineGap; {
		rest := text[index:]
		run := readBase64(rest)
		switch {
		case strings.HasPrefix(rest, "-----"), strings.HasPrefix(rest, "Private-MAC"), strings.HasPrefix(rest, puttyOpening):
			return lines
		case strings.HasPrefix(rest, `\u`):
			index += len(`\u0000`)
			continue
		case run == "" && rest[0] == '\\' && !strings.HasPrefix(rest, `\\`):
			index += 2
			continue
		case run == "":
			index++
			continue
		case len(lines) == 0 && strings.HasPrefix(rest[len(run):], ".."):
			return nil // an abbreviated example
		case len(lines) == 0 && isFirstKeyLine(run), len(lines) > 0 && isNextKeyLine(run, rest[len(run):]):
			previousEnd = index + len(run)
			lines = append(lines, Match{Kind: privateKey, Start: index, End: previousEnd, Confidence: Certain, Continues: len(lines) > 0})
		}
		index += len(run)
	}
	return lines
}

// readKeyHeader returns the header of a private key that text starts with, or "".
func readKeyHeader(text string) string {
	text = text[:min(len(text), 64)]
	if count, ok := strings.CutPrefix(text, puttyOpening); ok {
		return puttyOpening + leadingRun(count, "")
	}
	if rest, ok := strings.CutPrefix(text, pemOpening); ok {
		label, _, closed := strings.Cut(rest, "-----")
		if closed && strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY") {
			return pemOpening + label + "-----"
		}
	}
	return ""
}

// readBase64 returns the base64 that text starts with, in which JSON may have escaped the slashes.
func readBase64(text string) string {
	end := len(leadingRun(text, base64Punctuation))
	for strings.HasPrefix(text[end:], `\/`) {
		end += 1 + len(leadingRun(text[end+1:], base64Punctuation))
	}
	return text[:end]
}

// isFirstKeyLine accepts a whole line of base64, or a shorter one that starts as DER and OpenSSH keys do.
func isFirstKeyLine(run string) bool {
	run = strings.TrimPrefix(run, "+") // in a diff
	known := len(run) >= 20 && (strings.HasPrefix(run, "b3BlbnNz") || run[0] == 'M' && 'C' <= run[1] && run[1] <= 'I')
	return known && countDistinct(run) >= 8 || len(run) >= minKeyLineLength && hasMixedCase(run) && countDistinct(run) >= 16
}

// isNextKeyLine accepts a whole line, and a short one that is random or ends the key.
func isNextKeyLine(run, following string) bool {
	if len(run) >= minKeyLineLength || isRandom(run) {
		return true
	}
	following = strings.NewReplacer(`\n`, "", `\r`, "").Replace(following[:min(len(following), maxKeyLineGap)])
	following = strings.TrimLeft(following, " \t\r\n\"'`,+\\#/*>")
	isLast := strings.HasPrefix(following, "-----END") || strings.HasPrefix(following, "Private-MAC") || strings.HasPrefix(following, "=")
	run = strings.TrimLeft(run, "+/=")
	return isLast && (hasMixedCase(run) || strings.ContainsAny(run, digits+"=")) || len(run)%4 == 0 && strings.HasSuffix(run, "=") && hasMixedCase(run)
}

// matchEncodedKey recognizes a PEM private key that is encoded in base64 once more.
func matchEncodedKey(text string, start int) (Match, bool) {
	const sampleLength = 160 // the header and the start of the first line
	if !strings.HasPrefix(text[start:], encodedPEMOpening) || len(text)-start < sampleLength {
		return Match{}, false
	}
	decoded, err := base64.StdEncoding.DecodeString(text[start : start+sampleLength])
	if err != nil || readKeyHeader(string(decoded)) == "" {
		return Match{}, false
	}
	return Match{Kind: privateKey, Start: start, End: start + len(readBase64(text[start:])), Confidence: Certain}, true
}

// MayHoldKeyFragment reports whether an excerpt may hold lines of a private key whose header is outside it.
func MayHoldKeyFragment(excerpt string) bool {
	if strings.Contains(excerpt, "PRIVATE KEY") || strings.Contains(excerpt, "Private-MAC") {
		return true
	}
	// Any run of minKeyLineLength bytes covers one of these indexes.
	for index := minKeyLineLength - 1; index < len(excerpt); index += minKeyLineLength {
		start := index
		for start >= 0 && (isAlphanumeric(excerpt[start]) || excerpt[start] == '+' || excerpt[start] == '/') {
			start--
		}
		run := leadingRun(excerpt[start+1:], "+/")
		if len(run) >= minKeyLineLength && hasMixedCase(run) && !strings.HasSuffix(excerpt[:start+1], "sha512-") {
			return true
		}
		index = max(index, start+len(run))
	}
	return false
}
