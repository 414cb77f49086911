package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Backend says where reviews and jobs are kept.
type Backend string

// The backends.
const (
	SQLite   Backend = "sqlite"
	Postgres Backend = "postgres"
	Memory   Backend = "memory"
	None     Backend = "none"
)

const maxRetentionDays = 36_500

// Persistence is the [persistence] table.
type Persistence struct {
	Backend              Backend `toml:"backend"`
	DSN                  string  `toml:"dsn"`                   // for postgres
	AcknowledgeEphemeral bool    `toml:"acknowledge_ephemeral"` // for memory
	RetentionDays        int     `toml:"retention_days"`        // of prompts, kept objects, jobs and the call log
}

func defaultPersistence() Persistence {
	return Persistence{Backend: SQLite, RetentionDays: 30}
}

func (p *Persistence) tidy() (err error) {
	if p.Backend, err = spelling.Choose("persistence.backend", string(p.Backend), SQLite, Postgres, Memory, None); err != nil {
		return tomlfile.At(err, "backend")
	}
	p.DSN = strings.TrimSpace(p.DSN)
	switch {
	case p.Backend == Postgres && p.DSN == "":
		return errors.New("persistence.backend is postgres, and there is no dsn\nhint: add one, such as dsn = \"postgres://gate@db.example.com/gate\"")
	case p.Backend != Postgres && p.DSN != "":
		return tomlfile.At(fmt.Errorf("persistence.dsn is set, and the backend is %s\nhint: set backend = \"postgres\", or remove dsn", p.Backend), "dsn")
	case p.Backend == Memory && !p.AcknowledgeEphemeral:
		return errors.New("the memory backend forgets every review, finding and job when the process ends\nhint: set persistence.acknowledge_ephemeral = true, or use sqlite")
	case p.RetentionDays < 1 || p.RetentionDays > maxRetentionDays:
		return tomlfile.At(fmt.Errorf("persistence.retention_days is %d\nhint: give a number from 1 to %d", p.RetentionDays, maxRetentionDays), "retention_days")
	}
	return nil
}
