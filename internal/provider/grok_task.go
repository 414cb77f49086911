package provider

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

var grokAbilities = Abilities{
	Files: true, Sessions: true, ACP: true, Structured: true, PermissionParameter: "permissionMode",
	Permissions: []Permission{
		{"dontAsk", ReadOnly}, {"plan", ReadOnly}, {"default", ReadOnly}, {"acceptEdits", Edit}, {"bypassPermissions", Full}, {"auto", Full},
	},
	Efforts: []string{"none", "low", "medium", "high", "xhigh"},
	Models:  []string{"grok-4.6", "grok-4.5"},
}

// A name that grok does not know would give it all of its tools.
var (
	grokReading = []string{"read_file", "grep", "list_dir"}
	grokTools   = map[Access][]string{ReadOnly: grokReading, Edit: slices.Concat(grokReading, []string{"search_replace"})}
)

func workGrok(a *attempt, task Task) {
	a.cmd.Stdin = ""
	a.args("--verbatim", "--output-format", "streaming-json", "--no-plan")
	a.option("-m", a.Tuning.Model)
	a.option("--reasoning-effort", a.Tuning.Effort)
	a.resume(task.Session, "--resume", "--continue")
	signInGrok(a)
	if task.Access == Full {
		a.args("--prompt-file", a.file(a.home("prompt.txt"), a.Prompt), "--permission-mode", task.Permission, "--sandbox", "off")
		return
	}
	a.args("--prompt-file", a.file(a.home("prompt.txt"), escapeMentions(a.Prompt)))
	a.args("--tools", strings.Join(grokTools[task.Access], ","), "--disallowed-tools", strings.Join(grokViewTools, ","),
		"--permission-mode", "dontAsk", "--no-subagents", "--disable-web-search")
	if task.Access == Edit {
		a.args("--allow", "Edit")
	}
	confineGrokTask(a, task)
}

// workGrokOverACP has other means than workGrok, since the agent command ignores the flags for tools and for the prompt.
func workGrokOverACP(a *attempt, task Task) {
	a.args("agent", "--no-leader")
	a.option("-m", a.Tuning.Model)
	a.option("--reasoning-effort", a.Tuning.Effort)
	signInGrok(a)
	plan := acpTask(a, task)
	plan.meta = acp.Meta{"verbatim": json.RawMessage("true")} // or it cuts a long prompt
	if task.Access != Full {
		plan.prompt = escapeMentions(plan.prompt)
		a.args("--agent-profile", a.file(a.home("profile.md"), fmt.Sprintf("---\nname: gate\ndescription: Does one request.\ntools: [%s]\ndisallowedTools: [%s]\n---\n",
			strings.Join(grokTools[task.Access], ", "), strings.Join(grokViewTools, ", "))))
		confineGrokTask(a, task)
	}
	a.args("stdio")
	a.speakACP(plan)
}

func confineGrokTask(a *attempt, task Task) {
	a.keep(task.Session, ".grok/sessions")
	// Its tools go wherever the process can, and that includes its login. A search starts at the folder itself.
	login := filepath.Dir(grokLoginFile())
	a.file(a.home(".grok/config.toml"), fmt.Sprintf("[permission]\ndeny = [%s, %s, %s, \"Edit(**/.git/**)\"]\n",
		tomlString("Read("+login+")"), tomlString("Read("+login+"/**)"), tomlString("Edit("+login+"/**)")))
	a.env("GROK_WORKFLOWS=0", "GROK_MEMORY=0", "GROK_MANAGED_MCPS_ENABLED=0")
}
