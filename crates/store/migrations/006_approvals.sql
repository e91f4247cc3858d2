-- Promotions that were left to a person. Any release of the entry makes its pending ones lapse.
CREATE TABLE proposals (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    state    TEXT    NOT NULL,
    body     TEXT    NOT NULL
);
CREATE UNIQUE INDEX proposals_pending ON proposals (scope, entry, revision) WHERE state = 'pending';

CREATE INDEX waits_for_approval ON waits (scope, id) WHERE substr(id, 1, 9) = 'APPROVAL-';

CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
