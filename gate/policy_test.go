package gate_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const fullPolicy = `reviewers = ["claude", "codex"]
stance = "adversarial"
min_severity = "minor"
summarize = ["/package-lock.json", "*.lock"]
not_secret = ["testdata/*.pem"]

[reviewer.claude]
model = "opus"

[[rule]]
paths = ["internal/auth/", "!*.md"]
reviewers = ["grok"]
instructions = """
Check tokens.
Twice."""
`

func parsePolicy(t *testing.T, text string) gate.Policy {
	t.Helper()
	policy, err := gate.ParsePolicy([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestPolicyAsPeopleSaveIt(t *testing.T) {
	sloppy := strings.NewReplacer("\n", "\r\n", `"claude", "codex"`, `" Claude", "CODEX ", "claude"`, "adversarial", "Adversarial",
		"reviewer.claude", "reviewer.Claude", `"/package`, `"./package`).Replace(fullPolicy)
	if got, want := parsePolicy(t, "\ufeff"+sloppy), parsePolicy(t, fullPolicy); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestPolicyMistakesNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		`reviewer_s = ["claude"]`:                  "reviewers",
		`reviewers = ["claude,codex"]`:             "one name each",
		`stance = "adverserial"`:                   "adversarial",
		`max_bytes = 0`:                            "above 0",
		`summarize = ["vendor/"]`:                  "is a folder",
		`summarize = ["dist\\app.js"]`:             "backslash",
		"[reviewer.claude]\nmodel = \"--help\"":    "not a model id",
		"[reviewer.claude]\ncommand = [\"sh\"]":    "command",
		"[[rule]]\nreviewers = [\"grok\"]":         "no paths",
		"[[rule]]\npaths = [\"a\"]":                "adds nothing",
		"[providers.mine]\ncommand = [\"rm\"]":     "providers",
		"full_access = true":                       "full_access",
		"reviewers = [\"a\"]\nreviewers = [\"b\"]": "reviewers",
	} {
		if _, err := gate.ParsePolicy([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestRequire(t *testing.T) {
	policy := parsePolicy(t, fullPolicy)
	got := policy.Require([]string{"internal/auth/README.md", "package-lock.json", "web/package-lock.json", "a/b.lock", "yarn.lock/evil.js", "testdata/k.pem"})
	if !slices.Equal(got.Roster, []string{"claude", "codex"}) || !slices.Equal(got.Summarized, []string{"package-lock.json", "a/b.lock"}) ||
		!slices.Equal(got.NotSecret, []string{"testdata/k.pem"}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryWeakeningIsUnmet(t *testing.T) {
	paths := []string{"internal/auth/login.go"}
	required := parsePolicy(t, fullPolicy).Require(paths)
	for old, weaker := range map[string]string{
		`, "codex"`: "", `"adversarial"`: `"standard"`, `"minor"`: `"major"`, `"*.lock"`: `"*.go"`, `"opus"`: `"haiku"`, `["grok"]`: "[]", "Twice.": "",
	} {
		if unmet := required.Unmet(parsePolicy(t, edit(fullPolicy, old, weaker)).Require(paths)); len(unmet) != 1 {
			t.Errorf("with %s for %s: %q", weaker, old, unmet)
		}
	}
	if unmet := required.Unmet(required.With("gemini")); len(unmet) != 0 {
		t.Errorf("one more reviewer: %q", unmet)
	}
}

func FuzzParsePolicy(f *testing.F) {
	f.Add(fullPolicy, "internal/auth/login.go")
	f.Fuzz(func(t *testing.T, text, path string) {
		policy, err := gate.ParsePolicy([]byte(text))
		if err != nil {
			return
		}
		if required := policy.Require([]string{path}); len(required.Unmet(required)) > 0 || len(required.Roster) < len(policy.Reviewers) {
			t.Errorf("a policy falls short of itself: %+v", required)
		}
	})
}
