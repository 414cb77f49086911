package gate

import (
	"slices"
	"strings"
)

// maskByte replaces each quoted byte.
const maskByte = '~'

var (
	// An inline quotation is a code span, or a phrase in double quotes between words.
	inlineQuotationPattern = compileLazily("`[^`]*`" + `|\pL "[^"]*"|“[^”]*”`)
	locationSpanPattern    = compileLazily(`^.[\w./-]+:\d[\d:-]*.$`)
	responseFieldPattern   = compileLazily(`(?i)\b(?:verdict|findings|issue)["'*]*\s*[:=]`)
)

// maskQuotations returns message with the bytes of its quotations replaced, so that offsets stay valid.
// A quotation is a fenced block that cannot be a response, an inline quotation, or a block quote
// before trailerStart. After the verdict object, a block quote is more likely a warning.
func maskQuotations(message string, trailerStart int) string {
	if !strings.ContainsAny(message, "`>\"“") {
		return message
	}
	masked := []byte(message)
	mask := func(start, end int) {
		for i := start; i < end; i++ {
			if masked[i] != '\n' {
				masked[i] = maskByte
			}
		}
	}
	offset, blockStart, language := 0, -1, ""
	for line := range strings.Lines(message) {
		trimmed := strings.TrimSpace(line)
		info, isFence := strings.CutPrefix(trimmed, "```")
		switch {
		case isFence && blockStart < 0:
			blockStart, language = offset+len(line), strings.ToLower(info)
		case isFence:
			isData := slices.Contains([]string{"", "json", "jsonc", "json5", "yaml", "yml", "markdown", "md", "text"}, language)
			if !isData || !responseFieldPattern().MatchString(message[blockStart:offset]) {
				mask(blockStart, offset)
			}
			blockStart = -1
		case blockStart >= 0 || strings.HasPrefix(trimmed, "{"):
		case strings.HasPrefix(trimmed, ">") && offset < trailerStart:
			mask(offset, offset+len(line))
		case strings.ContainsAny(line, "`\"“"):
			for _, match := range inlineQuotationPattern().FindAllStringIndex(line, -1) {
				// One word in backticks is emphasis, as in "Verdict: `CHANGES_REQUIRED`", and so are a whole line and a source location.
				start := match[0] + strings.IndexAny(line[match[0]:], "`\"“")
				if quotation := line[start:match[1]]; strings.ContainsAny(quotation, " :") && quotation != trimmed && !locationSpanPattern().MatchString(quotation) {
					mask(offset+start, offset+match[1])
				}
			}
		}
		offset += len(line)
	}
	return string(masked)
}
