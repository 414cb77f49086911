package reason

import (
	"errors"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// plan is the planner's answer.
type plan struct {
	CoreQuestion string     `json:"core_question"`
	Analysis     string     `json:"analysis"`
	Approaches   []approach `json:"approaches"`
}

type approach struct {
	Name   string `json:"name"`
	Method string `json:"method"`
}

const planSchema = `{"type":"object","additionalProperties":false,"required":["core_question","analysis","approaches"],"properties":{
"core_question":{"type":"string"},"analysis":{"type":"string"},
"approaches":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["name","method"],
"properties":{"name":{"type":"string"},"method":{"type":"string"}}}}}}`

func readPlan(message string) (plan, error) {
	said, _ := gate.LastObject(message, func(p plan) bool { return p.Approaches != nil })
	said.Approaches = slices.DeleteFunc(said.Approaches, func(a approach) bool { return strings.TrimSpace(a.Name+a.Method) == "" })
	if len(said.Approaches) == 0 {
		return plan{}, errors.New("the planner's answer lists no approaches\nhint: run again, or use a more capable model")
	}
	return said, nil
}

// ruling is the judge's answer. It numbers the candidates from 1.
type ruling struct {
	Best        int    `json:"best"`
	Sufficient  bool   `json:"sufficient"`
	Outstanding []int  `json:"outstanding"`
	Inadequate  []int  `json:"inadequate"`
	Critique    string `json:"critique"`
}

const rulingSchema = `{"type":"object","additionalProperties":false,"required":["critique","best","sufficient","outstanding","inadequate"],"properties":{
"critique":{"type":"string"},"best":{"type":"integer"},"sufficient":{"type":"boolean"},
"outstanding":{"type":"array","items":{"type":"integer"}},"inadequate":{"type":"array","items":{"type":"integer"}}}}`

func readRuling(message string, candidates int) (ruling, error) {
	said, found := gate.LastObject(message, func(r ruling) bool { return r.Best != 0 })
	if !found || said.Best < 1 || said.Best > candidates {
		return ruling{}, errors.New("the judge's answer names none of the candidates as the best")
	}
	return said, nil
}

// survivors are the candidates that go into the next iteration. The best one always does.
func (r ruling) survivors(candidates []string) []string {
	return r.bestAnd(candidates, func(number int) bool { return !slices.Contains(r.Inadequate, number) })
}

// finalists are those to merge if no iteration is left, the best one first.
func (r ruling) finalists(candidates []string) []string {
	return r.bestAnd(candidates, func(number int) bool { return slices.Contains(r.Outstanding, number) })
}

func (r ruling) bestAnd(candidates []string, keep func(number int) bool) []string {
	kept := []string{candidates[r.Best-1]}
	for i, candidate := range candidates {
		if i+1 != r.Best && keep(i+1) {
			kept = append(kept, candidate)
		}
	}
	return kept
}
