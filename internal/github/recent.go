package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"
)

// RecentPull is an open or closed pull request in the repository's list.
type RecentPull struct {
	Number  int
	Head    string // a commit
	Base    string // a branch
	Author  string
	Created time.Time
}

// ListRecentPulls returns the count most recently updated pull requests, newest first. count is at most 100.
func (c *Client) ListRecentPulls(ctx context.Context, count int) ([]RecentPull, error) {
	type listedPullJSON struct {
		pullJSON
		CreatedAt time.Time `json:"created_at"`
	}
	query := url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}, "per_page": {strconv.Itoa(count)}}
	r := request{purpose: "list the recent pull requests", needs: "pull-requests: read"}
	pulls, _, err := requestJSON[[]listedPullJSON](ctx, c, r, http.MethodGet, c.repositoryPath("pulls")+"?"+query.Encode(), nil)
	return convert(pulls, func(p listedPullJSON) RecentPull {
		return RecentPull{Number: p.Number, Head: p.Head.SHA, Base: p.Base.Ref, Author: p.User.Login, Created: p.CreatedAt}
	}), err
}

// ListRecentComments reads at most maxPages pages of the repository's most recently updated conversation comments, none
// updated before since. It returns them by the number of their issue or pull request, oldest first.
func (c *Client) ListRecentComments(ctx context.Context, since time.Time, maxPages int) (map[int][]Comment, error) {
	type listedCommentJSON struct {
		commentJSON
		IssueURL string `json:"issue_url"`
	}
	query := url.Values{"sort": {"updated"}, "direction": {"desc"}, "since": {since.UTC().Format(time.RFC3339)}, "per_page": {"100"}}
	r := request{purpose: "list the recent comments", needs: "pull-requests: read"}
	var all []listedCommentJSON
	for page := 1; 0 < page && page <= maxPages; {
		query.Set("page", strconv.Itoa(page))
		comments, nextPage, err := requestJSON[[]listedCommentJSON](ctx, c, r, http.MethodGet, c.repositoryPath("issues", "comments")+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		all, page = append(all, comments...), nextPage
	}
	slices.SortFunc(all, func(a, b listedCommentJSON) int { return cmp.Compare(a.ID, b.ID) })
	byNumber := map[int][]Comment{}
	for _, comment := range all {
		if number, err := strconv.Atoi(path.Base(comment.IssueURL)); err == nil {
			byNumber[number] = append(byNumber[number], comment.toComment())
		}
	}
	return byNumber, nil
}
