package gate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Severity ranks findings. Every finding blocks, whatever its severity.
type Severity string

// The severities, gravest first.
const (
	Blocker Severity = "blocker"
	Major   Severity = "major"
	Minor   Severity = "minor"
)

var severities = []Severity{Blocker, Major, Minor}

// ParseSeverity reads a severity in any letter case.
func ParseSeverity(text string) (Severity, error) {
	return spelling.Choose("severity", text, severities...)
}

// Compare is negative when s is graver than other.
func (s Severity) Compare(other Severity) int {
	return slices.Index(severities, s) - slices.Index(severities, other)
}

// Side says which version of a file a line number counts in.
type Side string

// The sides of a change.
const (
	Head Side = "head" // the final tree
	Base Side = "base" // for lines that the change removes
)

// Status says what became of a finding.
type Status string

// The statuses that a reviewer can give to an earlier finding.
const (
	Open      Status = "open"
	Fixed     Status = "fixed"
	Withdrawn Status = "withdrawn"
)

// Finding is something that must change before merging. Its texts come from a model and are untrusted.
type Finding struct {
	ID             string   `json:"id"`
	Reviewers      []string `json:"reviewers"`
	Severity       Severity `json:"severity"`
	Path           string   `json:"path"` // empty when it concerns the whole change
	Line           int      `json:"line"` // 0 when it concerns the whole file
	EndLine        int      `json:"end_line,omitempty"`
	Side           Side     `json:"side,omitempty"`
	Issue          string   `json:"issue"`
	Evidence       string   `json:"evidence,omitempty"`
	RequiredAction string   `json:"required_action,omitempty"`
	Suggestion     string   `json:"suggestion,omitempty"` // replaces Line through EndLine

	Status    Status       `json:"status,omitempty"`
	Reason    string       `json:"reason,omitempty"` // why its reviewer closed or upheld it
	Rebuttals []Rebuttal   `json:"rebuttals,omitempty"`
	Source    []SourceLine `json:"source,omitempty"` // the lines that it points at, with some context
	Also      []Finding    `json:"also,omitempty"`   // only in results stored by earlier versions; see Unmerge
}

// SourceLine is one numbered line of a reviewed file.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// RaisedBy returns f as an open finding of one reviewer on one change, with the id that it keeps from then on.
func (f Finding) RaisedBy(reviewer, identity string) Finding {
	f.ID = Digest(reviewer, identity, f.Path, strconv.Itoa(f.Line), string(f.Side), f.Issue)[:10]
	f.Reviewers = []string{reviewer}
	f.Status = Open
	return f
}

// LastLine is the end of the range that f points at.
func (f Finding) LastLine() int { return max(f.Line, f.EndLine) }

// Merge orders the findings of all reviewers as one list: highest severity first,
// each followed by the others on the same or nearby lines. It never combines two findings.
func Merge(findings []Finding) []Finding {
	return groupByLocation(slices.SortedFunc(slices.Values(findings), compareFindings))
}

// Unmerge returns findings with those nested in Also as elements of their own.
func Unmerge(findings []Finding) []Finding {
	flat := slices.Clone(findings[:0])
	for _, f := range findings {
		nested := f.Also
		if len(nested) > 0 { // Reviewers then lists the reviewers of nested after f's own
			f.Also, f.Reviewers = nil, f.Reviewers[:min(1, len(f.Reviewers))]
		}
		flat = append(append(flat, f), nested...)
	}
	return flat
}

func compareFindings(a, b Finding) int {
	return cmp.Or(a.Severity.Compare(b.Severity), strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line),
		slices.Compare(a.Reviewers, b.Reviewers), strings.Compare(a.ID, b.ID))
}

// maxLineGap is the largest distance between the line ranges of two findings that are listed together.
const maxLineGap = 3

// groupByLocation moves findings on the same or nearby lines up to the first of them, and otherwise keeps the order of ranked.
func groupByLocation(ranked []Finding) []Finding {
	type file struct {
		path   string
		isBase bool
	}
	indexesByFile := map[file][]int{}
	var groups [][]int // indexes into ranked
	for index, f := range ranked {
		if key := (file{f.Path, f.Side == Base}); f.Line > 0 {
			indexesByFile[key] = append(indexesByFile[key], index)
		} else {
			groups = append(groups, []int{index})
		}
	}
	for _, indexes := range indexesByFile {
		slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(ranked[a].Line, ranked[b].Line) })
		lastLine := 0
		for _, index := range indexes {
			if lastLine == 0 || ranked[index].Line-lastLine > maxLineGap {
				groups = append(groups, nil)
			}
			groups[len(groups)-1] = append(groups[len(groups)-1], index)
			lastLine = max(lastLine, ranked[index].LastLine())
		}
	}
	for _, group := range groups {
		slices.Sort(group)
	}
	slices.SortFunc(groups, slices.Compare)
	grouped := make([]Finding, 0, len(ranked))
	for _, index := range slices.Concat(groups...) {
		grouped = append(grouped, ranked[index])
	}
	return grouped
}
