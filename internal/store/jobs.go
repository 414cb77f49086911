package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// JobState is where a job stands.
type JobState string

// The states. Every one but Running is an end.
const (
	Running   JobState = "running"
	Completed JobState = "completed"
	Failed    JobState = "failed"
	Canceled  JobState = "canceled"
	Orphaned  JobState = "orphaned" // never written: it is how a running job reads while its worker is gone
)

// ErrExists means that an id or a name is taken.
var ErrExists = errors.New("it already exists")

// Job is a job's row. Package job gives its encoded fields their meaning.
type Job struct {
	ID, Worker              string
	State                   JobState
	StartedAt, FinishedAt   time.Time
	Spec, Progress, Failure []byte
}

// AddJob stores a running job. Of several that race for one id, all but one get ErrExists.
func (s *Store) AddJob(ctx context.Context, job Job) error {
	added, err := s.exec(ctx, `
		INSERT INTO jobs (id, owner, worker, state, started_at, spec, progress) VALUES ($1, $2, $3, 'running', $4, $5, $6)
		ON CONFLICT DO NOTHING`,
		job.ID, s.owner, job.Worker, time.Now().UnixNano(), job.Spec, job.Progress)
	if err == nil && !added {
		return ErrExists
	}
	return err
}

// Job returns one of the owner's jobs, or ErrNotFound.
func (s *Store) Job(ctx context.Context, id string) (Job, error) {
	job, err := s.jobRow(ctx, id)
	if err != nil || job.State != Running {
		return job, err
	}
	if present, err := s.present(ctx, job.Worker); present || err != nil {
		return job, err
	}
	// The worker may have finished it just before it left.
	again, err := s.jobRow(ctx, id)
	if again.State == Running && again.Worker == job.Worker {
		again.State = Orphaned
	}
	return again, err
}

func (s *Store) jobRow(ctx context.Context, id string) (Job, error) {
	scan := func(rows *sql.Rows) (job Job, err error) {
		var started, finished int64
		err = rows.Scan(&job.ID, &job.Worker, &job.State, &started, &finished, &job.Spec, &job.Progress, &job.Failure)
		if job.StartedAt = time.Unix(0, started); finished != 0 {
			job.FinishedAt = time.Unix(0, finished)
		}
		return job, err
	}
	return first(ctx, s, scan, `
		SELECT id, worker, state, started_at, finished_at, spec, progress, failure FROM jobs WHERE id = $1 AND owner = $2`,
		tidyID(id), s.owner)
}

// SetProgress replaces the progress of a job that worker is running.
func (s *Store) SetProgress(ctx context.Context, id, worker string, progress []byte) error {
	_, err := s.exec(ctx, `UPDATE jobs SET progress = $1 WHERE id = $2 AND worker = $3 AND state = 'running'`, progress, id, worker)
	return err
}

// EndJob writes the State and Failure of a job, and reports whether it was still running with that Worker.
func (s *Store) EndJob(ctx context.Context, job Job) (bool, error) {
	return s.exec(ctx, `
		UPDATE jobs SET state = $1, failure = $2, finished_at = $3 WHERE id = $4 AND owner = $5 AND worker = $6 AND state = 'running'`,
		string(job.State), job.Failure, time.Now().UnixNano(), job.ID, s.owner, job.Worker)
}

// HandOver gives a running job to another worker, and reports whether it was still with the first.
func (s *Store) HandOver(ctx context.Context, id, from, to string) (bool, error) {
	return s.exec(ctx, `UPDATE jobs SET worker = $1 WHERE id = $2 AND owner = $3 AND worker = $4 AND state = 'running'`, to, id, s.owner, from)
}

// JobsOf lists the jobs, of any owner, that a worker should be running.
func (s *Store) JobsOf(ctx context.Context, worker string) ([]string, error) {
	return list(ctx, s, scanValue[string], `SELECT id FROM jobs WHERE worker = $1 AND state = 'running'`, worker)
}

// ClaimSubject returns the id of the owner's live job on a subject. Where there is none, the given job becomes it.
// Concurrent callers, in any process, all get the same id.
func (s *Store) ClaimSubject(ctx context.Context, id, subject string) (string, error) {
	for {
		holder, err := first(ctx, s, scanValue[string], selectSubjectHolder, s.owner, subject)
		if errors.Is(err, ErrNotFound) {
			if claimed, err := s.setSubjectIfFree(ctx, id, subject); claimed || err != nil {
				return id, err
			}
			if _, err := s.jobRow(ctx, id); err != nil {
				return "", err
			}
			continue // another job claimed it first
		}
		if holder == id || err != nil {
			return holder, err
		}
		job, err := s.Job(ctx, holder)
		if job.State == Running || err != nil {
			return holder, err
		}
		// An orphaned job loses its claim, unless another worker has just resumed it.
		if _, err := s.exec(ctx, `UPDATE jobs SET subject = '' WHERE id = $1 AND worker = $2 AND subject = $3`, holder, job.Worker, subject); err != nil {
			return "", err
		}
	}
}

const selectSubjectHolder = `SELECT id FROM jobs WHERE state = 'running' AND owner = $1 AND subject = $2`

// setSubjectIfFree atomically sets the subject of job id, unless a running job has that subject.
func (s *Store) setSubjectIfFree(ctx context.Context, id, subject string) (claimed bool, err error) {
	const update = `UPDATE jobs SET subject = $2 WHERE id = $3 AND owner = $1 AND NOT EXISTS (` + selectSubjectHolder + `)`
	if s.backend != config.Postgres { // SQLite has one writer at a time
		return s.exec(ctx, update, s.owner, subject, id)
	}
	// At this isolation level, the update sees the commit of the lock's previous holder.
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext($1))`, subject); err != nil {
		return false, err
	}
	result, err := tx.ExecContext(ctx, update, s.owner, subject, id)
	if err != nil {
		return false, err
	}
	rowCount, err := result.RowsAffected()
	return rowCount > 0, errors.Join(err, tx.Commit())
}

// SetJobValue stores a named value with a job that worker is running.
func (s *Store) SetJobValue(ctx context.Context, id, worker, name string, body []byte) error {
	_, err := s.exec(ctx, `
		INSERT INTO job_values (job, name, body) SELECT id, $1, $2 FROM jobs WHERE id = $3 AND worker = $4 AND state = 'running'
		ON CONFLICT (job, name) DO UPDATE SET body = excluded.body`,
		name, body, id, worker)
	return err
}

// JobValue returns a named value of one of the owner's jobs, or ErrNotFound.
func (s *Store) JobValue(ctx context.Context, id, name string) ([]byte, error) {
	return first(ctx, s, scanValue[[]byte], `
		SELECT body FROM job_values JOIN jobs ON id = job WHERE job = $1 AND name = $2 AND owner = $3`, tidyID(id), name, s.owner)
}
