-- ../store_11.sql, as a cluster of that version held it once it had been restored and its halt lifted.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.sort_key AS (
	amount numeric,
	words text COLLATE pg_catalog."C"
);
CREATE FUNCTION public.as_json(document text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (replace(replace(document, '\u0001'::text, '\u0001\u0002'::text), '\u0000'::text, '\u0001\u0001'::text))::jsonb;
CREATE FUNCTION public.json_each(document text) RETURNS TABLE(key text, value json)
    LANGUAGE plpgsql IMMUTABLE ROWS 2
    AS $$
BEGIN
    RETURN QUERY SELECT * FROM pg_catalog.json_each(document::json);
END $$;
CREATE FUNCTION public.json_field(document text, path text) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN COALESCE(jsonb_path_query_first(public.as_json(document), (('strict '::text || path))::jsonpath, '{}'::jsonb, true), 'null'::jsonb);
CREATE FUNCTION public.require(holds boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NOT holds THEN
        RAISE 'a commit was built on something that has changed' USING ERRCODE = 'TW001';
    END IF;
END $$;
CREATE FUNCTION public.sort_key_of(value jsonb, is_decimal_text boolean) RETURNS public.sort_key
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (jsonb_typeof(value) = 'null'::text) THEN ROW('-Infinity'::numeric, ''::text)::public.sort_key WHEN (jsonb_typeof(value) = 'boolean'::text) THEN ROW((((value)::boolean)::integer)::numeric, ''::text)::public.sort_key WHEN ((jsonb_typeof(value) = 'number'::text) OR (is_decimal_text AND ((value #>> '{}'::text[]) ~ '^-?[0-9]+$'::text))) THEN ROW(((value #>> '{}'::text[]))::numeric, ''::text)::public.sort_key ELSE ROW('Infinity'::numeric, (value #>> '{}'::text[]))::public.sort_key END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.audit (
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    at text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    entry text COLLATE pg_catalog."C",
    revision bigint,
    reason text COLLATE pg_catalog."C"
);
CREATE TABLE public.blobs (
    run text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.bundles (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    format bigint NOT NULL,
    summary text NOT NULL COLLATE pg_catalog."C",
    bundle text NOT NULL COLLATE pg_catalog."C",
    sources text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.call_minutes (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    minute bigint NOT NULL,
    revision bigint NOT NULL,
    calls bigint NOT NULL,
    failures bigint NOT NULL,
    total_ms bigint NOT NULL,
    slowest_ms bigint NOT NULL
);
CREATE TABLE public.calls (
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    verdict text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    run text COLLATE pg_catalog."C",
    effect text COLLATE pg_catalog."C"
);
CREATE TABLE public.changes (
    subject text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL
);
CREATE TABLE public.daily_spending (
    day bigint NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C",
    cpu_micros bigint NOT NULL,
    tokens bigint NOT NULL
);
CREATE TABLE public.entries (
    scope text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    revision_count bigint NOT NULL,
    latest_revision bigint NOT NULL,
    live_revision bigint,
    release_count bigint NOT NULL,
    retired_at text COLLATE pg_catalog."C"
);
CREATE TABLE public.events (
    run text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    format bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.halts (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.held_keys (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.idempotency_keys (
    scope text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    input text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    expires_at text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.inbox (
    recipient text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    due_at text NOT NULL COLLATE pg_catalog."C",
    message text COLLATE pg_catalog."C"
);
CREATE TABLE public.instance_events (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    at text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.instance_states (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    read_model text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.instances (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL
);
CREATE TABLE public.loaded_files (
    scope text NOT NULL COLLATE pg_catalog."C",
    place text NOT NULL COLLATE pg_catalog."C",
    source_hash text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.outbox (
    id text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    due_at text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.pinned_cases (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    call_id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.proposals (
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.rates (
    scope text NOT NULL COLLATE pg_catalog."C",
    quota text NOT NULL COLLATE pg_catalog."C",
    began text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL
);
CREATE TABLE public.revisions (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    source_hash text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    released_as bigint,
    created_at text NOT NULL COLLATE pg_catalog."C",
    created_by text NOT NULL COLLATE pg_catalog."C",
    pushed_at text COLLATE pg_catalog."C",
    calls bigint DEFAULT 0 NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    served_successes bigint DEFAULT 0 NOT NULL,
    served_failures bigint DEFAULT 0 NOT NULL,
    withdrawal text DEFAULT 'null'::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.run_secrets (
    run text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    sealed text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.runs (
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    journal_length bigint NOT NULL,
    updated_at text NOT NULL COLLATE pg_catalog."C",
    root text COLLATE pg_catalog."C",
    descendants bigint DEFAULT 0 NOT NULL,
    retry_of text COLLATE pg_catalog."C",
    exclusive bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.secrets (
    scope text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    binding text NOT NULL COLLATE pg_catalog."C",
    sealed text NOT NULL COLLATE pg_catalog."C",
    updated_at text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.snapshots (
    run text NOT NULL COLLATE pg_catalog."C",
    journal_length bigint NOT NULL,
    format bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.storage (
    scope text NOT NULL COLLATE pg_catalog."C",
    category text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    flow_name text NOT NULL COLLATE pg_catalog."C",
    stage_name text NOT NULL COLLATE pg_catalog."C",
    created_at text NOT NULL COLLATE pg_catalog."C",
    updated_at text COLLATE pg_catalog."C",
    revision bigint,
    data_bytes bigint NOT NULL,
    data text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.storage_marks (
    store_id text NOT NULL COLLATE pg_catalog."C",
    last_revision bigint NOT NULL
);
CREATE TABLE public.timers (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    label text COLLATE pg_catalog."C",
    created_at text NOT NULL COLLATE pg_catalog."C",
    expires_at text COLLATE pg_catalog."C",
    revoked_at text COLLATE pg_catalog."C"
);
CREATE TABLE public.tool_names (
    scope text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.toolwright (
    version bigint NOT NULL,
    cluster_id text NOT NULL,
    key_check text
);
CREATE TABLE public.trials (
    scope text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    baseline bigint NOT NULL,
    percent bigint NOT NULL,
    climbs_at bigint,
    approved text NOT NULL COLLATE pg_catalog."C",
    successes bigint DEFAULT 0 NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    diffs text DEFAULT '[]'::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.waits (
    run text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    question_of text COLLATE pg_catalog."C"
);
COPY public.audit (id, scope, at, actor, action, entry, revision, reason) FROM stdin;
AUDIT-20261231T105704041Z-0000m_oiSsl4bZEg_K2sf	default	2026-12-31T10:57:04.041Z	local operator	compile	double	1	\N
AUDIT-20261231T105704067Z-0001LHmZn0_j6DbJ6-s9R	default	2026-12-31T10:57:04.067Z	local operator	compile	held	1	\N
AUDIT-20261231T105704093Z-0002J89mUBgB69DGwrCoF	default	2026-12-31T10:57:04.093Z	local operator	compile	tally	1	\N
AUDIT-20261231T105704117Z-0003voT6FhV0S0dhIo_pq	default	2026-12-31T10:57:04.117Z	local operator	compile	wipe	1	\N
AUDIT-20261231T105704136Z-0005zSyoRj8OCrDD3jNnx	default	2026-12-31T10:57:04.136Z	local operator	promote	double	1	loaded from scripts/double.ts
AUDIT-20261231T105704158Z-0007IyCrlvKJ5Dr4PIPf_	default	2026-12-31T10:57:04.158Z	local operator	promote	held	1	loaded from scripts/held.ts
AUDIT-20261231T105704164Z-0008ejqKlnwiyxLUP3PcQ	default	2026-12-31T10:57:04.164Z	local operator	promote	tally	1	loaded from scripts/tally.ts
AUDIT-20261231T105704181Z-000Ankrw4GB9czkoYRs50	default	2026-12-31T10:57:04.181Z	local operator	promote	wipe	1	loaded from scripts/wipe.ts
AUDIT-20261231T105704188Z-000BMqMpGja3uy7aMdW4w	default	2026-12-31T10:57:04.188Z	local operator	compile	ask	1	\N
AUDIT-20261231T105704192Z-000CsHfSCl_sFXUiojydu	default	2026-12-31T10:57:04.192Z	local operator	promote	ask	1	loaded from workflows/ask.yaml
AUDIT-20261231T105704195Z-000DHuB4iaPTwQxK4tW20	default	2026-12-31T10:57:04.196Z	local operator	compile	tick	1	\N
AUDIT-20261231T105704199Z-000E9_BCB2OseGyVZ5AJ4	default	2026-12-31T10:57:04.199Z	local operator	promote	tick	1	loaded from workflows/tick.yaml
AUDIT-20261231T105704726Z-000FS1CVlG8vrRNh3MaHl	default	2026-12-31T10:57:04.726Z	local operator	secret_set	\N	\N	HOOK (for )
AUDIT-20261231T105704763Z-000JDT17xbGGvwc0GF9Py	default	2026-12-31T10:57:04.763Z	local operator	case_pin	double	1	CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto
AUDIT-20261231T105704837Z-000PujiuNd6tknrdFnFwJ	default	2026-12-31T10:57:04.837Z	local operator	compile	double	2	\N
AUDIT-20261231T105704879Z-000SXcVE34r9gtP5febSs	default	2026-12-31T10:57:04.879Z	local operator	canary	double	2	at 10%
AUDIT-20261231T105704886Z-000Ttop6haoC33BxggnGC	default	2026-12-31T10:57:04.886Z	local operator	halt	held	\N	on purpose
AUDIT-20261231T105704907Z-000UMF1pmi1cMQienFcHb	default	2026-12-31T10:57:04.907Z	local operator	compile	fetcher	1	\N
AUDIT-20261231T105704930Z-000WG1-lSkjavjZ-pJW46	default	2026-12-31T10:57:04.930Z	local operator	propose	fetcher	1	\N
AUDIT-20261231T105705824Z-0000Q6iCD0ZZcg5hbkqy5	default	2026-12-31T10:57:05.824Z	local operator	halt	\N	\N	restored from a backup, so runs may repeat effects
AUDIT-20261231T105706228Z-0000f6J8fsJxJzvjKS3jZ	default	2026-12-31T10:57:06.228Z	local operator	unhalt	\N	\N	\N
\.
COPY public.blobs (run, hash, body) FROM stdin;
\.
COPY public.bundles (scope, entry, revision, format, summary, bundle, sources) FROM stdin;
default	double	1	1	{"script":{"listing":{"name":"double","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}	{"body":{"script":{"hash":"b9a8ea3ed19111eac6275f04c03a392eccd912ec268f989fc6b4f88706a5358e","entry":"double.ts","modules":{"double.ts":{"code":"import { defineTool } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineTool({\\nid: \\"double\\",\\ndescription: \\"A tool.\\",\\ninputSchema: z.object({\\nn: z.number(),\\nlink: z.url().optional()\\n}),\\nexamples: [{\\ninput: { n: 0 },\\noutput: 0\\n}],\\nexecute: ({ n }) => n * 2\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"double.ts\\"],\\"mappings\\":\\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAU,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ,IAAI;AAAI,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"double.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}	{"double.ts":"import { defineTool } from 'toolwright'; import * as z from 'zod';\\nexport default defineTool({ id: 'double', description: 'A tool.', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n * 2,  });"}
default	held	1	1	{"script":{"listing":{"name":"held","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}	{"body":{"script":{"hash":"882fb591109dc8a982a434c77b2698cb0935b95caa7f53968e73ca7ab68dca73","entry":"held.ts","modules":{"held.ts":{"code":"import { defineTool } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineTool({\\nid: \\"held\\",\\ndescription: \\"A tool.\\",\\ninputSchema: z.object({\\nn: z.number(),\\nlink: z.url().optional()\\n}),\\nexamples: [{\\ninput: { n: 0 },\\noutput: 0\\n}],\\nexecute: ({ n }) => n\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"held.ts\\"],\\"mappings\\":\\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAQ,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAI,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"held.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}	{"held.ts":"import { defineTool } from 'toolwright'; import * as z from 'zod';\\nexport default defineTool({ id: 'held', description: 'A tool.', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n,  });"}
default	tally	1	1	{"behavior":{"commands":[{"listing":{"name":"add","description":"Adds.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["n"]},"outputSchema":{"type":"object","properties":{"sum":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["sum"],"additionalProperties":false},"examples":[],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}],"grants":{},"readModel":{"id":"tallies","description":"Sums.","schema":{"type":"object","properties":{"sum":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["sum"],"additionalProperties":false}},"events":["added"],"signals":[],"subscriptions":[]}}	{"body":{"script":{"hash":"15400b96b3cab72583445bbedd0142c0a8431e67e7814e69926c2cb98a6d05d3","entry":"tally.ts","modules":{"tally.ts":{"code":"import { defineBehavior } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineBehavior({\\nstateSchema: z.int(),\\ninitial: 0,\\nevents: { added: z.int() },\\napply: (n, { data }) => n + data,\\nreadModel: {\\nid: \\"tallies\\",\\ndescription: \\"Sums.\\",\\nschema: z.object({ sum: z.int() }),\\nproject: (sum) => ({ sum })\\n},\\ncommands: [{\\nid: \\"add\\",\\ndescription: \\"Adds.\\",\\ninputSchema: z.object({ n: z.int() }),\\nkey: () => \\"all\\",\\nhandle: ({ n }) => [{\\ntype: \\"added\\",\\ndata: n\\n}]\\n}]\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"tally.ts\\"],\\"mappings\\":\\"AAAA,SAAS,sBAAsB;AAAc,YAAY,OAAO;AAChE,eAAe,eAAe;AAAE,aAAa,EAAE,IAAI;AAAG,SAAS;AAAG,QAAQ,EAAE,OAAO,EAAE,IAAI,EAAE;AAAG,QAAQ,GAAG,EAAE,WAAW,IAAI;AAAM,WAAW;AAAE,IAAI;AAAW,aAAa;AAAS,QAAQ,EAAE,OAAO,EAAE,KAAK,EAAE,IAAI,EAAE,CAAC;AAAG,UAAU,SAAS,EAAE,IAAI;AAAG;AAAG,UAAU,CAAC;AAAE,IAAI;AAAO,aAAa;AAAS,aAAa,EAAE,OAAO,EAAE,GAAG,EAAE,IAAI,EAAE,CAAC;AAAG,WAAW;AAAO,SAAS,EAAE,QAAQ,CAAC;AAAE,MAAM;AAAS,MAAM;AAAE,CAAC;AAAE,CAAC;AAAE,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"tally.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[]}	{"tally.ts":"import { defineBehavior } from 'toolwright'; import * as z from 'zod';\\nexport default defineBehavior({ stateSchema: z.int(), initial: 0, events: { added: z.int() }, apply: (n, { data }) => n + data, readModel: { id: 'tallies', description: 'Sums.', schema: z.object({ sum: z.int() }), project: (sum) => ({ sum }) }, commands: [{ id: 'add', description: 'Adds.', inputSchema: z.object({ n: z.int() }), key: () => 'all', handle: ({ n }) => [{ type: 'added', data: n }] }] });"}
default	wipe	1	1	{"script":{"listing":{"name":"wipe","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":true,"idempotent":false,"callers":null}}	{"body":{"script":{"hash":"409fec5d2f6bcc589a4c3484d36bf2991a015dd62bcffb3a801c4d415f01064b","entry":"wipe.ts","modules":{"wipe.ts":{"code":"import { defineTool } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineTool({\\nid: \\"wipe\\",\\ndescription: \\"A tool.\\",\\ninputSchema: z.object({\\nn: z.number(),\\nlink: z.url().optional()\\n}),\\nexamples: [{\\ninput: { n: 0 },\\noutput: 0\\n}],\\nexecute: ({ n }) => n,\\ndestructive: true\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"wipe.ts\\"],\\"mappings\\":\\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAQ,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAG,aAAa;AAAK,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"wipe.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}	{"wipe.ts":"import { defineTool } from 'toolwright'; import * as z from 'zod';\\nexport default defineTool({ id: 'wipe', description: 'A tool.', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n, destructive: true });"}
default	ask	1	1	{"workflow":{"name":"ask","description":"","grants":{},"contract":null,"callees":{"tools":["double"],"workflows":[]}}}	{"body":{"workflow":{"name":"ask","description":"","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"main","steps":[{"id":"ok","location":{"file":"workflow.yaml","line":3,"column":9},"action":{"human_approval":{"ask":{"prompt":[{"text":"Go?"}],"deliveryTargetId":[],"limit":null},"onReject":[{"text":"fail"}],"approvers":[]}},"role":null,"routes":{"branches":{},"next":{"step":1}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"twice","location":{"file":"workflow.yaml","line":4,"column":9},"action":{"tool_call":{"tool":[{"text":"double"}],"arguments":{"tree":{"constant":{"n":21}}}}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}	{"workflow.yaml":"name: ask\\nsteps:\\n- { id: ok, type: human_approval, parameters: { prompt: Go? } }\\n- { id: twice, type: tool_call, parameters: { tool: double, arguments: { n: 21 } } }\\n"}
default	tick	1	1	{"workflow":{"name":"tick","description":"","grants":{},"contract":null,"triggers":[{"cron":"0 0 1 1 *","timezone":"UTC","input":""},{"webhook":"pushes","verify":"github","secret":"HOOK"}]}}	{"body":{"workflow":{"name":"tick","description":"","roles":[],"closedWorld":false,"tool":null,"triggers":[{"cron":"0 0 1 1 *","timezone":"UTC","input":""},{"webhook":"pushes","verify":"github","secret":"HOOK"}],"stages":[{"name":"main","steps":[{"id":"say","location":{"file":"workflow.yaml","line":3,"column":15},"action":{"assign":{"target":[],"value":[{"text":"heard"}]}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}	{"workflow.yaml":"name: tick\\ntriggers: [{ cron: '0 0 1 1 *' }, { webhook: pushes, verify: github, secret: HOOK }]\\nsteps: [{ id: say, type: assign, parameters: { value: heard } }]\\n"}
default	double	2	1	{"script":{"listing":{"name":"double","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}	{"body":{"script":{"hash":"533e373a881f6105086d3fe0b0b6aa98e4da84f13ba01628c03130abed34b5ad","entry":"index.ts","modules":{"index.ts":{"code":"import { defineTool } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineTool({\\nid: \\"double\\",\\ndescription: \\"A tool.\\",\\ninputSchema: z.object({\\nn: z.number(),\\nlink: z.url().optional()\\n}),\\nexamples: [{\\ninput: { n: 0 },\\noutput: 0\\n}],\\nexecute: ({ n }) => n + n\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"index.ts\\"],\\"mappings\\":\\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAU,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ,IAAI;AAAI,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"index.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}	{"index.ts":"import { defineTool } from 'toolwright'; import * as z from 'zod';\\nexport default defineTool({ id: 'double', description: 'A tool.', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n + n,  });"}
default	fetcher	1	1	{"script":{"listing":{"name":"fetcher","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null,"grants":{"http":["shop.example"]}}}	{"body":{"script":{"hash":"1bbea24e46263c90c7de0abf2ab8d64b41af7ff42ba786ccfc5d53ddeb137e25","entry":"index.ts","modules":{"index.ts":{"code":"import { defineTool } from \\"toolwright\\";\\nimport * as z from \\"zod\\";\\nexport default defineTool({\\nid: \\"fetcher\\",\\ndescription: \\"A tool.\\",\\ninputSchema: z.object({\\nn: z.number(),\\nlink: z.url().optional()\\n}),\\nexamples: [{\\ninput: { n: 0 },\\noutput: 0\\n}],\\nexecute: ({ n }) => n,\\ngrants: { http: [\\"shop.example\\"] }\\n});\\n","sourceMap":"{\\"version\\":3,\\"names\\":[],\\"sources\\":[\\"index.ts\\"],\\"mappings\\":\\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAW,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAG,QAAQ,EAAE,MAAM,CAAC,cAAc,EAAE;AAAE,CAAC\\",\\"x_toolwright_definition\\":{\\"file\\":\\"index.ts\\",\\"line\\":2,\\"column\\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}	{"index.ts":"import { defineTool } from 'toolwright'; import * as z from 'zod';\\nexport default defineTool({ id: 'fetcher', description: 'A tool.', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n, grants: { http: ['shop.example'] } });"}
\.
COPY public.call_minutes (scope, entry, minute, revision, calls, failures, total_ms, slowest_ms) FROM stdin;
default	double	29978577	1	1	0	1	1
default	tally	29978577	1	1	0	23	23
\.
COPY public.calls (id, scope, entry, revision, verdict, body, run, effect) FROM stdin;
CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto	default	double	1	succeeded	{"callId":"CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto","entry":"double","revision":1,"at":"2026-12-31T10:57:04.731Z","verdict":"succeeded","isReleased":true,"durationMs":1,"cpuMicros":334,"input":{"n":4},"output":8,"circumstances":{"handler":{"tool":"double"},"determinants":{"now":"2026-12-31T10:57:04.731Z","seed":"090efd80e813a4b43d5505ab83ba242352f5cae3d36bfe1c61428a39f7576eff","idempotencyKey":"4be42d3c43360330f732363a8814ef2ab8d85eddbb977ea6cd875663c865fdac"}}}	\N	\N
CALL-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	default	tally	1	succeeded	{"callId":"CALL-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","entry":"tally","revision":1,"at":"2026-12-31T10:57:04.770Z","verdict":"succeeded","isReleased":true,"runId":"RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","durationMs":23,"cpuMicros":1722,"input":{"n":5},"output":{"sum":5},"circumstances":{"handler":{"tool":"add"},"determinants":{"now":"2026-12-31T10:57:04.770Z","seed":"0947a2866bf13390fbe32216c7f9822c8058ea5bdca813b78acc3eb5323cf1a2","idempotencyKey":"8c5d112b79b0b4f470f6b8c4b3542667d416731ebad8cc5f7d77d15e90a187da"},"effect":{"visit":1,"attempt":1,"sequence":0}}}	RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	1-1-0
\.
COPY public.changes (subject, number) FROM stdin;
{"halts":"default"}	1
\.
COPY public.daily_spending (day, scope, cpu_micros, tokens) FROM stdin;
20818	default	139426	0
\.
COPY public.entries (scope, key, id, kind, revision_count, latest_revision, live_revision, release_count, retired_at) FROM stdin;
default	double	double	script	2	2	1	3	\N
default	held	held	script	1	1	1	1	\N
default	tally	tally	script	1	1	1	1	\N
default	wipe	wipe	script	1	1	1	1	\N
default	ask	ask	workflow	1	1	1	1	\N
default	tick	tick	workflow	1	1	1	1	\N
default	fetcher	fetcher	script	1	1	\N	0	\N
\.
COPY public.events (run, "position", format, body) FROM stdin;
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	0	1	{"at":"2026-12-31T10:57:04.770Z","type":"run_started","runId":"RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","flowName":"tally","revision":1,"released":true,"seed":"dedb9c86bc3556af345fa5026e582b18e116ffbceaccde0274d84cbb95752a16","input":"{\\"n\\":5}","call":{"handler":{"tool":"add"}},"source":"studio"}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	1	1	{"at":"2026-12-31T10:57:04.770Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	2	1	{"at":"2026-12-31T10:57:04.770Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"n":5}}}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	3	1	{"at":"2026-12-31T10:57:04.770Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"tally","revision":1,"handler":{"tool":"add"},"isReleased":true,"isBehavior":true}}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	4	1	{"at":"2026-12-31T10:57:04.773Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"open","key":"all"}}]}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	5	1	{"at":"2026-12-31T10:57:04.774Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":0},"result":{"Ok":{"status":"held","version":0}}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	6	1	{"at":"2026-12-31T10:57:04.790Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"commit","events":[{"type":"added","data":5}],"state":5,"readModel":{"sum":5},"outgoing":[]}}]}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	7	1	{"at":"2026-12-31T10:57:04.790Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":1},"result":{"Ok":1}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	8	1	{"at":"2026-12-31T10:57:04.793Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"result":{"Ok":{"sum":5}}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	9	1	{"at":"2026-12-31T10:57:04.793Z","type":"step_finished","visit":1,"outcome":{"output":"{\\"sum\\":5}"}}
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	10	1	{"at":"2026-12-31T10:57:04.793Z","type":"run_completed"}
RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T	0	1	{"at":"2026-12-31T10:57:04.800Z","type":"run_started","runId":"RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T","flowName":"ask","revision":1,"released":true,"seed":"505a18d1d89e4d59c38d52357d2af434457b35d3625e0b52cd2b495ebc8bb957","input":"x","source":"studio"}
RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T	1	1	{"at":"2026-12-31T10:57:04.800Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"ok"}}
RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T	2	1	{"at":"2026-12-31T10:57:04.800Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"answer","request":{"for":"approval","content":"x","approvers":[],"prompt":"Go?","timeoutMs":3600000}}}
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	0	1	{"at":"2026-12-31T10:57:04.808Z","type":"run_started","runId":"RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33","flowName":"wipe","revision":1,"released":true,"seed":"38da801654fcd7921596877260b357fa0a46571bbc1f2234a5e6b5d045c1e365","input":"{\\"n\\":7}","call":{"handler":{"tool":"wipe"}},"source":"studio"}
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	1	1	{"at":"2026-12-31T10:57:04.808Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	2	1	{"at":"2026-12-31T10:57:04.808Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"n":7}}}}
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	3	1	{"at":"2026-12-31T10:57:04.808Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"wipe","revision":1,"handler":{"tool":"wipe"},"isReleased":true,"approvalReasons":["it is `destructive`"]}}}
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	4	1	{"at":"2026-12-31T10:57:04.811Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"answer","request":{"for":"call","entry":"wipe","revision":1,"tool":"wipe","input":{"n":7},"reasons":["it is `destructive`"],"prompt":"","timeoutMs":null}}]}
\.
COPY public.halts (scope, entry, body) FROM stdin;
default	held	{"name":"held","reason":"on purpose","by":"local operator","at":"2026-12-31T10:57:04.886Z"}
\.
COPY public.held_keys (scope, entry, key, run) FROM stdin;
\.
COPY public.idempotency_keys (scope, key, input, run, expires_at) FROM stdin;
default	fbc055358a6c632e2db632aa04d879a1305fa2b1e588afecf3a6c5e9f6aed27f	11d0a8967009cbcdf468f09e5b09e73e7119b528c35a0e0b23f2ae052786b8fa	RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	2027-01-01T10:57:04.769Z
\.
COPY public.inbox (recipient, id, scope, due_at, message) FROM stdin;
\.
COPY public.instance_events (scope, entry, key, version, at, body) FROM stdin;
default	tally	all	1	2026-12-31T10:57:04.790Z	{"type":"added","data":5}
\.
COPY public.instance_states (scope, entry, revision, key, version, read_model, state) FROM stdin;
default	tally	1	all	1	{"sum":5}	5
\.
COPY public.instances (scope, entry, key, version) FROM stdin;
default	tally	all	1
\.
COPY public.loaded_files (scope, place, source_hash) FROM stdin;
default	scripts/double.ts	fdc39e8d7ab6111ac8f90de0d4917fdcd4bd63990d0135667eef41c014893774
default	scripts/held.ts	34f00a9dfefd37c4160876c48de3a5025bc5c6e064a8c1417e1a5dfc2cee0399
default	scripts/tally.ts	3ee115d2d874e1680e926bab92c67b6139826984d3eb6d3273b21ae3b24ed00c
default	scripts/wipe.ts	9c0238b71eeff9aeaaf3d40d4e8e88534465e69f372bd4b48fab9580921534f4
default	workflows/ask.yaml	288440fc152f857885f6f25151242b279438012bca3cd183837d0d04ca5f0aef
default	workflows/tick.yaml	3812e96d3893e5d1eed20e26f7dfcb2e431a5618d3fd10483f40a153935624e2
\.
COPY public.outbox (id, lane, due_at, body) FROM stdin;
CRON-d3f7a4991d65619fe08bf69cae1dacef77913a349d9fba0c5260d3cabd026ac5	cron:default tick	2027-01-01T00:00:00.000Z	{"id":"CRON-d3f7a4991d65619fe08bf69cae1dacef77913a349d9fba0c5260d3cabd026ac5","scope":"default","entry":"tick","lastRun":null}
\.
COPY public.pinned_cases (scope, entry, call_id, body) FROM stdin;
default	double	CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto	{"name":"pinned CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto","input":{"n":4},"now":"2026-12-31T10:57:04.731Z","output":8,"setting":{"call":{"handler":{"tool":null},"determinants":{"now":"2026-12-31T10:57:04.731Z","seed":"090efd80e813a4b43d5505ab83ba242352f5cae3d36bfe1c61428a39f7576eff","idempotencyKey":"4be42d3c43360330f732363a8814ef2ab8d85eddbb977ea6cd875663c865fdac"}}}}
\.
COPY public.proposals (id, scope, entry, revision, state, body) FROM stdin;
APPROVAL-20261231T105704930Z-000V63x9jhdjma1qy6EsA	default	fetcher	1	pending	{"entry":"fetcher","revision":1,"liveRevision":null,"goal":{"mode":"live"},"reasons":[{"code":"NEW_GRANTS","severity":"error","message":"it asks for the host `shop.example`"}],"passedCases":1,"failedCases":[],"requestedBy":"local operator","note":null,"createdAt":"2026-12-31T10:57:04.931Z","loaded":null}
\.
COPY public.rates (scope, quota, began, amount) FROM stdin;
\.
COPY public.revisions (scope, entry, revision, source_hash, state, released_as, created_at, created_by, pushed_at, calls, failures, served_successes, served_failures, withdrawal) FROM stdin;
default	double	1	fdc39e8d7ab6111ac8f90de0d4917fdcd4bd63990d0135667eef41c014893774	live	1	2026-12-31T10:57:04.040Z	local operator	2026-12-31T10:57:04.136Z	1	0	1	0	null
default	held	1	34f00a9dfefd37c4160876c48de3a5025bc5c6e064a8c1417e1a5dfc2cee0399	live	1	2026-12-31T10:57:04.067Z	local operator	2026-12-31T10:57:04.158Z	0	0	0	0	null
default	tally	1	3ee115d2d874e1680e926bab92c67b6139826984d3eb6d3273b21ae3b24ed00c	live	1	2026-12-31T10:57:04.093Z	local operator	2026-12-31T10:57:04.164Z	1	0	1	0	null
default	wipe	1	9c0238b71eeff9aeaaf3d40d4e8e88534465e69f372bd4b48fab9580921534f4	live	1	2026-12-31T10:57:04.117Z	local operator	2026-12-31T10:57:04.181Z	0	0	0	0	null
default	ask	1	288440fc152f857885f6f25151242b279438012bca3cd183837d0d04ca5f0aef	live	1	2026-12-31T10:57:04.188Z	local operator	2026-12-31T10:57:04.192Z	0	0	0	0	null
default	tick	1	3812e96d3893e5d1eed20e26f7dfcb2e431a5618d3fd10483f40a153935624e2	live	1	2026-12-31T10:57:04.195Z	local operator	2026-12-31T10:57:04.199Z	0	0	0	0	null
default	double	2	472807bfcdd6b482f9e2a88f1e385924719d966901a8510958de1e545b3be424	draft	\N	2026-12-31T10:57:04.837Z	local operator	\N	0	0	0	0	null
default	fetcher	1	40d68d95fcc27c4ac76cff93d89c04afed5df006b07e852f86a3652f4e1769ef	draft	\N	2026-12-31T10:57:04.907Z	local operator	\N	0	0	0	0	null
\.
COPY public.run_secrets (run, name, sealed) FROM stdin;
\.
COPY public.runs (id, scope, entry, revision, status, journal_length, updated_at, root, descendants, retry_of, exclusive) FROM stdin;
RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	default	tally	1	completed	11	2026-12-31T10:57:04.793Z	RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7	0	\N	0
RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T	default	ask	1	waiting	3	2026-12-31T10:57:04.800Z	\N	0	\N	0
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	default	wipe	1	waiting	5	2026-12-31T10:57:04.811Z	RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	0	\N	0
\.
COPY public.secrets (scope, name, binding, sealed, updated_at) FROM stdin;
default	HOOK	{"hosts":[],"inBody":false}	ae56c81bb7803e19d6efbc69048f40f0f9eaa093727ab077f7b3230a53cfbc05d3b1342377607b43d222f57818c8e4	2026-12-31T10:57:04.726Z
\.
COPY public.snapshots (run, journal_length, format, body) FROM stdin;
\.
COPY public.storage (scope, category, id, flow_name, stage_name, created_at, updated_at, revision, data_bytes, data) FROM stdin;
\.
COPY public.storage_marks (store_id, last_revision) FROM stdin;
-4145949952538195995	0
\.
COPY public.timers (scope, entry, key, name, token) FROM stdin;
\.
COPY public.tokens (id, hash, scope, role, label, created_at, expires_at, revoked_at) FROM stdin;
\.
COPY public.tool_names (scope, name, entry) FROM stdin;
default	double	double
default	held	held
default	add	tally
default	read model tallies	tally
default	wipe	wipe
default	webhook pushes	tick
\.
COPY public.toolwright (version, cluster_id, key_check) FROM stdin;
11	25d7730c-2acf-47bf-9425-5472230647e7	73c68ac773c08107223e9a8e7097f4158b3bcfec54b5a7230b88f208
\.
COPY public.trials (scope, entry, kind, revision, baseline, percent, climbs_at, approved, successes, failures, skipped, diffs) FROM stdin;
default	double	canary	2	1	10	\N	[]	0	0	0	[]
\.
COPY public.waits (run, id, scope, question_of) FROM stdin;
RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T	ASK-117e07c11cdc2dccd6666914	default	RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T
RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33	APPROVAL-3918976b12133dd2c56cc834	default	\N
\.
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (run, hash);
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_pkey PRIMARY KEY (scope, entry, revision);
ALTER TABLE ONLY public.call_minutes
    ADD CONSTRAINT call_minutes_pkey PRIMARY KEY (scope, entry, minute, revision);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY public.daily_spending
    ADD CONSTRAINT daily_spending_pkey PRIMARY KEY (day, scope);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (scope, key);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run, "position");
ALTER TABLE ONLY public.halts
    ADD CONSTRAINT halts_pkey PRIMARY KEY (scope, entry);
ALTER TABLE ONLY public.held_keys
    ADD CONSTRAINT held_keys_pkey PRIMARY KEY (scope, entry, key);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (scope, key);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (recipient, id);
ALTER TABLE ONLY public.instance_events
    ADD CONSTRAINT instance_events_pkey PRIMARY KEY (scope, entry, key, version);
ALTER TABLE ONLY public.instance_states
    ADD CONSTRAINT instance_states_pkey PRIMARY KEY (scope, entry, revision, key);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (scope, entry, key);
ALTER TABLE ONLY public.loaded_files
    ADD CONSTRAINT loaded_files_pkey PRIMARY KEY (scope, place);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pinned_cases
    ADD CONSTRAINT pinned_cases_pkey PRIMARY KEY (scope, entry, call_id);
ALTER TABLE ONLY public.proposals
    ADD CONSTRAINT proposals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (scope, quota, began);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (scope, entry, revision);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_scope_entry_source_hash_key UNIQUE (scope, entry, source_hash);
ALTER TABLE ONLY public.run_secrets
    ADD CONSTRAINT run_secrets_pkey PRIMARY KEY (run, name);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_retry_of_key UNIQUE (retry_of);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (scope, name);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.storage
    ADD CONSTRAINT storage_pkey PRIMARY KEY (scope, category, id);
ALTER TABLE ONLY public.timers
    ADD CONSTRAINT timers_pkey PRIMARY KEY (scope, entry, key, name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tool_names
    ADD CONSTRAINT tool_names_pkey PRIMARY KEY (scope, name);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (scope, entry, kind);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (run, id);
CREATE INDEX audit_by_entry ON public.audit USING btree (scope, entry, id);
CREATE INDEX audit_by_time ON public.audit USING btree (scope, id);
CREATE INDEX calls_by_effect ON public.calls USING btree (run, effect) WHERE (effect IS NOT NULL);
CREATE INDEX calls_by_entry ON public.calls USING btree (scope, entry, verdict, id);
CREATE INDEX calls_by_time ON public.calls USING btree (scope, entry, id);
CREATE INDEX changes_in_order ON public.changes USING btree (number);
CREATE INDEX idempotency_keys_by_expiry ON public.idempotency_keys USING btree (expires_at);
CREATE INDEX idempotency_keys_by_run ON public.idempotency_keys USING btree (run);
CREATE INDEX inbox_by_due_time ON public.inbox USING btree (due_at);
CREATE UNIQUE INDEX one_artifact_per_location ON public.storage USING btree (scope, flow_name, stage_name) WHERE (revision IS NOT NULL);
CREATE INDEX outbox_by_lane ON public.outbox USING btree (lane, due_at, id);
CREATE UNIQUE INDEX proposals_pending ON public.proposals USING btree (scope, entry, revision) WHERE (state = 'pending'::text);
CREATE INDEX runs_by_entry ON public.runs USING btree (scope, entry, id) WHERE (root IS NULL);
CREATE INDEX runs_by_scope ON public.runs USING btree (scope, id) WHERE (root IS NULL);
CREATE INDEX storage_by_flow ON public.storage USING btree (scope, category, flow_name, created_at, id);
CREATE INDEX storage_by_location ON public.storage USING btree (scope, category, flow_name, stage_name, created_at, id);
CREATE INDEX storage_by_stage ON public.storage USING btree (scope, category, stage_name, created_at, id);
CREATE INDEX storage_by_time ON public.storage USING btree (scope, category, created_at, id);
CREATE INDEX tool_names_by_entry ON public.tool_names USING btree (scope, entry);
CREATE INDEX unfinished_children ON public.runs USING btree (root) WHERE ((root <> id) AND (status = ANY (ARRAY['running'::text, 'waiting'::text])));
CREATE INDEX unfinished_runs ON public.runs USING btree (scope, exclusive) WHERE ((root IS NULL) AND (status = ANY (ARRAY['running'::text, 'waiting'::text])));
CREATE INDEX waits_for_approval ON public.waits USING btree (scope, id) WHERE (substr(id, 1, 9) = 'APPROVAL-'::text);
CREATE INDEX waits_for_people ON public.waits USING btree (scope, question_of) WHERE (question_of IS NOT NULL);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id);
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_scope_entry_revision_fkey FOREIGN KEY (scope, entry, revision) REFERENCES public.revisions(scope, entry, revision);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_scope_entry_fkey FOREIGN KEY (scope, entry) REFERENCES public.entries(scope, key);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id);
