-- For a wait that a person answers: the top-level run that shows it. An earlier wait of any kind is taken for one.
ALTER TABLE waits ADD COLUMN question_of TEXT;
UPDATE waits SET question_of = (SELECT COALESCE(root, id) FROM runs WHERE runs.id = waits.run) WHERE substr(id, 1, 4) = 'ASK-';
CREATE INDEX waits_for_people ON waits (scope, question_of) WHERE question_of IS NOT NULL;

-- The calls that ended in each minute.
CREATE TABLE call_minutes (
    scope      TEXT    NOT NULL,
    entry      TEXT    NOT NULL,
    minute     BIGINT  NOT NULL, -- since 1970
    revision   INTEGER NOT NULL,
    calls      BIGINT  NOT NULL,
    failures   BIGINT  NOT NULL,
    total_ms   BIGINT  NOT NULL,
    slowest_ms BIGINT  NOT NULL,
    PRIMARY KEY (scope, entry, minute, revision)
);
