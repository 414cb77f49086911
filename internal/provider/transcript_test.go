package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// The shortest output of each CLI that ends well, with the answer "Yes.".
const (
	claudeOutput = `{"type":"system","subtype":"init","tools":["StructuredOutput","mcp__gate__pr_search"],"mcp_servers":[{"name":"gate","status":"connected"}]}
{"type":"assistant","message":{"content":[{"type":"text","text":"Yes."}]}}
{"type":"result","subtype":"success","is_error":false,"stop_reason":"end_turn","result":"Yes.","usage":{"input_tokens":9}}`
	codexOutput = `{"type":"error","message":"Reconnecting"}
{"type":"item.completed","item":{"type":"agent_message","text":"Yes."}}
{"type":"turn.completed","usage":{"input_tokens":9}}`
	geminiOutput = `{"type":"message","role":"user","content":"No."}
{"type":"message","role":"assistant","content":"Yes."}
{"type":"result","status":"success","stats":{"input_tokens":9}}`
	grokOutput = `{"type":"available_commands","tools":["use_tool"]}
{"type":"text","data":"Yes."}
{"type":"end","stopReason":"end_turn","usage":{"input_tokens":9}}`
)

func replay(read func(*transcript, []byte), output string) *transcript {
	t := &transcript{report: func(Activity) {}}
	for line := range strings.Lines(output) {
		read(t, []byte(line))
	}
	return t
}

func TestOnlyAWholeRunCounts(t *testing.T) {
	type edit struct {
		old, new string // with no old, new goes before the last line
		want     Kind
	}
	for name, cli := range map[string]struct {
		read   func(*transcript, []byte)
		output string
		edits  []edit
	}{
		"claude": {readClaude, claudeOutput, []edit{
			{"", `{"type":"system","subtype":"compact_boundary"}`, TooLarge},
			{"", `{"type":"assistant","error":"server_error","message":{"content":[{"text":"Connection lost"}]}}`, Unavailable},
			{`"connected"`, `"pending"`, Blind},
			{`"StructuredOutput"`, `"Bash"`, Refused},
			{`"end_turn"`, `"max_tokens"`, Refused},
			{`"is_error":false`, `"is_error":true,"api_error_status":503`, Unavailable},
			{`"is_error":false`, `"is_error":"no"`, Crashed},
			{`"result":"Yes."`, `"result":""`, Crashed},
		}},
		"codex": {readCodex, codexOutput, []edit{
			{"", `{"type":"item.completed","item":{"type":"command_execution"}}`, Refused},
			{"", `{"type":"item.completed","item":{"type":"mcp_tool_call"}}`, Crashed},
			{"", `{"type":"turn.failed","error":{"message":"You've hit your usage limit."}}`, OutOfQuota},
		}},
		"gemini": {readGemini, geminiOutput, []edit{
			{"", `{"type":"tool_use"}`, Crashed},
			{`{"type":"message","role":"user"`, `{"type":"tool_use","tool_name":"run_shell_command","tool_id":"1"}
{"type":"tool_result","tool_id":"1","status":"success"}
{"type":"message","role":"user"`, Refused},
			{`"success"`, `"error"`, Crashed},
		}},
		"grok": {readGrok, grokOutput, []edit{
			{"", `{"type":"auto_compact_started"}`, TooLarge},
			{"", `{"type":"usage"}`, Unavailable},
			{`"use_tool"`, `"read_file"`, Refused},
			{`"end_turn"`, `"cancelled"`, Crashed},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if run := replay(cli.read, "A notice.\n"+cli.output); run.failure(Request{}, process.Outcome{}) != nil || run.answer() != "Yes." {
				t.Fatalf("got %q, %v", run.answer(), run.fault)
			}
			if replay(cli.read, cli.output).failure(Request{}, process.Outcome{ExitCode: 1}) == nil {
				t.Error("it counts with exit status 1")
			}
			for end := range len(cli.output) {
				if replay(cli.read, cli.output[:end]).failure(Request{}, process.Outcome{}) == nil {
					t.Fatalf("it counts when cut to %s", cli.output[:end])
				}
			}
			last := cli.output[strings.LastIndexByte(cli.output, '\n'):]
			for _, e := range append(cli.edits, edit{`"input_tokens":9`, `"input_tokens":0`, Crashed}) {
				if e.old == "" {
					e.new = "\n" + e.new + last
				}
				edited := strings.Replace(cli.output, cmp.Or(e.old, last), e.new, 1)
				if got := replay(cli.read, edited).failure(Request{}, process.Outcome{}); got == nil || got.Kind != e.want {
					t.Errorf("with %s: want %s, got %#v", e.new, e.want, got)
				}
			}
		})
	}
}

