-- +goose Up

CREATE TABLE saved_plans (
    id         TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    tie        INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    requester  TEXT NOT NULL,
    size       INTEGER NOT NULL,
    header     TEXT NOT NULL,
    terms      TEXT NOT NULL,
    items      BLOB NOT NULL
) STRICT;
CREATE INDEX saved_plans_by_age ON saved_plans (created_at, tie);
CREATE INDEX saved_plans_by_requester ON saved_plans (requester, created_at, tie);
CREATE INDEX saved_plans_by_expiry ON saved_plans (expires_at);

CREATE TABLE saved_chunks (
    id    TEXT NOT NULL REFERENCES saved_plans ON DELETE CASCADE,
    chunk INTEGER NOT NULL,
    items BLOB NOT NULL,
    PRIMARY KEY (id, chunk)
) STRICT;

CREATE TABLE work (
    id       TEXT PRIMARY KEY,
    phase    TEXT NOT NULL,
    due_at   INTEGER NOT NULL,
    fence    INTEGER NOT NULL DEFAULT 0,
    woken    TEXT NOT NULL DEFAULT '',
    failures INTEGER NOT NULL DEFAULT 0,
    begun    INTEGER NOT NULL DEFAULT FALSE,
    tracked  TEXT NOT NULL DEFAULT 'null'
) STRICT;
CREATE INDEX work_by_due ON work (due_at);

CREATE TABLE idempotency_keys (
    id          TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    holder      TEXT NOT NULL,
    deletion_id TEXT NOT NULL,
    expires_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

CREATE TABLE rate_windows (
    second INTEGER NOT NULL,
    caller TEXT NOT NULL,
    drawn  INTEGER NOT NULL,
    PRIMARY KEY (second, caller)
) STRICT;

CREATE TABLE key_fingerprints (
    name        TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL
) STRICT;

CREATE TABLE announcements (
    endpoint TEXT PRIMARY KEY,
    size     INTEGER NOT NULL,
    at       INTEGER NOT NULL
) STRICT;
