package prompt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// Retry is what a reviewer is told when it is asked a prompt again. The zero Retry is a first attempt.
type Retry struct {
	Attempts []FailedAttempt // oldest first
	// Answer is what the gate has read from Attempts. If they have to be shortened, its findings and objections are listed.
	Answer gate.Answer
	// MaxPromptBytes is the reviewer's prompt limit. Attempts may use whatever the prompt leaves of it.
	MaxPromptBytes int
}

// FailedAttempt is a response that could not be used.
type FailedAttempt struct {
	Response string
	Flaw     string
}

const retryInstruction = "\nYour earlier answers to this prompt could not be used; the last sections below show them and say why. " +
	"Answer again, in the form asked for and with the new review token. Keep every finding and condition that you had.\n"

// render returns the retry's sections, which weigh at most maxBytes.
func (r Retry) render(maxBytes int) string {
	sections := make([]string, len(r.Attempts))
	totalBytes := 0
	for i, attempt := range r.Attempts {
		sections[i] = fmt.Sprintf("=== Your earlier answer %d, and what was wrong with it\n%s\n", i+1,
			escapeHeadings(plain.Shorten(plain.Line(attempt.Flaw), 300)+"\n"+attempt.Response))
		totalBytes += weigh(sections[i])
	}
	if totalBytes <= maxBytes {
		return strings.Join(sections, "")
	}

	var text strings.Builder
	objections := slices.Clone(r.Answer.Objections)
	for _, f := range r.Answer.Findings {
		objections = append(objections, fmt.Sprintf("%s at %s: %s", f.Severity, place(f), f.Issue))
	}
	if len(objections) > 0 {
		text.WriteString(truncateMiddle("=== Findings and conditions in your earlier answers\n"+indent(strings.Join(objections, "\n")), maxBytes*3/4))
	}
	remainingBytes := maxBytes - weigh(text.String())
	for i, section := range sections {
		section = truncateMiddle(section, remainingBytes/(len(sections)-i))
		remainingBytes -= weigh(section)
		text.WriteString(section)
	}
	return text.String()
}

// escapeHeadings indents the lines of text that would pass for one of the prompt's own.
func escapeHeadings(text string) string {
	return strings.NewReplacer("\n===", "\n ===", "\n<<<<", "\n <<<<", "\nReview token", "\n Review token").Replace(plain.Text(text))
}

// truncateMiddle shortens text, which ends in a newline, to a weight of at most maxBytes and marks the omission.
func truncateMiddle(text string, maxBytes int) string {
	const marker = "\n[omitted for length] "
	if weigh(text) <= maxBytes {
		return text
	}
	half := (maxBytes - len(marker)) / 2
	if half <= 0 {
		return ""
	}
	tail := text[max(0, len(text)-half):]
	for excess := weigh(tail) - half; excess > 0 || !utf8.RuneStart(tail[0]); tail = tail[1:] {
		excess -= weigh(tail[:1])
	}
	return text[:fit(text, half)] + marker + tail
}
