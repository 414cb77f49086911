package review

import (
	"context"
	"io"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
)

// WriteOpening writes the exact prompt of the first seat that will be asked; for a change in parts, each part's in turn.
func (r *Round) WriteOpening(w io.Writer) error {
	i := slices.IndexFunc(r.seats, (*seat).needsCall)
	if i < 0 {
		return nil
	}
	s := r.seats[i]
	single, fits := s.change.Single(s.past)
	prompts := []prompt.Prompt{single}
	if !fits {
		prompts = s.change.Parts(s.past)
	}
	for _, p := range prompts {
		text, _ := p.Render(prompt.Retry{})
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
	}
	return nil
}

// OpenFindings returns the models' findings that are open so far. It may be called while the round runs.
func (r *Round) OpenFindings(ctx context.Context) []gate.Finding {
	var open []gate.Finding
	for _, f := range r.listFindings(ctx) {
		if f.Finding.Status == gate.Open {
			open = append(open, f.Locate())
		}
	}
	return open
}
