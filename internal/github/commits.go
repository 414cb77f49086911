package github

import (
	"context"
	"slices"
)

// ListCommits returns the commits that head has and base lacks, newest first.
func (m *Mirror) ListCommits(ctx context.Context, base, head string) ([]string, error) {
	return m.git(ctx, nil, "rev-list", "--topo-order", head, "^"+base)
}

// REST's timeline names only the commit after a force-push.
const forcePushesQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    timelineItems(last: 10, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
      nodes { ... on HeadRefForcePushedEvent { beforeCommit { history(first: 5) { nodes { oid } } } } }
    }
  } }
}`

// ListReplacedCommits returns the heads that a pull request's last ten force-pushes replaced, newest first,
// each followed by up to four of its ancestors.
func (c *Client) ListReplacedCommits(ctx context.Context, number int) ([]string, error) {
	type forcePush struct {
		BeforeCommit struct {
			History struct{ Nodes []struct{ OID string } }
		}
	}
	type data struct {
		Repository struct {
			PullRequest struct{ TimelineItems struct{ Nodes []forcePush } }
		}
	}
	variables := struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
	}{c.owner, c.name, number}
	response, err := graphQL[data](ctx, c, request{purpose: "list the force-pushes", needs: "pull-requests: read"}, forcePushesQuery, variables)
	var commits []string
	for _, push := range slices.Backward(response.Repository.PullRequest.TimelineItems.Nodes) {
		for _, commit := range push.BeforeCommit.History.Nodes {
			commits = append(commits, commit.OID)
		}
	}
	return commits, err
}
