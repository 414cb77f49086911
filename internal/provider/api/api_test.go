package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

// events writes one event for each line, named by its type if it has one.
func events(lines ...string) string {
	var stream strings.Builder
	for _, line := range lines {
		var named struct{ Type string }
		if json.Unmarshal([]byte(line), &named) == nil && named.Type != "" {
			stream.WriteString("event: " + named.Type + "\r\n")
		}
		stream.WriteString("data: " + line + "\r\n\r\n")
	}
	return stream.String()
}

func read(format Format, stream string) (turn Turn, err error) {
	err = format.read(&http.Response{Body: io.NopCloser(strings.NewReader(stream)), Request: &http.Request{}}, &turn)
	return turn, err
}

// sentBack is the next request, after each of a turn's calls has been answered.
func sentBack(t *testing.T, format Format, turn Turn) string {
	step := Step{Turn: turn}
	for range turn.Calls {
		step.Results = append(step.Results, Result{Text: "result"})
	}
	body, err := json.Marshal(format.encode(Conversation{Prompt: "prompt", Steps: []Step{step}}))
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

var chatWithCalls = ": keep-alive\n\n" + events(
	`{"error":null,"choices":[{"delta":{"content":null,"reasoning_content":"Hm."}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"one","arguments":"{\"x\""},"extra_content":{"sig":"s"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"b","function":{"name":"two","arguments":"{broken"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"three"}}]},"finish_reason":"stop"}]}`,
	`{"choices":[],"usage":{"prompt_tokens":90,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60},"cost":0.5}}`,
	`[DONE]`)

var messageWithCall = events(
	`{"type":"message_start","message":{"model":"m","usage":{"input_tokens":10,"cache_read_input_tokens":60,"cache_creation_input_tokens":20}}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"one","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\""}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
	`{"type":"message_stop"}`)

func TestTurnGoesBackAsItCame(t *testing.T) {
	for name, test := range map[string]struct{ stream, want string }{
		"openai": {chatWithCalls, `{"role":"assistant","content":"","reasoning_content":"Hm.","tool_calls":[` +
			`{"id":"a","type":"function","function":{"name":"one","arguments":"{\"x\":1}"},"extra_content":{"sig":"s"}},` +
			`{"id":"b","type":"function","function":{"name":"two","arguments":"{}"}},` +
			`{"id":"c","type":"function","function":{"name":"three","arguments":"{}"}}]},{"role":"tool","content":"result","tool_call_id":"a"}`},
		"anthropic": {messageWithCall, `{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"s"},` +
			`{"type":"tool_use","id":"a","name":"one","input":{"x":1}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"result"}]}`},
	} {
		turn, err := read(Formats[name], test.stream)
		if used := turn.Usage; err != nil || turn.Stopped != "" || used.InputTokens != 90 || used.CachedTokens != 60 || used.OutputTokens != 7 {
			t.Errorf("%s: got %+v, %v", name, turn, err)
		}
		if got := sentBack(t, Formats[name], turn); !strings.Contains(got, test.want) {
			t.Errorf("%s: got  %s\nwant %s", name, got, test.want)
		}
	}
}

func TestUnknownShapeIsAnError(t *testing.T) {
	for name, stream := range map[string]string{
		"openai":    events(`{"choices":[{"delta":{"content":[{"text":"yes"}]},"finish_reason":"stop"}]}`),
		"anthropic": events(`{"type":"content_block_delta","index":3,"delta":{"text":"yes"}}`, `{"type":"message_stop"}`),
	} {
		if _, err := read(Formats[name], stream); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Whatever a server sends, reading it does not panic, what was read can be sent back, and no turn ends well without the server's word.
func FuzzRead(f *testing.F) {
	f.Add(chatWithCalls)
	f.Add(messageWithCall)
	f.Add(events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`))
	f.Fuzz(func(t *testing.T, stream string) {
		for name, ending := range map[string]string{"openai": "finish_reason", "anthropic": "message_stop"} {
			turn, err := read(Formats[name], stream)
			sentBack(t, Formats[name], turn)
			if err == nil && !strings.Contains(strings.ToLower(stream), ending) && !strings.Contains(stream, `\u`) {
				t.Errorf("%s ended well without %s", name, ending)
			}
		}
	})
}
