package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// draft is a FileDiff on its way.
type draft struct {
	*FileDiff
	from, to   gate.Blob // whose content is compared; from is absent for a file that is shown whole
	classified bool
	bytes      int64 // of its hunks; a lower bound until they are known
}

// renderUnredacted turns pairs into diffs by path. If their hunks exceed the limit, the error is an *oversize.
//
// Most files are never read: hunks that are plain UTF-8 are shown as git made them.
func (d *differ) renderUnredacted(ctx context.Context, pairs []pair, limits Limits) ([]FileDiff, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	diffs := make([]FileDiff, len(pairs))
	drafts, err := d.draft(ctx, pairs, diffs, limits)
	if err != nil {
		return nil, err
	}
	room := limits.room()
	if err := d.weigh(ctx, drafts, room); err != nil {
		return nil, err
	}
	for pending := drafts; len(pending) > 0; {
		if pending, err = d.fill(ctx, pending, room-bytesOf(drafts)+bytesOf(pending)); err != nil {
			return nil, err
		}
	}
	if err := checkRoom(drafts, room); err != nil {
		return nil, err
	}
	slices.SortFunc(diffs, func(a, b FileDiff) int { return strings.Compare(a.Path, b.Path) })
	return diffs, nil
}

// draft begins the diff of each pair, in its place in diffs.
func (d *differ) draft(ctx context.Context, pairs []pair, diffs []FileDiff, limits Limits) ([]*draft, error) {
	ids := make([]string, 0, 2*len(pairs))
	for _, p := range pairs {
		ids = append(ids, blobID(p.before), blobID(p.after))
	}
	if err := d.learnSizes(ctx, ids); err != nil {
		return nil, err
	}
	drafts := make([]*draft, len(pairs))
	for i, p := range pairs {
		f := newDraft(p, &diffs[i], limits.summarizes)
		f.BeforeSize, f.AfterSize = d.sizes[blobID(p.before)], d.sizes[blobID(p.after)]
		drafts[i] = f
	}
	return drafts, nil
}

// weigh settles all that needs no patch, so that a huge change is refused, and a huge file
// named, without being compared. It starts with the files whose size changes most.
func (d *differ) weigh(ctx context.Context, drafts []*draft, room int64) error {
	const large = 256 << 10
	drafts = slices.DeleteFunc(slices.Clone(drafts), func(f *draft) bool { return !f.needsHunks() })
	var known, unread int64
	for _, f := range drafts {
		unread += d.growth(f)
	}
	if unread > room {
		slices.SortStableFunc(drafts, func(a, b *draft) int { return cmp.Compare(d.growth(b), d.growth(a)) })
	}
	for i, f := range drafts {
		if known > room && i >= largestNamed {
			break
		}
		mayOverflow := known+unread > room
		unread -= d.growth(f)
		if mayOverflow || max(f.BeforeSize, f.AfterSize) > large || f.from.Mode == gate.ModeSubmodule || f.to.Mode == gate.ModeSubmodule {
			if err := d.classify(ctx, f); err != nil {
				return err
			}
			known += f.bytes
		}
	}
	return checkRoom(drafts, room)
}

// growth is by how much the file grew or shrank. The hunks of UTF-8 text are no shorter.
func (d *differ) growth(f *draft) int64 {
	grown := d.sizes[f.to.ID] - d.sizes[f.from.ID]
	return max(grown, -grown)
}

// blobID is "" for a submodule, whose commit is not among this repository's objects.
func blobID(b gate.Blob) string {
	if b.Mode == gate.ModeSubmodule {
		return ""
	}
	return b.ID
}

func newDraft(p pair, diff *FileDiff, summarize func(string) bool) *draft {
	f := &draft{FileDiff: diff, from: p.before, to: p.after}
	*diff = FileDiff{File: gate.File{Path: p.path, Status: p.status(), Shown: true}, Before: p.before, After: p.after}
	if p.renamed() {
		f.OldPath = p.oldPath
	}
	if !summarize(p.oldPath) {
		return f
	}
	if p.renamed() && !summarize(p.path) {
		f.from = gate.Blob{} // no reviewer has seen it yet
	} else if cmp.Or(p.after, p.before).IsRegular() {
		f.name(Summarized)
	}
	return f
}

