package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// chat is OpenAI's chat completions, which most other servers speak too.
var chat = wire{
	vendor: OpenAI, read: readChat, respond: respondWithChunks,
	refusals: openAIRefusals, errorBody: openAIError,
}

type chatRequest struct {
	Model    string
	Effort   string `json:"reasoning_effort"`
	Stream   bool
	Messages []struct {
		Role    string
		Content content
		Answers string                `json:"tool_call_id"`
		Calls   []struct{ ID string } `json:"tool_calls"`
	}
	Tools []struct {
		Function struct {
			Name       string
			Parameters json.RawMessage
			Strict     bool
		}
	}
	Format struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

func readChat(_ *http.Request, body []byte) (Request, error) {
	var sent chatRequest
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	if sent.Model == "" || len(sent.Messages) == 0 {
		return Request{}, errors.New("model and messages are required")
	}
	request := Request{Model: sent.Model, Effort: sent.Effort, Schema: string(sent.Format.JSONSchema.Schema), whole: !sent.Stream}
	var faults []error
	var unanswered []string
	for _, message := range sent.Messages {
		switch message.Role {
		case "system", "developer":
			request.System += message.Content.String()
		case "user":
			request.Prompt += message.Content.String()
		case "tool":
			request.Results = append(request.Results, message.Content.String())
			if i := slices.Index(unanswered, message.Answers); i >= 0 {
				unanswered = slices.Delete(unanswered, i, i+1)
			} else {
				faults = append(faults, fmt.Errorf("the tool message %q answers no call", message.Answers))
			}
		}
		for _, call := range message.Calls {
			unanswered = append(unanswered, call.ID)
		}
	}
	if len(unanswered) > 0 {
		faults = append(faults, fmt.Errorf("no tool message answers the calls %q", unanswered))
	}
	if sent.Tools != nil && len(sent.Tools) == 0 {
		faults = append(faults, errors.New("tools is an empty list"))
	}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
		if tool.Function.Name != useTool { // xAI takes its schema, though OpenAI would not
			faults = append(faults, checkTool(OpenAI, tool.Function.Name, tool.Function.Parameters, tool.Function.Strict))
		}
	}
	return request, errors.Join(faults...)
}

func respondWithChunks(s stream, r Request, turn Turn) {
	turn = r.throughUseTool(turn)
	message, finish := object{"role": "assistant", "content": turn.Text + turn.Answer}, "stop"
	if turn.Tool != "" {
		function := object{"name": r.offered(turn.Tool), "arguments": cmp.Or(turn.Args, "{}")}
		message["tool_calls"], finish = []object{{"index": 0, "id": r.callID(), "type": "function", "function": function}}, "tool_calls"
	}
	finish = cmp.Or(map[Fault]string{MaxTokens: "length", SafetyStop: "content_filter"}[turn.Fault], finish)
	used := object{"prompt_tokens": turn.InputTokens, "completion_tokens": outputTokens, "total_tokens": turn.InputTokens + outputTokens}
	body := func(kind string, usage object, choices ...object) object {
		return object{"id": "chatcmpl-" + r.callID(), "object": kind, "created": 1, "model": r.Model, "choices": append([]object{}, choices...), "usage": usage}
	}
	if r.whole {
		writeJSON(s.w, http.StatusOK, body("chat.completion", used, object{"index": 0, "message": message, "finish_reason": finish}))
		return
	}
	const chunk = "chat.completion.chunk"
	s.send(body(chunk, nil, object{"index": 0, "delta": message}))
	if why, failsInStream := openAIRefusals[turn.Fault.outsideStream()]; failsInStream {
		s.send(openAIError(why))
	} else if !s.breaks(turn.Fault) {
		s.send(body(chunk, nil, object{"index": 0, "delta": object{}, "finish_reason": finish}))
		s.send(body(chunk, used))
		fmt.Fprint(s.w, "data: [DONE]\n\n")
	}
}
