package reason

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Role is what a stage does.
type Role string

// The roles, in the order in which they first speak.
const (
	Planner   Role = "planner"
	Solver    Role = "solver"
	Refiner   Role = "refiner"
	Merger    Role = "merger"
	Judge     Role = "judge"
	Organizer Role = "organizer"
)

// Stage is the calls of one role at one point of the pipeline.
type Stage struct {
	Role      Role `json:"stage"`
	Iteration int  `json:"iteration,omitempty"` // of the loop
	Final     bool `json:"final,omitempty"`     // after a loop that found no winner, or in place of one
}

func (s Stage) String() string {
	switch {
	case s.Final:
		return "final " + string(s.Role)
	case s.Iteration > 0:
		return fmt.Sprintf("%s %d", s.Role, s.Iteration)
	}
	return string(s.Role)
}

// Summary counts a stage's calls.
type Summary struct {
	Stage
	Started   int      `json:"started"`
	Succeeded int      `json:"succeeded"`
	Fallbacks []string `json:"fallbacks,omitempty"` // why each failed call failed
	Resumed   int      `json:"resumed,omitempty"`   // calls that an earlier attempt at the run had finished
}

// Running is the number of calls that have not ended.
func (s Summary) Running() int { return s.Started - s.Succeeded - len(s.Fallbacks) }

// Progress is all that can be told of a run without showing what a model wrote.
type Progress struct {
	Stages   []Summary  `json:"stage_summary"`
	Usage    gate.Usage `json:"usage"` // resumed calls included
	MaxCalls int        `json:"max_calls"`
}

// tally keeps a run's Progress.
type tally struct {
	mu       sync.Mutex
	progress Progress
	report   func(Progress)
}

func newTally(maxCalls int, report func(Progress)) *tally {
	return &tally{progress: Progress{MaxCalls: maxCalls}, report: report}
}

func (t *tally) start(stage Stage) { t.update(stage, func(s *Summary) { s.Started++ }) }

func (t *tally) finish(stage Stage, done Outcome, resumed bool) {
	t.update(stage, func(s *Summary) {
		t.progress.Usage = t.progress.Usage.Plus(done.Usage)
		if done.Error == "" {
			s.Succeeded++
		} else {
			s.Fallbacks = append(s.Fallbacks, done.Error)
		}
		if resumed {
			s.Resumed++
		}
	})
}

// update changes a copy of the stages, since earlier reports may still be in use.
func (t *tally) update(stage Stage, change func(*Summary)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stages := slices.Clone(t.progress.Stages)
	i := slices.IndexFunc(stages, func(s Summary) bool { return s.Stage == stage })
	if i < 0 {
		i, stages = len(stages), append(stages, Summary{Stage: stage})
	}
	change(&stages[i])
	t.progress.Stages = stages
	t.report(t.progress)
}
