package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// asks is how often a prompt is put to a reviewer whose answers have the wrong form.
const asks = 3

// exchange is one prompt, and what came of asking it as often as needed.
type exchange struct {
	answer      gate.Answer
	review      gate.Review // its share of the seat's review
	rejected    string      // every message that was a rejection
	provisional string      // id of the entry that holds a rejection while it is being repaired
	failure     error       // why asking stopped, when a rejection still counts

	failedAttempts []prompt.FailedAttempt // what the next attempt is shown
	lastFlaw       string                 // of the last attempt's final message
}

// ask returns a valid approval or a rejection. Anything else is an error.
func (s *seat) ask(ctx context.Context, p prompt.Prompt) (*exchange, error) {
	x := &exchange{}
	waiting := func(error) { s.report("waiting to try again") }
	for range asks {
		x.failure = s.round.engine.Providers.Retry(ctx, waiting, func(ctx context.Context) error { return s.attempt(ctx, x, p) })
		// A reviewer that has answered in the right form has nothing to repair, even if an earlier rejection overrules it.
		if x.failure != nil || x.lastFlaw == "" {
			break
		}
	}

	x.review.Notes, x.review.Inspected = x.answer.Notes, x.answer.Inspected
	switch {
	case x.answer.Verdict == gate.ChangesRequired:
		if x.failure != nil {
			x.review.Error = x.failure.Error()
		}
		return x, nil
	case x.answer.Verdict == gate.Approved && x.failure == nil:
		return x, nil
	}
	s.count(x.review, 0)
	switch {
	case x.failure != nil:
		return nil, x.failure
	case x.answer.Verdict == gate.Blocked:
		return nil, errors.New(cmp.Or(x.answer.Error, "the reviewer said that it was blocked, and gave no cause"))
	default:
		return nil, fmt.Errorf("no verdict in %d answers: %s\nhint: run again; if it keeps happening, gtwy-gate doctor --live tests this reviewer", asks, x.answer.Flaw)
	}
}

func (s *seat) archive(ctx context.Context, x *exchange, text string) error {
	digest, err := s.round.prompts.save(ctx, []byte(text))
	if !slices.Contains(x.review.PromptSHA256, digest) {
		x.review.PromptSHA256 = append(x.review.PromptSHA256, digest)
	}
	return err
}

// attempt launches the reviewer once, and folds what it said into the exchange.
func (s *seat) attempt(ctx context.Context, x *exchange, p prompt.Prompt) error {
	text, want := p.Render(prompt.Retry{Attempts: x.failedAttempts, Answer: x.answer, MaxPromptBytes: cmp.Or(s.PartBytes, prompt.DefaultLimit)})
	want.MinSeverity = s.round.asked.MinSeverity
	if err := s.archive(ctx, x, text); err != nil {
		return err
	}
	var saveErr error
	readEarlierMessage := func(message provider.Message) {
		read := gate.ReadAnswer
		if message.IsCommentary {
			read = gate.ReadCommentary
		}
		response := prompt.RemoveEcho(message.Text, text)
		if answer := read(response, want); !message.IsCommentary || answer.Verdict == gate.ChangesRequired {
			answer = answer.Interrupted(cmp.Or(answer.Flaw, "it was not the final message"))
			saveErr = errors.Join(saveErr, s.recordResponse(ctx, x, p.Key, response, answer))
		}
	}

	grant := s.views.Grant()
	defer grant.Close()
	repo := s.round.request.Repo
	reply, err := s.Ask(ctx, provider.Request{
		System: prompt.System, Prompt: text, Schema: gate.AnswerSchema, Tuning: s.Tuning, View: grant,
		Checkout: []string{repo.Root, repo.CommonDir}, FullAccess: s.round.fullAccess(),
		Activity: func(activity provider.Activity) { s.report(string(activity)) }, OnEarlierMessage: readEarlierMessage,
	})
	if broken := grant.Broken(); err == nil && broken != nil {
		err = fmt.Errorf("the view could not show the repository: %w", broken)
	}
	if err == nil {
		err = s.round.checkUntouched(ctx)
	}
	r := &x.review
	r.Program, r.Version, r.Model = cmp.Or(reply.Program, r.Program), cmp.Or(reply.Version, r.Version), cmp.Or(reply.Model, r.Model, s.Tuning.Model)
	reply.Usage.Calls = 1
	r.Usage, r.Opened = r.Usage.Plus(reply.Usage), append(r.Opened, grant.Opened()...)

	response := prompt.RemoveEcho(reply.Text, text)
	answer := gate.ReadAnswer(response, want)
	if err != nil {
		answer = answer.Interrupted(err.Error())
	}
	if x.lastFlaw = answer.Flaw; err != nil && strings.TrimSpace(response) == "" {
		return cmp.Or(saveErr, err) // the next attempt gets the same prompt
	}
	return cmp.Or(errors.Join(saveErr, s.recordResponse(ctx, x, p.Key, response, answer)), err)
}

// recordResponse folds answer, read from response, into the exchange. A rejection with a flaw
// is stored at once, since the process may be killed before the retry ends.
func (s *seat) recordResponse(ctx context.Context, x *exchange, partKey, response string, answer gate.Answer) (err error) {
	x.answer = x.answer.Amend(answer)
	isRepeated := slices.ContainsFunc(x.failedAttempts, func(a prompt.FailedAttempt) bool { return a.Response == response })
	if answer.Flaw != "" && !isRepeated {
		x.failedAttempts = append(x.failedAttempts, prompt.FailedAttempt{Response: response, Flaw: answer.Flaw})
	}
	if answer.Verdict != gate.ChangesRequired {
		return nil
	}
	if !strings.Contains(x.rejected, response) {
		x.rejected += response + "\n\n"
	}
	if answer.Flaw != "" {
		x.provisional, err = s.round.journal.record(ctx, s.entry(ctx, x, partKey))
	}
	return err
}
