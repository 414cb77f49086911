package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

const expireEvery = time.Hour

// expiring deletes the rows that were last used before $1. Verdicts and findings never expire.
var expiring = []string{
	`DELETE FROM prompts WHERE at < $1`,
	`DELETE FROM jobs WHERE started_at < $1 AND finished_at < $1`,
	`DELETE FROM workers WHERE at < $1`,
	`DELETE FROM calls WHERE at < $1`,
	`DELETE FROM requests WHERE at < $1`,
}

// Expire deletes what is past its retention, unless this machine has done so within the hour.
func (s *Store) Expire(ctx context.Context) error {
	if !s.Durable() {
		return s.expireRows(ctx)
	}
	stamp := filepath.Join(s.dir, "expired")
	if last, err := os.Stat(stamp); err == nil && time.Since(last.ModTime()).Abs() < expireEvery {
		return nil
	}
	if err := errors.Join(s.expireObjects(), s.expireLocks(ctx), s.expireRows(ctx)); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)+"\n"), 0o600)
}

func (s *Store) horizon() time.Time { return time.Now().Add(-s.retention) }

func (s *Store) expireRows(ctx context.Context) error {
	for _, statement := range expiring {
		if _, err := s.exec(ctx, statement, s.horizon().UnixNano()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) expireObjects() error {
	rounds, err := os.ReadDir(s.objects())
	for _, round := range rounds {
		if info, gone := round.Info(); gone == nil && info.ModTime().Before(s.horizon()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.objects(), round.Name())))
		}
	}
	return err
}

// expireLocks removes the files of workers that were killed. A young one may be about to be locked.
func (s *Store) expireLocks(ctx context.Context) (err error) {
	locks, _ := os.ReadDir(s.workers()) // there is none until a job has run
	for _, lock := range locks {
		info, gone := lock.Info()
		if present, _ := s.present(ctx, lock.Name()); !present && gone == nil && time.Since(info.ModTime()) > expireEvery {
			err = errors.Join(err, os.Remove(filepath.Join(s.workers(), lock.Name())))
		}
	}
	return err
}
