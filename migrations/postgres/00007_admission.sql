-- +goose Up

-- Working state of the admission webhook, which the log does not cover. Times are nanoseconds since 1970.

-- The last DELETE of another tool that was admitted for an object.
CREATE TABLE admissions (
    id          TEXT COLLATE "C" PRIMARY KEY, -- a hash of the cluster and the UID
    deletion_id TEXT COLLATE "C" NOT NULL,    -- empty once that record has given up on it
    fingerprint TEXT   NOT NULL,
    opened_at   BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    intact_at   BIGINT NOT NULL,
    patience    BIGINT NOT NULL
);
CREATE INDEX admissions_by_age ON admissions (at);

-- Refusals and overrides that were logged lately, and are not logged again.
CREATE TABLE repeats (
    id         TEXT COLLATE "C" PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX repeats_by_expiry ON repeats (expires_at);

-- The batch that each user's next deletion joins.
CREATE UNLOGGED TABLE bursts (
    id         TEXT COLLATE "C" PRIMARY KEY,
    batch      TEXT   NOT NULL,
    size       BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE coverage (
    cluster TEXT COLLATE "C" PRIMARY KEY,
    state   TEXT NOT NULL -- JSON
);
