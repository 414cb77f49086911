package github

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"

	api "github.com/google/go-github/v62/github"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// Limits of one check run.
const (
	MaxCheckText   = 65535 // bytes
	MaxAnnotations = 50
	maxTitle       = 255
)

// Check is a finished check run.
type Check struct {
	Name        string
	Conclusion  string // success, failure or neutral
	Title       string
	Summary     string // Markdown
	URL         string
	Annotations []Annotation
}

// Annotation is a message on some lines of a file at the head commit.
type Annotation struct {
	Path           string
	Line, EndLine  int
	Level          string // warning or failure
	Title, Message string
}

// PostCheck creates a check run. It is complete from the start, since the
// workflow's token may not be allowed to change one later.
func (c *Client) PostCheck(ctx context.Context, commit string, check Check) error {
	id := rand.Text()
	options := api.CreateCheckRunOptions{
		Name:       check.Name,
		HeadSHA:    commit,
		ExternalID: &id,
		DetailsURL: &check.URL,
		Status:     new("completed"),
		Conclusion: &check.Conclusion,
		Output: &api.CheckRunOutput{
			Title:       new(plain.Shorten(check.Title, maxTitle)),
			Summary:     new(plain.Shorten(check.Summary, MaxCheckText)),
			Annotations: convert(check.Annotations, Annotation.wire),
		},
	}
	r := request{purpose: "post the check run " + check.Name, needs: "checks: write", effect: writes}
	r.landed = func() (bool, error) { return c.hasCheck(ctx, commit, check.Name, id) }
	_, _, err := requestJSON[ignoredJSON](ctx, c, r, http.MethodPost, c.repositoryPath("check-runs"), options)
	return err
}

func (a Annotation) wire() *api.CheckRunAnnotation {
	return &api.CheckRunAnnotation{
		Path:            &a.Path,
		StartLine:       new(max(a.Line, 1)),
		EndLine:         new(max(a.Line, a.EndLine, 1)),
		AnnotationLevel: &a.Level,
		Title:           new(plain.Shorten(a.Title, maxTitle)),
		Message:         new(plain.Shorten(a.Message, 64000)),
	}
}

func (c *Client) hasCheck(ctx context.Context, commit, name, id string) (bool, error) {
	r := request{purpose: "read the check runs", needs: "checks: write"}
	type runJSON struct {
		ExternalID string `json:"external_id"`
	}
	type pageJSON struct {
		Runs []runJSON `json:"check_runs"`
	}
	pages, err := listPages[pageJSON](ctx, c, r, c.repositoryPath("commits", commit, "check-runs"), url.Values{"check_name": {name}, "filter": {"all"}})
	return slices.ContainsFunc(pages, func(page pageJSON) bool { return slices.Contains(page.Runs, runJSON{id}) }), err
}
