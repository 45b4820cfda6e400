-- +goose Up

-- A user's local tokens that were issued up to this second are refused.
CREATE TABLE revoked_tokens (
    subject      TEXT COLLATE "C" PRIMARY KEY,
    issued_until BIGINT NOT NULL
);

-- Webhook endpoints that answered 410, by a digest of their name, URL and secret.
CREATE TABLE gone_endpoints (
    fingerprint TEXT COLLATE "C" PRIMARY KEY
);
