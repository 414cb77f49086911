// Package realcli lets tests run the real provider CLIs against a scripted
// model: only the copies that .ci/run installed, with an empty environment, a
// throwaway home, dummy keys and no network but loopback.
package realcli

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

// CLI is one provider's program, and how to point it at a scripted model.
type CLI struct {
	Name   string
	Vendor model.Vendor
	KeyEnv string // the variable that holds its API key
	URLEnv string // the one that holds its base URL
	suffix string // of its base URL
}

// The CLIs that can be installed.
var (
	Claude = CLI{Name: "claude", Vendor: model.Anthropic, KeyEnv: "ANTHROPIC_API_KEY", URLEnv: "ANTHROPIC_BASE_URL"}
	Codex  = CLI{Name: "codex", Vendor: model.OpenAI, KeyEnv: "OPENAI_API_KEY", URLEnv: "OPENAI_BASE_URL", suffix: "/v1"}
	Gemini = CLI{Name: "gemini", Vendor: model.Google, KeyEnv: "GEMINI_API_KEY", URLEnv: "GOOGLE_GEMINI_BASE_URL"}
	Grok   = CLI{Name: "grok", Vendor: model.OpenAI, KeyEnv: "XAI_API_KEY", URLEnv: "GROK_MODELS_BASE_URL", suffix: "/v1"}

	All = []CLI{Claude, Codex, Gemini, Grok}
)

// BaseURL is the CLI's base_url for a model server.
func (c CLI) BaseURL(server string) string { return server + c.suffix }

// Env returns the variables with which the gate runs the CLI against a model server.
func (c CLI) Env(server string) []string {
	return []string{c.KeyEnv + "=" + c.Vendor.Key(), c.URLEnv + "=" + c.BaseURL(server)}
}

// Path returns the CLI's program. It may only be called inside Isolated, where the program is also on PATH.
func (c CLI) Path(t *testing.T) string {
	t.Helper()
	if !inside() {
		t.Fatal("a real CLI may only be run inside realcli.Isolated")
	}
	return c.installed(t)
}

func (c CLI) installed(t *testing.T) string {
	t.Helper()
	path := filepath.Join(cache(), "gtwy-gate-ci", "home", "clis", c.Name, "node_modules", ".bin", c.Name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v\nhint: .ci/run installs it", err)
	}
	return path
}

// Tool returns the path of another program that .ci/run provides, such as podman.
func Tool(name string) string { return filepath.Join(cache(), "gtwy-gate-ci", "bin", name) }

// Variables that only the isolated test process has.
const (
	cacheEnv   = "REALCLI_CACHE"
	outsideEnv = "REALCLI_OUTSIDE" // the network namespace that it was started from
)

func cache() string {
	return cmp.Or(os.Getenv(cacheEnv), os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
}

func network() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
}

func inside() bool {
	outside := os.Getenv(outsideEnv)
	return outside != "" && network() != "" && network() != outside
}
