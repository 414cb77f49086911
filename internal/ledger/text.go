package ledger

import (
	"bytes"
	"compress/flate"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

// A ledger is written as a head, which is rewritten and signed each time, and
// pages, which never change and which the head names by their digests.
const (
	// MaxHead is the size of the longest head, in bytes. Entries beyond it move to pages.
	MaxHead = 20_000

	pageBytes   = 60_000
	maxUnpacked = 64 << 20

	headStart = "<!-- gtwy-gate ledger "
	pageStart = "<!-- gtwy-gate page "
	end       = " -->"
)

type head struct {
	Records  []*record `json:"records,omitempty"`
	Archives []archive `json:"archives,omitempty"`
}

// archive is a list of records that was cut into pages.
type archive struct {
	Pages      []string `json:"pages"`
	Unverified bool     `json:"unverified,omitempty"`
}

// Pages holds the pages that have been seen, by digest.
type Pages map[string]string

// Collect keeps the page in a comment, if there is one.
func (p Pages) Collect(comment string) {
	if page, found := between(comment, pageStart); found {
		p[pageDigest(page)] = page
	}
}

func pageDigest(page string) string { return gate.Digest(page)[:32] }

// Cut divides a comment into what people read and the head at its end.
func Cut(comment string) (text, head string) {
	if i := strings.Index(comment, headStart); i >= 0 {
		return comment[:i], comment[i:]
	}
	return comment, ""
}

func between(comment, start string) (string, bool) {
	_, rest, started := strings.Cut(comment, start)
	inside, _, ended := strings.Cut(rest, end)
	return inside, started && ended
}

// Reading says how a written ledger compares with the one that it was merged into.
type Reading struct {
	Behind     bool // it lacks some entries, or has one that the next head redacts
	Incomplete bool // it names pages that were not given
}

// Merge takes in the ledger whose head is in a comment. What can't be read counts as absent.
func (l *Ledger) Merge(comment string, pages Pages) Reading {
	var reading Reading
	written, signed := l.readHead(comment)
	found := map[*record]bool{}
	// mergeRecords returns the stored records, and whether redaction has changed the Entry of any.
	mergeRecords := func(records []*record, unverified bool) (stored []*record, isRedacted bool) {
		for _, r := range records {
			if r == nil {
				continue
			}
			if unverified {
				r.Unverified, r.OriginalDigest = true, "" // a forged digest would satisfy an anchor
			}
			encoded := r.Entry
			if kept, err := l.keep(r); err == nil {
				stored, found[kept] = append(stored, kept), true
				isRedacted = isRedacted || !bytes.Equal(kept.Entry, encoded)
			}
		}
		return stored, isRedacted
	}
	_, reading.Behind = mergeRecords(written.Records, !signed)
	for _, a := range written.Archives {
		records, whole := a.read(pages)
		if !whole {
			reading.Incomplete = true
			continue
		}
		a.Unverified = a.Unverified || !signed
		stored, isRedacted := mergeRecords(records, a.Unverified)
		if isRedacted { // pages are immutable, so the next head holds their records again
			reading.Behind = true
			for _, digest := range a.Pages {
				l.obsoletePages[digest] = true
			}
			continue
		}
		for _, r := range stored {
			r.archived = true
		}
		if !slices.ContainsFunc(l.archives, func(known archive) bool { return slices.Equal(known.Pages, a.Pages) }) {
			l.archives = append(l.archives, a)
		}
	}
	reading.Behind = reading.Behind || len(found) < len(l.records)
	return reading
}

func (l *Ledger) readHead(comment string) (written head, signed bool) {
	inside, _ := between(comment, headStart)
	fields := strings.Fields(inside)
	if len(fields) != 3 || unpack(fields[1], &written) != nil {
		return head{}, false
	}
	sequence, _ := strconv.ParseUint(fields[0], 10, 30) // a wrong number fails the signature
	l.sequence = max(l.sequence, int(sequence))
	signature, err := base64.StdEncoding.DecodeString(fields[2])
	return written, err == nil && l.key != nil && ed25519.Verify(receipt.Public(l.key), l.message(fields[0], fields[1]), signature)
}

func (a archive) read(pages Pages) (records []*record, whole bool) {
	var packed strings.Builder
	for _, digest := range a.Pages {
		packed.WriteString(pages[digest])
		if pages[digest] == "" || packed.Len() > maxUnpacked {
			return nil, false
		}
	}
	err := unpack(packed.String(), &records)
	return records, err == nil
}

// message binds a head to its repository, pull request and place in the sequence.
func (l *Ledger) message(sequence, packed string) []byte {
	return fmt.Appendf(nil, "gtwy-gate ledger v1\n%s\n%d\n%s\n%s", strings.ToLower(l.repository), l.pull, sequence, packed)
}

// Write returns the next head, as an HTML comment. If that needs new pages, it first hands each to store.
func (l *Ledger) Write(store func(page string) error) (string, error) {
	next := head{Archives: l.archives}
	for _, digest := range l.order() {
		if r := l.records[digest]; !r.archived {
			next.Records = append(next.Records, r)
		}
	}
	const frame = 200 // the markers, the number and the signature
	packed, err := pack(next)
	if err == nil && len(packed) > MaxHead-frame {
		if err = l.archive(next.Records, store); err == nil {
			packed, err = pack(head{Archives: l.archives})
		}
	}
	if err != nil {
		return "", err
	}
	l.sequence++
	return l.signHead(packed), nil
}

func (l *Ledger) signHead(packed string) string {
	sequence, signature := strconv.Itoa(l.sequence), "unsigned"
	if l.key != nil {
		signature = base64.StdEncoding.EncodeToString(ed25519.Sign(l.key, l.message(sequence, packed)))
	}
	return headStart + sequence + " " + packed + " " + signature + end
}

func (l *Ledger) archive(records []*record, store func(page string) error) error {
	packed, err := pack(records)
	if err != nil {
		return err
	}
	var a archive
	for page := range slices.Chunk([]byte(packed), pageBytes) {
		if err := store(pageStart + string(page) + end); err != nil {
			return err
		}
		a.Pages = append(a.Pages, pageDigest(string(page)))
	}
	for _, r := range records {
		r.archived = true
	}
	l.archives = append(l.archives, a)
	return nil
}

func pack[T any](value T) (string, error) {
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid
	if err := json.NewEncoder(compressor).Encode(value); err != nil {
		return "", err
	}
	err := compressor.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func unpack[T any](packed string, into *T) error {
	plain := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	return json.NewDecoder(io.LimitReader(plain, maxUnpacked)).Decode(into)
}
