package model

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

var googleRefusals = map[Fault]refusal{
	BadKey:        {400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."},
	RateLimited:   {429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."},
	OutOfQuota:    {429, "RESOURCE_EXHAUSTED", dailyQuota},
	ServerError:   {500, "INTERNAL", "An internal error has occurred."},
	Overloaded:    {503, "UNAVAILABLE", "The model is overloaded."},
	ContextLength: {400, "INVALID_ARGUMENT", "The input token count (1250000) exceeds the maximum number of tokens allowed (1048576)."},
	UnknownModel:  {404, "NOT_FOUND", "The model is not found for API version v1beta."},
}

const dailyQuota = "You exceeded your current quota, please check your plan and billing details."

var gemini = wire{
	vendor: Google, read: readContents, respond: respondWithCandidate,
	refusals: googleRefusals, errorBody: googleError,
}

func googleError(why refusal) object {
	fault := object{"code": why.status, "status": why.code, "message": why.message}
	if why.message == dailyQuota {
		fault["details"] = []object{{
			"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
			"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}},
		}}
	}
	return object{"error": fault}
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

type contentsRequest struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name   string
			Schema json.RawMessage `json:"parametersJsonSchema"`
		}
	}
	GenerationConfig struct {
		ThinkingConfig struct {
			ThinkingLevel  string
			ThinkingBudget *int
		}
	}
}

func readContents(r *http.Request, body []byte) (Request, error) {
	var sent contentsRequest
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	name, _, _ := strings.Cut(r.PathValue("call"), ":")
	thinking := sent.GenerationConfig.ThinkingConfig
	request := Request{Model: name, Effort: strings.ToLower(thinking.ThinkingLevel)}
	var faults []error
	if len(sent.Contents) == 0 {
		faults = append(faults, errors.New("contents is not specified"))
	}
	if thinking.ThinkingLevel != "" && thinking.ThinkingBudget != nil {
		faults = append(faults, errors.New("only one of thinking budget and thinking level can be set"))
	}
	for _, part := range sent.SystemInstruction.Parts {
		request.System += part.Text + "\n"
	}
	for _, turn := range sent.Contents {
		for _, part := range turn.Parts {
			if result := part.FunctionResponse; result != nil {
				request.Results = append(request.Results, result.Response.Output+result.Response.Error)
			} else if turn.Role == "user" {
				request.Prompt += part.Text + "\n"
			}
		}
	}
	for _, tool := range sent.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
			faults = append(faults, checkTool(Google, function.Name, function.Schema, false))
		}
	}
	request.whole = strings.HasSuffix(r.PathValue("call"), ":generateContent")
	return request, errors.Join(faults...)
}

func respondWithCandidate(s stream, r Request, turn Turn) {
	parts := []object{}
	if text := turn.Text + turn.Answer; text != "" {
		parts = append(parts, object{"text": text})
	}
	if turn.Tool != "" {
		parts = append(parts, object{"functionCall": object{"name": r.offered(turn.Tool), "args": json.RawMessage(turn.Args)}})
	}
	candidate := object{"content": object{"role": "model", "parts": parts}}
	chunk := object{"candidates": []object{candidate}, "modelVersion": r.Model, "usageMetadata": object{
		"promptTokenCount": turn.InputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": turn.InputTokens + outputTokens,
	}}
	finish := map[Fault]string{"": "STOP", MaxTokens: "MAX_TOKENS", SafetyStop: "SAFETY"}[turn.Fault]
	if finish != "" {
		candidate["finishReason"] = finish
	}
	if r.whole {
		writeJSON(s.w, http.StatusOK, chunk)
		return
	}
	s.send(chunk)
	if why, ok := googleRefusals[turn.Fault.outsideStream()]; ok {
		s.send(googleError(why))
	}
	s.breaks(turn.Fault)
}
