package evidence

import (
	"context"
	"slices"
	"strings"
)

// WorkState summarizes a work tree.
type WorkState struct {
	Branch string // empty on a detached HEAD
	Dirty  bool
}

// ReadWorkState runs no program that git's configuration names. So it does not look at uncommitted
// work in submodules, and a file that needs a clean filter counts as changed once its timestamp has.
func (r *Repo) ReadWorkState(ctx context.Context) (WorkState, error) {
	keys, err := r.git.output(ctx, "", "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !saidNo(err) {
		return WorkState{}, err
	}
	var overrides []string
	for _, key := range records(keys, "\x00") {
		overrides = append(overrides, "--config-env="+key+"=GTWY_GATE_EMPTY") // -c cannot set a key that contains "="
	}
	args := slices.Concat(overrides, []string{"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"})
	status := r.git.withEnv("GTWY_GATE_EMPTY=").prepare(ctx, args...)
	status.name = "status"
	changes, err := status.output(ctx, "")
	if err != nil {
		return WorkState{}, err
	}
	branch, err := r.git.output(ctx, "", "branch", "--show-current")
	return WorkState{Branch: strings.TrimSpace(branch), Dirty: changes != ""}, err
}
