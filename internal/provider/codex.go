package provider

import (
	"bufio"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

const codexLoginFix = "run: codex login, or set OPENAI_API_KEY"

var codexCLI = builtin{
	name: "codex", executables: []string{"codex"},
	npmPackage: "@openai/codex", testedVersion: "0.177.4",
	loggedIn: codexLoggedIn, loginFix: codexLoginFix,
	provider: codexDialect.provider, abilities: codexAbilities,
}

var codexDialect = dialect{launch: launchCodex, task: workCodex, read: readCodex, audit: auditCodex, secrets: codexKeys, loginFix: codexLoginFix}

// codexFeatures are switched off in a review.
var codexFeatures = []string{"shell_tool", "apps", "plugins", "hooks", "view_image", "goals", "sleep_tool", "image_generation"}

func launchCodex(a *attempt) {
	// Not --ephemeral: only the rollout file tells of a compaction.
	a.args("exec", "--json", "--skip-git-repo-check", "--disable", "unbounded_connection_retries")
	a.option("-m", a.Tuning.Model)
	codexSetting(a, "model_reasoning_effort", a.Tuning.Effort)
	codexSetting(a, "developer_instructions", a.System)
	signInCodex(a)
	// It lowers the window to what the model allows. Its default is a third of that, and would compact a long review.
	a.args("-c", "tool_output_token_limit=200000", "-c", "model_context_window=1000000")
	if a.Schema != "" {
		a.args("--output-schema", a.file(a.work("schema.json"), a.Schema))
	}
	if a.View != nil {
		a.set("GATE_TOKEN", a.View.Token())
		a.args("-c", fmt.Sprintf(`mcp_servers.%s={url=%s,bearer_token_env_var="GATE_TOKEN",required=true,`+
			`default_tools_approval_mode="approve",omit_tools_from=["deferred","code_mode"]}`, viewName, tomlString(a.View.Endpoint())))
	}
	if a.FullAccess != "" {
		a.args("--sandbox", "danger-full-access", "-c", `approval_policy="never"`, "-")
		return
	}
	a.env("CODEX_EXEC_SERVER_URL=none")
	// Not --sandbox read-only, which overrides the profile and opens the whole disk.
	a.args("--ignore-user-config", "--ignore-rules")
	for _, setting := range []string{
		`default_permissions="review"`, "permissions.review.filesystem={" + tomlString(a.cmd.Folder.Work) + `="read"}`,
		`approval_policy="never"`, `web_search="disabled"`, "project_doc_max_bytes=0", "agents.enabled=false", "analytics.enabled=false",
		"skills.include_instructions=false", "tools.experimental_request_user_input.enabled=false",
	} {
		a.args("-c", setting)
	}
	for _, feature := range codexFeatures {
		a.args("--disable", feature)
	}
	a.args("-")
}

// codexSetting overrides a setting with a string, unless that is empty.
func codexSetting(a *attempt, key, value string) {
	if value != "" {
		a.args("-c", key+"="+tomlString(value))
	}
}

type codexEvent struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Item          struct {
		Type, Text string
		Output     string `json:"aggregated_output"`
	}
	Error struct{ Message string }
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

func readCodex(t *transcript, line []byte) {
	switch e := decode[codexEvent](line); e.Type {
	case "thread.started":
		t.Session = e.Thread
		t.report(Thinking)
	case "item.started": // only what takes time starts: a command, a change of files or another tool
		t.report(UsingTool)
	case "item.completed":
		if strings.HasPrefix(e.Item.Output, "bwrap: ") {
			t.fail(Refused, "its sandbox cannot start here, as in most containers, so it could not read any file: "+e.Item.Output)
		}
		switch e.Item.Type {
		case "agent_message":
			t.say(e.Item.Text)
		case "command_execution", "web_search":
			t.tools = append(t.tools, e.Item.Type)
			t.useTool()
		case "mcp_tool_call":
			t.useTool()
		}
		t.report(Thinking)
	case "error": // also in runs that succeed
		t.trouble = e.Message
		t.beginRetry()
	case "turn.failed":
		t.fail("", cmp.Or(e.Error.Message, t.trouble, "the turn failed"))
	case "turn.completed":
		t.finish(gate.Usage{InputTokens: e.Usage.Input, CachedTokens: e.Usage.Cached, OutputTokens: e.Usage.Output})
	}
}

// auditCodex reads the rollout file, which has what the events leave out.
func auditCodex(a *attempt, t *transcript, outcome process.Outcome) {
	if !t.finished {
		if strings.Contains(outcome.Stderr, "required MCP server") && strings.Contains(outcome.Stderr, viewName+":") {
			t.fail(Blind, outcome.Stderr)
		}
		return
	}
	sessions := os.DirFS(filepath.Join(codexHome(a), "sessions"))
	if files, _ := fs.Glob(sessions, "*/*/*/rollout-*-"+t.Session+".jsonl"); len(files) == 1 && readRollout(t, sessions, files[0]) == nil {
		return
	}
	t.fail(Refused, "it left no readable record of the conversation, so a compaction of the change cannot be ruled out")
}

// longestRecord is far above a prompt of codex's largest size, with every byte escaped.
const longestRecord = 64 << 20

func readRollout(t *transcript, folder fs.FS, name string) error {
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestRecord)
	for lines.Scan() {
		record := decode[struct {
			Type    string
			Payload struct {
				Model   string
				Version string `json:"cli_version"`
			}
		}](lines.Bytes())
		switch record.Type {
		case "session_meta":
			t.Version = record.Payload.Version
		case "turn_context":
			t.Model = cmp.Or(record.Payload.Model, t.Model)
		case "compacted":
			t.compacted()
		}
	}
	return lines.Err()
}
