package provider

import (
	"context"
	"errors"

	"github.com/sethvargo/go-retry"
)

// jitterPercent keeps parts that hit a rate limit together from coming back together.
const jitterPercent = 20

// Retry calls attempt until it succeeds or its [Failure] is not worth another try,
// and returns the last error. It tells waiting of each failure that it will retry.
func (r *Registry) Retry(ctx context.Context, waiting func(error), attempt func(context.Context) error) error {
	failures := map[Kind]int{}
	backoff := retry.WithJitterPercent(jitterPercent, retry.NewExponential(r.config.Run.Backoff.Duration))
	return retry.Do(ctx, backoff, func(ctx context.Context) error {
		err := attempt(ctx)
		failure, known := errors.AsType[*Failure](err)
		if !known || failure.spent {
			return err
		}
		if failures[failure.Kind] >= retries[failure.Kind] {
			failure.spent = true
			return err
		}
		failures[failure.Kind]++
		waiting(err)
		return retry.RetryableError(err)
	})
}
