-- An instance exists from its first event. Keys compare as bytes.
CREATE TABLE instances (
    scope   TEXT   NOT NULL,
    entry   TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    version BIGINT NOT NULL,          -- how many events it has; every append is conditional on it
    PRIMARY KEY (scope, entry, key)
);

CREATE TABLE instance_events (
    scope   TEXT   NOT NULL,
    entry   TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    version BIGINT NOT NULL,          -- from 1
    at      TEXT   NOT NULL,
    body    TEXT   NOT NULL,
    PRIMARY KEY (scope, entry, key, version)
);

-- What a revision makes of an instance's first `version` events. That never stops being true, so the rows of a revision
-- that is not live may lag or be missing, and can be caught up at any time. Those of the live one are complete.
CREATE TABLE instance_states (
    scope      TEXT    NOT NULL,
    entry      TEXT    NOT NULL,
    revision   INTEGER NOT NULL,
    key        TEXT    NOT NULL,
    version    BIGINT  NOT NULL,
    read_model TEXT    NOT NULL,
    state      TEXT    NOT NULL,      -- last, so that a query does not read past it
    PRIMARY KEY (scope, entry, revision, key)
);

-- The keys of the handlers that were stored halfway.
CREATE TABLE held_keys (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL,
    key   TEXT NOT NULL,
    run   TEXT NOT NULL,
    PRIMARY KEY (scope, entry, key)
);

-- A timer outlasts its message: it is used up only when its handler commits.
CREATE TABLE timers (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL,
    key   TEXT NOT NULL,
    name  TEXT NOT NULL,
    token TEXT NOT NULL,              -- the id of its message
    PRIMARY KEY (scope, entry, key, name)
);

-- Messages that have not become runs yet.
CREATE TABLE outbox (
    id     TEXT NOT NULL PRIMARY KEY,
    lane   TEXT NOT NULL,             -- the scope and the receiving entry
    due_at TEXT NOT NULL,
    body   TEXT NOT NULL
);
CREATE INDEX outbox_by_lane ON outbox (lane, due_at, id);
