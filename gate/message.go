package gate

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// parsedMessage is every trace of a verdict in one message.
type parsedMessage struct {
	objects      []verdictObject // complete, with a "verdict" key
	fragments    []verdictObject // truncated, nested, or without a "verdict" key
	objections   []string        // excerpts of other text that rejects
	strayVerdict bool            // a "verdict" key is outside objects, or JSON is left open
	trailer      string          // the text after the last of objects
}

// parseMessage applies level to the text around the JSON objects, unless the message has a verdict object of its own.
func parseMessage(message string, expected Expected, level scanLevel) parsedMessage {
	type candidate struct {
		objectSpan
		verdictObject
	}
	var parsed parsedMessage
	var candidates []candidate
	isFinal, trailerStart := level == scanResponse, len(message)
	for span := range findObjects(message) {
		if span.value == nil {
			parsed.strayVerdict = true
			continue
		}
		object := readVerdictObject(span, expected)
		if candidates = append(candidates, candidate{span, object}); object.keys["verdict"] && span.complete {
			level, trailerStart = scanStatements, span.end
			if object.verdict == Blocked {
				level = scanFields // "I cannot approve" only explains the error
			}
		}
	}
	parsed.trailer = message[trailerStart:]

	unquoted := message
	if level < scanResponse {
		unquoted = maskQuotations(message, trailerStart)
	}
	scan := func(text string, start, end int, level scanLevel) {
		parsed.objections = append(parsed.objections, findObjections(text[start:end], level, expected)...)
	}
	scanProse := func(start, end int) {
		parsed.strayVerdict = parsed.strayVerdict || verdictKeyPattern().MatchString(unquoted[start:end])
		if start >= trailerStart && level == scanStatements {
			scan(unquoted, start, end, scanTrailer)
		} else {
			scan(unquoted, start, end, level)
		}
	}
	offset := 0
	for _, c := range candidates {
		if c.start > offset {
			scanProse(offset, c.start)
		}
		offset = c.end
		source := message[c.start:c.end]
		isOwn := c.end == trailerStart || (expected.Token != "" && strings.Contains(source, expected.Token))
		isQuoted := unquoted[c.start] != '{' && unquoted[c.end-1] != message[c.end-1]
		// Other formats have "conditions" and "severity" too.
		isForeign := level < scanResponse && !c.isResponse() && !strings.Contains(source, `"issue"`)
		switch {
		case !isOwn && (isQuoted || isForeign):
			continue
		case c.keys["verdict"] && c.complete:
			if isFinal && isOwn && !isQuoted && c.err == "" && isUnknownVerdict(normalizeWords(string(c.verdict))) {
				c.saysChangesRequired = true
			}
			parsed.objects = append(parsed.objects, c.verdictObject)
		default:
			if level == scanResponse && c.complete && c.err == "" && isUnknownVerdict(normalizeWords(c.decision)) {
				c.saysChangesRequired = true
			}
			parsed.fragments = append(parsed.fragments, c.verdictObject)
			parsed.strayVerdict = parsed.strayVerdict || !c.complete || verdictKeyPattern().MatchString(source)
		}
		switch {
		case !c.complete: // the repair may have dropped a comment
			scan(message, c.start, c.end, min(level, scanStatements))
		case c.repaired: // it may have moved a member into a string
			scan(message, c.start, c.end, scanFields)
		}
	}
	if strings.TrimSpace(message[offset:]) != "" {
		scanProse(offset, len(message))
	}
	return parsed
}

// Inside a JSON string the quotes are escaped, so this does not match code that a finding quotes.
var verdictKeyPattern = compileLazily(`(?i)"verdict"\s*:`)

func (p parsedMessage) flaw() string {
	switch {
	case len(p.objects) == 0 && p.strayVerdict:
		return "the verdict object is cut off, nested in another or not valid JSON"
	case len(p.objects) == 0:
		return "the message has no verdict object"
	case len(p.objects) > 1 || p.strayVerdict:
		return "the message has more than one verdict"
	case strings.Trim(p.trailer, "`~ \t\r\n") != "":
		return "text follows the verdict object"
	case p.last().verdict == Approved && (len(p.objections) > 0 || slices.ContainsFunc(p.fragments, verdictObject.rejects)):
		return "the verdict object approves, and the text before it has a rejection, a condition or a finding"
	}
	return ""
}

func (p parsedMessage) last() verdictObject {
	if len(p.objects) == 0 {
		return verdictObject{}
	}
	return p.objects[len(p.objects)-1]
}

// LastObject decodes the last JSON object in a model's message that is a complete T. It is not for verdicts.
func LastObject[T any](message string, complete func(T) bool) (last T, found bool) {
	for span := range findObjects(message) {
		var decoded T
		if span.complete && !span.repaired && json.Unmarshal(span.value, &decoded, tolerant) == nil && complete(decoded) {
			last, found = decoded, true
		}
	}
	return last, found
}

// objectSpan is a JSON object at message[start:end].
type objectSpan struct {
	start, end int
	value      jsontext.Value // valid JSON, or nil if the span is truncated and was not repaired
	repaired   bool
	complete   bool // the message holds all of it, and value has all of its text
}

// findObjects yields each outermost JSON object in message, and each malformed response that can be repaired.
//
// After a brace that starts no object, the search resumes at the next byte. That
// reads bytes again, so it has a budget; beyond it, malformed text is skipped.
func findObjects(message string) iter.Seq[objectSpan] {
	return func(yield func(objectSpan) bool) {
		var decoder jsontext.Decoder
		repairer := objectRepairer{remainingBytes: maxRepairedBytesPerMessage}
		rescanBytes := 4*len(message) + 1<<16
		for start := 0; ; {
			brace := strings.IndexByte(message[start:], '{')
			if brace < 0 {
				return
			}
			start += brace
			decoder.Reset(strings.NewReader(message[start:]), tolerant)
			value, err := decoder.ReadValue()
			span, found := objectSpan{start: start, end: start + len(value), value: value, complete: true}, err == nil
			skip := 1
			if !found && rescanBytes > 0 {
				var scanned int
				span, scanned, found = repairer.repairAt(message, start)
				rescanBytes -= scanned
			}
			if !found {
				validBytes := len(message) - start
				if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
					validBytes = int(syntax.ByteOffset)
				} else if !yield(objectSpan{start: start, end: len(message)}) {
					return
				}
				if rescanBytes -= validBytes; rescanBytes <= 0 {
					skip = max(1, validBytes)
				}
				start += skip
				continue
			}
			if !yield(span) {
				return
			}
			start = span.end
		}
	}
}
