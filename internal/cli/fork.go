package cli

import (
	"os"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
)

// inForkWorkflow reports whether this is a step of a GitHub workflow that a fork may have set off.
func inForkWorkflow() bool {
	name := os.Getenv("GITHUB_EVENT_NAME")
	if slices.Contains([]string{"", "push", "schedule", "workflow_dispatch", "release"}, name) {
		return false
	}
	payload, _ := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH")) // without it, nothing rules a fork out
	event, err := github.ParseEvent(name, payload)
	return err != nil || event.Pull == nil || event.Pull.Fork
}
