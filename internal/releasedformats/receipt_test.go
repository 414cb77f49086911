package releasedformats

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

func TestReceiptV1_VerifiesOnlyForItsChange(t *testing.T) {
	i := newInstallation(t)
	path, err := filepath.Abs(filepath.Join(fixtureDir, "receipt.json"))
	requireNoError(t, err)
	args := []string{"verify", path, "--key=" + receipt.EncodePublicKey(receipt.Public(signingKey)), "--base", "main", "--head"}
	if stdout := i.runCommand(t, append(args, "approved")...); !strings.Contains(stdout, string(gate.DecisionApproved)) {
		t.Errorf("expected an approval, got:\n%s", stdout)
	}
	if outcome := i.Run(i.repo.Dir, append(args, "rejected")...); outcome.Exit != 2 {
		t.Errorf("expected exit status 2 for another change, got %+v", outcome)
	}
}
