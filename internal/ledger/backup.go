package ledger

import (
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Backup returns a signed head of at most maxBytes that needs no pages, for [Ledger.Merge].
// If the whole ledger is too large, it has only the entries about findings. If those are too, it is empty.
func (l *Ledger) Backup(maxBytes int) (string, error) {
	var all []*record
	for _, digest := range l.order() {
		all = append(all, l.records[digest].toRedacted())
	}
	aboutFindings := slices.DeleteFunc(slices.Clone(all), func(r *record) bool { return len(r.entry.Marks) == 0 && r.entry.Rebuttal == nil })
	for _, records := range [][]*record{all, aboutFindings} {
		packed, err := pack(head{Records: records})
		if err != nil {
			return "", err
		}
		if text := l.signHead(packed); len(text) <= maxBytes {
			return text, nil
		}
	}
	return "", nil
}

const entriesStart = "<!-- gtwy-gate entries "

// EncodeEntries returns entries as an unsigned HTML comment.
func EncodeEntries(entries []gate.Entry) (string, error) {
	packed, err := pack(entries)
	return entriesStart + packed + end, err
}

// DecodeEntries returns the entries that [EncodeEntries] wrote into comment, or nil if they are absent or invalid.
func DecodeEntries(comment string) []gate.Entry {
	var entries []gate.Entry
	if packed, _ := between(comment, entriesStart); unpack(packed, &entries) != nil {
		return nil
	}
	return entries
}
