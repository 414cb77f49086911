// Package store keeps reviews and jobs. One set of SQL statements serves SQLite, in a file or in memory, and PostgreSQL.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// Local is the owner of all that is started from the command line or over stdio.
const Local = "local"

// Errors that callers tell apart.
var (
	ErrDisabled = errors.New("nothing is stored, because persistence.backend is \"none\"\nhint: remove that line from config.toml")
	ErrNotFound = errors.New("not in the store")
)

const (
	postgresConnections = 4
	connectTimeout      = 10 * time.Second
)

// Store is one owner's access to the database. Goroutines and processes may use it at the same time.
type Store struct {
	db        *sql.DB
	backend   config.Backend
	dir       string
	retention time.Duration
	owner     string
}

// OpenUser opens the store that the user's configuration names.
func OpenUser(ctx context.Context, settings config.Config) (*Store, error) {
	dir, err := config.StateDir()
	if err != nil {
		return nil, err
	}
	return Open(ctx, settings.Persistence, dir)
}

// OpenForJobs is OpenUser for work that always runs as a job. Without persistence, the job lives in memory.
func OpenForJobs(ctx context.Context, settings config.Config) (*Store, error) {
	if settings.Persistence.Backend == config.None {
		settings.Persistence = config.Persistence{Backend: config.Memory, RetentionDays: 1}
	}
	return OpenUser(ctx, settings)
}

// Open returns the store of the Local owner, with its files in dir. It brings the schema up to date.
func Open(ctx context.Context, settings config.Persistence, dir string) (*Store, error) {
	if settings.Backend == config.None {
		return nil, ErrDisabled
	}
	s := &Store{backend: settings.Backend, dir: dir, retention: time.Duration(settings.RetentionDays) * 24 * time.Hour, owner: Local}
	if err := s.connect(settings.DSN); err != nil {
		return nil, s.unusable(err)
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, s.unusable(err)
	}
	_ = s.Expire(ctx) // a store that can't be tidied now, say on a full disk, can still be read
	return s, nil
}

func (s *Store) connect(dsn string) (err error) {
	if s.backend == config.Memory {
		return s.openSQLite(":memory:")
	}
	if err := os.MkdirAll(s.objects(), 0o700); err != nil {
		return err
	}
	if s.backend == config.Postgres {
		return s.openPostgres(dsn)
	}
	// SQLite would create it readable by all. Its journal files take this file's mode.
	// An existing file must not be opened here: closing it would drop this process's locks on it.
	if file, err := os.OpenFile(s.file(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	path := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.file()), "/")}
	return s.openSQLite(path.String())
}

func (s *Store) openSQLite(name string) (err error) {
	const options = "?_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(normal)&_pragma=secure_delete(on)&_pragma=foreign_keys(on)"
	if s.db, err = sql.Open("sqlite", name+options); err == nil {
		s.db.SetMaxOpenConns(1)
	}
	return err
}

func (s *Store) openPostgres(dsn string) error {
	settings, err := pgx.ParseConfig(dsn)
	if err != nil {
		return errors.New("persistence.dsn is not a connection string") // pgx's error could quote the password
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	s.db = stdlib.OpenDB(*settings)
	s.db.SetMaxOpenConns(postgresConnections)
	return nil
}

func (s *Store) file() string { return filepath.Join(s.dir, "store.db") }

func (s *Store) unusable(cause error) error {
	switch {
	case errors.Is(cause, errNewer), errors.Is(cause, errDamaged), errors.Is(cause, errInaccessible):
		return cause
	case s.backend == config.Postgres:
		return fmt.Errorf("cannot open the PostgreSQL store: %w\nhint: check that the server is up, and persistence.dsn in config.toml", cause)
	default:
		return fmt.Errorf("cannot open the store %s: %w\nhint: make it writable and free some disk space; if it is damaged, move it away to start an empty one", s.file(), cause)
	}
}

// Close ends the use of the store, for every owner.
func (s *Store) Close() { _ = s.db.Close() }

// As returns the same store for another owner. Results and jobs are their owner's alone.
// A repository's history is common to all, so that a rejection stands whoever asks next.
func (s *Store) As(owner string) *Store {
	other := *s
	other.owner = owner
	return &other
}

// Owner is whose results and jobs this Store reads and writes.
func (s *Store) Owner() string { return s.owner }

// Durable reports whether other processes, and later ones, see what is stored.
func (s *Store) Durable() bool { return s.backend != config.Memory }
