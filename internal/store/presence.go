package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// A worker on SQLite holds a lock on a file, which the system lets go the moment that it dies, and
// not while a laptop sleeps. On PostgreSQL it renews a lease, by the server's clock and never its own.
const (
	renewEvery  = time.Second
	lease       = 8 * time.Second
	serverClock = `(extract(epoch FROM clock_timestamp()) * 1e9)::bigint`
)

// Attend shows a new worker as present, until leave is called or this process ends.
// Its name starts with the id of the process, for an operator to find it by.
func (s *Store) Attend(ctx context.Context) (worker string, leave func(), err error) {
	worker, leave = fmt.Sprintf("%d-%s", os.Getpid(), rand.Text()), func() {}
	switch s.backend {
	case config.SQLite:
		leave, err = s.holdLock(worker)
	case config.Postgres:
		leave, err = s.holdLease(context.WithoutCancel(ctx), worker)
	}
	return worker, leave, err
}

func (s *Store) workers() string { return filepath.Join(s.dir, "workers") }

func (s *Store) holdLock(worker string) (func(), error) {
	if err := os.MkdirAll(s.workers(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.workers(), worker))
	return func() {
		_ = lock.Close()
		_ = os.Remove(lock.Path()) // or else it expires
	}, lock.Lock()
}

func (s *Store) holdLease(ctx context.Context, worker string) (func(), error) {
	renew := func() error {
		ctx, cancel := context.WithTimeout(ctx, lease)
		defer cancel()
		_, err := s.exec(ctx, `INSERT INTO workers (id, at) VALUES ($1, `+serverClock+`) ON CONFLICT (id) DO UPDATE SET at = excluded.at`, worker)
		return err
	}
	if err := renew(); err != nil {
		return nil, err
	}
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(renewEvery):
				_ = renew() // the next one may get through
			}
		}
	}()
	return func() {
		stop <- struct{}{}
		_, _ = s.exec(ctx, `DELETE FROM workers WHERE id = $1`, worker) // or else the lease lapses
	}, nil
}

func (s *Store) present(ctx context.Context, worker string) (bool, error) {
	switch s.backend {
	case config.SQLite:
		lock := flock.New(filepath.Join(s.workers(), worker), flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		free, err := lock.TryRLock()
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return !free, err
	case config.Postgres:
		return first(ctx, s, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM workers WHERE id = $1 AND at > `+serverClock+` - $2)`, worker, int64(lease))
	}
	return true, nil
}
