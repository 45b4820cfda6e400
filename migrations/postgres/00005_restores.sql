-- +goose Up

-- A row for each restore that some process is running. One that has not ended, and has no live row, was interrupted.
CREATE TABLE running_restores (
    id         TEXT COLLATE "C" PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
