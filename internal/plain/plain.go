// Package plain keeps untrusted text inert: whatever could steer a terminal,
// reorder a line or hide from a reader is spelled out instead.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s as valid UTF-8 with control, invisible and bidirectional
// characters written as ⟦U+202E⟧ and stray bytes as ⟦0xFF⟧.
// Tabs and line endings (LF and CRLF) stay as they are.
func Text(s string) string { return spellOut(s, true) }

// Line is Text for a value that must stay on one line, such as a path.
func Line(s string) string { return spellOut(s, false) }

// Shorten cuts s to at most limit bytes, between characters, and marks the cut.
func Shorten(s string, limit int) string {
	const mark = "…"
	if len(s) <= limit {
		return s
	}
	end := limit - len(mark)
	if end < 0 {
		return ""
	}
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

func spellOut(s string, multiline bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		for i < len(s)-1 && s[i]-' ' < 0x7f-' ' {
			i++ // most text is runs of printable ASCII
		}
		if c := s[i]; (c >= ' ' && c < 0x7f) || (multiline && (c == '\n' || c == '\t' || strings.HasPrefix(s[i:], "\r\n"))) {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		stray := r == utf8.RuneError && size == 1
		if stray || (invisible(r) && !stylesEmoji(r, s[:i])) {
			out.WriteString(s[copied:i])
			if stray {
				fmt.Fprintf(&out, "⟦0x%02X⟧", s[i])
			} else {
				fmt.Fprintf(&out, "⟦U+%04X⟧", r)
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// stylesEmoji spares the one selector that ordinary text is full of, as in ⚠️.
func stylesEmoji(r rune, before string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	return r == '\uFE0F' && previous != utf8.RuneError && unicode.Is(unicode.So, previous)
}
