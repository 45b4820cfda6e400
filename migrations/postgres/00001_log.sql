-- +goose Up

-- The audit log. Everything in 00002 follows from it.
CREATE TABLE entries (
    idx   BIGINT PRIMARY KEY,
    seq   BIGINT NOT NULL, -- deletions.seq; 0 for an entry of no record; -1 for a signing key
    step  BIGINT NOT NULL,
    nodes BYTEA  NOT NULL, -- the leaf's hash, then those of the subtrees that it completes
    data  BYTEA  NOT NULL  -- the exact bytes that were hashed
);
CREATE INDEX entries_by_record ON entries (seq, step);

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only';
END $$;
-- +goose StatementEnd
CREATE TRIGGER entries_are_final BEFORE UPDATE OR DELETE OR TRUNCATE ON entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
ALTER TABLE entries ENABLE ALWAYS TRIGGER entries_are_final;

-- Entries are written under the head's lock, so they take the faster compression where the server has it.
-- +goose StatementBegin
DO $$
BEGIN
    EXECUTE 'ALTER TABLE entries ALTER data SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;
-- +goose StatementEnd

-- The one row that every append locks.
CREATE TABLE head (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    size       BIGINT NOT NULL,
    edge       BYTEA  NOT NULL, -- the roots of the tree's complete subtrees
    checkpoint TEXT   NOT NULL
);
INSERT INTO head VALUES (1, 0, '', '');
