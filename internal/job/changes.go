package job

import "sync"

// changes wakes those who wait for a job, sooner than their next poll would.
type changes struct {
	mu        sync.Mutex
	followers map[chan struct{}]string
}

func (c *changes) follow(id string) (changed <-chan struct{}, stop func()) {
	wake := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.followers == nil {
		c.followers = map[chan struct{}]string{}
	}
	c.followers[wake] = id
	return wake, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.followers, wake)
	}
}

func (c *changes) announce(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for wake, followed := range c.followers {
		if followed == id {
			select {
			case wake <- struct{}{}:
			default:
			}
		}
	}
}
