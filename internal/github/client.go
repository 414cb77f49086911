// Package github speaks to one repository on GitHub or GitHub Enterprise, and
// keeps GitHub's limits and quirks away from its callers.
package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
	"golang.org/x/sync/semaphore"
)

// Config says where a repository is and how to reach it.
type Config struct {
	ServerURL, APIURL, GraphQLURL string
	Repository                    string // owner/name
	Token                         string
	Clock                         Clock
	Waiting                       func(wait time.Duration, cause error) // told before each retry
}

// Client is safe for concurrent use.
type Client struct {
	config      Config
	owner, name string
	base        *url.URL
	writing     *semaphore.Weighted
	pace        pace
}

// New returns a client. It sends nothing yet.
func New(config Config) (*Client, error) {
	owner, name, _ := strings.Cut(config.Repository, "/")
	if owner == "" || name == "" {
		return nil, fmt.Errorf("the repository %q is not owner/name\nhint: set GITHUB_REPOSITORY as GitHub's runner does", config.Repository)
	}
	// The runner's address is complete. WithEnterpriseURLs would add to it.
	base, err := url.Parse(strings.TrimSuffix(config.APIURL, "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("%q is not a URL\nhint: set GITHUB_API_URL as GitHub's runner does", config.APIURL)
	}
	config.ServerURL = strings.TrimSuffix(config.ServerURL, "/")
	return &Client{config: config, owner: owner, name: name, base: base, writing: semaphore.NewWeighted(1)}, nil
}

// URL is the repository's web address.
func (c *Client) URL() string { return c.config.ServerURL + "/" + c.config.Repository }

// rest returns a new go-github client for each attempt, because one that has
// met a rate limit makes up refusals by a clock of its own.
func (c *Client) rest() *api.Client {
	client := api.NewClient(&http.Client{Timeout: time.Minute}).WithAuthToken(c.config.Token)
	client.BaseURL, client.UserAgent = c.base, "gtwy-gate"
	return client
}

// Refusals that callers have an answer to, matched by errors.Is.
var (
	ErrDenied   = errors.New("the token is not allowed to do this")
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("GitHub found the content invalid")
)

// refusal is a request that failed for good.
type refusal struct {
	request
	kind, cause error
}

func (r *refusal) Unwrap() error        { return r.cause }
func (r *refusal) Is(target error) bool { return target == r.kind }

func (r *refusal) Error() string {
	hint := "re-run the job"
	if errors.Is(r, ErrDenied) {
		hint = "give the job the permission `" + r.needs + "`"
	} else if statusOf(r.cause) == http.StatusUnauthorized {
		hint = "check the github-token input"
	}
	return fmt.Sprintf("could not %s: %v\nhint: %s", r.purpose, r.cause, hint)
}

func (r request) refused(cause error) error {
	kinds := map[int]error{http.StatusForbidden: ErrDenied, http.StatusNotFound: ErrNotFound, http.StatusUnprocessableEntity: ErrInvalid}
	if limited(cause) {
		return &refusal{request: r, cause: cause}
	}
	return &refusal{request: r, kind: kinds[statusOf(cause)], cause: cause}
}

// listPages follows the Link header through every page of path. query may be nil.
func listPages[Page any](ctx context.Context, c *Client, r request, path string, query url.Values) ([]Page, error) {
	parameters := url.Values{"per_page": {"100"}}
	maps.Copy(parameters, query)
	var pages []Page
	for number := 1; ; {
		page, nextPage, err := requestJSON[Page](ctx, c, r, http.MethodGet, path+"?"+parameters.Encode(), nil)
		if err != nil {
			return nil, err
		}
		if pages = append(pages, page); nextPage <= number {
			return pages, nil
		}
		number = nextPage
		parameters.Set("page", strconv.Itoa(number))
	}
}

func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
