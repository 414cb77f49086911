package gate

import (
	"slices"
	"time"
)

// Entry is one immutable fact in the history of a review. Histories that grew
// apart merge by taking the union of their entries, ordered by At.
// One of Part, Conclusion, Rebuttal and Judgement says what kind it is; an entry may also hold Marks alone.
type Entry struct {
	ID       string    `json:"id"`
	At       time.Time `json:"at"`
	Reviewer string    `json:"reviewer,omitempty"`
	Identity string    `json:"identity,omitempty"`
	Question string    `json:"question,omitempty"` // digest of all that was asked, apart from the change
	Replaces string    `json:"replaces,omitempty"` // a malformed rejection that this entry repairs
	Origin   *Origin   `json:"origin,omitempty"`

	Marks      []Mark      `json:"marks,omitempty"`
	Part       *PartAnswer `json:"part,omitempty"`
	Conclusion *Conclusion `json:"conclusion,omitempty"`
	Rebuttal   *Rebuttal   `json:"rebuttal,omitempty"`
	Judgement  *Judgement  `json:"judgement,omitempty"`

	// Unverified is set by whoever loads an entry that others could have written.
	// Such an entry can keep a finding open, but it closes nothing and spares no model call.
	Unverified bool `json:"-"`
}

// Mark is a reviewer raising, upholding or closing a finding.
type Mark struct {
	Finding Finding `json:"finding"`           // with its Status and Reason
	Bytes   string  `json:"bytes"`             // digest of what the reviewer saw when it said so
	Heard   int     `json:"heard,omitempty"`   // how many rebuttals of the finding it had read
	Part    string  `json:"part,omitempty"`    // key of the part that raised the finding
	Partial bool    `json:"partial,omitempty"` // said on less than the whole change and terms, so it closes nothing elsewhere

	// Anchor stands for the lines of a finding that points at no changed line: a sample of its file's, or of the change's.
	Anchor Fingerprints `json:"anchor,omitempty"`
	// Location is where the finding's code was in this version. Finding keeps the path and lines with which it was raised.
	Location *Location `json:"location,omitempty"`
	// LinesRemoved is set on a closing mark if this version no longer added the finding's lines.
	LinesRemoved bool `json:"lines_removed,omitempty"`
	// Fix is set on a closing mark if the edits since the reviewer's last round are known.
	Fix *Fix `json:"fix,omitempty"`
	// Authority is set on a closing mark.
	Authority Authority `json:"authority,omitzero"`
}

// Authority is the target branch of a review, and the SHA-256 of that branch's policy.
type Authority struct {
	Target string `json:"target,omitempty"`
	Policy string `json:"policy,omitempty"`
}

// Accepts reports whether a closing that was made under other counts under a. One from another target counts
// only under the same policy, since an author can choose a target whose policy is laxer.
func (a Authority) Accepts(other Authority) bool {
	return other == Authority{} || other.Target == a.Target || other.Policy == a.Policy
}

// Location is the position of a finding in one version of a change.
type Location struct {
	Path    string       `json:"path"`
	Line    int          `json:"line"`
	EndLine int          `json:"end_line,omitempty"`
	Source  []SourceLine `json:"source,omitempty"`
}

// Locate returns the mark's finding at its Location. A suggestion is dropped if the lines that it replaces were edited.
func (m Mark) Locate() Finding {
	f := m.Finding
	if l := m.Location; l != nil {
		f.Path, f.Line, f.EndLine, f.Source = l.Path, l.Line, l.EndLine, l.Source
		if quoted := f.quoteLines(); len(quoted) <= f.LastLine()-f.Line || !slices.Equal(quoted, m.Finding.quoteLines()) {
			f.Suggestion = ""
		}
	}
	return f
}

// quoteLines returns the text of Line through EndLine, as far as Source has it.
func (f Finding) quoteLines() (texts []string) {
	for _, line := range f.Source {
		if f.Line <= line.Number && line.Number <= f.LastLine() {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

// PartAnswer is a valid answer to one part of a change. Its findings are the entry's Marks.
type PartAnswer struct {
	Key     string `json:"key"`
	Summary string `json:"summary"`
	Review  Review `json:"review"` // what this one call inspected and consumed
}

// Conclusion is a reviewer's verdict on a whole change.
type Conclusion struct {
	Review     Review `json:"review"`
	Round      string `json:"round"` // the id of the Result
	Change     Change `json:"change"`
	Superseded string `json:"superseded,omitempty"` // digest of the superseded sections that it was shown
	Partial    bool   `json:"partial,omitempty"`
}

// Rebuttal is an author's answer to a finding.
type Rebuttal struct {
	Finding string `json:"finding"` // its id
	Author  string `json:"author,omitempty"`
	Text    string `json:"text"`
}

// MaxRebuttalBytes is the size of the longest rebuttal.
const MaxRebuttalBytes = 16_000

// History is the entries of one review, oldest first.
type History []Entry

// Last returns the newest entry that fits and can be relied on.
func (h History) Last(fits func(Entry) bool) (Entry, bool) {
	for _, e := range slices.Backward(h) {
		if !e.Unverified && fits(e) {
			return e, true
		}
	}
	return Entry{}, false
}
