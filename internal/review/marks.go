package review

import (
	"context"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// accept makes an exchange count towards the seat's verdict, and returns the entry to store for it.
func (s *seat) accept(ctx context.Context, x *exchange, part string) gate.Entry {
	entry := s.entry(ctx, x, part)
	s.count(x.review, 1)
	s.mu.Lock()
	s.rejects = s.rejects || x.answer.Verdict != gate.Approved
	for _, m := range entry.Marks {
		if m.Finding.Status == gate.Open {
			s.raised = append(s.raised, m.Locate())
		}
	}
	s.mu.Unlock()
	s.report("answered")
	return entry
}

// entry turns an answer into marks on the bytes that it was given.
func (s *seat) entry(ctx context.Context, x *exchange, part string) gate.Entry {
	r := s.round
	answer := x.answer.Grounded(x.rejected)
	entry := gate.Entry{Reviewer: s.Name, Question: s.question, Replaces: x.provisional}
	addMark := func(m gate.Mark) {
		m.Heard = len(s.marks[m.Finding.ID].Finding.Rebuttals)
		m.Finding.Rebuttals = nil // they have entries of their own
		m.Bytes, m.Partial = r.shown.digestMarkedBytes(m), r.shown.narrowed
		entry.Marks = append(entry.Marks, m)
	}

	type point struct {
		path, issue string
		line        int
	}
	open := map[point]bool{}
	for _, f := range s.past.Standing {
		open[point{f.Path, f.Issue, f.Line}] = s.owns(f)
	}
	for _, resolution := range answer.Previous {
		m := s.marks[resolution.ID]
		m.Finding.Status, m.Finding.Reason = resolution.Status, resolution.Reason
		if m.LinesRemoved, m.Authority = false, (gate.Authority{}); resolution.Status != gate.Open {
			m.Authority = r.getAuthority()
			m.LinesRemoved, m.Fix = !r.lineIndex.HasExactLines(m.Finding), r.lineIndex.BuildFix(s.past.Since, m.Fix)
		}
		f := m.Locate()
		open[point{f.Path, f.Issue, f.Line}] = f.Status == gate.Open
		addMark(m)
	}
	for _, f := range answer.Findings {
		f = s.restore(f)
		if here := (point{f.Path, f.Issue, f.Line}); !open[here] {
			open[here] = true
			f = r.withSource(ctx, f.RaisedBy(s.Name, r.plan.Identity), contextLines)
			addMark(gate.Mark{Finding: f, Part: part, Anchor: r.lineIndex.BuildAnchor(f)})
		}
	}
	return entry
}

// restore undoes what the prompt and the model did to a finding's path and suggestion.
func (s *seat) restore(f gate.Finding) gate.Finding {
	if s.Unescape != nil {
		f.Path, f.Suggestion = s.Unescape(f.Path), s.Unescape(f.Suggestion)
	}
	changed := s.round.shown.byPath
	for _, prefix := range []string{"", "./", "/", "b/", "a/"} {
		path := strings.TrimPrefix(f.Path, prefix)
		if _, found := changed[path]; found {
			f.Path = path
			return f
		}
	}
	if strings.Contains(f.Path, "⟦") {
		for path := range changed {
			if plain.Line(path) == f.Path {
				f.Path = path
			}
		}
	}
	return f
}
