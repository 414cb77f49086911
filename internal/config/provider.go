package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Provider is one [providers.NAME] table. It defines a reviewer by its
// command or its API, or adjusts the built-in CLI of that name.
type Provider struct {
	Command []string `toml:"command"`
	Path    string   `toml:"path"`     // of a built-in CLI's executable
	BaseURL string   `toml:"base_url"` // of an API, or of a gateway in front of a built-in CLI's vendor
	Env     []string `toml:"env"`      // names of variables to pass on
	Read    []string `toml:"read"`     // paths to open in its confinement
	Write   []string `toml:"write"`
	gate.Tuning
	APISettings
}

func (c *Config) tidyProviders() error {
	tidied := make(map[string]Provider, len(c.Providers))
	for _, key := range slices.Sorted(maps.Keys(c.Providers)) {
		provider := c.Providers[key]
		name, err := gate.ParseReviewer(key)
		if err == nil {
			err = provider.tidy()
		}
		if err != nil {
			return tomlfile.At(fmt.Errorf("providers.%s: %w", key, err), "providers", key)
		}
		tidied[name] = provider
	}
	c.Providers = tidied
	return nil
}

func (p *Provider) tidy() (err error) {
	if p.Tuning, err = p.Tidy(); err != nil {
		return err
	}
	return errors.Join(p.tidyCommand(), p.tidyPath(), p.tidyBaseURL(), p.tidyEnv(), p.tidyAPI(), tidyPaths("read", p.Read), tidyPaths("write", p.Write))
}

func (p *Provider) tidyCommand() error {
	if p.Command == nil {
		return nil
	}
	if len(p.Command) == 0 || strings.TrimSpace(p.Command[0]) == "" {
		return tomlfile.At(errors.New("command names no program\nhint: write command = [\"my-reviewer\", \"--flag\"]"), "command")
	}
	if p.Path != "" || p.BaseURL != "" {
		return errors.New("path and base_url are for built-in CLIs, and this has a command\nhint: remove them, or remove the command")
	}
	p.Command[0] = strings.TrimSpace(p.Command[0])
	for i, word := range p.Command {
		p.Command[i] = expandHome(word)
	}
	if program := p.Command[0]; filepath.Base(program) != program {
		return checkAbsolute("command", program)
	}
	return nil
}

func (p *Provider) tidyPath() error {
	if p.Path = expandHome(strings.TrimSpace(p.Path)); p.Path == "" {
		return nil
	}
	return checkAbsolute("path", p.Path)
}

func (p *Provider) tidyBaseURL() error {
	if p.BaseURL = strings.TrimRight(strings.TrimSpace(p.BaseURL), "/"); p.BaseURL == "" {
		return nil
	}
	// The value stays out of the message, since it may hold a password.
	address, err := url.Parse(p.BaseURL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return tomlfile.At(errors.New("base_url is not a web address\nhint: write it as \"https://llm.example.com/v1\""), "base_url")
	}
	return nil
}

func (p *Provider) tidyEnv() error {
	for i, entry := range p.Env {
		name, _, hasValue := strings.Cut(strings.TrimSpace(entry), "=")
		if hasValue || name == "" || strings.ContainsAny(name, " ,$\x00") {
			return tomlfile.At(fmt.Errorf("env: the entry for %q is not just a variable's name\nhint: write env = [\"MY_KEY\"], and set its value where the gate runs", name), "env", entry)
		}
		p.Env[i] = name
	}
	return nil
}

func tidyPaths(key string, paths []string) error {
	for i := range paths {
		paths[i] = expandHome(strings.TrimSpace(paths[i]))
		if err := checkAbsolute(key, paths[i]); err != nil {
			return err
		}
	}
	return nil
}

// A relative path would be looked up in the checkout, and so let a change pick its own reviewer.
func checkAbsolute(key, path string) error {
	if !filepath.IsAbs(path) {
		return tomlfile.At(fmt.Errorf("%s: %q is a relative path\nhint: give the whole path; it may start with ~/", key, path), key, path)
	}
	return nil
}
