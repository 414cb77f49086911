package review

import (
	"context"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// How much source goes with a finding.
const (
	contextLines   = 2
	maxSourceLines = 12
	maxSourceWidth = 240
)

// withSource attaches the lines that a finding points at, where there are any.
func (r *Round) withSource(ctx context.Context, f gate.Finding, around int) gate.Finding {
	if secret.IsRedacted(f.Suggestion) {
		f.Suggestion = "" // applying it would overwrite the real value
	}
	if f.Line == 0 || (r.shown.superseded != "" && r.shown.mayConcernSuperseded(f)) { // in a superseded section, the number may count in another version
		return f
	}
	content, err := r.snapshot.Read(ctx, f.Side, f.Path)
	if err != nil || !content.IsText {
		return f
	}
	first, number := f.Line-around, 0
	for line := range strings.Lines(content.Text) {
		if number++; number-around > f.LastLine() || len(f.Source) == maxSourceLines {
			break
		}
		if number >= first {
			text := plain.Shorten(strings.TrimRight(line, "\r\n"), maxSourceWidth)
			f.Source = append(f.Source, gate.SourceLine{Number: number, Text: text})
		}
	}
	if !slices.ContainsFunc(f.Source, func(line gate.SourceLine) bool { return line.Number == f.Line }) {
		f.Source = nil
	}
	return f
}
