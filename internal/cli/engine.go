package cli

import (
	"context"
	"errors"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// openEngine sets the engine up from the user's configuration. Call the function that it returns when done.
func openEngine(ctx context.Context) (*review.Engine, func(), error) {
	settings, err := config.Load()
	if err != nil {
		return nil, nil, err
	}
	providers := provider.NewRegistry(settings, provider.Options{})
	kept, err := store.OpenUser(ctx, settings)
	if errors.Is(err, store.ErrDisabled) {
		return &review.Engine{Providers: providers}, func() {}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	return kept.Engine(providers), kept.Close, nil
}

// openStore is for commands that work on what earlier ones have stored.
func openStore(ctx context.Context) (*store.Store, error) {
	settings, err := config.Load()
	if err != nil {
		return nil, err
	}
	if settings.Persistence.Backend == config.Memory {
		return nil, errors.New("nothing is kept between commands, because persistence.backend is \"memory\"\nhint: remove that line from config.toml")
	}
	return store.OpenUser(ctx, settings)
}
