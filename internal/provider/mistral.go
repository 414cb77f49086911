package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

const (
	mistralKey      = "MISTRAL_API_KEY"
	mistralLoginFix = "set " + mistralKey + ", in the environment or in ~/.vibe/.env; the gate cannot read a key in the system's keyring"
	vibeExport      = "export"
)

var mistralCLI = builtin{
	name: "mistral", executables: []string{"vibe"}, installFix: "run: uv tool install mistral-vibe",
	loggedIn: func(context.Context, program) bool { return anySet(mistralKey) || vibeDotEnv() != "" }, loginFix: mistralLoginFix,
	provider: vibeDialect.provider, unescape: unescapeMentions,
	abilities: Abilities{
		Files: true, Sessions: true, ACP: true, Structured: true, ExtraDirsParameter: "addDir",
		PermissionParameter: "permissionMode",
		Permissions:         []Permission{{"plan", ReadOnly}, {"ask", ReadOnly}, {"accept-edits", Edit}, {"auto-approve", Full}},
	},
}

var vibeDialect = dialect{
	launch: launchVibe, task: vibeTask, acp: vibeACP, read: readVibe, audit: auditVibe,
	secrets: []string{mistralKey}, loginFix: mistralLoginFix,
}

// vibeDotEnv returns the line of the user's own .env that holds the key.
func vibeDotEnv() string {
	text, _ := os.ReadFile(filepath.Join(userFolder("VIBE_HOME", ".vibe"), ".env")) // there may be none
	return regexp.MustCompile(`(?m)^[ \t]*(export )?` + mistralKey + `[ \t]*=.*$`).FindString(strings.TrimPrefix(string(text), "\uFEFF"))
}

func signInVibe(a *attempt) {
	a.takesNoBaseURL()
	a.inherit(mistralKey)
	// Without the log there is nothing to resume, and a user may have switched it off.
	a.env("VIBE_SESSION_LOGGING__ENABLED=true")
	if !a.cmd.Ambient {
		a.set("VIBE_HOME", filepath.Dir(a.file(a.home(".vibe/.env"), vibeDotEnv())))
		a.env("VIBE_ENABLE_TELEMETRY=false", "VIBE_ENABLE_CONNECTORS=false")
	}
}

func runVibe(a *attempt, prompt, agent string) {
	a.cmd.Stdin = ""
	a.args("--prompt-file", a.file(a.home("prompt.txt"), prompt), "--output", "streaming", "--output-dir", a.home(vibeExport), "--agent", agent)
}

func launchVibe(a *attempt) {
	a.takesNoEffort()
	signInVibe(a)
	a.option("--model", a.Tuning.Model) // unlike VIBE_ACTIVE_MODEL, it refuses a model that it does not know
	var permissions strings.Builder
	if a.View != nil {
		// Servers from the environment join those of the user's settings.
		a.set("VIBE_MCP_SERVERS", "["+encode(object{"name": viewName, "transport": "streamable-http", "url": a.View.URL()})+"]")
		for _, tool := range a.View.Tools() {
			fmt.Fprintf(&permissions, "[tools.%s_%s]\npermission = \"always\"\n", viewName, tool.Name)
		}
	}
	if a.FullAccess != "" {
		runVibe(a, withSystem(a.Request), "auto-approve")
		return
	}
	// With nobody to ask, the ask agent refuses every call that is not allowed here.
	runVibe(a, withSystem(a.Request), "ask")
	a.file(a.home(".vibe/config.toml"), permissions.String())
	a.args("--enabled-tools", viewName+"_*")
	a.env("VIBE_ENABLE_SUBAGENTS=false", "VIBE_ENABLE_BACKGROUND_PROCESSES=false")
}

