package gate

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Judgement is a judge's grouping and ranking of findings. It has no bearing on the decision.
type Judgement struct {
	Name    string     `json:"name"`
	Groups  [][]string `json:"groups,omitempty"` // finding ids: one group for each defect, gravest first
	Summary string     `json:"summary,omitempty"`
	Error   string     `json:"error,omitempty"`
	Reused  bool       `json:"reused,omitempty"`
	Usage   Usage      `json:"usage"`
}

// ReadJudgement reads the groups and the summary from a judge's final message.
func ReadJudgement(message string) (Judgement, error) {
	type said struct {
		Groups  [][]string
		Summary string
	}
	last, found := LastObject(message, func(s said) bool { return s.Groups != nil })
	if !found {
		return Judgement{}, errors.New(`the judge's message has no object with "groups"`)
	}
	return Judgement{Groups: last.Groups, Summary: strings.TrimSpace(last.Summary)}, nil
}

// Arrange returns the findings in the judge's order, followed by those that it omitted.
// As in Merge, findings on the same lines are adjacent, and none is combined with another.
func (j Judgement) Arrange(findings []Finding) []Finding {
	ids := slices.Concat(j.Groups...)
	ranks := make(map[string]int, len(ids)) // negative, so that an omitted id sorts last
	for index, id := range slices.Backward(ids) {
		ranks[id] = index - len(ids)
	}
	return groupByLocation(slices.SortedFunc(slices.Values(Unmerge(findings)), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(ranks[a.ID], ranks[b.ID]), compareFindings(a, b))
	}))
}
