package action_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
)

func TestCredentials_AreNeitherSentNorPosted(t *testing.T) {
	f := setUp(t)
	password := "correct-" + "horse-battery"
	key, keyLines := fakesecret.PrivateKey("action")
	pull := f.Open(fakegithub.Pull{}, files{".env.production": "DB_PASSWORD=" + password + "\n", "id_rsa": key, "a.go": code["a.go"]})
	run := f.Run(pull.Event("opened"), rejected)
	f.wantCalls(0, 0)
	f.wantText(f.summary(pull).Body, "no model was called", "override "+pull.Head())
	posted := fmt.Sprint(run.Stdout, run.Stderr, run.Summary(), run.Receipt(), pull.Comments(), f.Hub.Statuses(pull.Head()), f.Hub.Checks(pull.Head()), pull.Inline())
	if strings.Contains(posted, password) || strings.Contains(posted, keyLines[1]) {
		t.Errorf("a secret is in:\n%s", posted)
	}
	f.Run(pull.Say(fakegithub.Admin, "/gtwy-gate override "+pull.Head()+" These are fixtures."), overridden)
	f.wantCalls(0, 0)
}

func TestCredentials_InAnIntermediateCommitBlockUntilItIsRewritten(t *testing.T) {
	f := setUp(t)
	pull := f.Open(fakegithub.Pull{}, files{"deploy/token.txt": fakesecret.Token("action"), "a.go": code["a.go"]})
	added := pull.Head()
	f.Run(pull.Push(files{"deploy/token.txt": fakegithub.Deleted}), rejected)
	f.wantCalls(0, 0)
	f.wantNeverGreen(pull.Head())
	f.wantText(f.summary(pull).Body, added[:12])

	f.Hub.Git("update-ref", "refs/heads/"+pull.Branch, f.Hub.Tip("main"))
	f.Run(pull.Push(code), approved)
	f.wantCalls(1, 1)
}

func TestCredentials_BlockPullRequestThatChangesNoFile(t *testing.T) {
	f := setUp(t)
	pull := f.Open(fakegithub.Pull{}, files{"token.txt": fakesecret.Token("action")})
	f.wantText(f.Run(pull.Push(files{"token.txt": fakegithub.Deleted}), rejected).Summary(), "token.txt")
	f.wantNeverGreen(pull.Head())
}

// The edited ledger stands in for one that an earlier build wrote without redaction.
func TestCredentials_InLegacyLedgerAreNotCopied(t *testing.T) {
	f := setUp(t)
	pull := f.openRejected(bug)
	password := "correct-" + "horse-battery"
	summary := f.summary(pull)
	f.deleteComments(pull.Inline())
	f.Hub.EditComment(summary.ID, rewrite(summary.Body, "It returns the wrong number", "It commits DB_PASSWORD="+password+" here"))
	f.Run(pull.Push(codeWithBlankLine), rejected)
	outputs := map[string]string{"prompt": strings.Join(prompts(f.ann), ""), "ledger": unpacked(f.summary(pull).Body), "backup": ""}
	for _, check := range f.Hub.Checks(pull.Head()) {
		if text := fmt.Sprint(check); strings.Contains(text, "gtwy-gate ledger ") {
			outputs["backup"] += unpacked(text)
		}
	}
	for name, text := range outputs {
		if strings.Contains(text, password) || !strings.Contains(text, "It commits DB_PASSWORD=") {
			t.Errorf("expected the redacted finding in the %s, got:\n%s", name, text)
		}
	}
}
