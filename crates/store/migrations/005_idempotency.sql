-- The run that each idempotency key has started.
CREATE TABLE idempotency_keys (
    scope      TEXT NOT NULL,
    key        TEXT NOT NULL,    -- a hash of the target and the caller's key
    input      TEXT NOT NULL,    -- a hash
    run        TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
