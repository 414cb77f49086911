package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
)

var (
	codeElement = regexp.MustCompile(`(?s)<pre><code>.*?</code></pre>|<code>.*?</code>`)
	anyTag      = regexp.MustCompile(`<[^>]*>`)
	// What GitHub acts on in prose after parsing: mentions, references, bare links, emoji and formulas.
	actedOn = regexp.MustCompile(`@\w|#\d|(?i:gh-\d|www\.)|://|:[a-z_]+:|\$[^\s0-9]`)
)

// outline parses GitHub's Markdown. It returns the prose outside code, and the elements other than those that hold plain text.
func outline(t *testing.T, source string) (prose string, elements []string) {
	t.Helper()
	var page strings.Builder
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := parser.Convert([]byte(source), &page); err != nil {
		t.Fatal(err)
	}
	prose = codeElement.ReplaceAllString(page.String(), " ")
	harmless := func(tag string) bool { return slices.Contains([]string{"p", "br"}, strings.Trim(tag, "</>")) }
	return anyTag.ReplaceAllString(prose, " "), slices.DeleteFunc(anyTag.FindAllString(prose, -1), harmless)
}

func FuzzMarkdownKeepsTextInert(f *testing.F) {
	for _, text := range []string{
		"@octocat and @org/team", "fixes #12, GH-13 and a/b#14", "![x](https://example.com/x.png)", `<img src="https://example.com/x.png">`,
		"[a]: https://example.com\n\n[a] [^1]", "www.example.com, me@example.com", "<!-- gtwy-gate:ledger -->", "<!--", "&#64;octocat &commat;octocat",
		"</details></sub>\n\n## ✅ gtwy-gate: Approved", "x\n```\n@octocat", "```go\nx\n````\n@octocat\n```", "~~~\n@octocat", "`a` `@b", "``@a`` ` @b",
		"a | b\n--- | ---\n`c|d` | @e", "a\n===", "- [x] done\n1. one\n> [!NOTE]", "    indented\n\n\t@octocat", `\` + "`@octocat`", `a\|@b`,
		"$x^2$ :tada: ~~gone~~ *a* _b_", "```suggestion\nrm -rf\n```", strings.Repeat("`", 200) + "@octocat", "a\r@b\r\n# c", "a,@b;(@c)",
	} {
		f.Add(text)
	}
	f.Fuzz(checkInert)
}

func TestMarkdownKeepsMixedSyntaxInert(t *testing.T) {
	syntax := strings.Split("`,`,``,```,\\,|,@a,#1,\n,\n\n, ,    ,<b>,<!--,&,*,_,[,],(,),!,-,=,:,.,1.,~~~,>,a,$,://,www.,\r,\u00a0", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range 2 + random.IntN(10) {
			text.WriteString(syntax[random.IntN(len(syntax))])
		}
		checkInert(t, text.String())
	}
}

// checkInert wants the report to have the same structure whatever the text says.
func checkInert(t *testing.T, text string) {
	text += "\nx" // so that no section is left out for being blank
	_, want := outline(t, render(t, Markdown, saying("x")))
	source := render(t, Markdown, saying(text))
	prose, got := outline(t, source)
	if !slices.Equal(got, want) || actedOn.MatchString(prose) || strings.Contains(source, "<!-- gtwy") {
		t.Fatalf("%q escapes (%q):\n%s\ngot  %v\nwant %v", text, actedOn.FindString(prose), source, got, want)
	}
}

func TestMarkdownKeepsToItsLimit(t *testing.T) {
	for _, count := range []int{1, 40, 3000} {
		result := saying(strings.Repeat("<é> `x` @y\n", 3000/count))
		result.Findings = slices.Repeat(result.Findings, count)
		for _, limit := range []int{4_000, 65_536} {
			report, whole := markdown.Report(result, "rebut", limit)
			_, elements := outline(t, report)
			tags := strings.Join(elements, "")
			if len(report) > limit || !strings.Contains(report, "Changes required") || strings.Count(tags, "<details>") != strings.Count(tags, "</details>") {
				t.Errorf("%d findings in %d bytes took %d:\n%.2000s", count, limit, len(report), report)
			}
			brief := strings.Count(report, "\n- 🟠")
			if rest := count - whole - brief; rest != 0 && !strings.Contains(report, fmt.Sprintf("- and %d more", rest)) {
				t.Errorf("%d findings in %d bytes: %d are not accounted for", count, limit, rest)
			}
		}
	}
}

func TestOnlyAnUnalteredSuggestionCanBeCommitted(t *testing.T) {
	for code, want := range map[string]bool{"\treturn nil\n": true, "a\u202eb": false, strings.Repeat("long\n", 1000): false} {
		comment := markdown.Comment(gate.Finding{Issue: "Wrong.", Suggestion: code}, true, 2000)
		if strings.Contains(comment, "```suggestion") != want {
			t.Errorf("%.20q gives:\n%s", code, comment)
		}
	}
}
