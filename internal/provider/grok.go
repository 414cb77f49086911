package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const grokLoginFix = "run: grok login, or set XAI_API_KEY"

var grokCLI = builtin{
	name: "grok", executables: []string{"grok"},
	npmPackage: "@xai-official/grok", testedVersion: "1.0.41",
	loggedIn: grokLoggedIn, loginFix: grokLoginFix,
	provider: grokDialect.provider, abilities: grokAbilities, unescape: unescapeMentions,
}

var grokDialect = dialect{launch: launchGrok, task: workGrok, acp: workGrokOverACP, read: readGrok, secrets: grokKeys, loginFix: grokLoginFix}

// grokViewTools are those through which it reaches an MCP server. An empty list would mean all of its tools.
var grokViewTools = []string{"search_tool", "use_tool"}

const grokViewNote = " The tools whose names start with pr_ are on the MCP server " + viewName +
	": find them with search_tool, and call them with use_tool, as in " + viewName + "__pr_read_file."

func launchGrok(a *attempt) {
	// Without --verbatim it cuts a long prompt; with or without it, it inlines @path.
	a.args("--prompt-file", a.file(a.work("prompt.txt"), escapeMentions(a.Prompt)), "--verbatim", "--output-format", "streaming-json")
	a.cmd.Stdin = ""
	a.option("-m", a.Tuning.Model)
	a.option("--reasoning-effort", a.Tuning.Effort)
	a.option("--json-schema", a.Schema)
	a.env("GROK_MAX_MCP_OUTPUT_BYTES=1000000")
	signInGrok(a)
	var server, note string
	if a.View != nil {
		note = grokViewNote
		server = fmt.Sprintf("\n[mcp_servers.%s]\nurl = %s\nheaders = {Authorization = %s}\n",
			viewName, tomlString(a.View.Endpoint()), tomlString("Bearer "+a.View.Token()))
	}
	if a.FullAccess != "" {
		a.args("--permission-mode", "bypassPermissions", "--sandbox", "off", "--no-plan")
		a.option("--rules", a.System+note)
		// It has no flag for one more MCP server, so its home is a mirror of the user's.
		a.mirror(userGrokHome(), a.home(".grok"), "config.toml")
		a.file(a.home(".grok/config.toml"), string(readUserFile(filepath.Join(userGrokHome(), "config.toml")))+server)
		a.set("GROK_HOME", a.home(".grok"))
		return
	}
	a.file(a.home(".grok/config.toml"), server)
	a.option("--system-prompt-override", a.System+note)
	// The deny rule keeps use_tool from loading its arguments from a file.
	a.args("--tools", strings.Join(grokViewTools, ","), "--allow", "MCPTool("+viewName+"__*)", "--deny", "Read(/**)",
		"--permission-mode", "dontAsk", "--no-subagents", "--no-plan", "--disable-web-search")
	a.env("GROK_WORKFLOWS=0", "GROK_MEMORY=0", "GROK_MANAGED_MCPS_ENABLED=0")
}

type grokEvent struct {
	Type, Data, Message, StopReason, SessionID string

	Tools      []string
	Usage      anthropicUsage
	Cost       float64 `json:"total_cost_usd"`
	ModelUsage map[string]struct{}
	Structured json.RawMessage `json:"structuredOutput"`
}

func readGrok(t *transcript, line []byte) {
	switch e := decode[grokEvent](line); e.Type {
	case "available_commands":
		t.tools = append(t.tools, slices.DeleteFunc(e.Tools, func(name string) bool {
			return slices.Contains(grokViewTools, name) || strings.HasPrefix(name, viewName+"__") || slices.Contains(t.tools, name)
		})...)
	case "thought", "tool_call_update":
		t.report(Thinking)
	case "text":
		t.write(e.Data)
	case "tool_call":
		t.useTool()
		t.report(UsingTool)
	case "usage": // after each response, and without numbers after one that was cut off
		t.endTurn()
		if t.trouble = ""; e.Usage == (anthropicUsage{}) {
			t.trouble = "the model's stream closed without a finish"
			t.beginRetry()
		}
	case "error":
		t.fail("", cmp.Or(e.Message, "it reported an error"))
	case "end":
		e.readEnd(t)
	default:
		if strings.HasPrefix(e.Type, "auto_compact") {
			t.compacted()
		}
	}
}

func (e grokEvent) readEnd(t *transcript) {
	t.Session, t.Model = e.SessionID, cmp.Or(strings.Join(slices.Sorted(maps.Keys(e.ModelUsage)), ", "), t.Model)
	switch {
	case t.trouble != "":
		t.fail(Unavailable, t.trouble)
	case e.StopReason == "refusal":
		t.fail(Refused, "the vendor's filter stopped the answer: refusal")
	case e.StopReason != "end_turn":
		t.fail("", "it stopped before its answer: "+e.StopReason)
	}
	t.finish(e.Usage.costing(e.Cost))
	// The text also holds what came before a retry.
	if isObject(e.Structured) {
		t.say(string(e.Structured))
	}
}
