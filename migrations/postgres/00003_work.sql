-- +goose Up

-- Working state, which the log does not cover. Times are nanoseconds since 1970.

CREATE TABLE saved_plans (
    id         TEXT COLLATE "C" PRIMARY KEY,
    created_at BIGINT NOT NULL,
    tie        BIGINT NOT NULL, -- a hash of id, to order plans of the same moment
    expires_at BIGINT NOT NULL,
    requester  TEXT COLLATE "C" NOT NULL,
    size       BIGINT NOT NULL,
    header     TEXT  NOT NULL,
    terms      TEXT  NOT NULL, -- one a line
    items      BYTEA NOT NULL  -- the first chunk, as compressed JSON
);
ALTER TABLE saved_plans ALTER header SET STORAGE EXTERNAL, ALTER terms SET STORAGE EXTERNAL, ALTER items SET STORAGE EXTERNAL;
CREATE INDEX saved_plans_by_age ON saved_plans (created_at, tie);
CREATE INDEX saved_plans_by_requester ON saved_plans (requester, created_at, tie);
CREATE INDEX saved_plans_by_expiry ON saved_plans (expires_at);

CREATE TABLE saved_chunks (
    id    TEXT COLLATE "C" NOT NULL REFERENCES saved_plans ON DELETE CASCADE,
    chunk BIGINT NOT NULL,
    items BYTEA  NOT NULL,
    PRIMARY KEY (id, chunk)
);
ALTER TABLE saved_chunks ALTER items SET STORAGE EXTERNAL;

-- A row for each deletion that is Running or Blocked.
CREATE TABLE work (
    id       TEXT COLLATE "C" PRIMARY KEY,
    phase    TEXT    NOT NULL, -- idle, queued or leased
    due_at   BIGINT  NOT NULL, -- when its sleep ends, its job counts as lost, or its lease runs out
    fence    BIGINT  NOT NULL DEFAULT 0,
    woken    TEXT    NOT NULL DEFAULT '', -- the queue to join when the lease ends
    failures BIGINT  NOT NULL DEFAULT 0,
    begun    BOOLEAN NOT NULL DEFAULT FALSE,
    tracked  TEXT    NOT NULL DEFAULT 'null'
);
CREATE INDEX work_by_due ON work (due_at);

CREATE TABLE idempotency_keys (
    id          TEXT COLLATE "C" PRIMARY KEY, -- a hash of the caller and the key
    fingerprint TEXT   NOT NULL,
    holder      TEXT   NOT NULL,
    deletion_id TEXT COLLATE "C" NOT NULL, -- empty while only reserved
    expires_at  BIGINT NOT NULL
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

CREATE UNLOGGED TABLE rate_windows (
    second BIGINT NOT NULL,
    caller TEXT COLLATE "C" NOT NULL,
    drawn  BIGINT NOT NULL,
    PRIMARY KEY (second, caller)
);

CREATE TABLE key_fingerprints (
    name        TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL
);

-- The last checkpoint that was queued for each webhook endpoint.
CREATE TABLE announcements (
    endpoint TEXT PRIMARY KEY,
    size     BIGINT NOT NULL,
    at       BIGINT NOT NULL
);
