package provider

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var codexAbilities = Abilities{
	Files: true, Sessions: true, Structured: true, ExtraDirsParameter: "addDir", PermissionParameter: "sandboxMode",
	Permissions: []Permission{{"read-only", ReadOnly}, {"workspace-write", Edit}, {"danger-full-access", Full}},
	Efforts:     []string{"none", "low", "medium", "high", "xhigh", "max"},
	Models:      []string{"gpt-6.3-astra", "gpt-6.2-sol", "gpt-6.1-terra", "gpt-6-luna", "gpt-5.5"},
	SessionID:   `^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`, // it takes anything else for a thread's name
}

// workCodex gives the access as settings, which unlike --sandbox also hold for a resumed conversation.
func workCodex(a *attempt, task Task) {
	a.args("exec", "--json", "--skip-git-repo-check", "--disable", "unbounded_connection_retries", "-c", `approval_policy="never"`)
	a.option("-m", a.Tuning.Model)
	codexSetting(a, "model_reasoning_effort", a.Tuning.Effort)
	signInCodex(a)
	a.keep(task.Session, ".codex/sessions")
	if task.Access == Full {
		codexSetting(a, "sandbox_mode", task.Permission)
	} else {
		a.cmd.OwnSandbox = true
		a.args("--ignore-user-config", "--ignore-rules", "--disable", "apps", "--disable", "plugins", "--disable", "hooks", "--disable", "view_image")
		// Without "core", its commands would inherit the key.
		for _, setting := range []string{
			`default_permissions="task"`, "permissions.task.filesystem=" + codexFilesystem(a, task),
			`shell_environment_policy.inherit="core"`, `web_search="disabled"`, "analytics.enabled=false",
		} {
			a.args("-c", setting)
		}
	}
	a.resume(task.Session, "resume", "resume", "--last")
	a.args("-")
}

// codexFilesystem is what its commands can open. Its own read-only mode would show them the whole disk.
func codexFilesystem(a *attempt, task Task) string {
	rights := map[string]string{":minimal": "read", codexInstall(a.path): "read"}
	allow := func(right string, paths ...string) {
		for _, path := range paths {
			rights[path] = right
		}
	}
	folders := append([]string{cmp.Or(task.Dir, a.cmd.Folder.Work)}, task.ExtraDirs...)
	allow("read", slices.Concat(folders, a.settings.Read)...)
	if task.Access == Edit {
		allow("write", slices.Concat(folders, a.settings.Write, []string{a.cmd.Folder.Temp})...)
	}
	var entries []string
	for _, path := range slices.Sorted(maps.Keys(rights)) {
		entries = append(entries, tomlString(path)+"="+tomlString(rights[path]))
	}
	return "{" + strings.Join(entries, ",") + "}"
}

// codexInstall holds the binary, which starts itself again inside its sandbox. Under npm that is in a sibling package.
func codexInstall(program string) string {
	file, _ := filepath.EvalSymlinks(program) // it was just found
	scope := filepath.Join("node_modules", "@openai")
	if before, _, found := strings.Cut(file, scope); found {
		return before + scope
	}
	return file
}
