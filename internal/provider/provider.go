// Package provider asks one reviewer one question. Each CLI has a file that
// builds its launch and reads its reply; package process does the running.
package provider

import (
	"context"
	"encoding/json"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/view"
)

// Provider is a way to reach a model.
type Provider interface {
	// Ask makes one attempt. A nil error means that it ended well, the model was
	// really called, the prompt arrived whole and the view could be reached.
	// With an error, Reply still holds any text and usage: a rejection in it counts.
	Ask(context.Context, Request) (Reply, error)
}

// Request is one question.
type Request struct {
	System   string // short and fixed, for CLIs that have a system prompt
	Prompt   string // complete by itself, valid UTF-8, starting with fixed text
	Schema   string // of the answer
	Tuning   gate.Tuning
	View     View           // nil for no tools
	Checkout []string       // the folders under review, which the reviewer must not be able to open
	Activity func(Activity) // may be nil, and may be called from several goroutines
	// OnEarlierMessage, if not nil, receives in order each message that is not the last, before Ask
	// returns and before any retry within the attempt. A rejection in one of them counts.
	OnEarlierMessage func(Message)

	// FullAccess is the checkout in which a CLI runs unconfined, with its own tools and
	// the user's MCP servers beside the view. It is empty unless the user asked for that.
	FullAccess string
}

// View is one attempt's access to the tools that read the change.
type View interface {
	URL() string      // with the secret in its path
	Endpoint() string // without it, for use with Token
	Token() string
	Listed() bool // whether the reviewer has asked for the tools
	OnUse(func())

	// Tools and Call are for a model that the gate talks to itself.
	Tools() []view.Tool
	Call(ctx context.Context, name string, args json.RawMessage) (text string, isError bool)
}

// Activity is what a reviewer is doing, in fixed words and never in a model's own.
type Activity string

// The activities.
const (
	Starting  Activity = "starting"
	Thinking  Activity = "thinking"
	UsingTool Activity = "reading the repository"
	Writing   Activity = "writing"
)

// Message is a complete or truncated message of the model.
type Message struct {
	Text string
	// IsCommentary is true for text that leads up to a tool call or to the response, and false for a response that is being retried.
	IsCommentary bool
}

// Reply is what came back.
type Reply struct {
	Text    string // the last message
	Program string // what answered, such as gemini or agy
	Version string
	Model   string
	Session string // the CLI's own id of the conversation, if it kept one
	Usage   gate.Usage
}

func (r Request) report(activity Activity) {
	if r.Activity != nil {
		r.Activity(activity)
	}
}
