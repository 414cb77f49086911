package report

import (
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// results has one of each decision.
func results() map[string]gate.Result {
	return map[string]gate.Result{"approved": approved(), "rejected": rejected(), "blocked": blocked(), "partial": partial()}
}

func approved() gate.Result {
	return gate.Result{
		ID: "k3v7q2m4x5ab", Decision: gate.DecisionApproved, Identity: strings.Repeat("9f86d081", 8), Round: 1,
		Change: gate.Change{
			Scope: "branch", Branch: "session-expiry", Target: "main",
			Base: strings.Repeat("4b825dc6", 5), Head: strings.Repeat("e69de29b", 5), Tree: strings.Repeat("d670460b", 5),
		},
		Terms: gate.Terms{Policy: "origin/main:.gtwy-gate.toml", Stance: gate.Standard, MinSeverity: gate.Major},
		Evidence: gate.Evidence{SHA256: strings.Repeat("2c26b46b", 8), Parts: 1, Files: []gate.File{
			{Path: "auth/session.go", Status: "modified", Shown: true, Added: 24, Removed: 6},
			{Path: "docs/概要 v2.md", OldPath: "docs/overview.md", Status: "renamed", Shown: true, Added: 1},
		}},
		Reviewers: []gate.Review{
			{
				Name: "claude", Verdict: gate.Approved, Model: "model-a", Milliseconds: 83_000,
				Usage: gate.Usage{Calls: 1, InputTokens: 41_200, OutputTokens: 1_900, CostUSD: 0.31},
			},
			{Name: "codex", Verdict: gate.Approved, Model: "model-b", Milliseconds: 47_000, Usage: gate.Usage{Calls: 1, InputTokens: 38_000, OutputTokens: 950}},
		},
	}
}

func rejected() gate.Result {
	r := approved()
	r.Decision, r.Round = gate.DecisionChangesRequired, 2
	r.Evidence.Files = append(r.Evidence.Files, gate.File{Path: "logo.png", Status: "added", Reason: "not text"})
	r.Reviewers[0].Verdict, r.Reviewers[1].Verdict = gate.ChangesRequired, gate.ChangesRequired
	r.Reviewers[0].Notes = []string{"The name `ttl` would read better as `lifetime`."}
	r.Judge = &gate.Judgement{Name: "gemini", Groups: [][]string{{"a1b2c3d4e5", "f6a7b8c9d0", "unknown"}}, Summary: "The inverted check matters most."}
	r.Findings = []gate.Finding{
		{
			ID: "a1b2c3d4e5", Reviewers: []string{"claude"}, Severity: gate.Blocker, Path: "auth/session.go", Line: 99, Side: gate.Head,
			Issue:          "The expiry check is inverted, so `Valid` accepts a session only after it has expired and refuses every fresh one.",
			Evidence:       "Login sets s.Expires to an hour from now, and the handler calls:\n```go\nif !s.Valid(time.Now()) { return errExpired }\n```",
			RequiredAction: "Compare with Before.", Suggestion: "\treturn now.Before(s.Expires)",
			Source: []gate.SourceLine{
				{Number: 98, Text: "func (s Session) Valid(now time.Time) bool { // a session lasts until the moment at which it expires"},
				{Number: 99, Text: "\treturn now.After(s.Expires)"}, {Number: 100, Text: "}"},
			},
		},
		{ID: "f6a7b8c9d0", Reviewers: []string{"codex"}, Severity: gate.Major, Path: "auth/session.go", Line: 99, Issue: "Expired sessions pass the check."},
		{
			ID: "0f1e2d3c4b", Reviewers: []string{"codex"}, Severity: gate.Major, Path: "docs/概要 v2.md", Line: 12, EndLine: 14, Side: gate.Base,
			Issue: "The warning about shared machines is gone.", Reason: "It applies to the new flow too.",
			Rebuttals: []gate.Rebuttal{{Author: "author", Text: "It described the old flow."}},
		},
		{ID: "5a6b7c8d9e", Reviewers: []string{"claude"}, Severity: gate.Minor, Issue: "Nothing tests expiry."},
	}
	r.Findings[1].Source = r.Findings[0].Source
	r.Closed = []gate.Finding{{
		ID: "1122334455", Reviewers: []string{"claude"}, Path: "auth/session.go", Line: 40, Issue: "The id is guessable.",
		Status: gate.Fixed, Reason: "It now comes from crypto/rand.",
	}}
	return r
}

func blocked() gate.Result {
	r := approved()
	r.Decision = gate.DecisionBlocked
	r.Reviewers[0] = gate.Review{Name: "claude", Verdict: gate.Approved, Model: "model-a", Reused: true}
	r.Reviewers[1] = gate.Review{Name: "codex", Verdict: gate.Blocked, Error: "codex is not logged in\nhint: run: codex login"}
	return r
}

func partial() gate.Result {
	r := approved()
	r.Decision, r.Change.Dirty, r.Judge = gate.DecisionPartial, true, &gate.Judgement{Name: "gemini"}
	r.LeftOut, r.Notices = []string{"Policy requires gemini, which was not asked."}, []string{"The submodule vendor/lib has uncommitted work."}
	return r
}

func plan() gate.Plan {
	r := rejected()
	return gate.Plan{Identity: r.Identity, Change: r.Change, Terms: r.Terms, Evidence: r.Evidence, Seats: []gate.Seat{
		{Name: "claude", Model: "model-a", Calls: 3, PromptBytes: 210_000, EstimatedTokens: 60_000}, {Name: "codex", Reused: true}, {Name: gate.Preflight},
	}}
}

// saying has the text in every place that a model, a change or a program can fill.
func saying(text string) gate.Result {
	f := gate.Finding{
		ID: "a1b2c3d4e5", Reviewers: []string{"claude"}, Severity: gate.Major, Path: text, Line: 1, Issue: text, Evidence: text, RequiredAction: text,
		Suggestion: text, Reason: text, Rebuttals: []gate.Rebuttal{{Author: text, Text: text}}, Source: []gate.SourceLine{{Number: 1, Text: text}},
	}
	r := rejected()
	r.Closed = []gate.Finding{f}
	r.Closed[0].Status = gate.Fixed
	r.Findings, r.Change.Branch, r.Terms.Focus, r.Judge.Summary = []gate.Finding{f}, text, text, text
	r.LeftOut, r.Notices, r.Evidence.Files[2].Path = []string{text}, []string{text}, text
	r.Reviewers[0].Notes, r.Reviewers[0].Model, r.Reviewers[0].Error = []string{text}, text, text
	return r
}
