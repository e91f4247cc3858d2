-- The secrets that an operator keeps for scripts.
CREATE TABLE secrets (
    scope      TEXT NOT NULL,
    name       TEXT NOT NULL,
    binding    TEXT NOT NULL,    -- JSON: where it may be sent
    sealed     TEXT NOT NULL,    -- encrypted, with a key that is not in the store
    updated_at TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
