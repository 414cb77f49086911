package preflight

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func bidiControls(h hunk, report func(gate.Finding)) {
	if strings.IndexByte(h.text, 0xE2) < 0 { // the first byte of every one of them
		return
	}
	for i, line := range h.lines() {
		at := strings.IndexFunc(line, reorders)
		if at < 0 || !h.added[i] {
			continue
		}
		control, _ := utf8.DecodeRuneInString(line[at:])
		report(gate.Finding{
			Severity:       gate.Major,
			Line:           h.first + i,
			Issue:          fmt.Sprintf("The bidirectional control character U+%04X can make this line read differently from how it runs.", control),
			RequiredAction: "Remove it, or write it as an escape sequence.",
		})
	}
}

// reorders is true of embeddings, overrides and isolates. The plain direction
// marks are spared: right-to-left text is full of them.
func reorders(r rune) bool {
	return '\u202A' <= r && r <= '\u202E' || '\u2066' <= r && r <= '\u2069'
}
