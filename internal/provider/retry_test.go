package provider

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

func TestRetry(t *testing.T) {
	for _, test := range []struct {
		err      error
		attempts int
		waited   time.Duration
	}{
		{nil, 1, 0},
		{errors.New("not a provider's failure"), 1, 0},
		{&Failure{Kind: NotInstalled}, 1, 0},
		{&Failure{Kind: NotLoggedIn}, 1, 0},
		{&Failure{Kind: OutOfQuota}, 1, 0},
		{&Failure{Kind: TooLarge}, 1, 0},
		{&Failure{Kind: Hung}, 2, time.Second},
		{&Failure{Kind: Crashed}, 3, 3 * time.Second},
		{fmt.Errorf("part 2: %w", &Failure{Kind: Unavailable}), 6, 31 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, waits, start := 0, 0, time.Now()
			err := NewRegistry(config.Default(), Options{}).Retry(t.Context(), func(error) { waits++ }, func(context.Context) error {
				attempts++
				return test.err
			})
			waited := time.Since(start)
			if !errors.Is(err, test.err) || attempts != test.attempts || waits != attempts-1 || (waited-test.waited).Abs() > test.waited/5 {
				t.Errorf("%#v: %d attempts, %d waits of %s in all, then %v", test.err, attempts, waits, waited, err)
			}
		})
	}
}

func TestRetryStopsWaitingWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := NewRegistry(config.Default(), Options{}).Retry(ctx, func(error) { cancel() }, func(context.Context) error {
		return &Failure{Kind: Unavailable}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
