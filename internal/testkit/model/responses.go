package model

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

var openAIRefusals = map[Fault]refusal{
	BadKey:        {401, "invalid_api_key", "Incorrect API key provided"},
	RateLimited:   {429, "rate_limit_exceeded", "Rate limit reached"},
	OutOfQuota:    {429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."},
	ServerError:   {500, "server_error", "The server had an error while processing your request."},
	Overloaded:    {503, "server_is_overloaded", "The server is overloaded."},
	ContextLength: {400, "context_length_exceeded", "Your input exceeds the context window of this model."},
	UnknownModel:  {404, "model_not_found", "The model does not exist or you do not have access to it."},
}

var responses = wire{
	vendor: OpenAI, read: readResponses, respond: respondWithItems,
	refusals: openAIRefusals, errorBody: openAIError,
}

func openAIError(why refusal) object {
	return object{"error": object{"type": why.code, "code": why.code, "message": why.message}}
}

// declineWebSocket gives the one status on which codex turns to plain HTTP at once.
func declineWebSocket(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusUpgradeRequired)
}

type responsesRequest struct {
	Model, Instructions string
	Input               []struct {
		Type, Role      string
		Content, Output content
		Tools           []responsesTool
	}
	Tools     []responsesTool
	Reasoning struct{ Effort string }
	Text      struct {
		Format struct {
			Schema json.RawMessage
			Strict bool
		}
	}
}

type responsesTool struct {
	Type, Name string
	Parameters json.RawMessage
	Strict     bool
	Tools      []responsesTool // of a namespace
}

func readResponses(_ *http.Request, body []byte) (Request, error) {
	var sent responsesRequest
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	if sent.Model == "" || len(sent.Input) == 0 {
		return Request{}, errors.New("model and input are required")
	}
	format := sent.Text.Format
	request := Request{Model: sent.Model, Effort: sent.Reasoning.Effort, System: sent.Instructions, Schema: string(format.Schema)}
	for _, item := range sent.Input {
		sent.Tools = append(sent.Tools, item.Tools...)
		switch {
		case strings.HasSuffix(item.Type, "_call_output"):
			request.Results = append(request.Results, item.Output.String())
		case item.Type == "compaction_trigger":
			request.compacts = true
		case item.Role == "user":
			request.Prompt += item.Content.String()
		case item.Role == "developer" || item.Role == "system":
			request.System += item.Content.String()
		}
	}
	err := request.addResponsesTools("", sent.Tools)
	if format.Strict {
		err = errors.Join(err, CheckStrictSchema(OpenAI, request.Schema))
	}
	return request, err
}

// namespaceMark joins a namespace and a tool's name in Request.Tools.
const namespaceMark = "___"

func (r *Request) addResponsesTools(prefix string, tools []responsesTool) (err error) {
	for _, tool := range tools {
		switch tool.Type {
		case "namespace":
			err = errors.Join(err, r.addResponsesTools(tool.Name+namespaceMark, tool.Tools))
		case "function":
			err = errors.Join(err, checkTool(OpenAI, tool.Name, tool.Parameters, tool.Strict))
			fallthrough
		case "custom":
			r.Tools = append(r.Tools, prefix+tool.Name)
		default: // one that the vendor runs
			r.Tools = append(r.Tools, tool.Type)
		}
	}
	return err
}

func respondWithItems(s stream, r Request, turn Turn) {
	response := object{"id": "resp_" + r.callID(), "usage": object{
		"input_tokens": turn.InputTokens, "output_tokens": outputTokens, "total_tokens": turn.InputTokens + outputTokens,
	}}
	s.send(object{"type": "response.created", "response": response})
	if r.compacts {
		s.send(object{"type": "response.output_item.done", "item": object{"type": "compaction", "encrypted_content": "A summary."}})
		turn = Turn{}
	}
	for _, text := range []string{turn.Text, turn.Answer} {
		if text != "" {
			s.send(object{"type": "response.output_item.done", "item": object{
				"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}},
			}})
		}
	}
	if turn.Tool != "" {
		s.send(object{"type": "response.output_item.done", "item": toolCallItem(r, turn)})
	}
	if s.breaks(turn.Fault) {
		return
	}
	end := "response.completed"
	if reason, ok := map[Fault]string{MaxTokens: "max_output_tokens", SafetyStop: "content_filter"}[turn.Fault]; ok {
		end, response["incomplete_details"] = "response.incomplete", object{"reason": reason}
	}
	if why, ok := openAIRefusals[turn.Fault.outsideStream()]; ok {
		end, response["error"] = "response.failed", openAIError(why)["error"]
	}
	s.send(object{"type": end, "response": response})
}

// toolCallItem calls a function, or a free-form tool if the arguments are not JSON.
func toolCallItem(r Request, turn Turn) object {
	item := object{"type": "function_call", "call_id": r.callID(), "name": turn.Tool, "arguments": turn.Args}
	if !json.Valid([]byte(turn.Args)) {
		item = object{"type": "custom_tool_call", "call_id": r.callID(), "name": turn.Tool, "input": turn.Args}
	}
	if namespace, _, ok := strings.Cut(r.offered(turn.Tool), namespaceMark); ok {
		item["namespace"] = namespace
	}
	return item
}
