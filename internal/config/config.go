// Package config reads the user's own settings. Unlike a repository's policy,
// they may define programs and endpoints.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Config is the contents of config.toml. Start from [Default], not from the zero value.
type Config struct {
	Run         Run                 `toml:"run"`
	Providers   map[string]Provider `toml:"providers"`
	Persistence Persistence         `toml:"persistence"`
	MCP         MCP                 `toml:"mcp"`
	Remote      Remote              `toml:"remote"`
	Workspaces  Workspaces          `toml:"workspaces"`
	Approval    Approval            `toml:"approval"`
	Kit         Kit                 `toml:"personal_config"`
	Routing     Routing             `toml:"least_cost"`
}

// Default applies where there is no file, and to every key that a file leaves out.
func Default() Config {
	return Config{Run: defaultRun(), Persistence: defaultPersistence(), MCP: defaultMCP(), Remote: defaultRemote()}
}

// Load reads the user's [File], which need not exist.
func Load() (Config, error) {
	path, err := File()
	if err != nil {
		return Config{}, err
	}
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, fmt.Errorf("%w\nhint: make it a readable file, or set %s to another folder", err, homeVariable)
	}
	config, err := Parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads the contents of a config.toml. An unknown key or value is an error, never ignored.
func Parse(data []byte) (Config, error) {
	config := Default()
	if err := tomlfile.Decode(data, &config, config.tidy); err != nil {
		return Config{}, err
	}
	return config, nil
}

func (c *Config) tidy() error {
	return cmp.Or(
		tomlfile.At(c.Run.check(), "run"),
		tomlfile.At(c.Persistence.tidy(), "persistence"),
		tomlfile.At(c.Approval.tidy(), "approval", "grants"),
		tomlfile.At(c.Kit.tidy(), "personal_config", "baseline_path"),
		tomlfile.At(c.Routing.tidy(), "least_cost"),
		tomlfile.At(c.Remote.tidy(), "remote"),
		tomlfile.At(c.Workspaces.tidy(), "workspaces"),
		c.tidyProviders(),
	)
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, tomlfile.MaxBytes+1))
}
