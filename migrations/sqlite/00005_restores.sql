-- +goose Up

CREATE TABLE running_restores (
    id         TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;
