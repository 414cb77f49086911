package reason

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Defaults and limits of a [Request].
const (
	DefaultProvider   = "codex"
	DefaultEffort     = "medium"
	DefaultIterations = 5
	MaxIterations     = 10
	DefaultApproaches = 8 // as many as run at once by default
	MaxApproaches     = 10
	MaxPromptBytes    = 100_000
)

// Efforts are the levels of reasoning effort.
var Efforts = []string{"none", "low", "medium", "high", "xhigh"}

// Request is a problem, and how much to spend on it. It holds all that a resumed run needs.
type Request struct {
	Prompt     string      `json:"prompt"`
	Files      []File      `json:"files,omitempty"`
	Change     *Change     `json:"change,omitempty"`
	Providers  []string    `json:"providers"` // they share the parallel stages; the first also plans, judges and organizes
	Tuning     gate.Tuning `json:"tuning"`    // the model is the first provider's
	Iterations int         `json:"iterations"`
	Approaches int         `json:"approaches"`
}

// Change names a change in a repository for every stage to read.
type Change struct {
	Dir            string             `json:"dir"`
	Selection      evidence.Selection `json:"selection"`
	AllowAPIUpload bool               `json:"allow_api_upload,omitempty"`
}

// MaxCalls is the most model calls that a run makes, apart from retries after a passing fault.
func (r Request) MaxCalls() int {
	const planner, organizer = 1, 1
	calls := planner + 2*r.Approaches + organizer
	if r.Approaches == 1 {
		return calls + 1
	}
	for size, left := r.Approaches, r.Iterations; ; left-- {
		merges := 0
		if size > 1 {
			merges = groupCount(size)
		}
		if left == 0 {
			return calls + min(merges, 1) + 1
		}
		size = groupCount(size)
		calls += merges + size + 1
	}
}

// WithDefaults fills in what was left out, and refuses what is out of range.
func (r Request) WithDefaults() (_ Request, err error) {
	r.Iterations, r.Approaches = cmp.Or(r.Iterations, DefaultIterations), cmp.Or(r.Approaches, DefaultApproaches)
	switch {
	case strings.TrimSpace(r.Prompt) == "":
		return r, errors.New("the prompt is empty\nhint: state the problem")
	case len(r.Prompt) > MaxPromptBytes:
		return r, fmt.Errorf("the prompt is over the limit of %d bytes\nhint: attach the long part as a file", MaxPromptBytes)
	case r.Iterations < 1 || r.Iterations > MaxIterations:
		return r, fmt.Errorf("%d iterations are out of range\nhint: give a number from 1 to %d", r.Iterations, MaxIterations)
	case r.Approaches < 1 || r.Approaches > MaxApproaches:
		return r, fmt.Errorf("%d approaches are out of range\nhint: give a number from 1 to %d", r.Approaches, MaxApproaches)
	}
	if r.Tuning, err = r.Tuning.Tidy(); err == nil && r.Tuning.Effort != "" {
		_, err = spelling.Choose("effort", r.Tuning.Effort, Efforts...)
	}
	if err != nil {
		return r, err
	}
	given := r.Providers
	if r.Providers = nil; len(given) == 0 {
		given = []string{DefaultProvider}
	}
	for _, name := range given {
		if name, err = gate.ParseReviewer(name); err != nil {
			return r, err
		}
		if !slices.Contains(r.Providers, name) {
			r.Providers = append(r.Providers, name)
		}
	}
	return r, nil
}

// seats looks the providers up, each with the tuning that it is to use.
func (r Request) seats(providers *provider.Registry) ([]provider.Seat, error) {
	var seats []provider.Seat
	for i, name := range r.Providers {
		seat, err := providers.Lookup(name)
		if err == nil {
			err = seat.Installed()
		}
		if err != nil {
			return nil, err
		}
		if r.Change != nil {
			if err := seat.CheckUpload(r.Change.AllowAPIUpload); err != nil {
				return nil, err
			}
		}
		tuning := gate.Tuning{Effort: r.Tuning.Effort}
		if i == 0 {
			tuning.Model = r.Tuning.Model
		}
		// An API refuses an effort that its model does not have.
		if tuning.Effort == "" && !seat.API && (seat.Abilities.AnyEffort || slices.Contains(seat.Abilities.Efforts, DefaultEffort)) {
			tuning.Effort = DefaultEffort
		}
		task, err := seat.Check(provider.Task{Prompt: r.Prompt, Tuning: tuning})
		if err != nil {
			return nil, err
		}
		seat.Tuning = task.Tuning
		seats = append(seats, seat)
	}
	return seats, nil
}
