package model

import (
	"context"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"
)

// Request is what a model was sent, in the same terms for every wire format.
type Request struct {
	Vendor  Vendor
	Model   string
	Effort  string          // in lower case
	System  string          // every system and developer text
	Prompt  string          // every user text, joined by line breaks
	Tools   []string        // by the names that the model sees
	Results []string        // of the tool calls so far
	Schema  string          // what the answer has to fit, if anything
	Context context.Context // ends when the client has gone
	Header  http.Header
	Body    string // as it arrived

	compacts bool // it asks for the conversation to be compacted
	whole    bool // it asks for one response, not for a stream
}

var reviewToken = regexp.MustCompile(`Review token: ([0-9a-f]{16})`)

// Token returns the prompt's review token, or "" if it has none.
func (r Request) Token() string {
	matches := reviewToken.FindAllStringSubmatch(r.Prompt, -1)
	if matches == nil {
		return ""
	}
	return matches[len(matches)-1][1]
}

// Turn is one response. Its parts are sent in the order of these fields.
type Turn struct {
	Text        string
	Answer      string // JSON, sent the way that the request's schema asks for, or else as text
	Tool, Args  string // a view tool by its own name, or any other by the CLI's; Args is JSON
	Fault       Fault
	DropDelay   time.Duration // before Dropped, since a client may discard content that arrives together with the reset
	InputTokens int           // reported as used; by default a quarter of the request's bytes
}

// Fault is a way for a turn to go wrong.
type Fault string

// These faults refuse the request with the vendor's status and words.
const (
	BadKey        Fault = "bad key"
	RateLimited   Fault = "rate limited"
	OutOfQuota    Fault = "out of quota"
	ServerError   Fault = "server error"
	Overloaded    Fault = "overloaded"
	ContextLength Fault = "context length"
	UnknownModel  Fault = "unknown model"
)

// These faults strike after the turn's content, if it has any, has been sent.
const (
	Dropped               Fault = "connection dropped"
	Unfinished            Fault = "stream closed without a finish"
	MaxTokens             Fault = "max tokens"
	SafetyStop            Fault = "safety stop"
	RateLimitedInStream   Fault = "rate limited in the stream"
	ContextLengthInStream Fault = "context length in the stream"
	Hang                  Fault = "hang"
)

// outsideStream returns the refusal that f reports inside a stream, if it is such a fault.
func (f Fault) outsideStream() Fault {
	return map[Fault]Fault{RateLimitedInStream: RateLimited, ContextLengthInStream: ContextLength}[f]
}

// Script decides each turn. It may be called concurrently.
type Script func(Request) Turn

// Always answers every request with turn.
func Always(turn Turn) Script { return func(Request) Turn { return turn } }

// Fail refuses or breaks every request.
func Fail(fault Fault) Script { return Always(Turn{Fault: fault}) }

// Steps gives the first request to the first script, and so on. The last script takes all the rest.
func Steps(scripts ...Script) Script {
	var next atomic.Int64
	return func(r Request) Turn {
		return scripts[min(int(next.Add(1)), len(scripts))-1](r)
	}
}

// AfterCalling calls a tool at the start of each conversation, and leaves the rest to then.
func AfterCalling(tool, args string, then Script) Script {
	return func(r Request) Turn {
		if len(r.Results) == 0 {
			return Turn{Tool: tool, Args: args}
		}
		return then(r)
	}
}
