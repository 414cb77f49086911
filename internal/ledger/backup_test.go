package ledger_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

func TestBackup_KeepsFindingsWithinLimit(t *testing.T) {
	key := receipt.NewKey()
	original := ledger.New("octo/widgets", 1, key)
	var summary strings.Builder
	for range 100 {
		summary.WriteString(gate.Digest(summary.String())) // does not compress
	}
	for _, entry := range []gate.Entry{
		{ID: "part", Part: &gate.PartAnswer{Summary: summary.String()}},
		{ID: "objection", Marks: []gate.Mark{{Finding: gate.Finding{ID: "0a", Status: gate.Open}}}},
	} {
		if err := original.Add(entry); err != nil {
			t.Fatal(err)
		}
	}
	anchor, _ := original.Anchor(strings.Repeat("1", 40), strings.Repeat("2", 64))
	for maxBytes, expectedCount := range map[int]int{10_000: 2, 1_000: 1, 100: 0} {
		backup, err := original.Backup(maxBytes)
		restored := ledger.New("octo/widgets", 1, key)
		restored.Merge(backup, nil)
		history := restored.History()
		if err != nil || len(backup) > maxBytes || len(history) != expectedCount || restored.Holds(anchor) != (expectedCount > 0) {
			t.Errorf("maxBytes %d: expected %d entries, got %d in %d bytes, error %v", maxBytes, expectedCount, len(history), len(backup), err)
		}
		if len(history) > 0 && history[0].Unverified {
			t.Errorf("maxBytes %d: the backup's signature is invalid", maxBytes)
		}
	}
}
