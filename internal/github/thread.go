package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved comments(first: 1) { nodes { id } } }
    }
  } }
}`

// ThreadUpdate gives the first comment of a thread a new text.
type ThreadUpdate struct {
	Comment string // its node id
	Body    string
	Resolve bool
}

// UpdateThreads applies updates. Resolving takes `contents: write`: without
// it the texts are still changed, and the error is ErrDenied.
func (c *Client) UpdateThreads(ctx context.Context, number int, updates []ThreadUpdate) error {
	threads, err := c.openThreads(ctx, number)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(updates, 25) {
		var parameters, edits, resolutions []string
		variables := map[string]string{}
		for i, update := range batch {
			parameters = append(parameters, fmt.Sprintf("$comment%[1]d: ID!, $body%[1]d: String!", i))
			edits = append(edits, fmt.Sprintf("edit%[1]d: updatePullRequestReviewComment(input: {pullRequestReviewCommentId: $comment%[1]d, body: $body%[1]d}) { clientMutationId }", i))
			variables[fmt.Sprint("comment", i)], variables[fmt.Sprint("body", i)] = update.Comment, update.Body
			if thread, open := threads[update.Comment]; open && update.Resolve {
				parameters = append(parameters, fmt.Sprintf("$thread%d: ID!", i))
				resolutions = append(resolutions, fmt.Sprintf("resolve%[1]d: resolveReviewThread(input: {threadId: $thread%[1]d}) { clientMutationId }", i))
				variables[fmt.Sprint("thread", i)] = thread
			}
		}
		mutation := fmt.Sprintf("mutation(%s) {\n%s\n}", strings.Join(parameters, ", "), strings.Join(append(edits, resolutions...), "\n"))
		r := request{purpose: "resolve the threads of closed findings", needs: "contents: write", effect: writes}
		if _, failed := graphQL[struct{}](ctx, c, r, mutation, variables); failed != nil {
			err = failed
		}
	}
	return err
}

// openThreads maps the first comment of each unresolved thread to that thread.
func (c *Client) openThreads(ctx context.Context, number int) (map[string]string, error) {
	type thread struct {
		ID         string
		IsResolved bool
		Comments   struct{ Nodes []struct{ ID string } }
	}
	type page struct {
		Nodes    []thread
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
	}
	type data struct {
		Repository struct{ PullRequest struct{ ReviewThreads page } }
	}
	variables := struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	}{Owner: c.owner, Name: c.name, Number: number}

	threads := map[string]string{}
	for {
		answer, err := graphQL[data](ctx, c, request{purpose: "read the review threads", needs: needsPullRequests}, threadsQuery, variables)
		found := answer.Repository.PullRequest.ReviewThreads
		for _, t := range found.Nodes {
			if !t.IsResolved && len(t.Comments.Nodes) > 0 {
				threads[t.Comments.Nodes[0].ID] = t.ID
			}
		}
		if err != nil || !found.PageInfo.HasNextPage {
			return threads, err
		}
		variables.After = found.PageInfo.EndCursor
	}
}

// graphQL sends one operation. Its refusals arrive with status 200.
func graphQL[Data, Variables any](ctx context.Context, c *Client, r request, query string, variables Variables) (Data, error) {
	question := struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{query, variables}
	type responseJSON struct {
		Data   Data
		Errors []struct{ Type, Message string }
	}
	answer, _, err := requestJSON[responseJSON](ctx, c, r, http.MethodPost, c.config.GraphQLURL, question)
	if err != nil || len(answer.Errors) == 0 {
		return answer.Data, err
	}
	first := answer.Errors[0]
	refused := &refusal{request: r, cause: fmt.Errorf("%s: %s", first.Type, first.Message)}
	if first.Type == "FORBIDDEN" {
		refused.kind = ErrDenied
	}
	return answer.Data, refused
}
