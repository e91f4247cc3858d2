-- Times are UTC ISO text with three fractional digits, so they sort as text. Structured values are JSON text.
-- A column named `entry` holds `entries.key`.

CREATE TABLE entries (
    scope           TEXT    NOT NULL,
    key             TEXT    NOT NULL, -- the id in lower case
    id              TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    revision_count  INTEGER NOT NULL,
    latest_revision INTEGER NOT NULL, -- compiled last, which is not the highest if old files were compiled again
    live_revision   INTEGER,
    release_count   INTEGER NOT NULL, -- every promotion and rollback is conditional on it
    PRIMARY KEY (scope, key)
);

CREATE TABLE revisions (
    scope       TEXT    NOT NULL,
    entry       TEXT    NOT NULL,
    revision    INTEGER NOT NULL,
    source_hash TEXT    NOT NULL,
    state       TEXT    NOT NULL,
    released_as INTEGER,              -- the entry's release_count when this revision last went live
    created_at  TEXT    NOT NULL,
    created_by  TEXT    NOT NULL,
    pushed_at   TEXT,                 -- when it last arrived from a workspace's files
    calls       BIGINT  NOT NULL DEFAULT 0,
    failures    BIGINT  NOT NULL DEFAULT 0,
    PRIMARY KEY (scope, entry, revision),
    UNIQUE (scope, entry, source_hash),
    FOREIGN KEY (scope, entry) REFERENCES entries (scope, key)
);

-- The large part of a revision, which never changes.
CREATE TABLE bundles (
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    format   INTEGER NOT NULL,
    summary  TEXT    NOT NULL,        -- first, so that listing the catalog does not read past it
    bundle   TEXT    NOT NULL,
    sources  TEXT    NOT NULL,
    PRIMARY KEY (scope, entry, revision),
    FOREIGN KEY (scope, entry, revision) REFERENCES revisions (scope, entry, revision)
);

-- The names that live revisions hold.
CREATE TABLE tool_names (
    scope TEXT NOT NULL,
    name  TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
CREATE INDEX tool_names_by_entry ON tool_names (scope, entry);

-- What was last promoted from each place on disk.
CREATE TABLE loaded_files (
    scope       TEXT NOT NULL,
    place       TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    PRIMARY KEY (scope, place)
);

CREATE TABLE audit (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    at       TEXT    NOT NULL,
    actor    TEXT    NOT NULL,
    action   TEXT    NOT NULL,
    entry    TEXT,
    revision INTEGER,
    reason   TEXT
);
CREATE INDEX audit_by_entry ON audit (scope, entry, at);

-- An index over the journal, which alone says what a run is.
CREATE TABLE runs (
    id             TEXT    NOT NULL PRIMARY KEY,
    scope          TEXT    NOT NULL,
    entry          TEXT    NOT NULL,
    revision       INTEGER NOT NULL,
    status         TEXT    NOT NULL,
    journal_length BIGINT  NOT NULL,  -- every append is conditional on it
    updated_at     TEXT    NOT NULL,
    root           TEXT,              -- the top-level run that it was called under, if it is not one itself
    descendants    BIGINT  NOT NULL DEFAULT 0,
    retry_of       TEXT    UNIQUE
);
-- A run's id starts with the time of its creation.
CREATE INDEX runs_by_scope ON runs (scope, id) WHERE root IS NULL;
CREATE INDEX runs_by_entry ON runs (scope, entry, id) WHERE root IS NULL;

CREATE TABLE events (
    run      TEXT    NOT NULL REFERENCES runs (id),
    position BIGINT  NOT NULL,
    format   INTEGER NOT NULL,
    body     TEXT    NOT NULL,
    PRIMARY KEY (run, position)
);

-- Large values in a run's events and snapshot, each stored once.
CREATE TABLE blobs (
    run  TEXT NOT NULL REFERENCES runs (id),
    hash TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, hash)
);

CREATE TABLE snapshots (
    run            TEXT    NOT NULL PRIMARY KEY REFERENCES runs (id),
    journal_length BIGINT  NOT NULL,
    format         INTEGER NOT NULL,
    body           TEXT    NOT NULL
);

-- Every run that has work to do, now or at a known time, has a row here.
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    id        TEXT NOT NULL,
    scope     TEXT NOT NULL,
    due_at    TEXT NOT NULL,
    message   TEXT,                   -- none for the row that only says when to wake
    PRIMARY KEY (recipient, id)
);
CREATE INDEX inbox_by_due_time ON inbox (due_at);

-- The waits that can still be answered. Answering one removes it, which is how the first answer wins.
CREATE TABLE waits (
    run   TEXT NOT NULL REFERENCES runs (id),
    id    TEXT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (run, id)
);

-- Encrypted, and deleted when their run ends.
CREATE TABLE run_secrets (
    run    TEXT NOT NULL,
    name   TEXT NOT NULL,
    sealed TEXT NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE calls (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    verdict  TEXT    NOT NULL,
    body     TEXT    NOT NULL
);
CREATE INDEX calls_by_entry ON calls (scope, entry, verdict, id);

CREATE TABLE tokens (
    id         TEXT NOT NULL PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    role       TEXT NOT NULL,
    label      TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
);
