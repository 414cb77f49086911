package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func agy() {
	name := pflag.String("agent", "", "")
	pflag.Bool("dangerously-skip-permissions", false, "")
	pflag.StringArray("add-dir", nil, "")
	command := parse("acp", "models")

	settings := load[struct {
		ModelProvider string
		Permissions   permissions
	}](inHome(".gemini/antigravity-cli/settings.json"))
	login, _ := os.ReadFile(inHome(".gemini/antigravity-cli/antigravity-oauth-token"))
	a := &agent{key: string(login), sessions: inHome(".gemini/antigravity-cli/conversations")}
	if settings.ModelProvider == "gemini" {
		a.key = os.Getenv("GEMINI_API_KEY")
	}
	// An agent that it does not find is silently its default one.
	definition, _ := os.ReadFile(".agents/agents/" + *name + ".md")
	toolless := strings.Contains(string(definition), "\ntools: []\n") && strings.Contains(string(definition), "\nexcludeDefaultComponents: true\n")
	rules := map[string]string{"read": "read_file(*)", "write": "write_file(*)", "shell": "command(*)"}
	a.has = func(tool string) bool { return !toolless && !slices.Contains(settings.Permissions.Deny, rules[tool]) }

	switch {
	case command == "acp":
		serveACP(a)
	case command == "":
		die(1, "bubbletea: could not open TTY")
	case a.key == "":
		die(1, "Please sign in to view available models")
	}
}
