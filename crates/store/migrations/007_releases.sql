ALTER TABLE entries ADD COLUMN retired_at TEXT;

-- Of its calls as the live revision or a canary, less those that were refused.
ALTER TABLE revisions ADD COLUMN served_successes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE revisions ADD COLUMN served_failures BIGINT NOT NULL DEFAULT 0;
-- Why it was rolled back automatically, if it ever was.
ALTER TABLE revisions ADD COLUMN withdrawal TEXT NOT NULL DEFAULT 'null';

-- The revisions that are being watched. A change of the entry's live revision ends them all.
CREATE TABLE trials (
    scope     TEXT    NOT NULL,
    entry     TEXT    NOT NULL,
    kind      TEXT    NOT NULL,
    revision  INTEGER NOT NULL,
    baseline  INTEGER NOT NULL,
    percent   INTEGER NOT NULL,
    climbs_at BIGINT,
    approved  TEXT    NOT NULL,
    successes BIGINT  NOT NULL DEFAULT 0,
    failures  BIGINT  NOT NULL DEFAULT 0,
    skipped   BIGINT  NOT NULL DEFAULT 0,
    diffs     TEXT    NOT NULL DEFAULT '[]', -- a shadow's latest
    PRIMARY KEY (scope, entry, kind)
);

CREATE TABLE pinned_cases (
    scope   TEXT NOT NULL,
    entry   TEXT NOT NULL,
    call_id TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (scope, entry, call_id)
);

CREATE TABLE halts (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL, -- empty for the whole scope
    body  TEXT NOT NULL,
    PRIMARY KEY (scope, entry)
);

CREATE TABLE daily_spending (
    day        INTEGER NOT NULL, -- since 1970, in UTC
    scope      TEXT    NOT NULL,
    cpu_micros BIGINT  NOT NULL,
    tokens     BIGINT  NOT NULL,
    PRIMARY KEY (day, scope)
);

ALTER TABLE calls ADD COLUMN run TEXT;
ALTER TABLE calls ADD COLUMN effect TEXT;
CREATE INDEX calls_by_time ON calls (scope, entry, id);
CREATE INDEX calls_by_effect ON calls (run, effect) WHERE effect IS NOT NULL;

DROP INDEX audit_by_entry;
CREATE INDEX audit_by_entry ON audit (scope, entry, id);
CREATE INDEX audit_by_time ON audit (scope, id);
