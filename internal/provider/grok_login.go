package provider

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
)

var grokKeys = []string{"XAI_API_KEY"}

func userGrokHome() string { return userFolder("GROK_HOME", ".grok") }

func grokLoginFile() string {
	return cmp.Or(os.Getenv("GROK_AUTH_PATH"), filepath.Join(userGrokHome(), "auth.json"))
}

func grokLoggedIn(context.Context, program) bool {
	return anySet(grokKeys...) || isFile(grokLoginFile())
}

// signInGrok gives grok its home, its key or stored login, and the way to its model.
func signInGrok(a *attempt) {
	// Without a bound on retries it never gives up, and with a turn summary it sends everything twice.
	a.env("GROK_DISABLE_AUTOUPDATER=1", "GROK_TELEMETRY_ENABLED=0", "GROK_TURN_SUMMARY=0", "GROK_MAX_RETRIES=2")
	a.inherit(grokKeys...)
	a.inherit("GROK_MAX_RETRIES", "GROK_TURN_TRANSIENT_RETRY", "GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL", "GROK_CLI_CHAT_PROXY_BASE_URL",
		"GROK_OIDC_ISSUER", "GROK_OIDC_CLIENT_ID", "GROK_EXTRA_CA_BUNDLE")
	for _, name := range []string{"GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL", "GROK_CLI_CHAT_PROXY_BASE_URL"} {
		a.set(name, a.settings.BaseURL)
	}
	if !a.cmd.Ambient {
		a.set("GROK_HOME", a.home(".grok"))
	}
	// The real file, beside which grok's own lock has one process renew the login for all.
	if file := grokLoginFile(); isFile(file) {
		a.set("GROK_AUTH_PATH", file)
		a.allowRenewal(file)
	}
}
