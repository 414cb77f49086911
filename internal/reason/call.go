package reason

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// errorBytes is how much of a provider's error is kept.
const errorBytes = 1000

// call is one question to one provider.
type call struct {
	stage  Stage
	lane   int // its place among the stage's calls, which picks the provider
	prompt string
	schema string
	check  func(answer string) error // nil takes any text
}

// Outcome is what a checkpoint holds. A failure is kept too: were it to succeed
// on a second run, every later prompt would differ and be paid for again.
type Outcome struct {
	Text  string     `json:"text,omitempty"`
	Error string     `json:"error,omitempty"`
	Usage gate.Usage `json:"usage"`
}

// ask answers a call from its checkpoint, or else from its provider.
func (p *pipeline) ask(ctx context.Context, c call) (string, error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	seat := p.seats[c.lane%len(p.seats)]
	name := gate.Digest(fmt.Sprint(c.stage, c.lane), seat.Name, seat.Tuning.Model, seat.Tuning.Effort, p.change.identity, c.prompt)
	p.tally.start(c.stage)
	done, resumed, err := p.checkpoints.Load(name)
	if err == nil && !resumed {
		if done = p.consult(ctx, seat, c); done.Error != "" && ctx.Err() != nil {
			return "", ctx.Err()
		}
		err = p.checkpoints.Save(name, done)
	}
	if err != nil {
		p.abort(fmt.Errorf("the run's checkpoints: %w", err))
		return "", err
	}
	p.tally.finish(c.stage, done, resumed)
	if done.Error != "" {
		return "", errors.New(done.Error)
	}
	return done.Text, nil
}

func (p *pipeline) consult(ctx context.Context, seat provider.Seat, c call) (done Outcome) {
	err := p.providers.Retry(ctx, func(error) {}, func(ctx context.Context) error {
		request := provider.Request{System: system, Prompt: c.prompt, Schema: c.schema, Tuning: seat.Tuning, Checkout: p.change.checkout}
		if p.change.views != nil {
			grant := p.change.views.Grant()
			defer grant.Close()
			request.View = grant
		}
		reply, err := seat.Ask(ctx, request)
		reply.Usage.Calls = 1
		done.Text, done.Usage = strings.TrimSpace(reply.Text), done.Usage.Plus(reply.Usage)
		return err
	})
	if seat.Unescape != nil {
		done.Text = seat.Unescape(done.Text)
	}
	switch {
	case err != nil:
	case done.Text == "":
		err = fmt.Errorf("%s gave an empty answer", seat.Name)
	case c.check != nil:
		err = c.check(done.Text)
	}
	if err != nil {
		return Outcome{Error: plain.Shorten(err.Error(), errorBytes), Usage: done.Usage}
	}
	return done
}
