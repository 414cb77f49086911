package provider

import (
	"cmp"
	"slices"
	"strings"
)

var (
	claudeReading = []string{"Read", "Grep", "Glob"}
	claudeEditing = slices.Concat(claudeReading, []string{"Edit", "Write", "NotebookEdit"})
)

// In default and manual mode every change would need a person's consent, and nobody is there to give it.
var claudeAbilities = Abilities{
	Files: true, Sessions: true, Structured: true, Approvals: true, ExtraDirsParameter: "addDir", PermissionParameter: "permissionMode",
	Permissions: []Permission{
		{"dontAsk", ReadOnly}, {"plan", ReadOnly}, {"default", ReadOnly}, {"manual", ReadOnly},
		{"acceptEdits", Edit}, {"bypassPermissions", Full}, {"auto", Full},
	},
	Tools: map[Access][]string{
		ReadOnly: claudeReading, Edit: claudeEditing, Full: slices.Concat(claudeEditing, []string{"Bash", "WebFetch", "WebSearch"}),
	},
	Efforts: []string{"low", "medium", "high", "xhigh", "max"},
	Models:  []string{"fable", "opus", "sonnet", "haiku"},
}

const claudeApprover = "approval"

func workClaude(a *attempt, task Task) {
	a.args("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
	a.option("--model", a.Tuning.Model)
	a.option("--effort", a.Tuning.Effort)
	signInClaude(a)
	if a.resume(task.Session, "--resume", "--continue"); task.Session.Store == "" {
		a.args("--no-session-persistence")
	}
	a.keep(task.Session, ".claude/projects")
	for _, dir := range task.ExtraDirs {
		a.args("--add-dir", dir)
	}
	mode, tools := task.Permission, strings.Join(task.Tools, ",")
	if task.Access != Full {
		// The folder's own settings stay out: they could run hooks, or send the key elsewhere.
		a.args("--restricted", "--strict-mcp-config", "--disable-slash-commands")
		a.env("ENABLE_CLAUDEAI_MCP_SERVERS=false")
		tools = cmp.Or(tools, strings.Join(claudeAbilities.Tools[task.Access], ","))
	}
	if approver := task.Approver; approver != nil {
		server := object{"type": "http", "url": approver.URL, "headers": object{"Authorization": "Bearer " + approver.Token}}
		a.args("--mcp-config", a.file(a.home("mcp.json"), encode(object{"mcpServers": object{claudeApprover: server}})))
		a.args("--permission-prompt-tool", "mcp__"+claudeApprover+"__"+approver.Tool)
		if task.Access != ReadOnly {
			mode = "manual" // so that every change is put to the approver
		}
		if task.Access == Full {
			// Settings could allow tools past the approver.
			a.args("--setting-sources", "", "--strict-mcp-config")
		}
	}
	a.option("--tools", tools)
	a.args("--permission-mode", mode)
}
