package ledger

import (
	"fmt"
	"slices"
	"strings"
)

// Anchor names the objections to a commit, briefly enough for its status to carry.
// A comment can be edited or deleted and a status can't, so an anchor shows whether a ledger is still whole.
type Anchor struct {
	Pull, Sequence   int
	Commit, Identity string // their first digits
	Digest           string // of the last objection, which names all before it
}

const anchorDigits = 16

// Anchor returns an anchor for the objections so far, if there are any.
// Own says that one of them was made to this very identity.
func (l *Ledger) Anchor(commit, identity string) (anchor Anchor, own bool) {
	for _, digest := range l.order() {
		if entry := l.records[digest].entry; objects(entry) && (!own || entry.Identity == identity) {
			anchor = Anchor{l.pull, l.sequence, commit[:anchorDigits], identity[:anchorDigits], digest}
			own = entry.Identity == identity
		}
	}
	return anchor, own
}

// Holds reports whether the ledger has all that an anchor names, unaltered.
func (l *Ledger) Holds(a Anchor) bool {
	last := l.records[a.Digest]
	return last != nil && !slices.ContainsFunc(last.After, func(digest string) bool { return l.records[digest] == nil })
}

// Concerns reports whether the anchor is about this commit, or about the same change in another.
func (a Anchor) Concerns(commit, identity string) bool {
	return strings.HasPrefix(commit, a.Commit) || strings.HasPrefix(identity, a.Identity)
}

// SameObjections reports whether two anchors name the same entries, on whichever commits.
func (a Anchor) SameObjections(other Anchor) bool { return a.Digest == other.Digest }

// String needs no escaping in a URL.
func (a Anchor) String() string {
	return fmt.Sprintf("%d-%d-%s-%s-%s", a.Pull, a.Sequence, a.Commit, a.Identity, a.Digest)
}

// ParseAnchor undoes String.
func ParseAnchor(text string) (a Anchor, ok bool) {
	_, err := fmt.Sscanf(strings.ReplaceAll(text, "-", " "), "%d %d %s %s %s", &a.Pull, &a.Sequence, &a.Commit, &a.Identity, &a.Digest)
	return a, err == nil && len(a.Commit) == anchorDigits && len(a.Identity) == anchorDigits && len(a.Digest) == digestLength
}
