package github

import (
	"context"
	"sync"
	"time"

	api "github.com/google/go-github/v62/github"
)

// Clock is the passing of time.
type Clock interface {
	Now() time.Time
	Sleep(context.Context, time.Duration) error
}

// WallClock is real time.
type WallClock struct{}

// Now is time.Now.
func (WallClock) Now() time.Time { return time.Now() }

// Sleep waits for d, or until ctx ends.
func (WallClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// effect is what a request does, as GitHub's secondary limits see it.
type effect int

const (
	reads effect = iota
	writes
	createsContent // a comment or a review, which notifies people
)

// fewWrites is more than an ordinary run makes. GitHub asks for a second
// between writes when there are many, and limits new content most tightly.
const fewWrites = 15

// pace spaces requests out.
type pace struct {
	mu   sync.Mutex
	held time.Time // a rate limit lasts until then

	// These belong to the holder of Client.writing.
	writes                 int
	lastWrite, lastContent time.Time
}

func (p *pace) holdUntil(end time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = later(p.held, end)
}

func (p *pace) earliest(e effect) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e != reads && p.writes >= fewWrites:
		return later(p.held, p.lastWrite.Add(time.Second))
	case e == createsContent:
		return later(p.held, p.lastContent.Add(time.Second))
	default:
		return p.held
	}
}

func (p *pace) wrote(e effect, now time.Time) {
	p.writes, p.lastWrite = p.writes+1, now
	if e == createsContent {
		p.lastContent = now
	}
}

// inTurn makes one attempt: after any rate limit has passed, and never two writes at once.
func (c *Client) inTurn(ctx context.Context, e effect, send func(*api.Client) error) error {
	clock := c.config.Clock
	if e != reads {
		if err := c.writing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer c.writing.Release(1)
		defer func() { c.pace.wrote(e, clock.Now()) }()
	}
	if wait := c.pace.earliest(e).Sub(clock.Now()); wait > 0 {
		if err := clock.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	return send(c.rest())
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
