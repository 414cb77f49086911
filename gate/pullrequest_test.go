package gate_test

import (
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestLoginsMatchWholeNamesInAnySpelling(t *testing.T) {
	logins := gate.Logins{" @Ada ", "renovate[bot]", ""}
	for login, want := range map[string]bool{"ada": true, "Renovate[bot]": true, "renovate": false, "adam": false, "": false} {
		if got := logins.Has(login); got != want {
			t.Errorf("Has(%q) = %v, want %v", login, got, want)
		}
	}
}
