-- +goose Up

CREATE TABLE entries (
    idx   INTEGER PRIMARY KEY,
    seq   INTEGER NOT NULL,
    step  INTEGER NOT NULL,
    nodes BLOB NOT NULL,
    data  BLOB NOT NULL
) STRICT;
CREATE INDEX entries_by_record ON entries (seq, step);

-- +goose StatementBegin
CREATE TRIGGER entries_are_not_updated BEFORE UPDATE ON entries
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER entries_are_not_deleted BEFORE DELETE ON entries
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER entries_are_not_replaced BEFORE INSERT ON entries WHEN NEW.idx <= (SELECT max(idx) FROM entries)
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd

CREATE TABLE head (
    id         INTEGER PRIMARY KEY CHECK (id = 1),
    size       INTEGER NOT NULL,
    edge       BLOB NOT NULL,
    checkpoint TEXT NOT NULL
) STRICT;
INSERT INTO head VALUES (1, 0, x'', '');
