package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

// defaultMaxTokens fills a field that the API requires. Every current Claude model takes this much.
const defaultMaxTokens = 64_000

// anthropic is the Messages API.
var anthropic = Format{
	VendorURL: "https://api.anthropic.com", KeyVariable: "ANTHROPIC_API_KEY",
	path: func(base string) string {
		return strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1") + "/v1/messages"
	},
	header: func(header http.Header, key string) {
		header.Set("Anthropic-Version", "2023-06-01")
		if key != "" {
			header.Set("X-Api-Key", key)
		}
	},
	encode: encodeMessages, read: readMessage,
}

type messagesRequest struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	System   string         `json:"system,omitempty"`
	Tools    []messagesTool `json:"tools,omitempty"`
	Messages []message      `json:"messages"`
	Stream   bool           `json:"stream"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// block is any kind of content. Its type says which fields it has.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Thinking  *string `json:"thinking,omitempty"` // required in its kind, even when empty
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	Answers string `json:"tool_use_id,omitempty"`
	Content string `json:"content,omitempty"`
	Failed  bool   `json:"is_error,omitempty"`

	Cache json.RawMessage `json:"cache_control,omitempty"`
}

func encodeMessages(c Conversation) any {
	request := messagesRequest{Model: c.Model, MaxTokens: cmp.Or(c.MaxOutputTokens, defaultMaxTokens), System: c.System, Stream: true}
	request.Output.Effort = c.Effort
	for _, tool := range c.Tools {
		request.Tools = append(request.Tools, messagesTool(tool))
	}
	last := []block{{Type: "text", Text: c.Prompt}}
	request.Messages = []message{{"user", last}}
	for _, step := range c.Steps {
		last = nil
		for i, result := range step.Results {
			last = append(last, block{Type: "tool_result", Answers: step.Turn.Calls[i].ID, Content: result.Text, Failed: result.Failed})
		}
		request.Messages = append(request.Messages, message{"assistant", step.Turn.blocks}, message{"user", last})
	}
	if len(c.Tools) > 0 {
		// The next turn then reads all of this from the cache, at a tenth of the price.
		last[len(last)-1].Cache = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return request
}

type messageEvent struct {
	Type    string
	Index   int
	Block   block `json:"content_block"`
	Message struct {
		Model string
		Usage messageUsage
	}
	Delta struct {
		Text, Thinking, Signature string

		JSON string `json:"partial_json"`
		Stop string `json:"stop_reason"`
	}
	Usage messageUsage
}

type messageUsage struct {
	Input   int64 `json:"input_tokens"`
	Read    int64 `json:"cache_read_input_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
	Output  int64 `json:"output_tokens"`
}

// update takes a later report, which is a running total and may leave counts out.
func (u *messageUsage) update(later messageUsage) {
	if later.Input > 0 {
		u.Input = later.Input
	}
	u.Read, u.Written, u.Output = max(u.Read, later.Read), max(u.Written, later.Written), max(u.Output, later.Output)
}

func readMessage(response *http.Response, turn *Turn) error {
	var content blockPieces
	var used messageUsage
	var stop string
	defer func() {
		content.fill(turn)
		turn.Usage.InputTokens, turn.Usage.CachedTokens, turn.Usage.OutputTokens = used.Input+used.Read+used.Written, used.Read, used.Output
	}()

	stream := ssestream.NewStream[messageEvent](ssestream.NewDecoder(response), nil)
	for stream.Next() {
		event := stream.Current()
		used.update(event.Message.Usage)
		used.update(event.Usage)
		turn.Model, stop = cmp.Or(event.Message.Model, turn.Model), cmp.Or(event.Delta.Stop, stop)
		switch event.Type {
		case "content_block_start":
			content.blocks, content.bodies = append(content.blocks, event.Block), append(content.bodies, []byte(event.Block.Text))
		case "content_block_delta":
			if event.Index < 0 || event.Index >= len(content.blocks) {
				return fmt.Errorf("%w: a piece of block %d, which has not begun", ErrMalformed, event.Index)
			}
			content.bodies[event.Index] = append(content.bodies[event.Index], event.Delta.Text+event.Delta.Thinking+event.Delta.JSON...)
			content.blocks[event.Index].Signature = cmp.Or(event.Delta.Signature, content.blocks[event.Index].Signature)
		case "message_stop":
			if stop != "end_turn" && stop != "tool_use" {
				turn.Stopped = cmp.Or(stop, "no reason")
			}
			return nil
		}
	}
	if refused, ok := errors.AsType[errorEvent](stream.Err()); ok {
		return &Refusal{Words: errorWords([]byte(refused.RawJSON()))}
	}
	return streamError(stream.Err())
}

// errorEvent is the SDK's error for an error inside the stream, whose type only its client exports.
type errorEvent interface {
	error
	RawJSON() string
}

// blockPieces puts together the content of one turn.
type blockPieces struct {
	blocks []block
	bodies [][]byte // the text, thought or input of each
}

func (p blockPieces) fill(turn *Turn) {
	var text strings.Builder
	for i := range p.blocks {
		switch b, body := &p.blocks[i], string(p.bodies[i]); b.Type {
		case "text":
			b.Text = body
			text.WriteString(body)
		case "thinking":
			b.Thinking = &body
		case "tool_use":
			body = cmp.Or(body, string(b.Input))
			b.Input = validObject(body)
			turn.Calls = append(turn.Calls, Call{ID: b.ID, Name: b.Name, Arguments: body})
		}
	}
	// The API refuses to be sent a blank text, even its own.
	turn.blocks = slices.DeleteFunc(p.blocks, func(b block) bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" })
	turn.Text = text.String()
}
