// Package manual gives tests the README and the docs, and the examples in them.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// Example is one fenced block.
type Example struct {
	Place string // as page:line
	Text  string
}

// Pages returns the text of each page, by its path from the repository's root.
func Pages(t testing.TB) map[string]string {
	t.Helper()
	root := os.DirFS(e2e.Root())
	names, _ := fs.Glob(root, "docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "README.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// Page returns the text of docs/NAME.md.
func Page(t testing.TB, name string) string { return Pages(t)["docs/"+name+".md"] }

// Examples returns the blocks in one language. It fails the test if there is none.
func Examples(t testing.TB, language string) []Example {
	t.Helper()
	block := regexp.MustCompile("(?ms)^ *```" + language + "\n(.*?)^ *```")
	var examples []Example
	for page, text := range Pages(t) {
		for _, at := range block.FindAllStringSubmatchIndex(text, -1) {
			place := fmt.Sprintf("%s:%d", path.Base(page), 1+strings.Count(text[:at[2]], "\n"))
			examples = append(examples, Example{place, text[at[2]:at[3]]})
		}
	}
	if len(examples) == 0 {
		t.Fatalf("the manual has no %s example", language)
	}
	return examples
}
