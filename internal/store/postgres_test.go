//go:build real && linux

package store

import (
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/postgres"
)

func TestRealPostgreSQL(t *testing.T) {
	server := postgres.Start(t)
	empty := func(*testing.T) config.Persistence {
		settings := backend(config.Postgres)
		settings.DSN = server.Database()
		return settings
	}
	runSuite(t, empty)
	t.Run("concurrent claims", func(t *testing.T) { testConcurrentClaims(t, empty(t)) })
	t.Run("upgrade from schema 3", func(t *testing.T) { testSchema3Upgrade(t, empty(t), goose.DialectPostgres) })
	t.Run("first opens race", func(t *testing.T) { firstOpens(t, empty(t)) })
}
