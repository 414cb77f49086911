package provider

import (
	"bytes"
	"testing"

	"github.com/coder/acp-go-sdk"
)

// fuzzVendor holds a reader to this: whatever it is fed, it does not panic, and no run has finished without the CLI's word for it.
func fuzzVendor(f *testing.F, word string, read func(*transcript, []byte), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		run := &transcript{report: func(Activity) {}}
		for line := range bytes.Lines(output) {
			read(run, line)
		}
		run.answer()
		if run.finished && !bytes.Contains(bytes.ToLower(output), []byte(word)) && !bytes.Contains(output, []byte(`\u`)) {
			t.Errorf("it finished without %q", word)
		}
	})
}

func FuzzReadVibe(f *testing.F) {
	fuzzVendor(f, "finished", func(t *transcript, line []byte) { readVibe(t, line); readVibeExport(t, line) },
		`{"type":"effect","detail":{"toolName":"mcp_gate.pr_search"},"state":{"status":"completed"}}
{"type":"message","role":"assistant","content":[{"text":"Yes."}]}
{"outcome":"finished","usage":{"input_tokens":9},"config":{"active_model":"m"}}`)
}

func FuzzReadDevin(f *testing.F) {
	fuzzVendor(f, "step", readDevinExport,
		`{"steps":[{"source":"agent","message":"Yes.","tool_calls":[{"function_name":"mcp_call_tool","arguments":{"server_name":"gate"}}],`+
			`"observation":{"results":[{"content":"Done."}]}}],"final_metrics":{"total_prompt_tokens":9}}`)
}

func FuzzReadCursor(f *testing.F) {
	fuzzVendor(f, "success", readCursor,
		`{"type":"tool_call","subtype":"started","tool_call":{"mcpToolCall":{"args":{"providerIdentifier":"gate"}},"toolCallId":"1"}}
{"type":"assistant","message":{"content":[{"text":"Yes."}]}}
{"type":"result","subtype":"success","usage":{"inputTokens":9}}`)
}

// Whatever an agent asks for in a review, the gate grants only what names the view, and that only once.
func FuzzACP(f *testing.F) {
	const options = `"options":[{"kind":"allow_always","optionId":"a","name":""},{"kind":"allow_once","optionId":"b","name":""}]`
	f.Add([]byte(`{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"1","name":"mcp_gate_pr_search"}}}`),
		[]byte(`{"toolCall":{"toolCallId":"1"},`+options+`}`))
	f.Add([]byte(`{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"Yes."}}}}`),
		[]byte(`{"toolCall":{"toolCallId":"2","kind":"read","name":"view_file"},`+options+`}`))
	f.Fuzz(func(t *testing.T, update, request []byte) {
		c := &acpClient{acpPlan: acpPlan{permits: isAgyViewCall}, t: &transcript{report: func(Activity) {}}, calls: map[acp.ToolCallId]acpCall{}, prompted: true}
		c.readUpdate(update)
		answer, _ := c.handle(t.Context(), acp.ClientMethodSessionRequestPermission, request)
		chosen := answer.(acp.RequestPermissionResponse).Outcome.Selected
		said := append(bytes.Clone(update), request...)
		has := func(word string) bool { return bytes.Contains(said, []byte(word)) }
		if chosen == nil || has("reject_once") || has(`\u`) {
			return
		}
		if !has("allow_once") || !has(viewName) && !has("manage_task") {
			t.Errorf("it chose %q", chosen.OptionId)
		}
	})
}
