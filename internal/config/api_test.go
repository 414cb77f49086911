package config_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

func TestBadAPISettings(t *testing.T) {
	for settings, want := range map[string]string{
		`api = "opneai"`:                            `"openai"`,
		`key_env = "KEY"`:                           "no api",
		"api = \"openai\"\ncommand = [\"x\"]":       "for programs",
		"api = \"openai\"\nkey_env = \"sk-secret\"": "not a variable's name",
		"api = \"openai\"\npart_bytes = 4096":       "from 20000",
		"api = \"openai\"\nmax_output_tokens = -1":  "above zero",
	} {
		_, err := config.Parse([]byte("[providers.local]\n" + settings))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%s: want %q, got %v", settings, want, err)
		}
	}
}
