package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	api "github.com/google/go-github/v62/github"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// State is the color of a commit status. Only Success lets a pull request merge.
type State string

// The states.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
	Errored State = "error"
)

// Status is a commit status. Once posted it can be superseded, but never changed or deleted.
type Status struct {
	Context     string
	State       State
	Description string
	URL         string
	Creator     string // set by GitHub
}

const maxDescription = 140

// PostStatus sets a status on a commit, and returns the login that the token acts as.
func (c *Client) PostStatus(ctx context.Context, commit string, s Status) (self string, err error) {
	// GitHub refuses a description with a character of four bytes.
	description := strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return '\uFFFD'
		}
		return r
	}, plain.Line(s.Description))
	status := &api.RepoStatus{
		Context:     &s.Context,
		State:       new(string(s.State)),
		Description: new(plain.Shorten(description, maxDescription)),
		TargetURL:   &s.URL,
	}
	r := request{purpose: "post the status", needs: "statuses: write", effect: writes}
	posted, _, err := requestJSON[statusJSON](ctx, c, r, http.MethodPost, c.repositoryPath("statuses", commit), status)
	return posted.Creator.Login, err
}

// Statuses returns every status of one name that a commit has had, newest first.
func (c *Client) Statuses(ctx context.Context, commit, name string) ([]Status, error) {
	r := request{purpose: "read the commit's statuses", needs: "statuses: write"}
	pages, err := listPages[[]statusJSON](ctx, c, r, c.repositoryPath("commits", commit, "statuses"), nil)
	all := slices.DeleteFunc(slices.Concat(pages...), func(s statusJSON) bool { return !strings.EqualFold(s.Context, name) })
	return convert(all, func(s statusJSON) Status {
		return Status{s.Context, s.State, s.Description, s.TargetURL, s.Creator.Login}
	}), err
}
