package github

import (
	"context"
	"net/url"
)

// ListCheckSummaries returns the summary of every check run of one name on commit, which may be abbreviated.
func (c *Client) ListCheckSummaries(ctx context.Context, commit, name string) ([]string, error) {
	type pageJSON struct {
		Runs []struct {
			Output struct {
				Summary string `json:"summary"`
			} `json:"output"`
		} `json:"check_runs"`
	}
	r := request{purpose: "read the check run " + name, needs: "checks: write"}
	pages, err := listPages[pageJSON](ctx, c, r, c.repositoryPath("commits", commit, "check-runs"), url.Values{"check_name": {name}, "filter": {"all"}})
	var summaries []string
	for _, page := range pages {
		for _, run := range page.Runs {
			summaries = append(summaries, run.Output.Summary)
		}
	}
	return summaries, err
}
