// Package markdown renders results as GitHub's Markdown, whole or section by
// section. Untrusted text comes out inert: it mentions nobody, links nowhere,
// holds no HTML or credential, and can't leave its place.
package markdown

import (
	"regexp"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Text makes s one inert line of prose. Only its code spans keep their meaning.
// The result may start or end with a code span, so keep it apart from other backticks.
func Text(s string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(neutral(s))) {
		lines = append(lines, inline(strings.TrimSpace(line)))
	}
	return strings.Join(lines, "<br>")
}

// Cell is Text for a table, where a pipe ends the cell even inside a code span.
func Cell(s string) string { return strings.ReplaceAll(Text(s), "|", `\|`) }

// Code makes s one code span. Not for a table: see [Cell].
func Code(s string) string { return span(plain.Line(neutral(s))) }

// Fence makes s a code block, ending in a newline. The info string, such as "suggestion", is trusted.
func Fence(info, s string) string {
	s = strings.TrimSuffix(neutral(s), "\n")
	fence := strings.Repeat("`", max(longestBackticks(s)+1, 3))
	if s != "" {
		s += "\n"
	}
	return fence + info + "\n" + s + fence + "\n"
}

// maxBackticks is below the length at which GitHub's parser stops telling runs of backticks apart.
const maxBackticks = 32

var forgedMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<!--(\s*gtwy)`) })

// neutral takes out what would do harm even inside code.
func neutral(s string) string {
	s = strings.ReplaceAll(plain.Text(secret.Redact(s)), "\r\n", "\n")
	s = strings.ReplaceAll(s, strings.Repeat("`", maxBackticks), strings.Repeat("`", maxBackticks-1)+"⟦U+0060⟧")
	if strings.Contains(s, "<!--") { // the gate finds its own comments by searching their source
		s = forgedMarker().ReplaceAllString(s, "⟦U+003C⟧!--$1")
	}
	return s
}

func span(s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	if strings.ContainsAny(s[:1]+s[len(s)-1:], "` ") {
		s = " " + s + " "
	}
	ticks := strings.Repeat("`", longestBackticks(s)+1)
	return ticks + s + ticks
}

func longestBackticks(s string) int {
	longest, run := 0, 0
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
