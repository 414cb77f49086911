package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	claudeKeys    = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}
	claudeSecrets = slices.Concat(claudeKeys, []string{"ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"})

	// claudeVariables are how the names start of the variables that lead claude to its model.
	claudeVariables = []string{
		"ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_",
		"CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "API_TIMEOUT_MS",
	}
)

// signInClaude gives claude its key or its stored login, and the way to its model.
func signInClaude(a *attempt) {
	folder := userFolder("CLAUDE_CONFIG_DIR", ".claude")
	user := claudeEnvironment(folder)
	pass := func(prefixes ...string) {
		for _, name := range slices.Sorted(maps.Keys(user)) {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				a.set(name, user[name])
			}
		}
	}
	a.env("CLAUDE_CODE_MAX_RETRIES=3", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	pass(claudeVariables...)
	a.set("ANTHROPIC_BASE_URL", a.settings.BaseURL)
	switch {
	case a.cmd.Ambient:
	case isOn(user["CLAUDE_CODE_USE_BEDROCK"]):
		pass("AWS_")
		// Single sign-on keeps its tokens in this folder, and renews them there.
		if aws := userFolder("", ".aws"); os.Symlink(aws, a.home(".aws")) == nil {
			a.cmd.Read, a.cmd.Write = append(a.cmd.Read, aws), append(a.cmd.Write, filepath.Join(aws, "sso"))
		}
	case isOn(user["CLAUDE_CODE_USE_VERTEX"]):
		pass("CLOUD_ML_REGION", "VERTEX_REGION_", "GOOGLE_APPLICATION_CREDENTIALS")
		signInGoogleCloud(a)
	case isOn(user["CLAUDE_CODE_USE_FOUNDRY"]):
		pass("AZURE_")
	case !slices.ContainsFunc(claudeKeys, func(name string) bool { return user[name] != "" }):
		// The real home, where claude's own lock has one process renew the login for all, and where macOS finds the keychain.
		home, _ := os.UserHomeDir()
		a.env("HOME="+home, "USERPROFILE="+home)
		a.inherit("CLAUDE_CONFIG_DIR")
		a.allowRenewal(filepath.Join(folder, ".credentials.json"))
		a.cmd.Write = append(a.cmd.Write, filepath.Join(home, ".claude.json"))
	}
}

// claudeEnvironment lays the env table of the user's settings over the gate's environment, as claude would.
// A reviewer ignores those settings, and without this would send the change past the gateway that they name.
func claudeEnvironment(folder string) map[string]string {
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	for name, value := range decode[struct{ Env map[string]json.RawMessage }](readUserFile(filepath.Join(folder, "settings.json"))).Env {
		variables[name] = cmp.Or(decode[string](value), strings.Trim(string(value), `"`)) // a number or true counts as its text
	}
	return variables
}

// claudeLoggedIn asks claude only about a keychain or a cloud, since even that question has it renew a login.
func claudeLoggedIn(ctx context.Context, p program) bool {
	return anySet(claudeKeys...) || isFile(filepath.Join(userFolder("CLAUDE_CONFIG_DIR", ".claude"), ".credentials.json")) || p.succeeds(ctx, func(a *attempt) {
		a.args("auth", "status")
		signInClaude(a)
	})
}
