package review

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

const turnPoll = 25 * time.Millisecond

// takeTurn waits for any other run on this machine that is asking about the
// same change, and then builds on what that run stored. Otherwise both would
// pay for one question, and the quicker answer could pass before a slower rejection.
func (r *Round) takeTurn(ctx context.Context, progress func(gate.Progress)) (release func(), err error) {
	if r.engine.Objects == "" || !r.asksAnyone() {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(r.engine.Objects, r.plan.Identity[:24]+".lock"))
	mine, err := lock.TryLock()
	if err == nil && !mine {
		for _, s := range r.seats {
			progress(gate.Progress{Reviewer: s.Name, Activity: "waiting for another run of this change"})
		}
		_, err = lock.TryLockContext(ctx, turnPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for other runs of this change: %w", err)
	}
	release = func() {
		// With a seat still to hear, a waiting run and a new one have to meet at the same file.
		if !slices.ContainsFunc(r.seats, func(s *seat) bool { return s.done < s.total }) {
			_ = os.Remove(lock.Path()) // what is left expires with the store
		}
		_ = lock.Close()
	}
	known := len(r.journal.entries())
	if err = r.journal.refresh(ctx); err == nil && len(r.journal.entries()) > known {
		err = r.planSeats(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (r *Round) asksAnyone() bool {
	return slices.ContainsFunc(r.seats, (*seat).needsCall)
}
