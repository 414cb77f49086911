package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

// Pull is a pull request at one moment.
type Pull struct {
	Number            int
	Head              string // a commit
	Base              string // a branch
	DefaultBranch     string
	Author            string
	Title, Body       string
	Open, Draft, Fork bool
}

// Pull reads a pull request as it is now.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	r := request{purpose: fmt.Sprintf("read pull request #%d", number), needs: "pull-requests: read"}
	found, _, err := requestJSON[pullJSON](ctx, c, r, http.MethodGet, c.repositoryPath("pulls", strconv.Itoa(number)), nil)
	if err != nil {
		return Pull{}, err
	}
	return pullFrom(found)
}

func pullFrom(p pullJSON) (Pull, error) {
	pull := Pull{
		Number:        p.Number,
		Head:          p.Head.SHA,
		Base:          p.Base.Ref,
		DefaultBranch: p.Base.Repo.DefaultBranch,
		Author:        p.User.Login,
		Title:         p.Title,
		Body:          p.Body,
		Open:          p.State == "open",
		Draft:         p.Draft,
		Fork:          p.Head.Repo.FullName != p.Base.Repo.FullName,
	}
	if pull.Number <= 0 || !objectID.MatchString(pull.Head) || pull.Base == "" || pull.DefaultBranch == "" {
		return Pull{}, errors.New("GitHub described a pull request without its number, head commit, base or default branch\nhint: re-run the job")
	}
	return pull, nil
}

// Permission is what someone may do in the repository.
type Permission string

// CanWrite includes maintainers and admins, and leaves out triagers.
func (p Permission) CanWrite() bool { return p == "write" || p.IsAdmin() }

// IsAdmin reports the highest permission.
func (p Permission) IsAdmin() bool { return p == "admin" }

// Permission reads what a user may do. Someone unknown, such as a bot, may do nothing.
func (c *Client) Permission(ctx context.Context, login string) (Permission, error) {
	type levelJSON struct {
		Permission Permission `json:"permission"`
	}
	r := request{purpose: "read the permission of " + login, needs: "contents: read"}
	level, _, err := requestJSON[levelJSON](ctx, c, r, http.MethodGet, c.repositoryPath("collaborators", login, "permission"), nil)
	if errors.Is(err, ErrNotFound) {
		return "none", nil
	}
	return level.Permission, err
}
