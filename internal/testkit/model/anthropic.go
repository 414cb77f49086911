package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// answerTool is how Claude Code asks for an answer that fits a schema.
const answerTool = "StructuredOutput"

var anthropicRefusals = map[Fault]refusal{
	BadKey:        {401, "authentication_error", "invalid x-api-key"},
	RateLimited:   {429, "rate_limit_error", "This request would exceed your rate limit"},
	OutOfQuota:    {400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."},
	ServerError:   {500, "api_error", "Internal server error"},
	Overloaded:    {529, "overloaded_error", "Overloaded"},
	ContextLength: {400, "invalid_request_error", "prompt is too long: 1250000 tokens > 1000000 maximum"},
	UnknownModel:  {404, "not_found_error", "model: not found"},
}

var anthropic = wire{
	vendor: Anthropic, read: readMessages, respond: respondWithMessage,
	refusals: anthropicRefusals, errorBody: anthropicError,
}

func anthropicError(why refusal) object {
	return object{"type": "error", "error": object{"type": why.code, "message": why.message}}
}

type messagesRequest struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	System    content
	Messages  []struct {
		Role    string
		Content content
	}
	Tools []struct {
		Name   string
		Schema json.RawMessage `json:"input_schema"`
		Strict bool
	}
	Output struct {
		Effort string
		Format struct{ Schema json.RawMessage }
	} `json:"output_config"`
}

func readMessages(r *http.Request, body []byte) (Request, error) {
	var sent messagesRequest
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	if sent.Model == "" || sent.MaxTokens == 0 || len(sent.Messages) == 0 || r.Header.Get("Anthropic-Version") == "" {
		return Request{}, errors.New("model, max_tokens, messages and the anthropic-version header are required")
	}
	request := Request{Model: sent.Model, Effort: sent.Output.Effort, System: sent.System.String(), Schema: string(sent.Output.Format.Schema), whole: !sent.Stream}
	for _, message := range sent.Messages {
		switch message.Role {
		case "system":
			request.System += message.Content.String()
		case "user":
			request.Prompt += message.Content.String()
		}
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				request.Results = append(request.Results, b.Content.String())
			}
		}
	}
	var faults []error
	if request.Schema != "" {
		faults = append(faults, CheckStrictSchema(Anthropic, request.Schema))
	}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Name)
		faults = append(faults, checkTool(Anthropic, tool.Name, tool.Schema, tool.Strict))
		if tool.Name == answerTool {
			request.Schema = string(tool.Schema)
		}
	}
	return request, errors.Join(faults...)
}

// messageBlock is text, or a tool's name and its input.
type messageBlock struct{ tool, text string }

func messageBlocks(r Request, turn Turn) (blocks []messageBlock, stopReason string) {
	stopReason = "end_turn"
	if slices.Contains(r.Tools, answerTool) {
		blocks = []messageBlock{{"", turn.Text}, {answerTool, turn.Answer}}
	} else {
		blocks = []messageBlock{{"", turn.Text + turn.Answer}}
	}
	blocks = append(blocks, messageBlock{r.offered(turn.Tool), turn.Args})
	blocks = slices.DeleteFunc(blocks, func(b messageBlock) bool { return b.text == "" })
	if slices.ContainsFunc(blocks, func(b messageBlock) bool { return b.tool != "" }) {
		stopReason = "tool_use"
	}
	return blocks, cmp.Or(map[Fault]string{MaxTokens: "max_tokens", SafetyStop: "refusal"}[turn.Fault], stopReason)
}

func (b messageBlock) whole(id string) object {
	if b.tool == "" {
		return object{"type": "text", "text": b.text}
	}
	return object{"type": "tool_use", "id": id, "name": b.tool, "input": json.RawMessage(cmp.Or(b.text, "{}"))}
}

func (b messageBlock) delta() object {
	if b.tool == "" {
		return object{"type": "text_delta", "text": b.text}
	}
	return object{"type": "input_json_delta", "partial_json": b.text}
}

func respondWithMessage(s stream, r Request, turn Turn) {
	blocks, stopReason := messageBlocks(r, turn)
	id := func(i int) string { return fmt.Sprintf("%s_%d", r.callID(), i) }
	message := object{
		"id": "msg_" + r.callID(), "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": turn.InputTokens, "output_tokens": outputTokens},
	}
	inStream, failsInStream := anthropicRefusals[turn.Fault.outsideStream()]
	if r.whole {
		whole := []object{}
		for i, b := range blocks {
			whole = append(whole, b.whole(id(i)))
		}
		message["content"], message["stop_reason"] = whole, stopReason
		switch {
		case failsInStream:
			writeJSON(s.w, inStream.status, anthropicError(inStream))
		case !s.breaks(turn.Fault):
			writeJSON(s.w, http.StatusOK, message)
		}
		return
	}
	s.send(object{"type": "message_start", "message": message})
	// A stream that breaks within a response does not end its block.
	isTruncated := (turn.Fault == Dropped || turn.Fault == Unfinished) && !json.Valid([]byte(cmp.Or(turn.Args, turn.Answer, turn.Text)))
	for i, b := range blocks {
		s.send(object{"type": "content_block_start", "index": i, "content_block": messageBlock{tool: b.tool}.whole(id(i))})
		s.send(object{"type": "content_block_delta", "index": i, "delta": b.delta()})
		if i < len(blocks)-1 || !isTruncated {
			s.send(object{"type": "content_block_stop", "index": i})
		}
	}
	switch {
	case failsInStream:
		s.send(anthropicError(inStream))
	case !s.breaks(turn.Fault):
		s.send(object{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": object{"output_tokens": outputTokens}})
		s.send(object{"type": "message_stop"})
	}
}
