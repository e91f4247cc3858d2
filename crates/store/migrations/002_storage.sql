-- Artifacts and Records. Ids compare as bytes.
CREATE TABLE storage (
    scope      TEXT   NOT NULL,
    category   TEXT   NOT NULL,
    id         TEXT   NOT NULL,
    flow_name  TEXT   NOT NULL,
    stage_name TEXT   NOT NULL,
    created_at TEXT   NOT NULL,
    updated_at TEXT,                  -- only an Artifact has this and a revision
    revision   BIGINT,
    data_bytes BIGINT NOT NULL,
    data       TEXT   NOT NULL,       -- last, so that reading the other columns does not read past it
    PRIMARY KEY (scope, category, id)
);
CREATE UNIQUE INDEX one_artifact_per_location ON storage (scope, flow_name, stage_name) WHERE revision IS NOT NULL;
-- One for each way to filter, so that a page never passes over a row.
CREATE INDEX storage_by_time ON storage (scope, category, created_at, id);
CREATE INDEX storage_by_flow ON storage (scope, category, flow_name, created_at, id);
CREATE INDEX storage_by_stage ON storage (scope, category, stage_name, created_at, id);
CREATE INDEX storage_by_location ON storage (scope, category, flow_name, stage_name, created_at, id);

-- One row.
CREATE TABLE storage_marks (
    store_id      TEXT   NOT NULL,    -- what tells this store's cursors from another's
    last_revision BIGINT NOT NULL     -- the highest that any Artifact has had
);
INSERT INTO storage_marks VALUES (CAST(random() AS TEXT), 0);

ALTER TABLE runs ADD COLUMN exclusive INTEGER NOT NULL DEFAULT 0;
CREATE INDEX unfinished_runs ON runs (scope, exclusive) WHERE root IS NULL AND status IN ('running', 'waiting');
