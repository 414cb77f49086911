package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const cursorLoginFix = "set CURSOR_API_KEY or, on Linux, run: cursor-agent login"

var cursorKeys = []string{"CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"}

// Its other name, agent, is too common to be looked for.
var cursorCLI = builtin{
	name: "cursor", executables: []string{"cursor-agent"}, installFix: "run: curl -fsS https://cursor.com/install | bash",
	loggedIn: func(context.Context, program) bool { return anySet(cursorKeys...) || isFile(cursorLoginFile()) }, loginFix: cursorLoginFix,
	provider: cursorDialect.provider, unescape: unescapeMentions,
	abilities: Abilities{
		Files: true, Sessions: true, ACP: true, FlatPrompt: true, Workspace: true, Structured: true, ExtraDirsParameter: "addDir",
		PermissionParameter: "mode",
		Permissions:         []Permission{{"ask", ReadOnly}, {"plan", ReadOnly}, {"agent", Edit}, {"force", Full}},
	},
}

var cursorDialect = dialect{launch: launchCursor, task: cursorTask, acp: cursorACP, read: readCursor, secrets: cursorKeys, loginFix: cursorLoginFix}

// Its permission rules. A denial wins over everything, --force included.
var (
	cursorReads  = []string{"Read(**)", "Read(/**)"}
	cursorEdits  = []string{"Write(**)", "Write(/**)"}
	cursorOthers = []string{"Shell(*)", "WebFetch(*)"}
)

func cursorLoginFile() string {
	return filepath.Join(userFolder("XDG_CONFIG_HOME", ".config"), "cursor", "auth.json")
}

// signInCursor also writes its settings, which deny what the given rules match.
func signInCursor(a *attempt, denied []string) {
	a.takesNoBaseURL()
	a.inherit(cursorKeys...)
	a.args("--disable-auto-update")
	a.option("--model", a.Tuning.Model)
	if a.cmd.Ambient {
		return
	}
	if file := cursorLoginFile(); isFile(file) && !anySet(cursorKeys...) {
		a.set("XDG_CONFIG_HOME", filepath.Dir(filepath.Dir(file)))
		a.allowRenewal(file)
		denied = append(slices.Clip(denied), "Read("+filepath.Dir(file)+"/**)")
	}
	a.args("--disable-project-configs")
	a.set("CURSOR_CONFIG_DIR", a.home(".cursor"))
	a.file(a.home(".cursor/cli-config.json"), encode(object{
		"version": 1, "editor": object{"vimMode": false}, "approvalMode": "allowlist",
		"permissions": object{"allow": []string{"Mcp(" + viewName + ":*)"}, "deny": denied},
	}))
}

// runCursor switches its sandbox off, which does not start in a container. The gate's confinement takes its place.
func runCursor(a *attempt) {
	a.args("--print", "--output-format", "stream-json", "--trust", "--sandbox", "disabled")
}

func launchCursor(a *attempt) {
	a.takesNoEffort()
	signInCursor(a, slices.Concat(cursorReads, cursorEdits, cursorOthers))
	runCursor(a)
	if a.FullAccess != "" {
		a.forgoView()
		a.args("--force", "--approve-mcps")
	} else {
		a.args("--allowed-tools", "mcp_tool_call,get_mcp_tools_tool_call")
	}
	if a.View != nil {
		// A server in the home needs no approval, unlike one in the working folder.
		a.file(a.home(".cursor/mcp.json"), encode(object{"mcpServers": object{viewName: object{"url": a.View.URL()}}}))
	}
	a.cmd.Stdin = withSystem(a.Request)
}

func prepareCursorTask(a *attempt, task Task) {
	// The account's plugins bring servers of their own, whose tools --force would approve.
	denied := slices.Concat(cursorOthers, []string{"Mcp(*:*)", "Write(**/.git/**)"})
	if task.Access == ReadOnly {
		denied = slices.Concat(denied, cursorEdits)
	}
	signInCursor(a, denied)
	a.keep(task.Session, ".cursor/chats")
	a.keep(task.Session, ".cursor/acp-sessions")
}

func cursorTask(a *attempt, task Task) {
	prepareCursorTask(a, task)
	runCursor(a)
	if task.Access == ReadOnly {
		a.args("--mode", task.Permission)
	} else {
		a.args("--force") // without it, changes are only proposed
	}
	a.option("--workspace", task.Workspace)
	if id := task.Session.ID; id != "" && !a.cmd.Ambient {
		// It would silently start an empty conversation under that id.
		if kept, _ := fs.Glob(os.DirFS(a.home(".cursor/chats")), "*/"+id); len(kept) == 0 {
			a.check(&Failure{Kind: Refused, Cause: "cursor has no conversation " + id, Hint: "pass the sessionId of an earlier reply"})
		}
	}
	for _, dir := range task.ExtraDirs {
		a.args("--add-dir", dir)
	}
	a.resume(task.Session, "--resume", "--continue")
}

func cursorACP(a *attempt, task Task) {
	prepareCursorTask(a, task)
	a.args("acp")
	a.speakACP(acpTask(a, task))
}

type cursorEvent struct {
	Type, Subtype, Model, Result string

	Session string          `json:"session_id"`
	IsError json.RawMessage `json:"is_error"` // a bool would read anything else as false
	Message struct{ Content []struct{ Text string } }
	// A call is under the name of its kind, such as shellToolCall, among other fields.
	Call map[string]struct {
		Args   struct{ ProviderIdentifier string }
		Result struct{ Rejected, PermissionDenied *struct{} }
	} `json:"tool_call"`
	Usage struct{ InputTokens, CacheReadTokens, CacheWriteTokens, OutputTokens int64 }
}

func readCursor(t *transcript, line []byte) {
	switch e := decode[cursorEvent](line); e.Type {
	case "system":
		t.Model, t.Session = cmp.Or(e.Model, t.Model), cmp.Or(e.Session, t.Session)
		t.report(Thinking)
	case "assistant":
		for _, block := range e.Message.Content {
			t.write(block.Text)
		}
	case "tool_call":
		e.readCall(t)
	case "result":
		used := e.Usage
		t.count(gate.Usage{InputTokens: used.InputTokens + used.CacheReadTokens + used.CacheWriteTokens, CachedTokens: used.CacheReadTokens, OutputTokens: used.OutputTokens})
		if t.finished = e.Subtype == "success" && string(e.IsError) == "false"; !t.finished {
			t.fail("", cmp.Or(e.Result, "its result is "+e.Subtype))
		}
	}
}

func (e cursorEvent) readCall(t *transcript) {
	t.useTool()
	t.report(UsingTool)
	known := false
	for kind, call := range e.Call {
		known = known || strings.HasSuffix(kind, "ToolCall")
		switch {
		case kind == "getMcpToolsToolCall" || !strings.HasSuffix(kind, "ToolCall"):
		case kind != "mcpToolCall":
			t.usedOwn(kind)
		case e.Subtype == "started" && call.Args.ProviderIdentifier != viewName:
			t.usedOwn("the MCP server " + call.Args.ProviderIdentifier)
		case call.Args.ProviderIdentifier == viewName && (call.Result.Rejected != nil || call.Result.PermissionDenied != nil):
			t.refusedView()
		}
	}
	if !known {
		t.usedOwn("")
	}
}
