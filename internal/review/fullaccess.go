package review

import (
	"context"
	"errors"
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// admitFullAccess refuses full access to other people's code, and notes the checkout as it is before the capture.
func (r *Round) admitFullAccess(ctx context.Context) error {
	if !r.request.FullAccess {
		return nil
	}
	fork, err := r.request.Repo.FromFork(ctx)
	if err != nil {
		return err
	}
	if fork || r.request.Fork || r.request.Published {
		return errors.New("full access is refused for code that may come from a fork: it would run with your keys and files\n" +
			"hint: review it without full access")
	}
	r.checkout, err = r.readCheckout(ctx)
	return err
}

// matchCheckout refuses full access to a change that is not the one in the checkout.
func (r *Round) matchCheckout() error {
	if head := r.plan.Change.Head; r.request.FullAccess && head != r.checkout.Head {
		return fmt.Errorf("with full access reviewers work in the checkout, and the change's head %.12s is not checked out\n"+
			"hint: check it out, or review it without full access", head)
	}
	return nil
}

// fullAccess is the folder in which reviewers have it, or "".
func (r *Round) fullAccess() string {
	if r.request.FullAccess {
		return r.request.Repo.Root
	}
	return ""
}

// checkUntouched fails if the checkout has changed under a review with full access.
func (r *Round) checkUntouched(ctx context.Context) error {
	if !r.request.FullAccess {
		return nil
	}
	now, err := r.readCheckout(ctx)
	if err == nil && now != r.checkout {
		err = errors.New("the checkout changed during a review with full access, so an approval is void\n" +
			"hint: see git status, keep or undo the difference, and run again; files that tests leave belong in .gitignore")
	}
	return err
}

func (r *Round) readCheckout(ctx context.Context) (evidence.Checkout, error) {
	scratch, err := process.TempDir("checkout")
	if err != nil {
		return evidence.Checkout{}, err
	}
	defer process.RemoveAll(scratch) //nolint:errcheck // the watchdog removes what is left
	return r.request.Repo.Checkout(ctx, scratch)
}
