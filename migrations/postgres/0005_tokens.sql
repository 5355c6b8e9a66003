-- A revoked token keeps its row, so that revoking the last one does not open the service.

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY, -- SHA-256 of the secret, which is not stored
    name       TEXT NOT NULL,
    scopes     TEXT NOT NULL,    -- a JSON array
    agents     TEXT,             -- a JSON array; null for every agent
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;
