package releasedformats

import (
	"encoding/json"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func TestLedgerV1_VerifiesWithAllEntries(t *testing.T) {
	pages := ledger.Pages{}
	pages.Collect(readFixture(t, "ledger_page.txt"))
	decoded := ledger.New(fakegithub.Repository, 1, signingKey)
	if reading := decoded.Merge(readFixture(t, "ledger_head.txt"), pages); reading.Incomplete {
		t.Fatal("the page that the head names is unreadable")
	}
	history := decoded.History()
	for _, entry := range history {
		if entry.Unverified {
			t.Errorf("entry %s is unverified", entry.ID)
		}
	}
	encoded, err := json.Marshal(history)
	requireNoError(t, err)
	assertJSONSubset(t, "entries", decodeJSON[any](t, readFixture(t, "ledger_entries.json.gz")), decodeJSON[any](t, string(encoded)))
}
