package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const homeVariable = "GTWY_GATE_HOME"

// File returns the path of the user's config.toml.
func File() (string, error) {
	dir, err := ownFolder(os.UserConfigDir)
	return filepath.Join(dir, "config.toml"), err
}

// StateDir returns the folder for what the gate keeps between runs. It may not exist yet.
func StateDir() (string, error) {
	return ownFolder(userStateDir)
}

// CLIDir returns the folder under which `gtwy-gate install` gives each CLI one of its own.
func CLIDir() (string, error) {
	dir, err := StateDir()
	return filepath.Join(dir, "clis"), err
}

func ownFolder(platformFolder func() (string, error)) (string, error) {
	if home := strings.TrimSpace(os.Getenv(homeVariable)); home != "" {
		return filepath.Abs(expandHome(home))
	}
	dir, err := platformFolder()
	if err != nil {
		return "", fmt.Errorf("no folder for settings and state: %w\nhint: set %s", err, homeVariable)
	}
	return filepath.Join(dir, "gtwy-gate"), nil
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir()
	case "darwin":
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// expandHome does for a leading ~/ what a shell would.
func expandHome(path string) string {
	rest, found := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !found || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
