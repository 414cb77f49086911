-- Every migration runs on both SQLite and PostgreSQL. Times are nanoseconds since 1970.
-- Paths and branch names are BYTEA because they need not be UTF-8.

-- +goose Up
CREATE TABLE entries (
    repository BYTEA NOT NULL,
    target     BYTEA NOT NULL,
    branch     BYTEA NOT NULL,
    id         TEXT NOT NULL,
    identity   TEXT NOT NULL,
    at         BIGINT NOT NULL,
    body       BYTEA NOT NULL,
    PRIMARY KEY (repository, target, branch, id)
);
CREATE INDEX entries_by_identity ON entries (identity, repository, target);

CREATE TABLE results (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    repository BYTEA NOT NULL,
    target     BYTEA NOT NULL,
    branch     BYTEA NOT NULL,
    identity   TEXT NOT NULL,
    at         BIGINT NOT NULL,
    body       BYTEA NOT NULL
);
CREATE INDEX results_by_identity ON results (identity, repository, at);
CREATE INDEX results_by_repository ON results (repository, at);

CREATE TABLE prompts (
    sha256 TEXT PRIMARY KEY,
    at     BIGINT NOT NULL,
    body   BYTEA NOT NULL
);
CREATE INDEX prompts_by_age ON prompts (at);
