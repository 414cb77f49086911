package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

func checkGit(ctx context.Context) Check {
	const fix = "install git 2.31 or later and put it on PATH"
	printed, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return Check{Failed, "git", err.Error(), fix}
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(printed)), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, []int{2, 31}) < 0 {
		return Check{Failed, "git", version + " is too old", fix}
	}
	return Check{Passed, "git", version, ""}
}

// checkConfiguration returns the defaults for a broken file, so that the other checks can go on.
func checkConfiguration() (config.Config, Check) {
	const subject = "configuration"
	settings, err := config.Load()
	if err != nil {
		return config.Default(), problem(Failed, subject, err)
	}
	path, _ := config.File() // Load has found it
	if _, err := os.Stat(path); err != nil {
		return settings, Check{Passed, subject, "the defaults; there is no " + path, ""}
	}
	return settings, Check{Passed, subject, path, ""}
}

func checkStorage(ctx context.Context, settings config.Config) Check {
	const subject = "storage"
	kept, err := store.OpenUser(ctx, settings)
	if errors.Is(err, store.ErrDisabled) {
		return Check{Unused, subject, "none, so every round is a first one", ""}
	}
	if err != nil {
		return problem(Failed, subject, err)
	}
	defer kept.Close()
	if err := kept.CheckIntegrity(ctx); err != nil {
		return problem(Failed, subject, err)
	}
	return Check{Passed, subject, string(settings.Persistence.Backend), ""}
}

func checkConfinement() Check {
	const subject = "confinement"
	version, err := process.Landlock()
	if err != nil {
		return Check{Warning, subject, "no Landlock: " + err.Error() + ", so only a CLI's own settings keep it from your files",
			"run on Linux 5.19 or later with Landlock enabled, or test each reviewer with: gtwy-gate doctor --live"}
	}
	return Check{Passed, subject, fmt.Sprintf("Landlock version %d keeps reviewers out of your files", version), ""}
}
