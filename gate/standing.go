package gate

import "slices"

// Position is the change as it is now, which decides what a History means.
type Position struct {
	Bytes func(Finding) string // digest of what a reviewer sees of the change, as far as a finding can concern it
	// FinalBytes is what Bytes returns for the same identity without superseded sections.
	FinalBytes string
	Parts      []string // keys of its parts
	// Partial says that it is reviewed on less than the policy's terms.
	Partial   bool
	Authority Authority

	Lines, Sites Fingerprints // as in Origin, complete
	// HasExactLines reports whether the change adds a finding's lines unedited. It may be nil.
	HasExactLines func(Finding) bool
}

// Standing is where one finding stands at a Position.
type Standing struct {
	Mark
	// Settled means that it was marked on these very bytes and nothing has been
	// said against it since, so nobody is asked again and no answer can change it.
	Settled bool
	// RaisedOn is the identity of the change in which Finding's own path and lines count.
	RaisedOn string
	// Rulings are what reviewers have decided about the finding since, oldest first.
	Rulings []Ruling
}

// Ruling is a reviewer's decision on an earlier finding.
type Ruling struct {
	Status        Status
	Reason        string
	RebuttalCount int // of the finding's rebuttals, how many it had read
}

// datedMark is a Mark with the version on which it was made.
type datedMark struct {
	Mark
	identity string
	origin   *Origin
}

// Findings returns every finding in h, in the order raised, as it stands at a position.
//
// What was said on the current bytes decides. Failing that, what was said last does,
// except that a closed finding is open again in a version to which the closing does not apply.
func (h History) Findings(at Position) []Standing {
	ids, marks, rebuttals := h.index(at.Authority)
	standings := make([]Standing, 0, len(ids))
	for _, id := range ids {
		said := marks[id]
		mark, current := at.findCurrentMark(said)
		if !current {
			mark = findLatestMark(said)
			if mark.Closes() && at.reopens(said[0], mark) {
				mark.Finding.Status = Open
			}
		}
		mark.Finding.Rebuttals = rebuttals[id]
		standings = append(standings, Standing{
			Mark: mark.Mark, Settled: current && mark.Heard >= len(rebuttals[id]), RaisedOn: said[0].identity, Rulings: listRulings(said),
		})
	}
	return standings
}

// findCurrentMark returns the mark that decides among those made on the current bytes.
// Superseded sections do not change the final tree, so a finding that is open without them is open with them.
func (at Position) findCurrentMark(said []datedMark) (datedMark, bool) {
	applies := func(m datedMark) bool { return at.Partial || m.holdsElsewhere() }
	// Each mark is weighed by its own path, since an unverified one could claim another.
	mark, found := prevailing(said, func(m datedMark) bool { return m.Bytes == at.Bytes(m.Finding) && applies(m) })
	final, onFinal := prevailing(said, func(m datedMark) bool { return at.FinalBytes != "" && m.Bytes == at.FinalBytes && applies(m) })
	if onFinal && !final.Closes() && (!found || final.Heard >= mark.Heard) {
		return final, true
	}
	return mark, found
}

func findLatestMark(said []datedMark) datedMark {
	for _, last := range slices.Backward(said) {
		if last.holdsElsewhere() {
			mark, _ := prevailing(said, func(m datedMark) bool { return m.Bytes == last.Bytes && m.holdsElsewhere() })
			return mark
		}
	}
	return said[0]
}

// reopens reports whether a closing that was made on other bytes does not apply at this position: the finding's
// lines are back, the fix is gone, or the part that raised it is unchanged and so is not sent again.
// A withdrawal after a rebuttal did not depend on an edit, so only the first of these applies to it.
func (at Position) reopens(raised, closing datedMark) bool {
	switch {
	case closing.LinesRemoved && at.HasExactLines != nil && at.HasExactLines(raised.Finding):
		return true
	case closing.acceptsRebuttal():
		return false
	case slices.Contains(at.Parts, closing.Part):
		return true
	case closing.Fix != nil:
		return closing.Fix.isRevertedAt(at)
	}
	return revertsFix(at.Lines, raised.origin, closing.origin)
}

func (m Mark) acceptsRebuttal() bool { return m.Finding.Status == Withdrawn && m.Heard > 0 }

func listRulings(said []datedMark) (rulings []Ruling) {
	for _, m := range said {
		if ruling := (Ruling{m.Finding.Status, m.Finding.Reason, m.Heard}); ruling.Reason != "" && !slices.Contains(rulings, ruling) {
			rulings = append(rulings, ruling)
		}
	}
	return rulings
}

func (h History) index(authority Authority) (ids []string, marks map[string][]datedMark, rebuttals map[string][]Rebuttal) {
	marks, rebuttals = map[string][]datedMark{}, map[string][]Rebuttal{}
	skip, gists := map[string]bool{}, h.gists()
	for _, e := range h {
		if e.Replaces != "" && !e.Unverified {
			skip[e.Replaces] = true
		}
	}
	for _, e := range h {
		if skip[e.ID] {
			continue
		}
		if r := e.Rebuttal; r != nil && !slices.Contains(rebuttals[r.Finding], *r) {
			rebuttals[r.Finding] = append(rebuttals[r.Finding], *r)
		}
		for _, m := range e.Marks {
			if m.Closes() && (e.Unverified || !authority.Accepts(m.Authority)) {
				continue
			}
			if e.Unverified && gist(m.Finding) != gists[m.Finding.ID] {
				m.Finding.ID = gist(m.Finding) // other words are another finding, or they could stand in for the real ones
			}
			if e.Unverified {
				m.Location = nil // it could point the reviewer away from the defect
			}
			if !m.Closes() {
				m.Finding.Status = Open
			}
			if len(marks[m.Finding.ID]) == 0 {
				ids = append(ids, m.Finding.ID)
			}
			marks[m.Finding.ID] = append(marks[m.Finding.ID], datedMark{m, e.Identity, e.Origin})
		}
	}
	return ids, marks, rebuttals
}

// Closes reports whether m says that its finding is fixed or withdrawn.
func (m Mark) Closes() bool { return m.Finding.Status == Fixed || m.Finding.Status == Withdrawn }

func (m Mark) holdsElsewhere() bool { return !m.Partial || !m.Closes() }

// gist digests what a finding says, and whose it is to close.
func gist(f Finding) string {
	return Digest(append([]string{f.ID, f.Path, f.Issue}, f.Reviewers...)...)[:10]
}

// gists returns the gist that each id stands for: that of its first verified mark, or else of its first.
func (h History) gists() map[string]string {
	gists := map[string]string{}
	for _, unverified := range []bool{false, true} {
		for _, e := range h {
			for _, m := range e.Marks {
				if e.Unverified == unverified && gists[m.Finding.ID] == "" {
					gists[m.Finding.ID] = gist(m.Finding)
				}
			}
		}
	}
	return gists
}

// prevailing picks, among the marks made on certain bytes, the one that had
// heard the most rebuttals. Between equals an open one wins, whichever came
// first, so asking again can't close a finding.
func prevailing(marks []datedMark, onThem func(datedMark) bool) (best datedMark, found bool) {
	for _, m := range marks {
		if onThem(m) && (!found || m.Heard > best.Heard || (m.Heard == best.Heard && best.Closes())) {
			best, found = m, true
		}
	}
	return best, found
}
