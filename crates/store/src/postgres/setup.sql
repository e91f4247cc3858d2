-- What the shared SQL needs of PostgreSQL, before the first migration. Like one, it is never edited once released.

-- One row.
CREATE TABLE toolwright (
    version    BIGINT NOT NULL,
    cluster_id TEXT   NOT NULL,
    key_check  TEXT             -- sealed with the key that every node must have
);
INSERT INTO toolwright (version, cluster_id) VALUES (0, gen_random_uuid());

-- Fails the statement, so that a commit needs no round trip to learn whether it may go on.
CREATE FUNCTION require(holds boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT holds THEN
        RAISE 'a commit was built on something that has changed' USING ERRCODE = 'TW001';
    END IF;
END $$;

-- As SQLite's, which takes text.
CREATE FUNCTION json_each(document text) RETURNS TABLE (key text, value json) LANGUAGE plpgsql IMMUTABLE ROWS 2 AS $$
BEGIN
    RETURN QUERY SELECT * FROM pg_catalog.json_each(document::json);
END $$;

-- `jsonb` cannot hold a NUL, so that is escaped as it is in a column.
CREATE FUNCTION as_json(document text) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN replace(replace(document, '\u0001', '\u0001\u0002'), '\u0000', '\u0001\u0001')::jsonb;

CREATE FUNCTION json_field(document text, path text) RETURNS jsonb LANGUAGE sql STABLE
RETURN COALESCE(jsonb_path_query_first(as_json(document), ('strict ' || path)::jsonpath, '{}', true), 'null');

-- Null, then numbers and booleans, then text by its bytes.
CREATE TYPE sort_key AS (amount numeric, words text COLLATE "C");

CREATE FUNCTION sort_key_of(value jsonb, is_decimal_text boolean) RETURNS sort_key LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN jsonb_typeof(value) = 'null' THEN ROW('-Infinity', '')::sort_key
    WHEN jsonb_typeof(value) = 'boolean' THEN ROW(value::boolean::integer, '')::sort_key
    WHEN jsonb_typeof(value) = 'number' OR is_decimal_text AND value #>> '{}' ~ '^-?[0-9]+$'
        THEN ROW((value #>> '{}')::numeric, '')::sort_key
    ELSE ROW('Infinity', value #>> '{}')::sort_key
END;
