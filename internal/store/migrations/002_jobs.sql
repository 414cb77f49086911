-- +goose Up
CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    owner       TEXT NOT NULL,
    worker      TEXT NOT NULL,
    state       TEXT NOT NULL,
    subject     TEXT NOT NULL DEFAULT '',
    started_at  BIGINT NOT NULL,
    finished_at BIGINT NOT NULL DEFAULT 0,
    spec        BYTEA NOT NULL,
    progress    BYTEA NOT NULL,
    failure     BYTEA
);
CREATE INDEX jobs_running ON jobs (worker) WHERE state = 'running';
CREATE INDEX jobs_by_age ON jobs (started_at);

-- A job's input, checkpoints and result: large, and so kept out of the row that progress rewrites.
CREATE TABLE job_values (
    job  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    name TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (job, name)
);

-- Used on PostgreSQL alone.
CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL
);

CREATE TABLE calls (
    at    BIGINT NOT NULL,
    body  BYTEA NOT NULL
);
CREATE INDEX calls_by_age ON calls (at);

CREATE TABLE workspaces (
    alias      TEXT PRIMARY KEY,
    path       BYTEA NOT NULL,
    default_at BIGINT NOT NULL -- when it was made the default, or 0
);