func TestTranscript_ForwardsEveryEarlierMessage(t *testing.T) {
	quote := tomlString
	codexMessage := func(text string) string {
		return `{"type":"item.completed","item":{"type":"agent_message","text":` + quote(text) + "}}"
	}
	claudeBlock := func(block, delta string) string {
		return `{"type":"stream_event","event":{"type":"content_block_start","content_block":` + block + "}}\n" +
			`{"type":"stream_event","event":{"type":"content_block_delta","delta":` + delta + "}}"
	}
	claudeResponse := func(text string) string {
		return claudeBlock(`{"type":"tool_use","name":"StructuredOutput"}`, `{"partial_json":`+quote(text)+"}")
	}
	const claudeResult = `{"type":"result","subtype":"success","is_error":false,"structured_output":{"a":1}}`
	for name, test := range map[string]struct {
		read    func(*transcript, []byte)
		lines   []string
		earlier []Message
		last    string
	}{
		"commentary": {
			readCodex, []string{codexMessage(`{"note":1}`), `{"type":"item.completed","item":{"type":"mcp_tool_call"}}`, codexMessage("Done."), codexMessage("{}")},
			[]Message{{`{"note":1}`, true}, {"Done.", true}}, "{}",
		},
		"two responses":     {readCodex, []string{codexMessage(`{"a":1}`), codexMessage("{}")}, []Message{{`{"a":1}`, false}}, "{}"},
		"retry is pending":  {readCodex, []string{codexMessage("No."), `{"type":"error"}`}, []Message{{"No.", false}}, "No."},
		"text after object": {readCodex, []string{codexMessage("{}"), codexMessage("But fix it.")}, nil, "{}\nBut fix it."},
		"repeated result":   {readClaude, []string{claudeResponse(`{"a": 1}`), claudeResult}, nil, `{"a": 1}`},
		"text after tool call": {
			readClaude, []string{claudeResponse(`{"a": 1}`), claudeBlock(`{"type":"text"}`, `{"text":"But fix it."}`), claudeResult}, nil, "{\"a\": 1}\nBut fix it.",
		},
		"truncated tool call": {
			readClaude, []string{claudeResponse(`{"b`), `{"type":"system","subtype":"api_retry"}`, claudeResult}, []Message{{`{"b`, false}}, `{"a":1}`,
		},
		"arguments of a view tool": {
			readClaude, []string{claudeBlock(`{"type":"tool_use","name":"mcp__gate__pr_search"}`, `{"partial_json":"{}"}`), claudeResult}, nil, `{"a":1}`,
		},
		"second turn": {
			readGrok, []string{`{"type":"text","data":"No."}`, `{"type":"usage","usage":{"input_tokens":9}}`, `{"type":"text","data":"{}"}`}, []Message{{"No.", false}}, "{}",
		},
	} {
		var earlier []Message
		run := newTranscript(Request{OnEarlierMessage: func(message Message) { earlier = append(earlier, message) }})
		for line := range strings.Lines(strings.Join(test.lines, "\n")) {
			test.read(run, []byte(line))
		}
		if last := run.answer(); last != test.last || !slices.Equal(earlier, test.earlier) {
			t.Errorf("%s: got %+v, then %q", name, earlier, last)
		}
	}
}

func TestMentionsAreEscapedWithoutLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"@", `\`, "u0040", "u005c", "/a "})).Draw(t, "pieces"), "")
		escaped := escapeMentions(text)
		if strings.Contains(escaped, "@") || unescapeMentions(strings.TrimPrefix(escaped, mentionNote)) != text {
			t.Fatalf("%s became %s", text, escaped)
		}
	})
}

// fuzzReader holds a reader to this: no output makes it panic, and a run counts only with the CLI's word for success, tokens and an answer.
func fuzzReader(f *testing.F, read func(*transcript, []byte), seed, success string) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, output string) {
		run := replay(read, output)
		if run.failure(Request{}, process.Outcome{}) != nil {
			return
		}
		said := strings.Contains(output, success) || strings.Contains(output, `\u`)
		if used := run.Usage; !said || used.InputTokens <= 0 || used.OutputTokens < 0 || strings.TrimSpace(run.answer()) == "" {
			t.Errorf("it counts, with %+v and %q", used, run.answer())
		}
	})
}

func FuzzReadClaude(f *testing.F) { fuzzReader(f, readClaude, claudeOutput, `"success"`) }
func FuzzReadCodex(f *testing.F)  { fuzzReader(f, readCodex, codexOutput, `"turn.completed"`) }
func FuzzReadGrok(f *testing.F)   { fuzzReader(f, readGrok, grokOutput, `"end_turn"`) }

func FuzzReadGemini(f *testing.F) {
	const record = `{"attributes":{"event.name":"gemini_cli.api_response","role":"main","finish_reasons":["stop"]}}`
	fuzzReader(f, func(t *transcript, line []byte) {
		readGemini(t, line)
		if strings.Contains(string(line), "attributes") {
			readGeminiRecord(t, json.NewDecoder(strings.NewReader(string(line))))
		}
	}, geminiOutput+"\n"+record, `"success"`)
}
