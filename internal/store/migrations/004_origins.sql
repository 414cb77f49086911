-- +goose Up
-- An entry is visible to its owner from any clone, and to everyone at its path. Earlier entries have no owner.
ALTER TABLE entries ADD COLUMN owner TEXT NOT NULL DEFAULT '';

-- The identities of changes, by gate.Entry.Keys of their entries.
CREATE TABLE entry_keys (
    fingerprint BIGINT NOT NULL,
    identity    TEXT NOT NULL,
    PRIMARY KEY (fingerprint, identity)
);

-- root is the repository's first commit, or '' where that is not known.
ALTER TABLE results ADD COLUMN root TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN work_tree BYTEA;
CREATE INDEX results_by_root ON results (root, at);
