package config

import (
	"strings"
	"testing"
)

func TestServerSettingsThatAreRefused(t *testing.T) {
	const app = "[[workspaces.repos]]\nalias = 'app'\npath = '/src/app'\n"
	for text, want := range map[string]string{
		"persistence.backend = 'sqllite'":                `did you mean "sqlite"`,
		"persistence.backend = ' Postgres'":              "no dsn",
		"persistence.dsn = 'postgres://db/gate'":         `set backend = "postgres"`,
		"persistence.backend = 'memory'":                 "acknowledge_ephemeral",
		"persistence.retention_days = 0":                 "from 1 to",
		"remote.listen = '8765'":                         "an address and a port",
		"remote.listen = ':8765'":                        "open to other machines",
		"remote.issuer = 'http://login.example.com'":     "give an https address",
		"remote.jwks_url = 'keys.json'":                  "give an https address",
		"remote.tls_key = 'key.pem'":                     "set both",
		"remote.admin_scope = 'gtwy-gate'":               "two different words",
		"remote.requests_per_minute = 0":                 "above zero",
		"workspaces.default = 'app'":                     "no workspace has that alias",
		app + strings.Replace(app, "app", "APP", 1):      "twice",
		strings.Replace(app, "/src/app", "src/app", 1):   "whole path",
		strings.Replace(app, "'app'", "'../the app'", 1): "not an alias",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
