package api

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const completionsPath = "/chat/completions"

// openAI is chat completions, which Ollama, llama.cpp, vLLM and OpenRouter speak too.
var openAI = Format{
	VendorURL: "https://api.openai.com/v1", KeyVariable: "OPENAI_API_KEY",
	path: func(base string) string { return strings.TrimSuffix(base, completionsPath) + completionsPath },
	header: func(header http.Header, key string) {
		if key != "" {
			header.Set("Authorization", "Bearer "+key)
		}
	},
	encode: encodeChat, read: readChat,
}

// chatRequest asks for no response_format: local servers enforce it with a grammar, which leaves the model no way to call a tool.
type chatRequest struct {
	Model     string        `json:"model"`
	Effort    string        `json:"reasoning_effort,omitempty"`
	MaxTokens int           `json:"max_tokens,omitempty"`
	Messages  []chatMessage `json:"messages"`
	Tools     []chatTool    `json:"tools,omitempty"`
	Stream    bool          `json:"stream"`
	Options   struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   string     `json:"content"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	Calls     []chatTool `json:"tool_calls,omitempty"`
	Answers   string     `json:"tool_call_id,omitempty"`
}

// chatTool is a tool's definition, a call of it, or a piece of a call.
type chatTool struct {
	Index    int             `json:"index,omitempty"`
	ID       string          `json:"id,omitempty"`
	Type     string          `json:"type"`
	Function chatFunction    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

func encodeChat(c Conversation) any {
	request := chatRequest{Model: c.Model, Effort: c.Effort, MaxTokens: c.MaxOutputTokens, Stream: true}
	request.Options.Usage = true
	for _, tool := range c.Tools {
		function := chatFunction{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
		request.Tools = append(request.Tools, chatTool{Type: "function", Function: function})
	}
	if c.System != "" {
		request.Messages = append(request.Messages, chatMessage{Role: "system", Content: c.System})
	}
	request.Messages = append(request.Messages, chatMessage{Role: "user", Content: c.Prompt})
	for _, step := range c.Steps {
		said := chatMessage{Role: "assistant", Content: step.Turn.Text, Reasoning: step.Turn.reasoning}
		var results []chatMessage
		for i, call := range step.Turn.Calls {
			function := chatFunction{Name: call.Name, Arguments: string(validObject(call.Arguments))}
			said.Calls = append(said.Calls, chatTool{ID: call.ID, Type: "function", Function: function, Extra: call.extra})
			results = append(results, chatMessage{Role: "tool", Answers: call.ID, Content: step.Results[i].Text})
		}
		request.Messages = append(append(request.Messages, said), results...)
	}
	return request
}

// validObject keeps a model's broken arguments out of the history, for which servers refuse the whole request.
func validObject(arguments string) json.RawMessage {
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		arguments = "{}"
	}
	return json.RawMessage(arguments)
}

type chatChunk struct {
	Model   string
	Error   *json.RawMessage
	Choices []struct {
		Delta  chatMessage
		Finish string `json:"finish_reason"`
	}
	Usage struct {
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
		Details    struct {
			Cached int64 `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
		Cost float64 // OpenRouter's
	}
}

func readChat(response *http.Response, turn *Turn) error {
	var text, reasoning strings.Builder
	var calls callPieces
	var finish string
	defer func() { turn.Text, turn.reasoning, turn.Calls = text.String(), reasoning.String(), calls.whole() }()

	stream := ssestream.NewStream[chatChunk](ssestream.NewDecoder(response), nil).WithEventsMode()
	for stream.Next() {
		chunk := stream.Current()
		turn.Model = cmp.Or(chunk.Model, turn.Model)
		if used := chunk.Usage; used.Prompt > 0 {
			turn.Usage = gate.Usage{InputTokens: used.Prompt, CachedTokens: used.Details.Cached, OutputTokens: used.Completion, CostUSD: used.Cost}
		}
		for _, choice := range chunk.Choices {
			text.WriteString(choice.Delta.Content)
			reasoning.WriteString(choice.Delta.Reasoning)
			calls.add(choice.Delta.Calls)
			finish = cmp.Or(choice.Finish, finish)
		}
		if chunk.Error != nil {
			return &Refusal{Words: errorWords([]byte(`{"error":` + string(*chunk.Error) + "}"))}
		}
	}
	if stream.Err() != nil || finish == "" {
		return streamError(stream.Err())
	}
	if finish != "stop" && finish != "tool_calls" && finish != "eos" {
		turn.Stopped = finish
	}
	return nil
}

// callPieces puts together the calls of one turn.
type callPieces struct {
	calls     []Call
	arguments [][]byte
	latest    map[int]int // the position of the last call with each index
}

func (p *callPieces) add(pieces []chatTool) {
	if p.latest == nil {
		p.latest = map[int]int{}
	}
	for _, piece := range pieces {
		i, begun := p.latest[piece.Index]
		// Some servers give every call the index 0, and only the id tells them apart.
		if !begun || (piece.ID != "" && piece.Function.Name != "" && piece.ID != p.calls[i].ID) {
			i = len(p.calls)
			p.latest[piece.Index] = i
			p.calls, p.arguments = append(p.calls, Call{ID: cmp.Or(piece.ID, rand.Text()[:9])}), append(p.arguments, nil)
		}
		p.calls[i].Name = cmp.Or(p.calls[i].Name, piece.Function.Name)
		p.arguments[i] = append(p.arguments[i], piece.Function.Arguments...)
		if piece.Extra != nil {
			p.calls[i].extra = piece.Extra
		}
	}
}

func (p *callPieces) whole() []Call {
	for i := range p.calls {
		p.calls[i].Arguments = string(p.arguments[i])
	}
	return p.calls
}
