package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/api"
)

const (
	// longestRetryAfter is as long as a server may make us wait. Rate limits count by the minute.
	longestRetryAfter = time.Minute
	// probeWords is well above the slack with which a server trims a prompt to its window.
	probeWords = 512
	// probeTokens is the least answer that all servers let one ask for.
	probeTokens = 16

	neverCutsFix = "if it refuses a prompt that is too long, and never shortens one, set never_cuts = true"
)

// apiSession is one question to an API, with all the turns that it takes.
//
// A server that cuts a prompt reports the tokens that it kept. So each request must
// count at least a token more than the one before for every word that was added.
type apiSession struct {
	apiModel
	view       View
	transcript *transcript
	talk       api.Conversation
	counted    int64 // input tokens of the last request
	added      int64 // words since then
}

func newAPISession(m apiModel, req Request, t *transcript) *apiSession {
	s := &apiSession{apiModel: m, view: req.View, transcript: t, added: words(req.System) + words(req.Prompt)}
	s.talk = api.Conversation{Tuning: req.Tuning, MaxOutputTokens: m.settings.MaxOutputTokens, System: req.System, Prompt: req.Prompt}
	if req.View != nil {
		for _, tool := range req.View.Tools() {
			s.talk.Tools = append(s.talk.Tools, api.Tool(tool))
		}
	}
	return s
}

func (s *apiSession) run(ctx context.Context) error {
	for {
		s.transcript.report(Thinking)
		turn, err := s.next(ctx, s.recordTurn)
		if err == nil {
			err = cmp.Or(s.checkWhole(turn), s.checkEnding(turn))
		}
		if err != nil {
			return err
		}
		if len(turn.Calls) == 0 {
			return s.probe(ctx)
		}
		s.transcript.useTool()
		s.transcript.report(UsingTool)
		step := api.Step{Turn: turn}
		for _, call := range turn.Calls {
			text, failed := s.view.Call(ctx, call.Name, json.RawMessage(call.Arguments))
			step.Results, s.added = append(step.Results, api.Result{Text: text, Failed: failed}), s.added+words(text)
		}
		s.talk.Steps = append(s.talk.Steps, step)
	}
}

// next gets one turn. Once a turn has been paid for, a passing failure is retried here and does not start the question anew.
func (s *apiSession) next(ctx context.Context, record func(api.Turn, error)) (turn api.Turn, err error) {
	t := s.transcript
	send := func(ctx context.Context) (err error) {
		turn, err = s.endpoint.Send(ctx, s.talk)
		turn.Text = trimThinkBlock(turn.Text)
		record(turn, err)
		t.count(t.Usage.Plus(turn.Usage))
		if t.Model = cmp.Or(turn.Model, t.Model); err == nil {
			return nil
		}
		failure := s.failure(err)
		if refusal, ok := errors.AsType[*api.Refusal](err); ok && failure.Passing() {
			select {
			case <-time.After(min(refusal.RetryAfter, longestRetryAfter)):
			case <-ctx.Done():
			}
		}
		return failure
	}
	if t.Usage.InputTokens == 0 {
		err = send(ctx)
	} else {
		err = s.retry(ctx, func(error) {}, send)
	}
	return turn, err
}

// recordTurn adds a turn's text to the transcript. If its stream failed, the request that retries it receives that text too.
func (s *apiSession) recordTurn(turn api.Turn, err error) {
	s.transcript.say(turn.Text)
	if err == nil || strings.TrimSpace(turn.Text) == "" || len(s.talk.Steps) == 0 {
		return // without steps, the caller retries with a new prompt
	}
	s.transcript.beginRetry()
	s.appendInput("\n\nYour next message was cut off in transit. Write it again, and keep any findings that it had. This part arrived:\n" + turn.Text)
}

// appendInput appends text to the last input of the conversation.
func (s *apiSession) appendInput(text string) {
	if steps := s.talk.Steps; len(steps) == 0 {
		s.talk.Prompt += text
	} else {
		results := steps[len(steps)-1].Results
		results[len(results)-1].Text += text
	}
	s.added += words(text)
}

// trimThinkBlock removes the leading, closed block in which a reasoning model's server sends its thoughts.
func trimThinkBlock(text string) string {
	for _, tag := range []string{"think", "thinking"} {
		if strings.HasPrefix(strings.TrimSpace(text), "<"+tag+">") {
			if _, response, closed := strings.Cut(text, "</"+tag+">"); closed {
				return strings.TrimSpace(response)
			}
		}
	}
	return text
}

func (s *apiSession) checkWhole(turn api.Turn) error {
	counted, least := turn.Usage.InputTokens, s.counted+s.added
	s.counted, s.added = counted, 0
	switch {
	case !s.mayCut:
	case counted <= 0:
		return &Failure{
			Kind: Refused, Cause: "the server reported no token count, so nothing shows that the model got the whole prompt",
			Hint: s.setting(neverCutsFix),
		}
	case counted < least:
		return &Failure{
			Kind: TooLarge, Cause: fmt.Sprintf("the server cut the prompt: it kept %d tokens of at least %d", counted, least),
			Hint: s.tooLargeFix(),
		}
	}
	return nil
}

func (s *apiSession) checkEnding(turn api.Turn) error {
	switch {
	case turn.Stopped == "length" || turn.Stopped == "max_tokens" || turn.Stopped == "model_context_window_exceeded":
		return &Failure{
			Kind: TooLarge, Cause: "the answer was cut off at a limit of tokens: " + turn.Stopped,
			Hint: s.setting("give the model a larger context window, lower part_bytes, or raise max_output_tokens"),
		}
	case turn.Stopped != "":
		return &Failure{Kind: Refused, Cause: "the server stopped the answer: " + turn.Stopped}
	case len(turn.Calls) > 0 && s.view == nil:
		return &Failure{Kind: Crashed, Cause: "the model called a tool, and was offered none"}
	case len(turn.Calls) == 0 && strings.TrimSpace(turn.Text) == "":
		return &Failure{Kind: Crashed, Cause: "the model's answer was empty"}
	}
	return nil
}

// probe sends the last request again with some words more. Counting words finds
// only a deep cut; but however little a server has cut, it had no room for more.
func (s *apiSession) probe(ctx context.Context) error {
	if !s.mayCut {
		return nil
	}
	s.appendInput("\n" + strings.Repeat(" pad", probeWords))
	s.talk.MaxOutputTokens = probeTokens
	turn, err := s.next(ctx, func(api.Turn, error) {})
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		return s.checkWhole(turn)
	case failed && failure.Kind == TooLarge:
		return nil // it refuses, so it does not cut
	case failed && failure.Kind == Refused:
		failure.Cause = "checking that the prompt arrived whole: " + failure.Cause
		failure.Hint = s.setting(neverCutsFix)
	}
	return err
}

// words is a count of tokens that no tokenizer stays under. It takes three in four of
// the words that have three bytes or more, since some tokenizers join common pairs.
func words(text string) int64 {
	var count int64
	for word := range strings.FieldsSeq(text) {
		if len(word) >= 3 {
			count++
		}
	}
	return count * 3 / 4
}
