package github

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
)

// MaxComment is the size of the largest comment, in bytes.
const MaxComment = 65536

const needsPullRequests = "pull-requests: write"

// Comment is a comment in a pull request's conversation, or on its diff.
type Comment struct {
	ID      int64
	NodeID  string
	Author  string
	Bot     bool
	Body    string
	Created time.Time
	ReplyTo int64 // on the diff: the first comment of the thread that it answers
}

func (c commentJSON) toComment() Comment {
	return Comment{ID: c.ID, NodeID: c.NodeID, Author: c.User.Login, Bot: c.User.Type == "Bot", Body: c.Body, Created: c.CreatedAt, ReplyTo: c.InReplyTo}
}

func (c *Client) listComments(ctx context.Context, r request, path string) ([]Comment, error) {
	pages, err := listPages[[]commentJSON](ctx, c, r, path, nil)
	return convert(slices.Concat(pages...), commentJSON.toComment), err
}

func (c *Client) commentPath(id int64) string {
	return c.repositoryPath("issues", "comments", strconv.FormatInt(id, 10))
}

// Comments returns a pull request's conversation, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	r := request{purpose: "read the comments", needs: needsPullRequests}
	return c.listComments(ctx, r, c.repositoryPath("issues", strconv.Itoa(number), "comments"))
}

// Comment reads one comment of a conversation.
func (c *Client) Comment(ctx context.Context, id int64) (Comment, error) {
	r := request{purpose: "read a comment", needs: needsPullRequests}
	found, _, err := requestJSON[commentJSON](ctx, c, r, http.MethodGet, c.commentPath(id), nil)
	return found.toComment(), err
}

// PostComment adds a comment to the conversation, once even if GitHub's answer is lost.
func (c *Client) PostComment(ctx context.Context, number int, body string) (Comment, error) {
	var applied Comment // by an attempt whose response was lost
	r := request{purpose: "post a comment", needs: needsPullRequests, effect: createsContent}
	r.landed = func() (bool, error) {
		all, err := c.Comments(ctx, number)
		i := slices.IndexFunc(all, hasBody(body))
		if i >= 0 {
			applied = all[i]
		}
		return i >= 0, err
	}
	path := c.repositoryPath("issues", strconv.Itoa(number), "comments")
	created, _, err := requestJSON[commentJSON](ctx, c, r, http.MethodPost, path, api.IssueComment{Body: &body})
	return cmp.Or(applied, created.toComment()), err
}

// EditComment replaces the text of a comment in the conversation.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	r := request{purpose: "edit a comment", needs: needsPullRequests, effect: writes}
	_, _, err := requestJSON[ignoredJSON](ctx, c, r, http.MethodPatch, c.commentPath(id), api.IssueComment{Body: &body})
	return err
}

// DeleteComment removes a comment from the conversation, if it is still there.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	r := request{purpose: "delete a comment", needs: needsPullRequests, effect: writes}
	_, _, err := requestJSON[ignoredJSON](ctx, c, r, http.MethodDelete, c.commentPath(id), nil)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func hasBody(body string) func(Comment) bool {
	return func(c Comment) bool { return strings.TrimSpace(c.Body) == strings.TrimSpace(body) }
}
