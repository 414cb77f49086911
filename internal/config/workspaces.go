package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Workspaces is the [workspaces] table: folders that MCP callers name by an alias.
type Workspaces struct {
	Default string   `toml:"default"` // for a call that names no folder
	Repos   []Folder `toml:"repos"`
	Roots   []Folder `toml:"allowed_roots"` // under which a remote administrator may add workspaces
}

// Folder is a path with an alias.
type Folder struct {
	Alias string `toml:"alias"`
	Path  string `toml:"path"`
}

var aliasPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// ParseAlias reads an alias in any letter case. An alias is also safe as the name of a folder.
func ParseAlias(text string) (string, error) {
	alias := strings.ToLower(strings.TrimSpace(text))
	if !aliasPattern.MatchString(alias) {
		return "", fmt.Errorf("%.80q is not an alias\nhint: use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit", text)
	}
	return alias, nil
}

func (w *Workspaces) tidy() (err error) {
	if err := tidyFolders("repos", w.Repos); err != nil {
		return err
	}
	if err := tidyFolders("allowed_roots", w.Roots); err != nil || w.Default == "" {
		return err
	}
	w.Default = strings.ToLower(strings.TrimSpace(w.Default))
	for _, repo := range w.Repos {
		if repo.Alias == w.Default {
			return nil
		}
	}
	return tomlfile.At(fmt.Errorf("workspaces.default is %q, and no workspace has that alias\nhint: add it as [[workspaces.repos]], with alias and path", w.Default), "default")
}

func tidyFolders(key string, folders []Folder) error {
	table := "workspaces." + key
	seen := map[string]bool{}
	for i, folder := range folders {
		alias, err := ParseAlias(folder.Alias)
		path := expandHome(strings.TrimSpace(folder.Path))
		switch {
		case err != nil:
			return tomlfile.At(fmt.Errorf("%s: %w", table, err), key, strconv.Itoa(i+1))
		case seen[alias]:
			return tomlfile.At(fmt.Errorf("%s has the alias %q twice\nhint: rename one", table, alias), key, strconv.Itoa(i+1))
		case !filepath.IsAbs(path):
			return tomlfile.At(fmt.Errorf("%s: the path of %q is %q\nhint: give the whole path", table, alias, folder.Path), key, strconv.Itoa(i+1))
		}
		seen[alias], folders[i] = true, Folder{Alias: alias, Path: filepath.Clean(path)}
	}
	return nil
}
