// Package api sends one turn of a conversation to a model behind an HTTP API.
//
// It takes only the stream readers from the vendors' SDKs. Their clients
// register every type of every endpoint at start-up, which would more than
// double the binary and cost each run about 11 MiB, API reviewer or not.
package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Format is one vendor's way to write a request and stream an answer.
type Format struct {
	VendorURL   string // the base URL of the vendor's own service
	KeyVariable string // where its key usually is

	path   func(base string) string
	header func(header http.Header, key string)
	encode func(Conversation) any
	read   func(*http.Response, *Turn) error
}

// Formats are by the names that the api setting takes.
var Formats = map[string]Format{"openai": openAI, "anthropic": anthropic}

// Conversation is all that a model is sent.
type Conversation struct {
	gate.Tuning
	MaxOutputTokens int // 0 for the model's own limit
	System, Prompt  string
	Tools           []Tool
	Steps           []Step
}

// Tool is what a model is told about one tool.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Step is a turn that called tools, with a result for each call.
type Step struct {
	Turn    Turn
	Results []Result
}

// Result is what a tool answered.
type Result struct {
	Text   string
	Failed bool
}

// Turn is one answer of the model.
type Turn struct {
	Text  string
	Calls []Call
	Model string
	Usage gate.Usage
	// Stopped is the server's reason for ending the turn before the model did, if it did.
	Stopped string

	// Models that think want their thoughts back with the results of their calls.
	reasoning string
	blocks    []block
}

// Call is a model's use of a tool. Its arguments need not be valid JSON.
type Call struct {
	ID, Name, Arguments string

	extra json.RawMessage // Gemini's signature of the thought behind the call
}

// The ways for a turn to fail other than by a [Refusal] or by the network.
var (
	ErrSilent     = errors.New("no sign of life")
	ErrUnfinished = errors.New("the stream ended before the answer did")
	ErrMalformed  = errors.New("the server's answer is not in the format of this API")
)

// Refusal is an error in the server's own words.
type Refusal struct {
	Status     int // 0 when it came inside the stream
	Words      string
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	if r.Status == 0 {
		return r.Words
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", r.Status, r.Words), ": ")
}

// errorWords is the message in an error's body, or the whole body if it has another shape.
func errorWords(body []byte) string {
	var known struct {
		Error struct{ Type, Message string }
	}
	if json.Unmarshal(body, &known) != nil || known.Error.Message == "" {
		return strings.TrimSpace(string(body))
	}
	if known.Error.Type == "" {
		return known.Error.Message
	}
	return fmt.Sprintf("%s (%s)", known.Error.Message, known.Error.Type)
}

// streamError says why a stream did not reach its end.
func streamError(err error) error {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case syntax || shape:
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnfinished, err)
	}
	return ErrUnfinished
}
