package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	agyKey      = "GEMINI_API_KEY"
	agyLoginFix = "run: agy acp --login, or set " + agyKey
	agyFolder   = ".gemini/antigravity-cli"
	// agyLargestPrompt is a little under where it cuts a prompt and still reports success.
	agyLargestPrompt = 190_000
)

// agyCLI is Antigravity, which sits in gemini's seat where that is the one installed or configured.
// It is always driven over ACP, since only there can it be given a server, and be asked for permission, for one run.
var agyCLI = builtin{
	name: "gemini", executables: []string{"agy"},
	loggedIn: agyLoggedIn, loginFix: agyLoginFix,
	provider: agyDialect.provider, unescape: unescapeMentions,
	abilities: Abilities{
		Files: true, Sessions: true, ACP: true, AnyEffort: true, Structured: true, ExtraDirsParameter: "includeDirs",
		PermissionParameter: "approvalMode",
		Permissions:         geminiAbilities.Permissions,
	},
}

var agyDialect = dialect{launch: launchAgy, task: agyTask, acp: agyTask, secrets: []string{agyKey}, loginFix: agyLoginFix}

// orAgy puts agy in gemini's place where the user's path names it, or where only it is installed.
func (r *Registry) orAgy(cli builtin) builtin {
	if cli.name != agyCLI.name {
		return cli
	}
	found, failure := r.locate(cli)
	if failure != nil {
		found, failure = r.locate(agyCLI)
	}
	if failure == nil && strings.HasPrefix(filepath.Base(found.path), "agy") {
		return agyCLI
	}
	return cli
}

// agyAgent has none of its tools. What follows it is the system prompt.
const agyAgent = `---
name: ` + viewName + `
description: Reviews a change.
mainAgent: true
subagent: false
tools: []
inheritMcp: false
inheritCustomizations: false
excludeDefaultComponents: true
---
`

// Its permission rules. It reads whatever no rule denies.
var (
	agyReads  = []string{"read_file(*)"}
	agyEdits  = []string{"write_file(*)"}
	agyOthers = []string{"command(*)", "read_url(*)", "execute_url(*)"}
)

// agyLoggedIn has to ask, since its login may be in the keyring.
func agyLoggedIn(ctx context.Context, p program) bool {
	return anySet(agyKey) || p.succeeds(ctx, func(a *attempt) {
		signInAgy(a, agyOthers)
		a.args("models")
	})
}

// signInAgy also writes its settings, which deny what the given rules match.
func signInAgy(a *attempt, denied []string) {
	a.inherit(agyKey, "GOOGLE_GEMINI_BASE_URL", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
	a.set("GOOGLE_GEMINI_BASE_URL", a.settings.BaseURL)
	if a.cmd.Ambient {
		return
	}
	const login = "antigravity-oauth-token"
	denied = append(slices.Clip(denied), "read_file("+a.home(agyFolder+"/"+login)+")")
	settings := object{"permissions": object{"deny": denied}}
	if anySet(agyKey) {
		settings["modelProvider"] = "gemini" // or it ignores the key
	}
	a.file(a.home(agyFolder+"/settings.json"), encode(settings))
	a.file(a.home(agyFolder+"/last_check.timestamp"), "") // or it updates itself
	home, _ := os.UserHomeDir()
	a.copyFile(filepath.Join(home, agyFolder, login), a.home(agyFolder+"/"+login))
}

func runAgy(a *attempt, plan acpPlan) {
	if len(plan.prompt) > agyLargestPrompt {
		a.check(&Failure{Kind: TooLarge, Cause: fmt.Sprintf("agy would cut a prompt of over %d bytes", agyLargestPrompt), Hint: "send less at once"})
	}
	a.args("acp")
	if a.cmd.Ambient {
		a.args("--dangerously-skip-permissions")
	}
	plan.tuning = a.Tuning
	a.speakACP(plan)
}

func launchAgy(a *attempt) {
	signInAgy(a, slices.Concat(agyReads, agyEdits, agyOthers))
	runAgy(a, acpReview(a, isAgyViewCall))
	if a.FullAccess == "" {
		a.file(a.work(".agents/agents/"+viewName+".md"), agyAgent+cmp.Or(a.System, "Answer the user.")+"\n")
		a.args("--agent", viewName)
	}
}

// isAgyViewCall knows both ways in which it names a call of an MCP tool, and the tools that no agent is without.
func isAgyViewCall(call acpCall) bool {
	switch call.Name {
	case "call_mcp_tool", "list_resources", "read_resource":
		return decode[struct{ ServerName string }](call.Input).ServerName == viewName
	case "manage_task":
		return true
	}
	return strings.HasPrefix(call.Name, "mcp_"+viewName+"_pr_")
}

func agyTask(a *attempt, task Task) {
	denied := agyOthers
	if task.Access == ReadOnly {
		denied = slices.Concat(denied, agyEdits)
	}
	for _, dir := range task.Folders() {
		denied = append(slices.Clip(denied), "write_file("+filepath.Join(dir, ".git")+")")
	}
	signInAgy(a, denied)
	a.keep(task.Session, agyFolder+"/conversations")
	a.keep(task.Session, agyFolder+"/brain")
	runAgy(a, acpTask(a, task))
	for _, dir := range task.ExtraDirs {
		a.args("--add-dir", dir)
	}
}
