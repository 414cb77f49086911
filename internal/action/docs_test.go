package action_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualHasEveryInputAndOutput(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/action.md"))) + string(must(os.ReadFile("../../docs/matrix.md")))
	_, declared, _ := strings.Cut(string(must(os.ReadFile("../../action.yml"))), "inputs:")
	names := regexp.MustCompile(`(?m)^  ([\w-]+):\r?$`).FindAllStringSubmatch(declared, -1)
	if len(names) == 0 {
		t.Fatal("action.yml declares nothing")
	}
	for _, name := range names {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + name[1] + "`").MatchString(manual) {
			t.Errorf("no table has a row for %s", name[1])
		}
	}
}
