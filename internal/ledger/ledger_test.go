package ledger_test

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

var (
	key      = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	otherKey = ed25519.NewKeyFromSeed([]byte(strings.Repeat("k", ed25519.SeedSize)))
	commit   = strings.Repeat("c", 40)
	identity = strings.Repeat("1", 64)
)

// objection is an entry whose finding has about the given size after compression.
func objection(n, size int) gate.Entry {
	var issue strings.Builder
	for i := range size / 40 {
		issue.WriteString(gate.Digest(fmt.Sprint(n, i)))
	}
	finding := gate.Finding{ID: fmt.Sprint(n), Status: gate.Open, Issue: "<" + issue.String()}
	return gate.Entry{ID: fmt.Sprint(n), At: time.Unix(int64(n), 0).UTC(), Identity: identity, Marks: []gate.Mark{{Finding: finding}}}
}

func write(t rapid.TB, l *ledger.Ledger, pages ledger.Pages, entries ...gate.Entry) string {
	for _, e := range entries {
		if err := l.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	head, err := l.Write(func(page string) error {
		if pages.Collect(page); len(page) > 65_000 {
			t.Errorf("a page of %d bytes", len(page))
		}
		return nil
	})
	if err != nil || len(head) > ledger.MaxHead {
		t.Fatalf("a head of %d bytes: %v", len(head), err)
	}
	return head
}

func verified(l *ledger.Ledger) int {
	return len(slices.DeleteFunc(l.History(), func(e gate.Entry) bool { return e.Unverified }))
}

func TestRunsThatOverwriteEachOtherLoseNothingOnceEachHasSavedAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs, pages := []*ledger.Ledger{ledger.New("o/r", 1, key), ledger.New("o/r", 1, key)}, ledger.Pages{}
		var comment string
		var anchors []ledger.Anchor
		for n, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 40, 400, 9_000, 70_000}), 1, 4).Draw(t, "sizes") {
			run := runs[rapid.IntRange(0, 1).Draw(t, "run")]
			if rapid.Bool().Draw(t, "reads in time") {
				run.Merge(comment, pages)
			}
			comment = write(t, run, pages, objection(n, size))
			anchor, _ := run.Anchor(commit, identity)
			anchors = append(anchors, anchor)
		}
		for _, run := range runs {
			run.Merge(comment, pages)
			comment = write(t, run, pages)
		}
		later := ledger.New("O/R", 1, key)
		if reading := later.Merge(comment, pages); reading != (ledger.Reading{}) || verified(later) != len(anchors) {
			t.Fatalf("%+v, %d of %d entries", reading, verified(later), len(anchors))
		}
		for _, anchor := range anchors {
			if parsed, ok := ledger.ParseAnchor(anchor.String()); !ok || !later.Holds(parsed) {
				t.Fatalf("%s is not held", anchor)
			}
		}
	})
}

func TestASignatureCountsInItsOwnPlaceAloneAndIsNeverRenewed(t *testing.T) {
	pages, original := ledger.Pages{}, ledger.New("o/r", 1, key)
	write(t, original, pages, objection(1, 30_000))
	head := write(t, original, pages, objection(2, 0))
	for name, c := range map[string]struct {
		repository string
		pull       int
		key        ed25519.PrivateKey
		head       string
	}{
		"repository":   {"o/s", 1, key, head},
		"pull request": {"o/r", 2, key, head},
		"key":          {"o/r", 1, otherKey, head},
		"no key":       {"o/r", 1, nil, head},
		"sequence":     {"o/r", 1, key, strings.Replace(head, "ledger 2 ", "ledger 3 ", 1)},
	} {
		for range 2 {
			l := ledger.New(c.repository, c.pull, c.key)
			if l.Merge(c.head, pages); len(l.History()) != 2 || verified(l) != 0 {
				t.Errorf("%s: %d entries, %d verified", name, len(l.History()), verified(l))
			}
			c.head = write(t, l, pages)
		}
	}
}

func FuzzMerge(f *testing.F) {
	l := ledger.New("o/r", 1, key)
	head := write(f, l, ledger.Pages{}, objection(1, 80))
	f.Add(head)
	f.Add(head[:len(head)/2] + " x -->")
	f.Fuzz(func(t *testing.T, comment string) {
		read := ledger.New("o/r", 1, key)
		read.Merge(comment, nil)
		for _, e := range read.History() {
			if !e.Unverified && e.Marks[0].Finding.Issue != l.History()[0].Marks[0].Finding.Issue {
				t.Errorf("verified: %+v", e)
			}
		}
	})
}
