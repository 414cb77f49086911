package plain_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"héllo 世界\r\n\tx":   "héllo 世界\r\n\tx",
		"a\x1b[2Jb":         "a⟦U+001B⟧[2Jb",
		"over\rwrite":       "over⟦U+000D⟧write",
		"if \u202eadmin":    "if ⟦U+202E⟧admin",
		"nul\x00 \xff":      "nul⟦U+0000⟧ ⟦0xFF⟧",
		"\u3164\U000E0041":  "⟦U+3164⟧⟦U+E0041⟧",
		"⚠\uFE0F\uFE0F":     "⚠\uFE0F⟦U+FE0F⟧",
		"\u009b31m a\uFE0F": "⟦U+009B⟧31m a⟦U+FE0F⟧",
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("new\nline\x1b\xff世界", 9)
	f.Fuzz(func(t *testing.T, s string, limit int) {
		line := plain.Line(s)
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\x1b\r\n\u202e") || plain.Line(line) != line {
			t.Fatalf("Line(%q) = %q", s, line)
		}
		if short := plain.Shorten(line, limit); len(short) > max(limit, 0) || !utf8.ValidString(short) {
			t.Fatalf("Shorten(%q, %d) = %q", line, limit, short)
		}
	})
}
