// Package ledger is the history of a pull request's review, in a form that its
// comments can hold. Anyone with write access can edit those, so what lacks a
// valid signature can keep a finding open and nothing more.
package ledger

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Ledger is a set of entries that only grows. It is not safe for concurrent use.
type Ledger struct {
	repository string
	pull       int
	key        ed25519.PrivateKey  // nil for none
	redact     func(string) string // nil for none

	sequence int
	records  map[string]*record // by digest
	archives []archive

	obsoletePages map[string]bool // by digest
}

// record is an entry as it is stored.
type record struct {
	Entry      json.RawMessage `json:"entry"`                // kept as written, so that its digest outlasts changes to the type
	After      []string        `json:"after,omitempty"`      // on an objection: the digests of those before it
	Unverified bool            `json:"unverified,omitempty"` // it once came without a valid signature
	// OriginalDigest is the record's digest before Entry was redacted. It counts only under a valid signature.
	OriginalDigest string `json:"original_digest,omitempty"`

	entry    gate.Entry      // redacted
	redacted json.RawMessage // nil unless Entry holds a secret
	archived bool
}

const digestLength = 24

func (r *record) digest() string {
	if r.OriginalDigest != "" {
		return r.OriginalDigest
	}
	return gate.Digest(append([]string{string(r.Entry)}, r.After...)...)[:digestLength]
}

// New returns the empty ledger of one pull request. With a nil key it signs nothing and believes nothing.
func New(repository string, pull int, key ed25519.PrivateKey) *Ledger {
	return &Ledger{repository: repository, pull: pull, key: key, records: map[string]*record{}, obsoletePages: map[string]bool{}}
}

// Add takes in an entry that this run vouches for, unless entry.Unverified is set.
func (l *Ledger) Add(entry gate.Entry) error {
	encoded, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	r := &record{Entry: encoded, Unverified: entry.Unverified}
	for digest, other := range l.records {
		if other.entry.ID == entry.ID && !other.Unverified && !entry.Unverified {
			return nil
		}
		if objects(entry) && objects(other.entry) {
			r.After = append(r.After, digest)
		}
	}
	slices.Sort(r.After)
	_, err = l.keep(r)
	return err
}

// HasEntry reports whether an entry, verified or not, was stored with id.
func (l *Ledger) HasEntry(id string) bool {
	for _, r := range l.records {
		if r.entry.ID == id {
			return true
		}
	}
	return false
}

// keep adds r, or merges it into the record with the same digest, and returns the stored record.
func (l *Ledger) keep(r *record) (*record, error) {
	digest := r.digest()
	if known := l.records[digest]; known != nil {
		known.Unverified = known.Unverified && r.Unverified
		return known, nil
	}
	if err := l.decodeRecord(r); err != nil {
		return nil, err
	}
	l.records[digest] = r
	return r, nil
}

var findingID = regexp.MustCompile(`^[0-9a-f]{1,64}$`)

// History returns the entries, oldest first.
func (l *Ledger) History() gate.History {
	var history gate.History
	for _, digest := range l.order() {
		r := l.records[digest]
		entry := r.entry
		if r.Unverified {
			// A forged id could hide another entry, and a forged rebuttal would buy a new hearing.
			entry.ID, entry.Rebuttal, entry.Unverified = digest, nil, true
			entry.Marks = slices.DeleteFunc(slices.Clone(entry.Marks), func(m gate.Mark) bool {
				return !findingID.MatchString(m.Finding.ID) || len(m.Finding.Also) > 0
			})
		}
		history = append(history, entry)
	}
	return history
}

func (l *Ledger) order() []string {
	return slices.SortedFunc(maps.Keys(l.records), func(a, b string) int {
		return cmp.Or(l.records[a].entry.At.Compare(l.records[b].entry.At), cmp.Compare(a, b))
	})
}

// objects reports whether an entry raises or upholds a finding.
func objects(e gate.Entry) bool {
	return slices.ContainsFunc(e.Marks, func(m gate.Mark) bool { return m.Finding.Status == gate.Open })
}
