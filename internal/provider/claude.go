package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const claudeLoginFix = "run: claude auth login, or set ANTHROPIC_API_KEY"

var claudeCLI = builtin{
	name: "claude", executables: []string{"claude"},
	npmPackage: "@anthropic-ai/claude-code", testedVersion: "2.1.358",
	loggedIn: claudeLoggedIn, loginFix: claudeLoginFix,
	provider: claudeDialect.provider, abilities: claudeAbilities,
}

var claudeDialect = dialect{launch: launchClaude, task: workClaude, read: readClaude, secrets: claudeSecrets, loginFix: claudeLoginFix}

// claudeAnswerTool is the tool through which the model gives an answer that fits a schema.
const claudeAnswerTool = "StructuredOutput"

func launchClaude(a *attempt) {
	// Partial messages are the only sign of life while the model thinks.
	a.args("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--no-session-persistence", "--disable-slash-commands")
	a.option("--model", a.Tuning.Model)
	a.option("--effort", a.Tuning.Effort)
	a.option("--json-schema", a.Schema)
	a.env("CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "DISABLE_COMPACT=1")
	signInClaude(a)
	if a.View != nil {
		server := object{"type": "http", "url": a.View.Endpoint(), "headers": bearer(a.View), "alwaysLoad": true}
		a.args("--mcp-config", a.file(a.work("mcp.json"), encode(object{"mcpServers": object{viewName: server}})))
	}
	if a.FullAccess != "" {
		a.args("--permission-mode", "bypassPermissions")
		a.option("--append-system-prompt", a.System)
		return
	}
	// Not --safe-mode: it drops --mcp-config too, and lets a project's settings redirect the key.
	a.args("--restricted", "--strict-mcp-config", "--tools", "", "--allowedTools", "mcp__"+viewName, "--permission-mode", "dontAsk")
	a.option("--system-prompt", a.System)
	a.env("ENABLE_CLAUDEAI_MCP_SERVERS=false")
}

func bearer(view View) object { return object{"Authorization": "Bearer " + view.Token()} }

type claudeEvent struct {
	Type, Subtype string
	Session       string `json:"session_id"`

	Model   string
	Version string `json:"claude_code_version"`
	Tools   []string
	Servers []struct{ Name, Status string } `json:"mcp_servers"`

	Event struct {
		Type  string
		Block struct{ Type, Name string } `json:"content_block"`
		Delta struct {
			Text string
			JSON string `json:"partial_json"`
		}
	}
	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		Model   string
		Content []struct {
			Type, Name, Text string
			Input            json.RawMessage
			IsError          bool `json:"is_error"`
		}
	}
	Error string // of a message that the CLI made up in place of the model's

	IsError    json.RawMessage `json:"is_error"` // a bool would read anything else as false
	Status     int             `json:"api_error_status"`
	Result     string
	Errors     []string
	StopReason string          `json:"stop_reason"`
	Structured json.RawMessage `json:"structured_output"`
	Cost       float64         `json:"total_cost_usd"`
	Usage      anthropicUsage
}

type anthropicUsage struct {
	Input   int64 `json:"input_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
	Cached  int64 `json:"cache_read_input_tokens"`
	Output  int64 `json:"output_tokens"`
}

func (u anthropicUsage) costing(usd float64) gate.Usage {
	return gate.Usage{InputTokens: u.Input + u.Written + u.Cached, CachedTokens: u.Cached, OutputTokens: u.Output, CostUSD: usd}
}

func readClaude(t *transcript, line []byte) {
	switch e := decode[claudeEvent](line); {
	case e.Parent != "": // a subagent's
	case e.Type == "system" && e.Subtype == "init":
		e.readInit(t)
	case e.Type == "system" && strings.HasSuffix(e.Subtype, "compact_boundary"):
		t.compacted()
	case e.Type == "system" && e.Subtype == "api_retry":
		t.beginRetry()
	case e.Type == "stream_event":
		e.readStreamEvent(t)
	case e.Type == "assistant" && e.Error != "":
		t.beginRetry()
		t.trouble = e.Error
		for _, block := range e.Message.Content {
			t.trouble = cmp.Or(block.Text, t.trouble)
		}
	case e.Type == "assistant":
		t.Model, t.trouble = cmp.Or(e.Message.Model, t.Model), ""
		for _, block := range e.Message.Content {
			switch t.say(block.Text); block.Name {
			case "":
			case claudeAnswerTool:
				t.say(string(block.Input))
			default:
				t.useTool()
			}
		}
	case e.Type == "user": // the CLI's reply to the model, which asks again unless it accepts a tool call
		if content := e.Message.Content; len(content) == 0 || content[0].Type != "tool_result" || content[0].IsError {
			t.beginRetry()
		}
	case e.Type == "result":
		e.readResult(t)
	}
}

// readStreamEvent records the pieces of a message, since a block that is truncated or not valid JSON is in no other event.
func (e claudeEvent) readStreamEvent(t *transcript) {
	switch block := e.Event.Block; {
	case e.Event.Type == "message_start":
		t.beginRetry()
	case e.Event.Type == "content_block_start":
		t.pause()
		t.streamsMessage = block.Type == "text" || block.Name == claudeAnswerTool
		if block.Type == "thinking" {
			t.report(Thinking)
		} else if !t.streamsMessage && block.Type == "tool_use" {
			t.report(UsingTool)
		}
	case e.Event.Type == "content_block_delta" && t.streamsMessage:
		t.write(e.Event.Delta.Text + e.Event.Delta.JSON)
	}
}

func (e claudeEvent) readInit(t *transcript) {
	t.Model, t.Version, t.Session = e.Model, e.Version, e.Session
	t.tools = slices.DeleteFunc(e.Tools, func(name string) bool {
		return name == claudeAnswerTool || strings.HasPrefix(name, "mcp__"+viewName+"__")
	})
	for _, server := range e.Servers {
		if server.Name == viewName && server.Status != "connected" {
			t.fail(Blind, "it started without the gate's tools, whose server was "+server.Status)
		}
	}
	t.report(Thinking)
}

// readResult goes by is_error, since a failed request has the subtype "success" too.
// Even is_error is false when the stream broke, or ran out of tokens, after a whole call of the answer tool.
func (e claudeEvent) readResult(t *transcript) {
	if e.StopReason == "max_tokens" {
		t.fail(Refused, "the vendor ended the answer early: max_tokens")
	}
	if string(e.IsError) == "false" && e.Subtype == "success" && t.trouble == "" {
		if isObject(e.Structured) {
			e.Result = string(e.Structured)
		}
		t.finish(e.Usage.costing(e.Cost))
		if t.say(e.Result); strings.TrimSpace(e.Result) == "" {
			t.beginRetry()
			t.useTool()
		}
		return
	}
	t.count(e.Usage.costing(e.Cost))
	cause := cmp.Or(t.trouble, strings.Join(e.Errors, "; "), e.Result, "its result has an unknown form")
	if e.StopReason == "refusal" || strings.Contains(cause, "output token maximum") {
		t.fail(Refused, cause)
	}
	t.fail(classifyStatus(e.Status, cause), cause)
}
