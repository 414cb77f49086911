package reason

import (
	"cmp"
	"context"
	"os"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/view"
)

// changeRoom leaves space for solutions in a prompt that every CLI takes whole.
const changeRoom = prompt.DefaultLimit * 2 / 3

// captured is a change as the stages get it. The zero value is no change.
type captured struct {
	identity string
	outline  string
	checkout []string
	views    *view.Server

	objects  string
	snapshot *evidence.Snapshot
}

// capture applies the same policy and the same stop at a credential as a review. Close c also after an error.
func (c *captured) capture(ctx context.Context, change Change) error {
	repo, err := evidence.Open(ctx, change.Dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	policy, err := review.LocalPolicy(ctx, repo)
	if err != nil {
		return err
	}
	if policy.Broken != nil {
		return policy.Broken
	}
	if c.objects, err = process.TempDir("objects"); err != nil {
		return err
	}
	if c.snapshot, err = repo.Capture(ctx, change.Selection, c.objects); err != nil {
		return err
	}
	diffs, err := c.snapshot.Diffs(ctx, policy.Limits())
	if err != nil {
		return err
	}
	credentials, err := review.FindCredentials(ctx, repo, c.snapshot, diffs, policy.NotSecret)
	if err := cmp.Or(err, review.RefuseCredentials(credentials)); err != nil {
		return err
	}
	c.identity, c.outline, c.checkout = c.snapshot.Identity, prompt.Outline(diffs, changeRoom), []string{repo.Root, repo.CommonDir}
	c.views, err = view.Start(c.snapshot)
	return err
}

func (c *captured) close() {
	if c.views != nil {
		c.views.Close()
	}
	if c.snapshot != nil {
		c.snapshot.Close()
	}
	_ = os.RemoveAll(c.objects) // what resists is removed when the gate exits
}