func prepareVibeTask(a *attempt, task Task) {
	signInVibe(a)
	a.set("VIBE_ACTIVE_MODEL", task.Tuning.Model) // --model is refused on a resumed session
	a.file(a.home(".vibe/config.toml"), "[tools.write_file]\ndenylist = [\"*/.git/*\"]\n[tools.edit]\ndenylist = [\"*/.git/*\"]\n"+
		"[tools.read_file]\ndenylist = [\"*/.vibe/.env\"]\n")
	a.keep(task.Session, ".vibe/logs/session")
}

func vibeTask(a *attempt, task Task) {
	prepareVibeTask(a, task)
	runVibe(a, task.Prompt, task.Permission)
	for _, dir := range task.ExtraDirs {
		a.args("--add-dir", dir)
	}
	a.resume(task.Session, "--resume", "--continue")
}

func vibeACP(a *attempt, task Task) {
	prepareVibeTask(a, task)
	a.path = filepath.Join(filepath.Dir(a.path), "vibe-acp"+filepath.Ext(a.path))
	a.set("VIBE_DEFAULT_AGENT", task.Permission)
	a.speakACP(acpTask(a, task))
}

type vibeEntry struct {
	Type, Role, Kind string

	Content []struct{ Text string }
	Detail  struct{ Kind, ToolName string }
	State   struct{ Status string }
}

// vibeViewTools are the means by which it reaches an MCP server.
var vibeViewTools = []string{"run_typescript", "search_tool_functions"}

func readVibe(t *transcript, line []byte) {
	switch e := decode[vibeEntry](line); {
	case e.Type == "message" && e.Role == "assistant":
		var text strings.Builder
		for _, block := range e.Content {
			text.WriteString(block.Text)
		}
		t.say(text.String())
	case e.Type == "reasoning":
		t.report(Thinking)
	case e.Type == "checkpoint" && strings.HasPrefix(e.Kind, "compact"):
		t.compacted()
	case e.Type == "effect":
		t.useTool()
		t.report(UsingTool)
		name, ran := strings.TrimPrefix(e.Detail.ToolName, "mcp_"), e.State.Status != "skipped"
		isView := strings.HasPrefix(name, viewName+"_pr_") || strings.HasPrefix(name, viewName+".pr_")
		switch {
		case isView && !ran:
			t.refusedView()
		case ran && !isView && e.Detail.Kind != "todo" && !slices.Contains(vibeViewTools, name):
			t.usedOwn(e.Detail.ToolName)
		}
	}
}

func auditVibe(a *attempt, t *transcript, _ process.Outcome) {
	export, _ := os.ReadFile(filepath.Join(a.home(vibeExport), "export.json")) // without it, the run has not finished
	readVibeExport(t, export)
}

func readVibeExport(t *transcript, text []byte) {
	export := decode[struct {
		Outcome string
		Version string  `json:"vibe_version"`
		Session string  `json:"session_id"`
		Cost    float64 `json:"cost_usd"`
		Error   struct{ Message string }
		Config  struct {
			Model string `json:"active_model"`
		}
		Usage struct {
			Input  int64 `json:"input_tokens"`
			Cached int64 `json:"cached_input_tokens"`
			Output int64 `json:"output_tokens"`
		}
	}](text)
	t.Version, t.Session, t.Model = export.Version, export.Session, cmp.Or(export.Config.Model, t.Model)
	used := gate.Usage{InputTokens: export.Usage.Input, CachedTokens: export.Usage.Cached, OutputTokens: export.Usage.Output, CostUSD: export.Cost}
	t.count(used)
	switch cause := strings.TrimSuffix(export.Outcome+": "+export.Error.Message, ": "); {
	case export.Outcome == "finished":
		t.finish(used)
	case export.Outcome == "length":
		t.fail(TooLarge, "the conversation or the answer reached a limit of tokens: "+cause)
	case export.Outcome == "infrastructure_failure":
		t.fail("", cause)
	case strings.Contains(cause, mistralKey):
		t.fail(NotLoggedIn, cause)
	case export.Outcome != "":
		t.fail(Refused, cause)
	}
}
