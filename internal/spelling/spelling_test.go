package spelling_test

import (
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

func TestAdvice(t *testing.T) {
	const all = "use one of codex, code, min_severity, api"
	for typed, want := range map[string]string{
		"codx":         `did you mean "codex"?`,
		"CODE ":        `did you mean "code"?`, //nolint:gocritic // as people type it
		"cdoex":        `did you mean "codex"?`,
		"min-severity": `did you mean "min_severity"?`,
		"severity":     `did you mean "min_severity"?`,
		"api_type":     `did you mean "api"?`,
		"llama":        all,
		"i":            all,
		"":             all,
	} {
		if got := spelling.Advice(typed, []string{"codex", "code", "min_severity", "api"}); got != want {
			t.Errorf("%q: got %s, want %s", typed, got, want)
		}
	}
}

func TestChooseForgivesCaseAndSpacesAlone(t *testing.T) {
	if got, err := spelling.Choose("stance", " Standard\t", "standard", "adversarial"); got != "standard" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	const want = `unknown stance "standart": did you mean "standard"?`
	if got, err := spelling.Choose("stance", "standart", "standard", "adversarial"); got != "" || err == nil || err.Error() != want {
		t.Errorf("got %q, %v", got, err)
	}
}
