package ledger_test

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

const legacySecret = "legacy-secret"

// legacyLedger is a ledger with legacySecret in an objection, as a build without redaction wrote it.
type legacyLedger struct {
	t            *testing.T
	key          ed25519.PrivateKey
	head         string
	pages        ledger.Pages
	pageComments []string
	anchor       ledger.Anchor
}

func newLegacyLedger(t *testing.T, key ed25519.PrivateKey, paddingCount int) *legacyLedger {
	legacy := &legacyLedger{t: t, key: key, pages: ledger.Pages{}}
	var padding strings.Builder
	for i := range paddingCount {
		padding.WriteString(gate.Digest(fmt.Sprint(i)))
	}
	l := ledger.New("o/r", 1, key)
	for i, issue := range []string{"<" + legacySecret + ">", padding.String()} {
		if err := l.Add(gate.Entry{ID: fmt.Sprint(i), Marks: []gate.Mark{{Finding: gate.Finding{ID: "0a", Issue: issue, Status: gate.Open}}}}); err != nil {
			t.Fatal(err)
		}
	}
	legacy.anchor, _ = l.Anchor(strings.Repeat("1", 40), strings.Repeat("2", 64))
	legacy.head = legacy.writeHead(l)
	return legacy
}

func (legacy *legacyLedger) writeHead(l *ledger.Ledger) string {
	head, err := l.Write(func(page string) error {
		legacy.pages.Collect(page)
		legacy.pageComments = append(legacy.pageComments, page)
		return nil
	})
	if err != nil {
		legacy.t.Fatal(err)
	}
	return head
}

func (legacy *legacyLedger) readHead(head string, redact func(string) string) (*ledger.Ledger, ledger.Reading) {
	l := ledger.New("o/r", 1, legacy.key)
	l.SetRedactor(redact)
	return l, l.Merge(head, legacy.pages)
}

func redactLegacySecret(text string) string {
	return strings.ReplaceAll(text, legacySecret, "[redacted]")
}

func containsLegacySecret(l *ledger.Ledger) bool {
	return strings.Contains(fmt.Sprint(l.History()), legacySecret)
}

func TestRedaction_KeepsAnchorAndSignature(t *testing.T) {
	for name, paddingCount := range map[string]int{"head": 0, "page": 1000} {
		t.Run(name, func(t *testing.T) {
			legacy := newLegacyLedger(t, receipt.NewKey(), paddingCount)
			oldPages := legacy.pageComments
			l, reading := legacy.readHead(legacy.head, redactLegacySecret)
			if containsLegacySecret(l) || !reading.Behind || !l.Holds(legacy.anchor) {
				t.Errorf("expected a redacted history that holds the anchor and needs a save, got %+v", reading)
			}
			backup, _ := l.Backup(1 << 20)
			head := legacy.writeHead(l)
			for name, text := range map[string]string{"backup": backup, "head": head} {
				stored, _ := legacy.readHead(text, nil)
				if history := stored.History(); containsLegacySecret(stored) || !stored.Holds(legacy.anchor) || len(history) != 2 || history[0].Unverified || history[1].Unverified {
					t.Errorf("%s: expected two verified, redacted entries that hold the anchor, got %.300v", name, history)
				}
			}
			if l.Merge(head, legacy.pages).Behind {
				t.Error("the rewritten head needs another save")
			}
			for i, page := range legacy.pageComments {
				if expected := i < len(oldPages); l.IsObsoletePage(page) != expected {
					t.Errorf("page %d: expected IsObsoletePage to be %v", i, expected)
				}
			}
		})
	}
}

func TestRedaction_WithoutKeyKeepsAnchor(t *testing.T) {
	legacy := newLegacyLedger(t, nil, 0)
	l, _ := legacy.readHead(legacy.head, redactLegacySecret)
	backup, _ := l.Backup(1 << 20)
	if stored, _ := legacy.readHead(backup, nil); containsLegacySecret(l) || containsLegacySecret(stored) || len(stored.History()) != 2 {
		t.Error("expected two redacted entries in the history and in the backup")
	}
	if stored, _ := legacy.readHead(legacy.writeHead(l), nil); !stored.Holds(legacy.anchor) {
		t.Error("the rewritten head does not hold the anchor")
	}
}

func TestRedaction_UnsignedOriginalDigestSatisfiesNoAnchor(t *testing.T) {
	legacy := newLegacyLedger(t, receipt.NewKey(), 0)
	forger := ledger.New("o/r", 1, receipt.NewKey())
	forger.SetRedactor(redactLegacySecret)
	forger.Merge(legacy.head, nil)
	if l, _ := legacy.readHead(legacy.writeHead(forger), nil); l.Holds(legacy.anchor) {
		t.Error("a head with an invalid signature holds the anchor of an entry that it altered")
	}
}
