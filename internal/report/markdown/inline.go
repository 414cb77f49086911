package markdown

import (
	"regexp"
	"strings"
	"sync"
)

// live matches a code span, or else the stretch of a word that GitHub would
// turn into a mention, link, reference, emoji or formula. GitHub does that
// after parsing, so no backslash or entity prevents it; only a code span does.
var live = sync.OnceValue(func() *regexp.Regexp {
	const edge = `[^\s\x60,;()]*`
	return regexp.MustCompile(`\x60[^\x60]+\x60|` + edge + `(?:[@$]|#\d|://|(?i:www\.|gh-\d|mailto:|xmpp:)|:[\w+-]+:|\b[0-9a-f]{7,}\b)` + edge)
})

// inline renders one line without outer spaces.
func inline(line string) string {
	var out, code strings.Builder // code gathers spans that touch, which would otherwise run into each other
	prose := func(text string) {
		if text != "" {
			out.WriteString(span(code.String()) + escape(text))
			code.Reset()
		}
	}
	done := 0
	for _, at := range live().FindAllStringIndex(line, -1) {
		prose(line[done:at[0]])
		found := strings.TrimRight(line[at[0]:at[1]], ".!?")
		done = at[0] + len(found)
		if found[0] == '`' {
			found = found[1 : len(found)-1]
		}
		if strings.TrimSpace(found) == "" {
			found = "`" + found + "`"
		}
		code.WriteString(found)
	}
	prose(line[done:])
	return notABlock(out.String() + span(code.String()))
}

func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<':
			out.WriteString("&lt;")
		case c == '|':
			out.WriteString("&#124;")
		case c == '`':
			out.WriteString("&#96;")
		case c == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1]):
			out.WriteByte(c)
		case strings.IndexByte(`\*_[]>&~#`, c) >= 0:
			out.WriteString(`\` + string(c))
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// notABlock keeps the start of a line from opening a list, or making a heading or table of the line above.
func notABlock(line string) string {
	rest := strings.TrimLeft(line, "0123456789")
	marks := "-+=:"
	if rest != line {
		marks = ".)"
	}
	if rest != "" && strings.IndexByte(marks, rest[0]) >= 0 {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
