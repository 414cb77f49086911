package gate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/kaptinlin/jsonrepair"
)

// jsonrepair takes quadratic time, so its input is bounded.
const (
	maxRepairedBytesPerObject  = 32 << 10
	maxRepairedBytesPerMessage = 2 * maxRepairedBytesPerObject
)

var (
	firstKeyPattern      = compileLazily(`^\{\s*(?://.*\s*)?["'“]?(\w+)["'”]?\s*:`)
	responseStartPattern = compileLazily(`^\{\s*"(?:inspected|review_token|verdict)"\s*:`)
	bareVerdictPattern   = compileLazily(`(?i)[{,\n]\s*["'“]?verdict["'”]?\s*:`)
)

// maxKeyPrefixBytes is how far after an opening brace the first key is looked for.
const maxKeyPrefixBytes = 200

// objectRepairer repairs the malformed responses in one message.
type objectRepairer struct{ remainingBytes int }

// repairAt repairs the response or finding that starts at message[start], and reports how many bytes it scanned.
func (r *objectRepairer) repairAt(message string, start int) (span objectSpan, scanned int, ok bool) {
	text := message[start:min(len(message), start+maxRepairedBytesPerObject+1)]
	if r.remainingBytes <= 0 || !strings.Contains(text[:min(len(text), maxKeyPrefixBytes)], ":") {
		return span, 0, false
	}
	firstKey := firstKeyPattern().FindStringSubmatch(text[:min(len(text), maxKeyPrefixBytes)])
	if firstKey == nil {
		return span, maxKeyPrefixBytes, false
	}
	length, closers := delimitObject(text)
	text = text[:length]
	isResponse := isResponseKey(normalizeKey(firstKey[1])) || (closers == "" && bareVerdictPattern().MatchString(text))
	if !isResponse || length > maxRepairedBytesPerObject {
		return span, length, false
	}
	r.remainingBytes -= length
	repaired, err := jsonrepair.Repair(text + closers)
	value := jsontext.Value(repaired)
	if err != nil || value.Kind() != '{' || !value.IsValid(tolerant) {
		return span, length, false
	}
	complete := closers == "" && preservesText(text, repaired)
	return objectSpan{start: start, end: start + length, value: value, repaired: true, complete: complete}, length, true
}

// delimitObject returns the length of the possibly malformed object that starts text.
// If the object is truncated, closers is what completes it. jsonrepair does that too, but does not report it.
//
// An object also ends where another response starts, since a CLI that retries a stream appends the new one to the old.
func delimitObject(text string) (length int, closers string) {
	var stack []byte
	var quote, previous byte
scan:
	for ; length < len(text); length++ {
		switch c := text[length]; {
		case c == '{' && length > 0 && responseStartPattern().MatchString(text[length:min(len(text), length+maxKeyPrefixBytes)]):
			break scan
		case quote != 0 && c == '\\':
			if length+1 == len(text) {
				break scan
			}
			length++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || (c == '\'' && strings.IndexByte("{[,:", previous) >= 0):
			quote, previous = c, c
		case c == '{':
			stack, previous = append(stack, '}'), c
		case c == '[':
			stack, previous = append(stack, ']'), c
		case c == '}' || c == ']':
			if c != stack[len(stack)-1] {
				break scan
			}
			if stack, previous = stack[:len(stack)-1], c; len(stack) == 0 {
				return length + 1, ""
			}
		case c > ' ':
			previous = c
		}
	}
	if quote != 0 {
		stack = append(stack, quote)
	}
	slices.Reverse(stack)
	return length, string(stack)
}

// preservesText reports whether repaired has every letter, digit and period of original, in order.
// jsonrepair drops comments and ellipses, and either may stand for a condition.
func preservesText(original, repaired string) bool {
	normalize := strings.NewReplacer("none", "null").Replace
	repaired = normalize(strings.ToLower(repaired))
	for _, r := range normalize(strings.ToLower(original)) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' {
			var found bool
			if _, repaired, found = strings.Cut(repaired, string(r)); !found {
				return false
			}
		}
	}
	return true
}
