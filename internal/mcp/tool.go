package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	wire "github.com/mark3labs/mcp-go/mcp"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/kit"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// tool describes one tool. Every agent pays for the description in context, so keep it short.
type tool struct {
	name, description string
	parameters        []parameter
	refused           map[string]string // a hint for each parameter that callers may expect and that we don't take
	readOnly          bool              // it starts and changes nothing
	reviews           bool              // it asks reviewers or a judge, which Kit mode blocks
	needsJobs         bool              // it is left out when persistence is none
}

// reply is a tool's answer. Its body is a struct, which is also the text unless there is one.
type reply struct {
	text string
	body any
}

// addTool registers a tool. Its arguments are checked against the parameters, then decoded into Args.
// An error becomes a result with isError; see [refuse].
func addTool[Args any](s *Server, t tool, run func(context.Context, *call, Args) (reply, error)) {
	if t.needsJobs && !s.hasJobs() {
		return
	}
	input := object("arguments", "", t.parameters...)
	schema, _ := json.Marshal(input) // these types always encode
	advertised := wire.NewToolWithRawSchema(t.name, t.description, schema)
	if t.readOnly {
		advertised.Annotations.ReadOnlyHint = new(true)
	}
	s.protocol.AddTool(advertised, func(ctx context.Context, request wire.CallToolRequest) (*wire.CallToolResult, error) {
		c := s.newCall(ctx)
		c.record = store.Call{At: time.Now(), Tool: t.name, Outcome: "ok"}
		if meta := request.Params.Meta; meta != nil {
			c.progressToken = meta.ProgressToken
		}
		var args Args
		var answer reply
		err := input.decode(request.Params.Arguments, t.refused, &args)
		if t.reviews && s.settings.Kit.Enabled {
			err = refuse("kit_mode", "%v", kit.ErrNoReviews)
		}
		if err == nil {
			answer, err = run(ctx, c, args)
		}
		if err != nil {
			failure := classify(err)
			c.record.Outcome = failure.Category
			answer = reply{body: refusal{Tool: t.name, Error: c.withoutPaths(ctx, failure.Message), Category: failure.Category, Retryable: failure.Retryable, JobID: c.record.Job}}
		}
		c.record.Milliseconds = time.Since(c.record.At).Milliseconds()
		_ = c.store.RecordCall(context.WithoutCancel(ctx), c.record) // no call fails for want of its record
		return answer.result(err != nil)
	})
}

func (r reply) result(isError bool) (*wire.CallToolResult, error) {
	body, err := json.Marshal(r.body)
	if err != nil {
		return nil, err
	}
	body = secret.RedactJSON(body)
	result := wire.NewToolResultStructured(json.RawMessage(body), cmp.Or(secret.Redact(r.text), string(body)))
	result.IsError = isError
	return result, nil
}

type refusal struct {
	Success   bool   `json:"success"`
	Tool      string `json:"tool"`
	Error     string `json:"error"`
	Category  string `json:"errorCategory"`
	Retryable bool   `json:"retryable,omitempty"`
	JobID     string `json:"jobId,omitempty"`
}

// The categories of our own refusals.
const (
	invalidInput = evidence.InvalidInput
	forbidden    = "forbidden"
	notFound     = "not_found"
	notInstalled = "spawn_error"
)

// refuse returns an error with a category. Its text reads "cause\nhint: next step".
func refuse(category, format string, args ...any) error {
	return &job.Failure{Category: category, Message: fmt.Sprintf(format, args...)}
}

var providerCategories = map[provider.Kind]string{
	provider.NotInstalled: notInstalled, provider.NotLoggedIn: "auth_error", provider.TooLarge: "input_too_large", provider.Hung: "idle_timeout",
}

// classify gives any error its category. A job's handler returns its errors through [classified].
func classify(err error) *job.Failure {
	failure := &job.Failure{Category: "failed", Message: err.Error()}
	if known, ok := errors.AsType[*job.Failure](err); ok && known.Category != "" {
		failure.Category, failure.Retryable = known.Category, known.Retryable
	} else if known, ok := errors.AsType[*evidence.Error](err); ok {
		failure.Category = known.Category
	} else if known, ok := errors.AsType[*provider.Failure](err); ok {
		failure.Category, failure.Retryable = "cli_error", known.Passing()
		if category, special := providerCategories[known.Kind]; special {
			failure.Category = category
		}
	} else if errors.Is(err, store.ErrNotFound) {
		failure.Category = notFound
	}
	return failure
}

// classified is classify for an error that may be nil.
func classified(err error) error {
	if err == nil {
		return nil
	}
	return classify(err)
}
