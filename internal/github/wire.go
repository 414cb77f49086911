package github

import (
	"context"
	"net/url"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
)

// Events and responses are decoded into types that declare only the fields in use. go-github's
// types declare every field, and fail the whole document when GitHub changes the type of one.

type userJSON struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type repositoryJSON struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

type refJSON struct {
	Ref  string         `json:"ref"`
	SHA  string         `json:"sha"`
	Repo repositoryJSON `json:"repo"`
}

type pullJSON struct {
	Number int      `json:"number"`
	State  string   `json:"state"`
	Draft  bool     `json:"draft"`
	Title  string   `json:"title"`
	Body   string   `json:"body"`
	User   userJSON `json:"user"`
	Head   refJSON  `json:"head"`
	Base   refJSON  `json:"base"`
}

// commentJSON is an issue comment or a review comment.
type commentJSON struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	User      userJSON  `json:"user"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	InReplyTo int64     `json:"in_reply_to_id"`
}

type statusJSON struct {
	Context     string   `json:"context"`
	State       State    `json:"state"`
	Description string   `json:"description"`
	TargetURL   string   `json:"target_url"`
	Creator     userJSON `json:"creator"`
}

// ignoredJSON is a response body of which no field is used.
type ignoredJSON struct{}

// repositoryPath returns the API path of a resource in the repository, with each of segments escaped.
func (c *Client) repositoryPath(segments ...string) string {
	escaped := []string{"repos", c.config.Repository}
	for _, segment := range segments {
		escaped = append(escaped, url.PathEscape(segment))
	}
	return strings.Join(escaped, "/")
}

// requestJSON sends body, which may be nil, with the retries of [Client.do].
// It returns the decoded response and the number of the next page, or 0 if there is none.
func requestJSON[Response any](ctx context.Context, c *Client, r request, method, path string, body any) (decoded Response, nextPage int, err error) {
	err = c.do(ctx, r, func(rest *api.Client) error {
		httpRequest, err := rest.NewRequest(method, path, body)
		if err != nil {
			return err
		}
		var value Response // a failed attempt must leave nothing in decoded
		response, err := rest.Do(ctx, httpRequest, &value)
		if err == nil {
			decoded, nextPage = value, response.NextPage
		}
		return err
	})
	return decoded, nextPage, err
}
