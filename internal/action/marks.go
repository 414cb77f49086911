package action

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func (p *pullRun) getAuthority() gate.Authority {
	return gate.Authority{Target: p.pull.Base, Policy: p.change.policy.SHA256}
}

// dropInvalidClosings returns history without the closing marks that gate.History.Findings ignores for this pull request.
func (p *pullRun) dropInvalidClosings(history gate.History) gate.History {
	history = slices.Clone(history)
	for i, e := range history {
		history[i].Marks = slices.DeleteFunc(slices.Clone(e.Marks), func(m gate.Mark) bool {
			return m.Closes() && (e.Unverified || m.Partial || !p.getAuthority().Accepts(m.Authority))
		})
	}
	return history
}

// latestMarks returns the newest mark of each finding, by finding id. It does not check whether a closing is valid.
func latestMarks(history gate.History) map[string]gate.Mark {
	marks := map[string]gate.Mark{}
	for _, e := range history {
		for _, m := range e.Marks {
			marks[m.Finding.ID] = m
		}
	}
	return marks
}

// listOpenFindings returns the findings whose newest mark is open, sorted by id.
func listOpenFindings(history gate.History) (open []gate.Finding) {
	marks := latestMarks(history)
	for _, id := range slices.Sorted(maps.Keys(marks)) {
		if marks[id].Finding.Status == gate.Open {
			open = append(open, marks[id].Finding)
		}
	}
	return open
}

// importObjections adds to b, as unverified entries, the open marks of entries that b lacks. A valid verified mark
// covers its finding on the same bytes. An unverified one may have been edited, so it covers only an identical mark.
func (p *pullRun) importObjections(b *board, entries []gate.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	type markKey struct{ findingID, bytes string }
	verified, unverified := map[markKey]bool{}, map[string]bool{}
	for _, e := range p.dropInvalidClosings(b.history()) {
		for _, m := range e.Marks {
			if e.Unverified {
				unverified[digestMark(e, m)] = true
			} else {
				verified[markKey{m.Finding.ID, m.Bytes}] = true
			}
		}
	}
	entries, err := redacted(p.runner, entries) // as the history is
	if err != nil {
		return err
	}
	var imported []gate.Entry
	for _, e := range entries {
		isMissing := func(m gate.Mark) bool {
			return !verified[markKey{m.Finding.ID, m.Bytes}] && !unverified[digestMark(e, m)]
		}
		if objection, found := extractObjection(e, isMissing); found {
			objection.Unverified = true
			imported = append(imported, objection)
		}
	}
	return b.note(imported)
}

// digestMark identifies m, a mark of e, across ledgers. It omits Heard, which counts the rebuttals in one ledger.
func digestMark(e gate.Entry, m gate.Mark) string {
	m.Heard = 0
	encoded, _ := json.Marshal(m) // m was decoded from JSON
	return gate.Digest(e.Identity, e.Reviewer, string(encoded))
}

// importThreads adds to b the findings of the open threads that b lacks.
func (p *pullRun) importThreads(b *board, threads []thread) error {
	history := p.dropInvalidClosings(b.history())
	known := latestMarks(history)
	verified := latestMarks(slices.DeleteFunc(history, func(e gate.Entry) bool { return e.Unverified }))
	return p.importObjections(b, slices.DeleteFunc(decodeThreads(threads), func(e gate.Entry) bool {
		_, isKnown := known[e.Marks[0].Finding.ID]
		_, isVerified := verified[e.Marks[0].Finding.ID]
		// A finding that was parsed from a comment's text has no identity, and equals no mark in the ledger.
		return isVerified || (isKnown && e.Identity == "")
	}))
}
