package evidence

import (
	"context"
	"strconv"
	"strings"
)

// Landed is a commit on a branch's own line: a merge, a squash or a direct commit.
type Landed struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
}

// LastLanded returns up to count of the commits that lead from tip along first parents, newest first.
func (r *Repo) LastLanded(ctx context.Context, tip string, count int) ([]Landed, error) {
	b, err := r.loadBranches(ctx)
	if err == nil {
		err = checkRevision(tip)
	}
	if err != nil {
		return nil, err
	}
	ref, err := r.resolve(ctx, b, tip, HeadNotFound)
	if err != nil {
		return nil, err
	}
	out, err := r.git.output(ctx, "", "rev-list", "--first-parent", "--max-count="+strconv.Itoa(count), "--encoding=UTF-8", "--format=%H %s", ref.Commit, "--")
	var landed []Landed
	for _, line := range records(out, "\n") {
		if commit, subject, _ := strings.Cut(line, " "); commit != "commit" { // rev-list's own heading
			landed = append(landed, Landed{commit, subject})
		}
	}
	return landed, err
}

// HooksDir returns the folder in which git looks for hooks. It may not exist.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	out, err := r.git.output(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	return strings.TrimSuffix(out, "\n"), err
}
