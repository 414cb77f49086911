package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
)

type cursorSettings struct {
	Version      int
	Editor       struct{ VimMode bool }
	ApprovalMode string
	Permissions  permissions
}

func cursor() {
	printing, trust, force := pflag.Bool("print", false, ""), pflag.Bool("trust", false, ""), pflag.Bool("force", false, "")
	format, sandbox := pflag.String("output-format", "text", ""), pflag.String("sandbox", "disabled", "")
	mode, allowed := pflag.String("mode", "", ""), pflag.StringSlice("allowed-tools", nil, "")
	model, id, latest := pflag.String("model", "", ""), pflag.String("resume", "", ""), pflag.Bool("continue", false, "")
	workspace := pflag.String("workspace", ".", "")
	pflag.StringArray("add-dir", nil, "")
	for _, name := range []string{"approve-mcps", "disable-auto-update", "disable-project-configs"} {
		pflag.Bool(name, false, "")
	}
	command := parse("acp")
	oneOf("mode", *mode, "", "ask", "plan")
	for _, tool := range *allowed {
		oneOf("allowed-tools", tool, "mcp_tool_call", "get_mcp_tools_tool_call", "read_tool_call", "shell_tool_call")
	}

	folder := cmp.Or(os.Getenv("CURSOR_CONFIG_DIR"), inHome(".cursor"))
	rules := load[cursorSettings](filepath.Join(folder, "cli-config.json")).Permissions
	login := load[struct{ AccessToken string }](filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")), "cursor/auth.json"))
	a := &agent{key: cmp.Or(os.Getenv("CURSOR_API_KEY"), login.AccessToken), model: *model, servers: servers(inHome(".cursor/mcp.json"))}
	a.has = func(tool string) bool {
		rule := map[string]string{"read": "Read(**)", "write": "Write(**)", "shell": "Shell(*)"}[tool]
		return *allowed == nil && (*mode == "" || tool == "read") && !slices.Contains(rules.Deny, rule)
	}
	switch {
	case command == "acp":
		a.sessions = filepath.Join(folder, "acp-sessions")
		serveACP(a)
		return
	case a.key == "":
		die(1, "Error: Authentication required. Please run 'agent login' first, or set CURSOR_API_KEY environment variable.")
	case !*printing || !*trust:
		die(1, "Workspace Trust Required")
	case *sandbox != "disabled":
		die(1, "Error: Sandbox mode is enabled but not available on this system")
	}
	oneOf("output-format", *format, "stream-json")
	must(0, os.Chdir(*workspace))
	a.sessions = filepath.Join(folder, "chats", "workspace")
	a.resume(*id, *latest) // an id that it does not know silently starts an empty conversation
	a.permits = func(c call) bool {
		return *force || c.tool == "read" || slices.Contains(rules.Allow, "Mcp("+c.server+":*)")
	}
	printCursor(a)
}

func printCursor(a *agent) {
	a.said = func(text string) {
		emit(object{"type": "assistant", "message": object{"content": []object{{"type": "text", "text": text}}}})
	}
	a.called = func(c call, ran bool) {
		kind := cmp.Or(map[string]string{"read": "read", "write": "edit", "shell": "shell"}[c.tool], "mcp") + "ToolCall"
		details := object{"args": object{"providerIdentifier": c.server, "toolName": c.tool}}
		emit(object{"type": "tool_call", "subtype": "started", "tool_call": object{kind: details, "toolCallId": c.id}})
		details["result"] = object{map[bool]string{true: "success", false: "rejected"}[ran]: object{}}
		emit(object{"type": "tool_call", "subtype": "completed", "tool_call": object{kind: details, "toolCallId": c.id}})
	}
	emit(object{"type": "system", "subtype": "init", "session_id": a.session, "model": a.model})
	used := must(a.run(string(must(io.ReadAll(os.Stdin)))))
	emit(object{"type": "result", "subtype": "success", "is_error": false, "usage": object{"inputTokens": used.InputTokens, "outputTokens": used.OutputTokens}})
}
