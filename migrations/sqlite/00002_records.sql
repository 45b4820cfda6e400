-- +goose Up

CREATE TABLE deletions (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    steps       INTEGER NOT NULL,
    objects     INTEGER NOT NULL,
    late        INTEGER NOT NULL,
    early       INTEGER NOT NULL,
    lapses_at   INTEGER NOT NULL,
    finished_at INTEGER NOT NULL,
    status      TEXT NOT NULL,
    origin      TEXT NOT NULL
) STRICT;
CREATE INDEX deletions_by_late ON deletions (late, (seq + 0)) WHERE late > 0;
CREATE INDEX deletions_by_early ON deletions (early, (seq + 0)) WHERE early > 0;
CREATE INDEX deletions_by_lapse ON deletions (lapses_at) WHERE lapses_at > 0;

CREATE TABLE terms (
    term TEXT NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (term, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX terms_by_record ON terms ((seq + 0));

CREATE TABLE objects (
    seq        INTEGER NOT NULL,
    pos        INTEGER NOT NULL,
    handle     TEXT NOT NULL UNIQUE,
    namespace  TEXT NOT NULL,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    group_kind TEXT NOT NULL,
    fate       TEXT NOT NULL,
    via        TEXT NOT NULL,
    item       TEXT NOT NULL,
    PRIMARY KEY (seq, pos)
) STRICT;

CREATE TABLE results (
    seq       INTEGER NOT NULL,
    pos       INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    replaced  INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    outcome   TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    uid       TEXT NOT NULL,
    result    TEXT NOT NULL,
    PRIMARY KEY (seq, pos, step)
) STRICT;

CREATE TABLE snapshots (
    seq   INTEGER NOT NULL,
    chunk INTEGER NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (seq, chunk)
) STRICT;
