package secret

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const redacted = "[redacted]"

// Explanation tells a model what the replacement means, so that it does not report it as a defect.
const Explanation = redacted + " is the gate's mask for a possible credential, not the file's text"

// Redact replaces the known values and every credential in text with "[redacted]". Line numbers stay the same.
func Redact(text string, known ...string) string {
	// All are found in the original, so that one replacement can't leave half of an overlapping secret behind.
	matches := find(text, dataSyntax)
	for _, value := range known {
		matches = append(matches, findOccurrences(text, strings.TrimSpace(value))...)
	}
	return replaceMatches(text, mergeMatches(matches))
}

// RedactCode is Redact for text that holds code under review, such as a prompt.
// It leaves an unquoted value that may be an expression, as in `token = nextToken2`.
func RedactCode(text string) string { return replaceMatches(text, find(text, codeSyntax)) }

// RedactFile is Redact for the text of the file at path, whose name says whether it is code or holds credentials.
func RedactFile(path, text string) string { return replaceMatches(text, FindInFile(path, text)) }

// RedactRenamedFile is RedactFile under the rules of both paths of a renamed file. otherPath may be "" or equal to path.
func RedactRenamedFile(path, otherPath, text string) string {
	return replaceMatches(text, FindInRenamedFile(path, otherPath, text))
}

// IsRedacted reports whether text holds the replacement for a credential.
func IsRedacted(text string) bool { return strings.Contains(text, redacted) }

// RedactJSON applies Redact to each string value of valid JSON, and leaves all other bytes as they are.
func RedactJSON(encoded []byte) []byte {
	return RedactJSONWith(encoded, func(text string) string { return Redact(text) })
}

// RedactJSONWith is RedactJSON with redact in place of Redact. It returns encoded itself if no value changes.
func RedactJSONWith(encoded []byte, redact func(string) string) []byte {
	var out []byte
	copied := 0
	for start := 0; start < len(encoded); start++ {
		if encoded[start] != '"' {
			continue
		}
		end := start + 1
		for ; end < len(encoded)-1 && encoded[end] != '"'; end++ {
			if encoded[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(encoded))
		if end-start > minSecretLength && !bytes.HasPrefix(encoded[end:], []byte(":")) {
			unquoted, _ := jsontext.AppendUnquote(nil, encoded[start:end]) // invalid UTF-8 is replaced
			text := string(unquoted)
			if clean := redact(text); clean != text {
				out, _ = jsontext.AppendQuote(append(out, encoded[copied:start]...), clean) // likewise
				copied = end
			}
		}
		start = end - 1
	}
	if copied == 0 {
		return encoded
	}
	return append(out, encoded[copied:]...)
}

func replaceMatches(text string, matches []Match) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, match := range matches {
		out.WriteString(text[copied:match.Start])
		out.WriteString(redacted + strings.Repeat("\n"+redacted, strings.Count(text[match.Start:match.End], "\n")))
		copied = match.End
	}
	return out.String() + text[copied:]
}

// findOccurrences ignores a short value such as "1" or "true", which would be removed from every message.
func findOccurrences(text, value string) (matches []Match) {
	for offset := 0; len(value) >= minSecretLength; {
		index := strings.Index(text[offset:], value)
		if index < 0 {
			break
		}
		offset += index + len(value)
		matches = append(matches, Match{Start: offset - len(value), End: offset})
	}
	return matches
}
