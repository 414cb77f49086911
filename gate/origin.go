package gate

import (
	"slices"
	"time"
)

// Origin describes the version of a change that an [Entry] is about, so that later versions can be matched with it.
type Origin struct {
	Root     string `json:"root,omitempty"` // the repository's first commit, where it is known
	Base     string `json:"base,omitempty"`
	Head     string `json:"head,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Checkout string `json:"checkout,omitempty"` // digest of the work tree's path
	Dirty    bool   `json:"dirty,omitempty"`

	// Lines are those that the change adds. Sites are the positions in the base at which it edits.
	// An Entry holds a sample of each; one from store schema 3 has neither.
	Lines Fingerprints `json:"lines,omitempty"`
	Sites Fingerprints `json:"sites,omitempty"`
}

// The sizes of the samples in an Entry.
const (
	lineSampleSize   = 64
	siteSampleSize   = 16
	anchorSampleSize = 12
)

// Sample returns o as an Entry stores it.
func (o Origin) Sample() *Origin {
	o.Lines, o.Sites = o.Lines.Sample(lineSampleSize), o.Sites.Sample(siteSampleSize)
	return &o
}

// NewAnchor returns the [Mark.Anchor] for a finding that stands for the given lines of a change.
func NewAnchor(lines Fingerprints) Fingerprints { return lines.Sample(anchorSampleSize) }

// HasCommits reports whether the change has commits of its own.
func (o Origin) HasCommits() bool { return o.Head != "" && o.Head != o.Base }

// Work is the change under review, with what relates it to earlier ones.
type Work struct {
	Identity string
	Origin   Origin // with complete Lines and Sites

	// Commits are the change's own, and those that were amended or rebased into them.
	Commits []string
	// ResetCommits were left by a reset on the way to it. They were either squashed into it or discarded.
	ResetCommits []string
	// BranchTips are the heads of the local branches by name, without the target, which moves for other reasons.
	BranchTips map[string]string
	// Merged are the heads of earlier versions that the base now contains.
	Merged map[string]bool
	// ContainsLines reports whether the change adds most of the lines that a finding quotes, in any file.
	ContainsLines func(Finding) bool
}

// Continues reports whether w is a later version of the change at earlier.
// A branch or work tree alone does not decide that, since both are reused for unrelated work.
func (w Work) Continues(earlier Origin) bool {
	current := w.Origin
	sameBranch := earlier.Branch != "" && earlier.Branch == current.Branch
	sameWorkspace := sameBranch || w.inheritsWorkTree(earlier)
	wasReset := !earlier.Dirty && slices.Contains(w.ResetCommits, earlier.Head)
	switch {
	case earlier.HasCommits() && w.Merged[earlier.Head]:
		return false
	case earlier.HasCommits() && slices.Contains(w.Commits, earlier.Head) && (!earlier.Dirty || sameWorkspace):
		return true
	case len(earlier.Lines)+len(earlier.Sites) == 0:
		return sameBranch
	}
	return (sameWorkspace || wasReset) && (current.Sites.CountShared(earlier.Sites) > 0 || 3*current.Lines.CountShared(earlier.Lines) > len(earlier.Lines))
}

// inheritsWorkTree reports whether earlier was uncommitted in this work tree, and has not since been committed to another branch.
func (w Work) inheritsWorkTree(earlier Origin) bool {
	tip := w.BranchTips[earlier.Branch]
	return earlier.Dirty && earlier.Checkout != "" && earlier.Checkout == w.Origin.Checkout &&
		(tip == "" || tip == earlier.Head || slices.Contains(w.Commits, tip))
}

// Contains reports whether the change has the code that a mark's finding is about.
func (w Work) Contains(m Mark) bool {
	return w.Origin.Lines.ContainsMost(m.Anchor) || w.ContainsLines(m.Finding) || (m.Location != nil && w.ContainsLines(m.Locate()))
}

// Select returns the part of a repository's history that applies to w: the entries of this change and of the
// versions that it continues, and the rebuttals and marks of their findings and of the findings that it contains.
// Another version's closing is left out unless it answers a rebuttal about lines that were still there.
func (h History) Select(w Work) History {
	versions := h.findVersions(w)
	findings := map[string]bool{}
	for _, e := range h {
		for _, m := range e.Marks {
			findings[m.Finding.ID] = findings[m.Finding.ID] || versions[e.Identity] || (!m.Closes() && w.Contains(m))
		}
	}
	var selected History
	for _, e := range h {
		if !versions[e.Identity] && (e.Rebuttal == nil || !findings[e.Rebuttal.Finding]) {
			marks := slices.DeleteFunc(slices.Clone(e.Marks), func(m Mark) bool {
				return !findings[m.Finding.ID] || (m.Closes() && (m.LinesRemoved && m.Anchor == nil || !m.acceptsRebuttal()))
			})
			if len(marks) == 0 && e.Replaces == "" {
				continue
			}
			e.Marks, e.Part, e.Conclusion = marks, nil, nil
		}
		selected = append(selected, e)
	}
	return selected
}

// findVersions returns the identities of w and of the versions that it continues.
// A change does not continue what was first reviewed after it, such as a branch that is stacked on it.
func (h History) findVersions(w Work) map[string]bool {
	var firstVerdict time.Time
	if i := slices.IndexFunc(h, func(e Entry) bool { return e.Identity == w.Identity && e.Conclusion != nil }); i >= 0 {
		firstVerdict = h[i].At
	}
	versions := map[string]bool{w.Identity: true}
	for _, e := range h {
		if !versions[e.Identity] && e.Origin != nil && (firstVerdict.IsZero() || e.At.Before(firstVerdict)) && w.Continues(*e.Origin) {
			versions[e.Identity] = true
		}
	}
	return versions
}

// Fix is what the author did in the round that closed a finding: one line for each edit.
type Fix struct {
	Added   Fingerprints `json:"added,omitempty"`
	Removed Fingerprints `json:"removed,omitempty"` // lines that the change itself had added
	Deleted Fingerprints `json:"deleted,omitempty"` // lines of the base, as in Origin.Sites
}

// isRevertedAt reports whether the change lacks any of the edits. Which of them fixed the finding is not known.
func (f Fix) isRevertedAt(at Position) bool {
	return at.Lines.CountShared(f.Added) < len(f.Added) || at.Lines.CountShared(f.Removed) > 0 || at.Sites.CountShared(f.Deleted) < len(f.Deleted)
}

// revertsFix stands in for a Fix where none is known. It reports whether current lacks all that the version fixed did to the version rejected.
func revertsFix(current Fingerprints, rejected, fixed *Origin) bool {
	if rejected == nil || fixed == nil || len(rejected.Lines) == 0 || len(fixed.Lines) == 0 {
		return false
	}
	added := fixed.Lines.subtractSample(rejected.Lines, lineSampleSize)
	removed := rejected.Lines.subtractSample(fixed.Lines, lineSampleSize)
	if len(removed) > 0 {
		return current.CountShared(added) == 0 && current.ContainsMost(removed)
	}
	return len(added) > 0 && current.CountShared(added) == 0 && current.ContainsMost(rejected.Lines)
}
