package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

const (
	devinKey      = "WINDSURF_API_KEY"
	devinLoginFix = "run: devin auth login, or set " + devinKey
	devinExport   = "export.json"
)

var devinCLI = builtin{
	name: "devin", executables: []string{"devin"}, installFix: "run: curl -fsSL https://cli.devin.ai/install.sh | bash",
	loggedIn: func(context.Context, program) bool { return anySet(devinKey) || isFile(devinLoginFile()) }, loginFix: devinLoginFix,
	provider: devinDialect.provider, unescape: unescapeMentions,
	abilities: Abilities{
		Files: true, Sessions: true, ACP: true, FlatPrompt: true,
		PermissionParameter: "permissionMode",
		Permissions:         []Permission{{"auto", ReadOnly}, {"accept-edits", Edit}, {"dangerous", Full}, {"smart", Full}},
	},
}

// It prints plain text, so all that counts is read from the transcript that it exports.
var devinDialect = dialect{
	launch: launchDevin, task: devinTask, acp: devinACP, audit: auditDevin,
	secrets: []string{devinKey}, loginFix: devinLoginFix,
}

// Its own tools, by what they can do.
var (
	devinReads  = []string{"read", "grep", "glob", "find_file_by_name", "notebook_read"}
	devinEdits  = []string{"edit", "write", "apply_patch", "notebook_edit"}
	devinOthers = []string{"exec", "get_output", "write_to_process", "kill_shell", "webfetch", "web_search", "run_subagent", "request_scope", "ask_user_question"}
)

// devinViewNote makes it open the view, which it otherwise does only when the model wants a tool.
const devinViewNote = " The tools whose names start with pr_ are on the MCP server " + viewName +
	". Before anything else, call mcp_list_tools for that server; then use them through mcp_call_tool."

func devinLoginFile() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "devin", "credentials.toml")
	}
	return filepath.Join(userFolder("XDG_DATA_HOME", ".local/share"), "devin", "credentials.toml")
}

// signInDevin also writes its settings, in which the given tools are off.
func signInDevin(a *attempt, off []string) {
	a.takesNoBaseURL()
	a.inherit(devinKey)
	if a.cmd.Ambient {
		return
	}
	a.set("XDG_DATA_HOME", a.cmd.Folder.Home)
	login := a.home("devin/credentials.toml")
	if key := os.Getenv(devinKey); key != "" {
		// Outside ACP, it takes a key only from this file.
		a.file(login, fmt.Sprintf("windsurf_api_key = %s\napi_server_url = \"https://server.codeium.com\"\n", tomlString(key)))
	} else {
		a.copyFile(devinLoginFile(), login)
	}
	others := object{}
	for _, tool := range []string{"claude", "copilot", "cursor", "opencode", "windsurf", "zed"} {
		others[tool] = false
	}
	denied := slices.DeleteFunc([]string{"read", "grep", "glob", "edit", "exec"}, func(tool string) bool { return !slices.Contains(off, tool) })
	a.args("--config", a.file(a.home("config.json"), encode(object{
		"auto_update": false, "subagents_enabled": false, "read_config_from": others, "disabled_tools": off,
		"permissions": object{"allow": []string{"mcp__" + viewName + "__*"}, "deny": append(denied, "Write(**/.git/**)", "Read("+login+")")},
	})))
}

func runDevin(a *attempt, prompt, mode string) {
	a.cmd.Stdin, a.cmd.Line = "", nil // its plain text is kept whole, not read as events
	// Never --sandbox, which approves every command and fetch.
	a.args("--prompt-file", a.file(a.home("prompt.txt"), prompt), "--export", a.home(devinExport),
		"--permission-mode", mode, "--respect-workspace-trust", "false")
	a.option("--model", a.Tuning.Model)
	a.args("--print")
}

func launchDevin(a *attempt) {
	a.takesNoEffort()
	signInDevin(a, slices.Concat(devinReads, devinEdits, devinOthers, []string{"skill"}))
	if a.FullAccess != "" {
		a.forgoView()
		runDevin(a, withSystem(a.Request), "dangerous")
		return
	}
	if a.View != nil {
		a.System += devinViewNote
		a.file(a.work(".devin/mcp_config.json"), encode(object{"mcpServers": object{viewName: object{"url": a.View.URL()}}}))
	}
	runDevin(a, withSystem(a.Request), "auto")
}

func prepareDevinTask(a *attempt, task Task) {
	off := devinOthers
	if task.Access == ReadOnly {
		off = slices.Concat(off, devinEdits)
	}
	signInDevin(a, off)
	a.keep(task.Session, "devin/cli")
}

func devinTask(a *attempt, task Task) {
	prepareDevinTask(a, task)
	a.resume(task.Session, "--resume", "--continue")
	runDevin(a, task.Prompt, task.Permission)
}

func devinACP(a *attempt, task Task) {
	prepareDevinTask(a, task)
	a.args("acp")
	a.option("--model", task.Tuning.Model)
	a.speakACP(acpTask(a, task))
}

func auditDevin(a *attempt, t *transcript, outcome process.Outcome) {
	export, _ := os.ReadFile(a.home(devinExport)) // without it, the run has not finished
	if readDevinExport(t, export); !t.began() {
		t.say(outcome.Stdout) // a rejection counts all the same
	}
}

// devinStep is a step in the Agent Trajectory Interchange Format.
type devinStep struct {
	Source, Message string

	Model string `json:"model_name"`
	Calls []struct {
		Name      string `json:"function_name"`
		Arguments struct {
			Server string `json:"server_name"`
		}
	} `json:"tool_calls"`
	Observation struct{ Results []struct{ Content string } }
}

func readDevinExport(t *transcript, text []byte) {
	export := decode[struct {
		Session string `json:"session_id"`
		Agent   struct{ Version string }
		Steps   []devinStep
		Totals  struct {
			Input  int64 `json:"total_prompt_tokens"`
			Cached int64 `json:"total_cached_tokens"`
			Output int64 `json:"total_completion_tokens"`
		} `json:"final_metrics"`
	}](text)
	t.Session, t.Version = export.Session, export.Agent.Version
	for _, step := range export.Steps {
		switch step.Source {
		case "user":
			t.useTool() // what came before answered an earlier prompt
		case "agent":
			step.read(t)
		}
	}
	if len(export.Steps) > 0 {
		t.finish(gate.Usage{InputTokens: export.Totals.Input, CachedTokens: export.Totals.Cached, OutputTokens: export.Totals.Output})
	}
}

func (s devinStep) read(t *transcript) {
	t.Model = cmp.Or(s.Model, t.Model)
	t.say(s.Message)
	for _, call := range s.Calls {
		t.useTool()
		switch {
		case call.Name == "mcp_call_tool" && call.Arguments.Server == viewName:
			for _, result := range s.Observation.Results {
				if strings.HasPrefix(result.Content, "Tool execution was rejected") {
					t.refusedView()
				}
			}
		case !slices.Contains([]string{"mcp_list_servers", "mcp_list_tools", "todo_write"}, call.Name):
			t.usedOwn(call.Name)
		}
	}
}
