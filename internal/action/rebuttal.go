package action

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// prepareWithRebuttals prepares the round with the rebuttals in the comments, including those that had no run of their own.
// A plain reply never causes a model call by itself: it is added only if its finding's reviewer is called anyway.
func (p *pullRun) prepareWithRebuttals(ctx context.Context, c *change) (*review.Round, error) {
	requested, deferred, err := p.collectRebuttals(ctx)
	if err == nil {
		err = p.board.note(requested)
	}
	if err != nil {
		return nil, err
	}
	round, err := p.prepare(ctx, c, p.board)
	if err != nil {
		return nil, err
	}
	marks := latestMarks(p.dropInvalidClosings(p.board.history()))
	replies := slices.DeleteFunc(deferred, func(e gate.Entry) bool { return !callsReviewer(round.Plan(), marks[e.Rebuttal.Finding].Finding) })
	if len(replies) == 0 {
		return round, nil
	}
	round.Close()
	if err := p.board.note(replies); err != nil {
		return nil, err
	}
	return p.prepare(ctx, c, p.board)
}

// callsReviewer reports whether plan calls f's reviewer or, if that reviewer is no longer required, all that inherit f.
func callsReviewer(plan gate.Plan, f gate.Finding) bool {
	if i := slices.IndexFunc(plan.Seats, func(s gate.Seat) bool { return slices.Contains(f.Reviewers, s.Name) }); i >= 0 {
		return plan.Seats[i].Calls > 0
	}
	return !slices.ContainsFunc(plan.Seats, func(s gate.Seat) bool { return s.Calls == 0 && s.Name != gate.Preflight })
}

// collectRebuttals returns the rebuttal entries that the history lacks. deferred holds the plain replies that nobody has asked to pass on.
func (p *pullRun) collectRebuttals(ctx context.Context) (requested, deferred []gate.Entry, err error) {
	history := p.board.history()
	if len(latestMarks(history)) == 0 {
		return nil, nil, nil
	}
	threads, err := p.threads(ctx)
	if err != nil {
		return nil, nil, err
	}
	// A finding whose closing can't be verified is open again, and so is what was said against it.
	if !slices.ContainsFunc(history, func(e gate.Entry) bool { return e.Unverified }) {
		threads = slices.DeleteFunc(threads, func(t thread) bool { return t.closed })
	}
	comments := slices.Concat(p.board.comments, p.inline)
	slices.SortStableFunc(comments, func(a, b github.Comment) int { return a.Created.Compare(b.Created) })
	for _, comment := range comments {
		entries, _ := p.buildRebuttals(comment, threads, history) // an invalid command was answered when it was posted
		entries = slices.DeleteFunc(entries, func(e gate.Entry) bool {
			return slices.ContainsFunc(history, func(known gate.Entry) bool { return known.ID == e.ID })
		})
		if len(entries) == 0 || comment.Bot {
			continue
		}
		if !strings.EqualFold(comment.Author, p.pull.Author) {
			if permission, err := p.permission(ctx, comment.Author); err != nil {
				return nil, nil, err
			} else if !permission.CanWrite() {
				continue
			}
		}
		_, isCommand := parseCommand(comment.Body)
		// A re-run replays the review command, which does not cover later replies.
		precedesReviewCommand := p.order.verb == verbReview && !comment.Created.After(p.event.Comment.Created)
		for _, e := range entries {
			// An unverified ledger drops its rebuttals, but its marks still count those that were passed on.
			if isCommand || precedesReviewCommand || p.board.hasEntry(e.ID) {
				requested = append(requested, e)
			} else {
				deferred = append(deferred, e)
			}
		}
	}
	return requested, deferred, nil
}

// buildRebuttals returns the entries for a rebut command or a plain reply, and none for any other comment.
func (p *pullRun) buildRebuttals(comment github.Comment, threads []thread, history gate.History) (entries []gate.Entry, err error) {
	var findingIDs []string
	if i := slices.IndexFunc(threads, func(t thread) bool { return t.ID == comment.ReplyTo }); i >= 0 {
		findingIDs = threads[i].keys
	}
	text := strings.ReplaceAll(comment.Body, "\r\n", "\n")
	if order, isCommand := parseCommand(comment.Body); isCommand {
		if order.verb != verbRebut {
			return nil, nil
		}
		text = order.arguments
		if _, isFindingID := latestMarks(history)[order.target]; isFindingID || len(findingIDs) == 0 {
			findingIDs, text = []string{order.target}, order.text
		}
	}
	for _, id := range findingIDs {
		found, rebutErr := review.Rebut(history, gate.Rebuttal{Finding: id, Author: comment.Author, Text: p.redact(text)})
		entries, err = append(entries, found...), errors.Join(err, rebutErr)
	}
	return entries, err
}

// checkRebutCommand returns why comment rebuts no finding, or "" if it is valid.
func (p *pullRun) checkRebutCommand(ctx context.Context, comment github.Comment) (refusal string, err error) {
	board := p.newBoard(p.pull.Number, anyone)
	if err := board.open(ctx); err != nil {
		return "", err
	}
	threads, err := p.threads(ctx)
	if err != nil {
		return "", err
	}
	// The run restores the findings that only the inline comments still have.
	history := slices.Concat(board.history(), decodeThreads(threads))
	if entries, err := p.buildRebuttals(comment, threads, history); len(entries) == 0 {
		return "That rebuttal can't be heard: " + err.Error(), nil
	}
	return "", nil
}
