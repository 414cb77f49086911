-- +goose Up
-- What each request used of its provider's prompt cache. It holds no text.
CREATE TABLE requests (
    at            BIGINT NOT NULL,
    owner         TEXT NOT NULL,
    provider      TEXT NOT NULL,
    session       TEXT NOT NULL,
    prefix        TEXT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL
);
CREATE INDEX requests_by_age ON requests (at);
