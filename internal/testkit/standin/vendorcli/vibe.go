package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

func vibeHome(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("VIBE_HOME"), inHome(".vibe")), name)
}

func newVibe() *agent {
	dotEnv, _ := os.ReadFile(vibeHome(".env"))
	_, stored, _ := strings.Cut(strings.TrimSpace(string(dotEnv)), "MISTRAL_API_KEY=")
	return &agent{
		key: cmp.Or(os.Getenv("MISTRAL_API_KEY"), stored), model: os.Getenv("VIBE_ACTIVE_MODEL"),
		sessions: vibeHome("logs/session"), has: func(string) bool { return true },
	}
}

func vibeACP() {
	parse()
	serveACP(newVibe())
}

func vibe() {
	promptFile, folder := pflag.String("prompt-file", "", ""), pflag.String("output-dir", "", "")
	output, mode := pflag.String("output", "text", ""), pflag.String("agent", "accept-edits", "")
	model, enabled := pflag.String("model", "", ""), pflag.StringArray("enabled-tools", []string{"*"}, "")
	id, latest := pflag.String("resume", "", ""), pflag.Bool("continue", false, "")
	pflag.StringArray("add-dir", nil, "")
	parse()
	oneOf("output", *output, "streaming")
	oneOf("agent", *mode, "ask", "plan", "accept-edits", "smart-approve", "auto-approve")

	a := newVibe()
	a.model = cmp.Or(*model, a.model)
	export := object{"schema_version": 1, "vibe_version": "3.1.0", "config": object{"active_model": a.model}}
	end := func(status int, outcome, message string) {
		export["outcome"], export["error"] = outcome, object{"message": message}
		save(filepath.Join(*folder, "export.json"), render(export))
		os.Exit(status)
	}
	switch {
	case a.key == "":
		end(1, "config_error", "Missing MISTRAL_API_KEY environment variable for mistral provider")
	case *model != "" && (*id != "" || *latest):
		end(1, "usage_error", "--model is only for a new session")
	case !a.resume(*id, *latest):
		end(1, "usage_error", "Session not found")
	}
	configureVibe(a, *mode, *enabled)
	used, err := a.run(string(must(os.ReadFile(*promptFile))))
	export["session_id"], export["usage"] = a.session, object{"input_tokens": used.InputTokens, "output_tokens": used.OutputTokens}
	if err != nil {
		end(2, "infrastructure_failure", err.Error())
	}
	if quirk("compacts") {
		emit(object{"type": "checkpoint", "kind": "compaction"})
	}
	end(0, "finished", "")
}

func configureVibe(a *agent, mode string, enabled []string) {
	var listed []struct{ Name, Transport, URL string }
	must(0, json.Unmarshal([]byte(cmp.Or(os.Getenv("VIBE_MCP_SERVERS"), "[]")), &listed))
	a.servers = map[string]string{}
	for _, server := range listed {
		oneOf("transport", server.Transport, "http", "streamable-http")
		a.servers[server.Name] = server.URL
	}
	var settings struct {
		Tools map[string]struct {
			Permission string
			Denylist   []string
		}
	}
	text, _ := os.ReadFile(vibeHome("config.toml"))
	must(0, toml.NewDecoder(strings.NewReader(string(text))).DisallowUnknownFields().Decode(&settings))

	names := map[string]string{"read": "read_file", "write": "write_file", "shell": "bash"}
	isOn := func(name string) bool {
		return slices.ContainsFunc(enabled, func(pattern string) bool { return must(path.Match(pattern, name)) })
	}
	a.has = func(tool string) bool { return isOn(names[tool]) }
	a.permits = func(c call) bool {
		name := c.server + "_" + c.tool
		return mode == "auto-approve" || c.tool == "read" || (c.tool == "write" && mode == "accept-edits") ||
			(isOn(name) && settings.Tools[name].Permission == "always")
	}
	a.said = func(text string) {
		emit(object{"type": "message", "role": "assistant", "content": []object{{"type": "text", "text": text}}})
	}
	a.called = func(c call, ran bool) {
		detail := object{"kind": "tool", "toolName": cmp.Or(names[c.tool], "mcp_"+c.server+"."+c.tool)}
		emit(object{"type": "effect", "detail": detail, "state": object{"status": map[bool]string{true: "completed", false: "skipped"}[ran]}})
	}
}
