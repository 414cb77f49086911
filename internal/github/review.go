package github

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	api "github.com/google/go-github/v62/github"
)

// Anchor is a range of lines in a pull request's diff.
type Anchor struct {
	Path        string
	Removed     bool // the lines count in the old file
	First, Last int
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// Within reports whether a lies inside one hunk of a diff with three lines of
// context. GitHub refuses a whole review for one anchor that does not.
func (a Anchor) Within(hunks string) bool {
	side := 3
	if a.Removed {
		side = 1
	}
	return slices.ContainsFunc(hunkHeader.FindAllStringSubmatch(hunks, -1), func(header []string) bool {
		start, _ := strconv.Atoi(header[side])
		count, err := strconv.Atoi(header[side+1])
		if err != nil {
			count = 1
		}
		return 0 < a.First && start <= a.First && a.First <= a.Last && a.Last < start+count
	})
}

// Remark is a comment to be placed on the diff.
type Remark struct {
	Anchor
	Body string
}

func (r Remark) wire() *api.DraftReviewComment {
	side := "RIGHT"
	if r.Removed {
		side = "LEFT"
	}
	comment := &api.DraftReviewComment{Path: &r.Path, Body: &r.Body, Line: &r.Last, Side: &side}
	if r.First < r.Last {
		comment.StartLine, comment.StartSide = &r.First, &side
	}
	return comment
}

// PostReview places at least one remark on a commit's diff, once even if GitHub's answer is lost.
// The review only comments: one that requested changes would block until someone dismissed it.
func (c *Client) PostReview(ctx context.Context, number int, commit, body string, remarks []Remark) error {
	review := &api.PullRequestReviewRequest{CommitID: &commit, Event: new("COMMENT"), Body: &body, Comments: convert(remarks, Remark.wire)}
	r := request{purpose: "post the review", needs: needsPullRequests, effect: createsContent}
	r.landed = func() (bool, error) {
		all, err := c.InlineComments(ctx, number)
		return slices.ContainsFunc(all, hasBody(remarks[0].Body)), err
	}
	_, _, err := requestJSON[ignoredJSON](ctx, c, r, http.MethodPost, c.repositoryPath("pulls", strconv.Itoa(number), "reviews"), review)
	return err
}

// InlineComments returns the comments on a pull request's diff, oldest first.
func (c *Client) InlineComments(ctx context.Context, number int) ([]Comment, error) {
	r := request{purpose: "read the review comments", needs: needsPullRequests}
	return c.listComments(ctx, r, c.repositoryPath("pulls", strconv.Itoa(number), "comments"))
}
