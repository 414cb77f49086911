package report

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualMatchesTheOutput(t *testing.T) {
	page, err := os.ReadFile("../../docs/output.md")
	if err != nil {
		t.Fatal(err)
	}
	if example := render(t, Text, approved()); !strings.Contains(string(page), example) {
		t.Errorf("the example should read:\n%s", example)
	}
	for _, key := range regexp.MustCompile(`(?m)^ {2,6}"(\w+)"`).FindAllStringSubmatch(render(t, JSON, partial())+render(t, JSON, rejected()), -1) {
		if !strings.Contains(string(page), "`"+key[1]+"`") {
			t.Errorf("the key %s is not in the manual", key[1])
		}
	}
}
