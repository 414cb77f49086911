package wording

import "github.com/gtwy-gate/gtwy-gate/gate"

// ListJudgeGroups returns a sentence for each group of two or more open findings that the judge considers one defect.
func ListJudgeGroups(r gate.Result) []string {
	if r.Judge == nil {
		return nil
	}
	unlisted := map[string]bool{}
	for _, f := range r.Findings {
		unlisted[f.ID] = true
	}
	var sentences []string
	for _, group := range r.Judge.Groups {
		var ids []string
		for _, id := range group {
			if unlisted[id] {
				ids, unlisted[id] = append(ids, id), false
			}
		}
		if len(ids) > 1 {
			sentences = append(sentences, "Grouped as one defect: "+series(ids)+".")
		}
	}
	return sentences
}
