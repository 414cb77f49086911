package fakegithub

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Clock is a github.Clock on which sleeping takes no real time.
type Clock struct {
	mu    sync.Mutex
	slept []time.Duration
	total time.Duration
}

// Now moves only when someone sleeps.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return moment(0).Add(c.total)
}

// Sleep moves the clock on and returns at once.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slept, c.total = append(c.slept, d), c.total+d
	return ctx.Err()
}

// Slept returns every wait so far.
func (c *Clock) Slept() []time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.slept)
}
