package github

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
)

// attempts bounds how often one request is sent.
const attempts = 5

// request describes one call to the API.
type request struct {
	purpose string // completes "could not ..."
	needs   string // the permission, as a workflow spells it
	effect  effect

	// landed says whether an attempt that got no clear answer took effect all
	// the same. It is nil where a repeat does no harm.
	landed func() (bool, error)
}

// do sends a request until GitHub gives a lasting answer.
func (c *Client) do(ctx context.Context, r request, send func(*api.Client) error) error {
	for attempt := 1; ; attempt++ {
		err := c.inTurn(ctx, r.effect, send)
		if err == nil {
			return nil
		}
		status, header := answerIn(err)
		unclear := status < http.StatusBadRequest || status >= http.StatusInternalServerError
		if ctx.Err() != nil || attempt == attempts || (!unclear && !limited(err)) {
			return r.refused(err)
		}
		wait := time.Second << (attempt - 1)
		if !unclear {
			wait = c.limitWait(header, attempt)
			c.pace.holdUntil(c.config.Clock.Now().Add(wait))
		}
		c.config.Waiting(wait, err)
		if err := c.config.Clock.Sleep(ctx, wait); err != nil {
			return err
		}
		if unclear && r.landed != nil {
			if landed, err := r.landed(); landed || err != nil {
				return err
			}
		}
	}
}

// limitWait follows GitHub's order: retry-after, the reset of a spent quota, or a minute that doubles.
func (c *Client) limitWait(header http.Header, attempt int) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(c.config.Clock.Now()), 0) + time.Second
	}
	return time.Minute << (attempt - 1)
}

// limited tells a rate limit, which can be a 403 or a 429, from a missing permission.
func limited(err error) bool {
	switch status, header := answerIn(err); status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		_, secondary := errors.AsType[*api.AbuseRateLimitError](err)
		return secondary || header.Get("Retry-After") != "" || header.Get("X-Ratelimit-Remaining") == "0" ||
			strings.Contains(err.Error(), "rate limit")
	default:
		return false
	}
}

// answerIn has the status 0 for an error that is not an answer from the server.
func answerIn(err error) (status int, header http.Header) {
	var response *http.Response
	if e, ok := errors.AsType[*api.ErrorResponse](err); ok {
		response = e.Response
	} else if e, ok := errors.AsType[*api.RateLimitError](err); ok {
		response = e.Response
	} else if e, ok := errors.AsType[*api.AbuseRateLimitError](err); ok {
		response = e.Response
	}
	if response == nil {
		return 0, nil
	}
	return response.StatusCode, response.Header
}

func statusOf(err error) int {
	status, _ := answerIn(err)
	return status
}
