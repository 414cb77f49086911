package ledger

import (
	"bytes"
	"encoding/json"

	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// SetRedactor makes the ledger apply redact to each string of the entries that it receives from now on.
// [Ledger.History] and [Ledger.Backup] return only the redacted form. [Ledger.Write] does too if the ledger has a key:
// an anchor names the digest of the unredacted entry, and only a signature can bind the redacted one to that digest.
func (l *Ledger) SetRedactor(redact func(string) string) { l.redact = redact }

// IsObsoletePage reports whether comment holds a page with an unredacted entry, which the next head no longer names.
func (l *Ledger) IsObsoletePage(comment string) bool {
	page, found := between(comment, pageStart)
	return found && l.obsoletePages[pageDigest(page)]
}

// decodeRecord sets r.entry to the redacted r.Entry. If redaction changes it and l has a key, it also replaces r.Entry.
func (l *Ledger) decodeRecord(r *record) (err error) {
	clean := r.Entry
	if l.redact != nil {
		clean = secret.RedactJSONWith(r.Entry, l.redact)
	}
	if !bytes.Equal(clean, r.Entry) {
		// Marshal applies the escapes of pack, so that the record equals its stored form.
		if r.redacted, err = json.Marshal(clean); err != nil {
			return err
		}
		if l.key != nil {
			*r = *r.toRedacted()
		}
	}
	return json.Unmarshal(clean, &r.entry)
}

// toRedacted returns r in a form that holds no secret.
func (r *record) toRedacted() *record {
	if r.redacted == nil {
		return r
	}
	clean := *r
	clean.Entry, clean.OriginalDigest, clean.redacted = r.redacted, r.digest(), nil
	return &clean
}
