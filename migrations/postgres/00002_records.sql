-- +goose Up

-- The tables that answer queries. `cascade audit verify` checks each of their columns against the log.
-- Times are nanoseconds since 1970, and 0 means never.

CREATE TABLE deletions (
    seq         BIGINT PRIMARY KEY, -- createdAt, plus up to 999 ns to make it unique: the order of every list
    id          TEXT COLLATE "C" NOT NULL UNIQUE,
    steps       BIGINT NOT NULL,
    objects     BIGINT NOT NULL,
    late        BIGINT NOT NULL, -- no result's time is more than this after seq
    early       BIGINT NOT NULL, -- nor more than this before it, as when clocks differ
    lapses_at   BIGINT NOT NULL, -- when its wait for approval, or its snapshots, expire
    finished_at BIGINT NOT NULL,
    status      TEXT   NOT NULL, -- JSON: the part of the header that changes
    origin      TEXT   NOT NULL  -- JSON: the part that can be large, and is seldom written again
);
CREATE INDEX deletions_by_late ON deletions (late, (seq + 0)) WHERE late > 0;
CREATE INDEX deletions_by_early ON deletions (early, (seq + 0)) WHERE early > 0;
CREATE INDEX deletions_by_lapse ON deletions (lapses_at) WHERE lapses_at > 0;

-- The index behind every filter: a row for each fact, such as user=alice or kind=pod, that holds of a record.
CREATE TABLE terms (
    term TEXT COLLATE "C" NOT NULL,
    seq  BIGINT NOT NULL,
    PRIMARY KEY (term, seq)
);
-- For verification. Being on an expression, it cannot tempt the planner away from the primary key in a search.
CREATE INDEX terms_by_record ON terms ((seq + 0));

-- A row for each plan item, and for each object that has only a result.
CREATE TABLE objects (
    seq        BIGINT NOT NULL,
    pos        BIGINT NOT NULL,
    handle     TEXT COLLATE "C" NOT NULL UNIQUE, -- seq and UID
    namespace  TEXT NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    group_kind TEXT NOT NULL,
    fate       TEXT NOT NULL, -- empty, like via and item, where the plan lacks the object
    via        TEXT NOT NULL,
    item       TEXT NOT NULL,
    PRIMARY KEY (seq, pos)
);

-- Every result. Those that were replaced stay, for exports that are pinned to an earlier size of the log.
CREATE TABLE results (
    seq       BIGINT NOT NULL,
    pos       BIGINT NOT NULL,
    step      BIGINT NOT NULL,
    replaced  BIGINT NOT NULL, -- the step that replaced it, or 0
    at        BIGINT NOT NULL,
    outcome   TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    uid       TEXT NOT NULL,
    result    TEXT NOT NULL,
    PRIMARY KEY (seq, pos, step)
);

-- Encrypted. The log holds the digest of each chunk.
CREATE TABLE snapshots (
    seq   BIGINT NOT NULL,
    chunk BIGINT NOT NULL,
    data  BYTEA  NOT NULL,
    PRIMARY KEY (seq, chunk)
);
ALTER TABLE snapshots ALTER data SET STORAGE EXTERNAL;
