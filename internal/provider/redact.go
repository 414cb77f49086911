package provider

import (
	"context"

	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Ask is Provider.Ask with the credentials in the prompt and in every message of the model redacted.
func (s Seat) Ask(ctx context.Context, req Request) (Reply, error) {
	req.Prompt = secret.RedactCode(req.Prompt)
	if forward := req.OnEarlierMessage; forward != nil {
		req.OnEarlierMessage = func(message Message) {
			message.Text = secret.Redact(message.Text)
			forward(message)
		}
	}
	return redactReply(s.Provider.Ask(ctx, req))
}

func redactReply(reply Reply, err error) (Reply, error) {
	reply.Text = secret.Redact(reply.Text)
	return reply, err
}
