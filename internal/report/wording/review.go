package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Standing is how a review counts: an approval that came with an error is no approval.
func Standing(review gate.Review) gate.Verdict {
	if review.Verdict == gate.ChangesRequired || review.Verdict == gate.Approved && review.Error == "" {
		return review.Verdict
	}
	return gate.Blocked
}

// Verdict is a review's standing in everyday words.
func Verdict(review gate.Review) string {
	verdict := "no verdict"
	switch Standing(review) {
	case gate.Approved:
		verdict = "approved"
	case gate.ChangesRequired:
		verdict = "changes required"
	}
	if review.Reused {
		verdict += " (reused)"
	}
	return verdict
}

// Model says what sat in a seat, as far as the seat's name doesn't.
func Model(review gate.Review) string {
	switch {
	case review.API:
		return strings.TrimSpace(review.Model + " via API")
	case review.Program != "" && review.Program != review.Name:
		return strings.TrimSpace(review.Model + " via " + review.Program)
	default:
		return review.Model
	}
}

// Tokens is empty when none were reported.
func Tokens(usage gate.Usage) string {
	if usage.InputTokens+usage.OutputTokens == 0 {
		return ""
	}
	return Approximately(usage.InputTokens) + " in, " + Approximately(usage.OutputTokens) + " out"
}

// Cost is empty when none was reported.
func Cost(usage gate.Usage) string {
	switch {
	case usage.CostUSD <= 0:
		return ""
	case usage.CostUSD < 0.005:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%.2f", usage.CostUSD)
	}
}

// Total is what a round consumed. It doesn't pass off the cost that some reviewers reported as the whole.
func Total(r gate.Result) string {
	usage := r.Usage()
	tokens, cost := Tokens(usage), Cost(usage)
	if tokens != "" {
		tokens = "tokens: " + tokens
	}
	for _, review := range r.Reviewers {
		if cost != "" && review.Usage.InputTokens > 0 && review.Usage.CostUSD == 0 {
			cost += " where reported"
			break
		}
	}
	return Join(tokens, cost)
}

// Took is how long a review ran, and is empty for one that took no time worth telling.
func Took(review gate.Review) string {
	if review.Reused || review.Milliseconds < 1000 {
		return ""
	}
	return Elapsed(time.Duration(review.Milliseconds) * time.Millisecond)
}

// Elapsed is a duration in whole seconds.
func Elapsed(d time.Duration) string { return d.Truncate(time.Second).String() }

// Approximately is a count in about three digits, such as 950, 12.3k or 1.2M.
func Approximately(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Notes is every reviewer's notes, each after its reviewer's name.
func Notes(r gate.Result) []string {
	var notes []string
	for _, review := range r.Reviewers {
		for _, note := range review.Notes {
			notes = append(notes, review.Name+": "+note)
		}
	}
	return notes
}

// Workload is what a seat would be sent.
func Workload(seat gate.Seat) string {
	switch {
	case seat.Reused:
		return "its earlier verdict stands"
	case seat.Calls == 0:
		return "no model call"
	default:
		return Count(seat.Calls, "call") + ", about " + Approximately(int64(seat.EstimatedTokens)) + " tokens"
	}
}

// Estimate sums up a plan.
func Estimate(plan gate.Plan) string {
	var all gate.Seat
	for _, seat := range plan.Seats {
		all.Calls, all.EstimatedTokens = all.Calls+seat.Calls, all.EstimatedTokens+seat.EstimatedTokens
	}
	if all.Calls == 0 {
		return "Nothing was sent. A review would call no model."
	}
	return "Nothing was sent. A review would take " + Workload(all) + ", and whatever the reviewers then choose to read."
}
