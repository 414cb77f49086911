package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// The bounds of part_bytes. Below the lower one, the instructions leave no room for the change.
const minPartBytes, maxPartBytes = 20_000, 4_000_000

// APISettings are the keys of a provider that is a model behind an HTTP API.
type APISettings struct {
	API             string `toml:"api"`               // openai or anthropic
	KeyEnv          string `toml:"key_env"`           // the variable that holds its key
	AllowAPIUpload  bool   `toml:"allow_api_upload"`  // consent, once and for all, to send it changes
	PartBytes       int    `toml:"part_bytes"`        // of the largest prompt
	MaxOutputTokens int    `toml:"max_output_tokens"` // of one answer
	NeverCuts       bool   `toml:"never_cuts"`        // the server refuses a prompt that is too long
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (p *Provider) tidyAPI() (err error) {
	if p.APISettings == (APISettings{}) {
		return nil
	}
	if p.API = strings.ToLower(strings.TrimSpace(p.API)); p.API == "" {
		return errors.New("it has settings of an API, and no api\nhint: add api = \"openai\" or api = \"anthropic\"")
	}
	if p.API, err = spelling.Choose("api", p.API, "openai", "anthropic"); err != nil {
		return tomlfile.At(err, "api")
	}
	p.KeyEnv = strings.TrimSpace(p.KeyEnv)
	switch {
	case p.Command != nil || p.Path != "" || len(p.Env)+len(p.Read)+len(p.Write) > 0:
		return errors.New("command, path, env, read and write are for programs, and this is an API\nhint: remove them; its key is named by key_env")
	case p.KeyEnv != "" && !variableName.MatchString(p.KeyEnv):
		// The value stays out of the message, since it may be the key itself.
		return tomlfile.At(errors.New("key_env is not a variable's name\nhint: write key_env = \"MY_KEY\", and set its value where the gate runs"), "key_env")
	case p.PartBytes != 0 && (p.PartBytes < minPartBytes || p.PartBytes > maxPartBytes):
		return tomlfile.At(fmt.Errorf("part_bytes is %d\nhint: give a number from %d to %d; twice the context window in tokens is a good start", p.PartBytes, minPartBytes, maxPartBytes), "part_bytes")
	case p.MaxOutputTokens < 0:
		return tomlfile.At(fmt.Errorf("max_output_tokens is %d\nhint: give a number above zero, or leave it out", p.MaxOutputTokens), "max_output_tokens")
	}
	return nil
}
