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

	"github.com/go-json-experiment/json"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// The spool is a directory of entries that are not yet known to be in the database. An entry with a finding is written
// there first, so that it also survives a process that is killed while it waits. Others are written after a failure.

// How long a write waits for PostgreSQL to come back, so that other machines see the entry after a restart.
const (
	reconnectTimeout  = 15 * time.Second
	reconnectInterval = 250 * time.Millisecond
)

const spoolExtension = ".json"

func (s *Store) spoolDir() string { return filepath.Join(s.dir, "spool") }

func (s *Store) insertThroughSpool(ctx context.Context, row entryRow, writeAhead bool) error {
	if !s.Durable() {
		return s.insertEntry(ctx, row)
	}
	var path string
	if writeAhead {
		path, _ = s.writeSpoolFile(row) // the database may still take it
	}
	err := s.insertEntry(ctx, row)
	deadline := time.Now().Add(reconnectTimeout)
	for err != nil && s.backend == config.Postgres && ctx.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(reconnectInterval)
		err = s.insertEntry(ctx, row)
	}
	if err == nil {
		_ = os.Remove(path) // if it stays, it is inserted once more, to no effect
		return nil
	}
	if path == "" {
		if _, spoolErr := s.writeSpoolFile(row); spoolErr != nil {
			return errors.Join(err, spoolErr)
		}
	}
	return s.explainSpooled(err)
}

func (s *Store) explainSpooled(err error) error {
	return fmt.Errorf("%w\nhint: a reviewer's response is kept in %s; run again once the store is available", err, s.spoolDir())
}

// writeSpoolFile makes the file appear complete or not at all.
func (s *Store) writeSpoolFile(row entryRow) (path string, err error) {
	content, err := json.Marshal(row)
	if err == nil {
		err = os.MkdirAll(s.spoolDir(), 0o700)
	}
	if err != nil {
		return "", err
	}
	temporary := filepath.Join(s.spoolDir(), rand.Text())
	if err = os.WriteFile(temporary, content, 0o600); err == nil {
		err = os.Rename(temporary, temporary+spoolExtension)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may not exist
		return "", err
	}
	return temporary + spoolExtension, nil
}

// drainSpool moves the spooled entries into the database. Until it succeeds, no history may be read.
func (s *Store) drainSpool(ctx context.Context) error {
	if !s.Durable() {
		return nil
	}
	files, err := os.ReadDir(s.spoolDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) == spoolExtension {
			if err := s.insertSpoolFile(ctx, filepath.Join(s.spoolDir(), file.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) insertSpoolFile(ctx context.Context, path string) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another process has inserted it
	}
	var row entryRow
	if err == nil {
		err = json.Unmarshal(content, &row)
	}
	if err != nil {
		return fmt.Errorf("cannot read the unsaved review entry %s: %w\nhint: if the file is damaged, delete it; its reviewer is then asked again", path, err)
	}
	if err := s.insertEntry(ctx, row); err != nil {
		return s.explainSpooled(err)
	}
	_ = os.Remove(path) // if it stays, it is inserted once more, to no effect
	return nil
}
