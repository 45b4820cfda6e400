-- +goose Up

-- Working state of the admission webhook, which the log does not cover. Times are nanoseconds since 1970.

-- The last DELETE of another tool that was admitted for an object.
CREATE TABLE admissions (
    id          TEXT PRIMARY KEY, -- a hash of the cluster and the UID
    deletion_id TEXT NOT NULL,    -- empty once that record has given up on it
    fingerprint TEXT    NOT NULL,
    opened_at   INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    intact_at   INTEGER NOT NULL,
    patience    INTEGER NOT NULL
) STRICT;
CREATE INDEX admissions_by_age ON admissions (at);

-- Refusals and overrides that were logged lately, and are not logged again.
CREATE TABLE repeats (
    id         TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX repeats_by_expiry ON repeats (expires_at);

-- The batch that each user's next deletion joins.
CREATE TABLE bursts (
    id         TEXT PRIMARY KEY,
    batch      TEXT    NOT NULL,
    size       INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE coverage (
    cluster TEXT PRIMARY KEY,
    state   TEXT NOT NULL -- JSON
) STRICT;
