package markdown

import (
	"fmt"
	"math"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Unlimited is the limit under which nothing is shortened.
const Unlimited = math.MaxInt

// allowance is the bytes that each untrusted text in a section may take. Lists shrink along with it.
type allowance int

// within renders a section as fully as limit bytes allow. Texts are shortened
// before they are escaped, so no cut can leave a span, fence or tag open.
func within(limit int, render func(allowance) string) string {
	for a := allowance(Unlimited); a >= 16; a = min(a, allowance(limit)) / 4 * 3 {
		if section := render(a); len(section) <= limit {
			return section
		}
	}
	return ""
}

// shorten redacts first, since half a credential would no longer be recognised.
func (a allowance) shorten(s string) string { return plain.Shorten(secret.Redact(s), int(a)) }

func (a allowance) text(s string) string { return Text(a.shorten(s)) }

func (a allowance) code(s string) string { return Code(a.shorten(s)) }

// prose is a labelled paragraph in which the text's own code blocks stay code blocks.
func (a allowance) prose(label, s string) string {
	var blocks []string
	var pending strings.Builder
	inCode := false
	flush := func() {
		switch text := pending.String(); {
		case strings.TrimSpace(text) == "":
		case inCode:
			blocks = append(blocks, label, Fence("", text))
			label = ""
		default:
			blocks = append(blocks, strings.TrimSpace(label+" "+Text(text)))
			label = ""
		}
		pending.Reset()
	}
	for line := range strings.Lines(a.shorten(s)) {
		if info, fenced := strings.CutPrefix(strings.TrimSpace(line), "```"); fenced && isLanguage(info) {
			flush()
			inCode = !inCode
		} else {
			pending.WriteString(line)
		}
	}
	flush()
	return Join(blocks...)
}

func isLanguage(info string) bool { return len(info) <= 16 && !strings.ContainsAny(info, "` ") }

// bullets lists as many items as the allowance admits, and counts the rest.
func bullets[T any](a allowance, items []T, render func(T) string) string {
	var list strings.Builder
	shown := min(len(items), int(a)/16)
	for _, item := range items[:shown] {
		list.WriteString("- " + render(item) + "\n")
	}
	if shown < len(items) {
		fmt.Fprintf(&list, "- and %d more\n", len(items)-shown)
	}
	return list.String()
}

// folded hides a body behind a trusted summary.
func folded(summary, body string) string {
	if body == "" {
		return ""
	}
	return Join("<details>\n<summary>"+summary+"</summary>", body, "</details>")
}

// Join sets sections apart with blank lines, and drops the empty ones.
func Join(sections ...string) string {
	var out strings.Builder
	for _, section := range sections {
		if section == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(strings.TrimSuffix(section, "\n") + "\n")
	}
	return out.String()
}
