package provider_test

import (
	"context"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
)

// retryingProvider sends text as an earlier message and as its reply.
type retryingProvider struct {
	provider.Provider
	text string
}

func (p retryingProvider) Ask(_ context.Context, req provider.Request) (provider.Reply, error) {
	if req.OnEarlierMessage != nil {
		req.OnEarlierMessage(provider.Message{Text: p.text, IsCommentary: true})
	}
	return provider.Reply{Text: p.text}, nil
}

func TestAsk_RedactsEveryMessage(t *testing.T) {
	const expected = "It logs [redacted]"
	instance := provider.Seat{Provider: retryingProvider{text: "It logs " + fakesecret.Token("reply")}}
	var earlier provider.Message
	for _, onEarlierMessage := range []func(provider.Message){nil, func(message provider.Message) { earlier = message }} {
		if reply, err := instance.Ask(t.Context(), provider.Request{OnEarlierMessage: onEarlierMessage}); err != nil || reply.Text != expected {
			t.Errorf("expected the reply %q, got %q and error %v", expected, reply.Text, err)
		}
	}
	if earlier != (provider.Message{Text: expected, IsCommentary: true}) {
		t.Errorf("expected the commentary %q, got %+v", expected, earlier)
	}
}
