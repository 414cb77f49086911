package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

const geminiLoginFix = "run gemini and sign in, or set GEMINI_API_KEY"

var geminiCLI = builtin{
	name: "gemini", executables: []string{"gemini"},
	npmPackage: "@google/gemini-cli", testedVersion: "0.72.0",
	loggedIn: geminiLoggedIn, loginFix: geminiLoginFix,
	provider: geminiDialect.provider, abilities: geminiAbilities, unescape: unescapeMentions,
}

var geminiDialect = dialect{launch: launchGemini, task: workGemini, acp: workGeminiOverACP, read: readGemini, audit: auditGemini, secrets: geminiKeys, loginFix: geminiLoginFix}

// geminiPolicy leaves only the view. Plan mode would not: the model can leave it, and may then do anything.
const geminiPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
mcpName = "` + viewName + `"
toolName = "*"
decision = "allow"
priority = 950
`

const (
	// geminiLargestPrompt is as much as it sends. With more, it calls no model and reports success.
	geminiLargestPrompt = 4_000_000
	// geminiRecord is a local file of its telemetry, the only place that tells why an answer ended.
	geminiRecord = "record.json"
)

func launchGemini(a *attempt) {
	a.cmd.StdoutFile = true // on a pipe, it can exit before all of its output is written
	if a.cmd.Stdin = escapeMentions(a.Prompt); len(a.cmd.Stdin) > geminiLargestPrompt {
		a.check(&Failure{Kind: TooLarge, Cause: fmt.Sprintf("gemini takes no prompt of over %d bytes", geminiLargestPrompt), Hint: "send less at once"})
	}
	a.args("-o", "stream-json", "--skip-trust")
	// Left to choose, it sends the prompt to a second model first, which may pick a small one.
	a.option("-m", cmp.Or(a.Tuning.Model, os.Getenv("GEMINI_MODEL"), "pro"))
	settings := signInGemini(a)
	if a.Tuning.Effort != "" {
		settings["modelConfigs"] = geminiEffort(a.Tuning)
	}
	if a.View != nil {
		settings["mcpServers"] = object{viewName: object{"httpUrl": a.View.Endpoint(), "headers": bearer(a.View)}}
	}
	settleGemini(a, settings, object{
		"tools":     object{"truncateToolOutputThreshold": 1_000_000},
		"model":     object{"compressionThreshold": 100}, // times the context window, so never
		"telemetry": object{"enabled": true, "target": "local", "outfile": a.home(geminiRecord), "logPrompts": false},
	})
	if a.FullAccess != "" {
		a.args("--approval-mode", "yolo", "--sandbox=false")
		return
	}
	a.args("--admin-policy", a.file(a.home("policy.toml"), geminiPolicy), "-e", "none", "--allowed-mcp-server-names", viewName)
	if a.System != "" {
		a.set("GEMINI_SYSTEM_MD", a.file(a.home("system.md"), a.System))
	}
}

// geminiEffort is the modelConfigs setting, since there is no flag. Models before Gemini 3 know no levels.
func geminiEffort(tuning gate.Tuning) object {
	thinking := object{"generateContentConfig": object{"thinkingConfig": object{"thinkingLevel": strings.ToUpper(tuning.Effort)}}}
	return object{"customOverrides": []object{{"match": object{"model": cmp.Or(tuning.Model, "chat-base-3")}, "modelConfig": thinking}}}
}

type geminiEvent struct {
	Type, Role, Content, Status, Message, Model string

	Session string `json:"session_id"`
	Tool    string `json:"tool_name"`
	Call    string `json:"tool_id"`
	Error   struct{ Message string }
	Stats   struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
		Cached int64
	}
}

func readGemini(t *transcript, line []byte) {
	switch e := decode[geminiEvent](line); e.Type {
	case "init":
		t.Model, t.Session = e.Model, e.Session
		t.report(Thinking)
	case "message":
		if e.Role == "assistant" {
			t.write(e.Content)
		}
	case "tool_use":
		t.useTool()
		t.report(UsingTool)
		if !strings.HasPrefix(e.Tool, "mcp_"+viewName+"_") {
			t.tried = append(t.tried, toolCall{e.Call, e.Tool})
		}
	case "tool_result":
		// It lists no tools at its start, and a model may ask for one that it does not have.
		if i := slices.IndexFunc(t.tried, func(c toolCall) bool { return c.id == e.Call }); i >= 0 && e.Status != "error" {
			t.usedOwn(t.tried[i].name)
		}
		t.report(Thinking)
	case "error":
		t.trouble = e.Message
		t.beginRetry()
	case "result":
		used := gate.Usage{InputTokens: e.Stats.Input, CachedTokens: e.Stats.Cached, OutputTokens: e.Stats.Output}
		if e.Status == "success" {
			t.finish(used)
			return
		}
		t.count(used)
		t.fail("", cmp.Or(e.Error.Message, t.trouble, "its result has the status "+e.Status))
	}
}

// geminiNoLogin is its exit status when it cannot sign in.
const geminiNoLogin = 41

func auditGemini(a *attempt, t *transcript, outcome process.Outcome) {
	if outcome.ExitCode == geminiNoLogin {
		t.fail(NotLoggedIn, outcome.Stderr)
	}
	if !t.finished {
		return
	}
	// With full access, the trouble may be with one of the user's servers.
	if a.FullAccess == "" && strings.Contains(outcome.Stderr, "MCP issues detected") {
		t.fail(Blind, "it reported trouble with the gate's tools: "+outcome.Stderr)
	}
	if t.mayCompact {
		return // a task keeps no record
	}
	file, _ := os.Open(a.home(geminiRecord)) // a missing one reads as empty
	defer file.Close()
	readGeminiRecord(t, json.NewDecoder(file))
}

func readGeminiRecord(t *transcript, records *json.Decoder) {
	var endings []string
	for {
		var raw json.RawMessage
		if records.Decode(&raw) != nil {
			break
		}
		event := decode[struct {
			Attributes struct {
				Name        string `json:"event.name"`
				Role, Model string
				Endings     []string `json:"finish_reasons"`
			}
		}](raw).Attributes
		switch {
		case event.Name == "gemini_cli.chat_compression":
			t.compacted()
		case event.Name == "gemini_cli.api_response" && event.Role == "main":
			t.Model, endings = cmp.Or(event.Model, t.Model), event.Endings
		}
	}
	if len(endings) == 0 {
		t.fail(Crashed, "its record does not say how the answer ended, so nothing shows that it is whole")
	}
	for _, ending := range endings {
		if ending != "stop" {
			t.fail(Refused, "the vendor ended the answer early: "+ending)
		}
	}
}