func (f *draft) name(reason string) { f.Shown, f.Reason, f.bytes = false, reason, 0 }

func (f *draft) needsHunks() bool { return f.Shown && f.from.ID != f.to.ID }

// classify reads both sides, and names the file or says how it is encoded.
func (d *differ) classify(ctx context.Context, f *draft) error {
	f.classified = true
	before, err := d.kindOf(ctx, f.from)
	if err != nil {
		return err
	}
	after, err := d.kindOf(ctx, f.to)
	if err != nil {
		return err
	}
	if absent(f.from) {
		before = after
	} else if absent(f.to) {
		after = before
	}
	switch {
	case !after.isText() && before.isText():
		f.name(after.opaque + ", in place of text")
		return nil
	case !after.isText():
		f.name(after.opaque)
		return nil
	case !before.isText():
		f.from = gate.Blob{}
	}
	if f.Encoding = after.name; before.name != after.name || !before.isText() {
		f.Encoding = cmp.Or(after.name, "UTF-8") + " (was " + cmp.Or(before.opaque, before.name, "UTF-8") + ")"
	}
	if f.Encoding == "" {
		f.bytes = d.growth(f)
	} else if absent(f.from) || absent(f.to) {
		f.bytes = d.growth(f) / mostShrinkage
	}
	return nil
}

// fill gives the drafts their hunks while there is room, and counts them beyond it.
// It returns those that turned out not to be plain UTF-8, classified, for a second go.
func (d *differ) fill(ctx context.Context, drafts []*draft, room int64) (again []*draft, err error) {
	drafts = slices.DeleteFunc(slices.Clone(drafts), func(f *draft) bool { return !f.needsHunks() })
	pairs, err := d.comparable(ctx, drafts)
	if err != nil {
		return nil, err
	}
	if err := d.learnSections(ctx, slices.DeleteFunc(slices.Clone(pairs), func(p blobPair) bool { return p.from == p.to })); err != nil {
		return nil, err
	}
	reader := sectionReader{}
	defer reader.close()
	for i, f := range drafts {
		s, found := d.sections[pairs[i]]
		if !found && pairs[i].from != pairs[i].to {
			return nil, malformed("diff-tree")
		} else if !found && d.kinds[f.from.ID].name == d.kinds[f.to.ID].name {
			f.name("differs only in bytes that are not valid " + f.Encoding)
			continue
		}
		var hunks string
		if !f.classified || s.length <= room { // an unclassified file is small
			if hunks, err = reader.read(s); err != nil {
				return nil, err
			}
		}
		if !f.classified && !isPlain(hunks) {
			if err := d.classify(ctx, f); err != nil {
				return nil, err
			}
			again = append(again, f)
			continue
		}
		if f.bytes, room = s.length, room-s.length; room >= 0 {
			f.setHunks(hunks)
		}
	}
	return again, nil
}

// comparable returns, for each draft, the blobs that hold its two sides as UTF-8.
func (d *differ) comparable(ctx context.Context, drafts []*draft) ([]blobPair, error) {
	var encoded []string
	isEncoded := func(f *draft, b gate.Blob) bool { return f.classified && d.kinds[b.ID].encoding != nil }
	for _, f := range drafts {
		for _, b := range []gate.Blob{f.from, f.to} {
			if isEncoded(f, b) {
				encoded = append(encoded, b.ID)
			}
		}
	}
	if err := d.learnDecoded(ctx, encoded); err != nil {
		return nil, err
	}
	pairs := make([]blobPair, len(drafts))
	for i, f := range drafts {
		text := func(b gate.Blob) string {
			if isEncoded(f, b) {
				return d.decoded[b.ID]
			}
			return b.ID
		}
		pairs[i] = blobPair{text(f.from), text(f.to)}
	}
	return pairs, nil
}

func isPlain(hunks string) bool {
	return strings.IndexByte(hunks, 0) < 0 && utf8.ValidString(hunks) && !strings.Contains(hunks, lfsSign)
}

func (f *FileDiff) setHunks(hunks string) {
	f.Hunks, f.Added, f.Removed = hunks, strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}
