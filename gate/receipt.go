package gate

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// The identifiers that say what kind of document a [Statement] is. They are names, not addresses to fetch.
const (
	StatementType = "https://in-toto.io/Statement/v1"
	ReceiptType   = "https://github.com/gtwy-gate/gtwy-gate/receipt/v1"
)

// Statement is a [Receipt] in the form of an in-toto statement.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Receipt   `json:"predicate"`
}

// Subject names something that was reviewed.
type Subject struct {
	Name   string        `json:"name"`
	Digest SubjectDigest `json:"digest"`
}

// SubjectDigest has one of its fields set.
type SubjectDigest struct {
	SHA256    string `json:"sha256,omitempty"`
	GitTree   string `json:"gitTree,omitempty"`
	GitCommit string `json:"gitCommit,omitempty"`
}

// Receipt records who said what of which change: all that the decision rests on, and no source text.
type Receipt struct {
	Issuance
	ID             string    `json:"id"`
	Decision       Decision  `json:"decision"` // the reviewers', also when it was overridden
	Identity       string    `json:"identity"`
	Change         Change    `json:"change"`
	Terms          Terms     `json:"terms"`
	Round          int       `json:"round"`
	EvidenceSHA256 string    `json:"evidence_sha256"`
	NotShown       []File    `json:"not_shown"` // named to the reviewers instead
	LeftOut        []string  `json:"left_out"`
	Roster         []string  `json:"roster"`
	Reviewers      []Review  `json:"reviewers"`
	Findings       []Finding `json:"findings"` // the open ones
}

// Issuance is what a receipt says beyond the [Result].
type Issuance struct {
	IssuedAt    time.Time `json:"issued_at"`
	GateVersion string    `json:"gate_version"`
	Repository  string    `json:"repository,omitempty"` // owner/name on GitHub
	PullRequest int       `json:"pull_request,omitempty"`
	Override    *Override `json:"override,omitempty"`
}

// Override is a person letting a change through that the reviewers did not approve.
type Override struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// NewStatement makes the receipt for a result.
func NewStatement(result Result, issuance Issuance) Statement {
	issuance.IssuedAt = issuance.IssuedAt.UTC().Truncate(time.Second)
	r := Receipt{
		Issuance: issuance, ID: result.ID, Decision: result.Decision, Identity: result.Identity, Change: result.Change,
		Terms: result.Terms, Round: result.Round, EvidenceSHA256: result.Evidence.SHA256, LeftOut: result.LeftOut,
	}
	for _, file := range result.Evidence.Files {
		if !file.Shown {
			r.NotShown = append(r.NotShown, file)
		}
	}
	for _, review := range result.Reviewers {
		review.Notes, review.Inspected = nil, nil
		r.Roster, r.Reviewers = append(r.Roster, review.Name), append(r.Reviewers, review)
	}
	for _, f := range Unmerge(result.Findings) {
		r.Findings = append(r.Findings, Finding{ID: f.ID, Reviewers: f.Reviewers, Severity: f.Severity, Path: f.Path, Line: f.Line, Issue: f.Issue})
	}
	return Statement{Type: StatementType, Subject: r.subjects(), PredicateType: ReceiptType, Predicate: r}
}

// subjects name the head commit only when that commit is what was reviewed.
func (r Receipt) subjects() []Subject {
	subjects := []Subject{{"change", SubjectDigest{SHA256: r.Identity}}, {"tree", SubjectDigest{GitTree: r.Change.Tree}}}
	if r.Change.Head != "" && !r.Change.Dirty && len(r.LeftOut) == 0 {
		subjects = append(subjects, Subject{"commit", SubjectDigest{GitCommit: r.Change.Head}})
	}
	return subjects
}

// Check returns an error unless s is a receipt whose subjects are its change and
// whose decision follows from its verdicts. It says nothing of who wrote s.
func (s Statement) Check() error {
	r := s.Predicate
	decision := Decide(Tally{Roster: r.Roster, Reviews: r.Reviewers, Open: r.Findings, LeftOut: r.LeftOut})
	switch {
	case s.Type != StatementType || s.PredicateType != ReceiptType:
		return fmt.Errorf("it is not a receipt of this gate: its types are %.100q and %.100q", s.Type, s.PredicateType)
	case r.Identity == "" || r.Change.Base == "" || r.Change.Tree == "":
		return errors.New("it names no change")
	case !slices.Equal(s.Subject, r.subjects()):
		return errors.New("its subjects are not the change that it describes")
	case r.Decision != decision:
		return fmt.Errorf("it states the decision %.40q, and its verdicts give %s", r.Decision, decision)
	}
	return nil
}
