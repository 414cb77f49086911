package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

type devinSettings struct {
	AutoUpdate  bool            `json:"auto_update"`
	Subagents   bool            `json:"subagents_enabled"`
	ReadFrom    map[string]bool `json:"read_config_from"`
	Disabled    []string        `json:"disabled_tools"`
	Permissions permissions
}

func devin() {
	printing, promptFile := pflag.Bool("print", false, ""), pflag.String("prompt-file", "", "")
	config, export := pflag.String("config", inHome(".config/devin/config.json"), ""), pflag.String("export", "", "")
	mode, trust := pflag.String("permission-mode", "auto", ""), pflag.String("respect-workspace-trust", "true", "")
	model, id, latest := pflag.String("model", "", ""), pflag.String("resume", "", ""), pflag.Bool("continue", false, "")
	command := parse("acp")
	oneOf("permission-mode", *mode, "auto", "accept-edits", "smart", "dangerous")

	settings := load[devinSettings](*config)
	data := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), inHome(".local/share")), "devin")
	var login struct {
		Key string `toml:"windsurf_api_key"`
	}
	text, _ := os.ReadFile(filepath.Join(data, "credentials.toml"))
	must(0, toml.Unmarshal(text, &login))
	names := map[string]string{"read": "read", "write": "write", "shell": "exec"}
	a := &agent{key: login.Key, model: *model, sessions: filepath.Join(data, "cli"), servers: servers(".devin/mcp_config.json")}
	a.has = func(tool string) bool { return !slices.Contains(settings.Disabled, names[tool]) }
	switch {
	case command == "acp":
		a.key = cmp.Or(os.Getenv("WINDSURF_API_KEY"), a.key)
		serveACP(a)
		return
	case !*printing || *trust != "false":
		die(1, "Error: Refusing to run in an untrusted workspace")
	case a.key == "":
		die(1, "Not logged in. Please run `auth login` first.")
	case !a.resume(*id, *latest):
		die(1, "Error: No session found matching %q", *id)
	}

	prompt := string(must(os.ReadFile(*promptFile)))
	steps := []object{{"source": "user", "message": prompt}}
	a.permits = func(c call) bool {
		return *mode == "dangerous" || c.tool == "read" || (c.tool == "write" && *mode == "accept-edits") ||
			slices.Contains(settings.Permissions.Allow, "mcp__"+c.server+"__*")
	}
	a.said = func(text string) {
		fmt.Print(text)
		steps = append(steps, object{"source": "agent", "message": text})
	}
	a.called = func(c call, ran bool) {
		used := object{"function_name": cmp.Or(names[c.tool], "mcp_call_tool"), "arguments": object{"server_name": c.server, "tool_name": c.tool}}
		result := object{"content": map[bool]string{true: "Done.", false: "Tool execution was rejected: User rejected this tool call"}[ran]}
		steps = append(steps, object{"source": "agent", "tool_calls": []object{used}, "observation": object{"results": []object{result}}})
	}
	used := must(a.run(prompt))
	save(*export, render(object{
		"schema_version": "ATIF-v1.7", "session_id": a.session, "steps": steps,
		"final_metrics": object{"total_prompt_tokens": used.InputTokens, "total_completion_tokens": used.OutputTokens},
	}))
}
