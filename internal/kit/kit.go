// Package kit is the Personal Agent Config Kit: a user's own instructions, kept in
// a git repository and put before every request, with the project's and the request's.
package kit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// Providers are the only ones that run in Kit mode.
var Providers = []string{"claude", "codex", "mistral"}

// ErrNoReviews answers a review or validation in Kit mode, where a roster could only be run in part.
var ErrNoReviews = errors.New(string(gate.DecisionBlocked) + ": cross-provider review is off in Kit mode, and no smaller roster stands in for it\n" +
	"hint: report the review as blocked; the user can run gtwy-gate run, or set personal_config.enabled = false")

// ErrRemote keeps a user's own instructions from other people.
var ErrRemote = errors.New("the Kit is one user's own, and serves no remote callers\nhint: use a server without personal_config")

// Request is what the Kit's rules need to know of one.
type Request struct {
	Provider   string
	Remote     bool
	WorkingDir bool // the caller gave a path
	Workspace  bool // it names a registered workspace, or there is a default one
}

// Admit applies the Kit's rules. Call it before [Compile].
func Admit(persistence config.Persistence, request Request) error {
	if err := Serves(request.Provider); err != nil {
		return err
	}
	const useWorkspace = "name a registered workspace, or configure a default one"
	switch {
	case request.Remote:
		return ErrRemote
	case persistence.Backend != config.SQLite && persistence.Backend != config.Postgres:
		return fmt.Errorf("the Kit needs durable jobs, and persistence.backend is %s\nhint: use sqlite or postgres", persistence.Backend)
	case request.WorkingDir && request.Provider != "codex":
		return fmt.Errorf("a Kit request to %s takes no workingDir\nhint: %s; explain_effective_config can inspect a path", request.Provider, useWorkspace)
	case !request.WorkingDir && !request.Workspace:
		return errors.New("a Kit request needs a folder, and never takes the server's own\nhint: " + useWorkspace)
	}
	return nil
}

// Serves refuses a provider that is not one of [Providers].
func Serves(provider string) error {
	if slices.Contains(Providers, provider) {
		return nil
	}
	return fmt.Errorf("%s does not run in Kit mode\nhint: use one of %s", provider, strings.Join(Providers, ", "))
}
