-- A store of version 11, as it was written: a secret, a webhook and a schedule, a canary, a pinned case, a halt, a
-- behaviour, and a run, a call and a promotion that each wait for a person.
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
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
INSERT INTO "audit" VALUES('AUDIT-20261231T105704041Z-0000m_oiSsl4bZEg_K2sf','default','2026-12-31T10:57:04.041Z','local operator','compile','double',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704067Z-0001LHmZn0_j6DbJ6-s9R','default','2026-12-31T10:57:04.067Z','local operator','compile','held',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704093Z-0002J89mUBgB69DGwrCoF','default','2026-12-31T10:57:04.093Z','local operator','compile','tally',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704117Z-0003voT6FhV0S0dhIo_pq','default','2026-12-31T10:57:04.117Z','local operator','compile','wipe',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704136Z-0005zSyoRj8OCrDD3jNnx','default','2026-12-31T10:57:04.136Z','local operator','promote','double',1,'loaded from scripts/double.ts');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704158Z-0007IyCrlvKJ5Dr4PIPf_','default','2026-12-31T10:57:04.158Z','local operator','promote','held',1,'loaded from scripts/held.ts');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704164Z-0008ejqKlnwiyxLUP3PcQ','default','2026-12-31T10:57:04.164Z','local operator','promote','tally',1,'loaded from scripts/tally.ts');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704181Z-000Ankrw4GB9czkoYRs50','default','2026-12-31T10:57:04.181Z','local operator','promote','wipe',1,'loaded from scripts/wipe.ts');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704188Z-000BMqMpGja3uy7aMdW4w','default','2026-12-31T10:57:04.188Z','local operator','compile','ask',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704192Z-000CsHfSCl_sFXUiojydu','default','2026-12-31T10:57:04.192Z','local operator','promote','ask',1,'loaded from workflows/ask.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704195Z-000DHuB4iaPTwQxK4tW20','default','2026-12-31T10:57:04.196Z','local operator','compile','tick',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704199Z-000E9_BCB2OseGyVZ5AJ4','default','2026-12-31T10:57:04.199Z','local operator','promote','tick',1,'loaded from workflows/tick.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704726Z-000FS1CVlG8vrRNh3MaHl','default','2026-12-31T10:57:04.726Z','local operator','secret_set',NULL,NULL,'HOOK (for )');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704763Z-000JDT17xbGGvwc0GF9Py','default','2026-12-31T10:57:04.763Z','local operator','case_pin','double',1,'CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704837Z-000PujiuNd6tknrdFnFwJ','default','2026-12-31T10:57:04.837Z','local operator','compile','double',2,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704879Z-000SXcVE34r9gtP5febSs','default','2026-12-31T10:57:04.879Z','local operator','canary','double',2,'at 10%');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704886Z-000Ttop6haoC33BxggnGC','default','2026-12-31T10:57:04.886Z','local operator','halt','held',NULL,'on purpose');
INSERT INTO "audit" VALUES('AUDIT-20261231T105704907Z-000UMF1pmi1cMQienFcHb','default','2026-12-31T10:57:04.907Z','local operator','compile','fetcher',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261231T105704930Z-000WG1-lSkjavjZ-pJW46','default','2026-12-31T10:57:04.930Z','local operator','propose','fetcher',1,NULL);
CREATE TABLE blobs (
    run  TEXT NOT NULL REFERENCES runs (id),
    hash TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, hash)
);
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
INSERT INTO "bundles" VALUES('default','double',1,1,'{"script":{"listing":{"name":"double","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}','{"body":{"script":{"hash":"b9a8ea3ed19111eac6275f04c03a392eccd912ec268f989fc6b4f88706a5358e","entry":"double.ts","modules":{"double.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineTool({\nid: \"double\",\ndescription: \"A tool.\",\ninputSchema: z.object({\nn: z.number(),\nlink: z.url().optional()\n}),\nexamples: [{\ninput: { n: 0 },\noutput: 0\n}],\nexecute: ({ n }) => n * 2\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"double.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAU,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ,IAAI;AAAI,CAAC\",\"x_toolwright_definition\":{\"file\":\"double.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}','{"double.ts":"import { defineTool } from ''toolwright''; import * as z from ''zod'';\nexport default defineTool({ id: ''double'', description: ''A tool.'', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n * 2,  });"}');
INSERT INTO "bundles" VALUES('default','held',1,1,'{"script":{"listing":{"name":"held","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}','{"body":{"script":{"hash":"882fb591109dc8a982a434c77b2698cb0935b95caa7f53968e73ca7ab68dca73","entry":"held.ts","modules":{"held.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineTool({\nid: \"held\",\ndescription: \"A tool.\",\ninputSchema: z.object({\nn: z.number(),\nlink: z.url().optional()\n}),\nexamples: [{\ninput: { n: 0 },\noutput: 0\n}],\nexecute: ({ n }) => n\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"held.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAQ,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAI,CAAC\",\"x_toolwright_definition\":{\"file\":\"held.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}','{"held.ts":"import { defineTool } from ''toolwright''; import * as z from ''zod'';\nexport default defineTool({ id: ''held'', description: ''A tool.'', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n,  });"}');
INSERT INTO "bundles" VALUES('default','tally',1,1,'{"behavior":{"commands":[{"listing":{"name":"add","description":"Adds.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["n"]},"outputSchema":{"type":"object","properties":{"sum":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["sum"],"additionalProperties":false},"examples":[],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}],"grants":{},"readModel":{"id":"tallies","description":"Sums.","schema":{"type":"object","properties":{"sum":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["sum"],"additionalProperties":false}},"events":["added"],"signals":[],"subscriptions":[]}}','{"body":{"script":{"hash":"15400b96b3cab72583445bbedd0142c0a8431e67e7814e69926c2cb98a6d05d3","entry":"tally.ts","modules":{"tally.ts":{"code":"import { defineBehavior } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineBehavior({\nstateSchema: z.int(),\ninitial: 0,\nevents: { added: z.int() },\napply: (n, { data }) => n + data,\nreadModel: {\nid: \"tallies\",\ndescription: \"Sums.\",\nschema: z.object({ sum: z.int() }),\nproject: (sum) => ({ sum })\n},\ncommands: [{\nid: \"add\",\ndescription: \"Adds.\",\ninputSchema: z.object({ n: z.int() }),\nkey: () => \"all\",\nhandle: ({ n }) => [{\ntype: \"added\",\ndata: n\n}]\n}]\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"tally.ts\"],\"mappings\":\"AAAA,SAAS,sBAAsB;AAAc,YAAY,OAAO;AAChE,eAAe,eAAe;AAAE,aAAa,EAAE,IAAI;AAAG,SAAS;AAAG,QAAQ,EAAE,OAAO,EAAE,IAAI,EAAE;AAAG,QAAQ,GAAG,EAAE,WAAW,IAAI;AAAM,WAAW;AAAE,IAAI;AAAW,aAAa;AAAS,QAAQ,EAAE,OAAO,EAAE,KAAK,EAAE,IAAI,EAAE,CAAC;AAAG,UAAU,SAAS,EAAE,IAAI;AAAG;AAAG,UAAU,CAAC;AAAE,IAAI;AAAO,aAAa;AAAS,aAAa,EAAE,OAAO,EAAE,GAAG,EAAE,IAAI,EAAE,CAAC;AAAG,WAAW;AAAO,SAAS,EAAE,QAAQ,CAAC;AAAE,MAAM;AAAS,MAAM;AAAE,CAAC;AAAE,CAAC;AAAE,CAAC\",\"x_toolwright_definition\":{\"file\":\"tally.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[]}','{"tally.ts":"import { defineBehavior } from ''toolwright''; import * as z from ''zod'';\nexport default defineBehavior({ stateSchema: z.int(), initial: 0, events: { added: z.int() }, apply: (n, { data }) => n + data, readModel: { id: ''tallies'', description: ''Sums.'', schema: z.object({ sum: z.int() }), project: (sum) => ({ sum }) }, commands: [{ id: ''add'', description: ''Adds.'', inputSchema: z.object({ n: z.int() }), key: () => ''all'', handle: ({ n }) => [{ type: ''added'', data: n }] }] });"}');
INSERT INTO "bundles" VALUES('default','wipe',1,1,'{"script":{"listing":{"name":"wipe","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":true,"idempotent":false,"callers":null}}','{"body":{"script":{"hash":"409fec5d2f6bcc589a4c3484d36bf2991a015dd62bcffb3a801c4d415f01064b","entry":"wipe.ts","modules":{"wipe.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineTool({\nid: \"wipe\",\ndescription: \"A tool.\",\ninputSchema: z.object({\nn: z.number(),\nlink: z.url().optional()\n}),\nexamples: [{\ninput: { n: 0 },\noutput: 0\n}],\nexecute: ({ n }) => n,\ndestructive: true\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"wipe.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAQ,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAG,aAAa;AAAK,CAAC\",\"x_toolwright_definition\":{\"file\":\"wipe.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}','{"wipe.ts":"import { defineTool } from ''toolwright''; import * as z from ''zod'';\nexport default defineTool({ id: ''wipe'', description: ''A tool.'', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n, destructive: true });"}');
INSERT INTO "bundles" VALUES('default','ask',1,1,'{"workflow":{"name":"ask","description":"","grants":{},"contract":null,"callees":{"tools":["double"],"workflows":[]}}}','{"body":{"workflow":{"name":"ask","description":"","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"main","steps":[{"id":"ok","location":{"file":"workflow.yaml","line":3,"column":9},"action":{"human_approval":{"ask":{"prompt":[{"text":"Go?"}],"deliveryTargetId":[],"limit":null},"onReject":[{"text":"fail"}],"approvers":[]}},"role":null,"routes":{"branches":{},"next":{"step":1}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"twice","location":{"file":"workflow.yaml","line":4,"column":9},"action":{"tool_call":{"tool":[{"text":"double"}],"arguments":{"tree":{"constant":{"n":21}}}}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: ask\nsteps:\n- { id: ok, type: human_approval, parameters: { prompt: Go? } }\n- { id: twice, type: tool_call, parameters: { tool: double, arguments: { n: 21 } } }\n"}');
INSERT INTO "bundles" VALUES('default','tick',1,1,'{"workflow":{"name":"tick","description":"","grants":{},"contract":null,"triggers":[{"cron":"0 0 1 1 *","timezone":"UTC","input":""},{"webhook":"pushes","verify":"github","secret":"HOOK"}]}}','{"body":{"workflow":{"name":"tick","description":"","roles":[],"closedWorld":false,"tool":null,"triggers":[{"cron":"0 0 1 1 *","timezone":"UTC","input":""},{"webhook":"pushes","verify":"github","secret":"HOOK"}],"stages":[{"name":"main","steps":[{"id":"say","location":{"file":"workflow.yaml","line":3,"column":15},"action":{"assign":{"target":[],"value":[{"text":"heard"}]}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: tick\ntriggers: [{ cron: ''0 0 1 1 *'' }, { webhook: pushes, verify: github, secret: HOOK }]\nsteps: [{ id: say, type: assign, parameters: { value: heard } }]\n"}');
INSERT INTO "bundles" VALUES('default','double',2,1,'{"script":{"listing":{"name":"double","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}','{"body":{"script":{"hash":"533e373a881f6105086d3fe0b0b6aa98e4da84f13ba01628c03130abed34b5ad","entry":"index.ts","modules":{"index.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineTool({\nid: \"double\",\ndescription: \"A tool.\",\ninputSchema: z.object({\nn: z.number(),\nlink: z.url().optional()\n}),\nexamples: [{\ninput: { n: 0 },\noutput: 0\n}],\nexecute: ({ n }) => n + n\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"index.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAU,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ,IAAI;AAAI,CAAC\",\"x_toolwright_definition\":{\"file\":\"index.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}','{"index.ts":"import { defineTool } from ''toolwright''; import * as z from ''zod'';\nexport default defineTool({ id: ''double'', description: ''A tool.'', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n + n,  });"}');
INSERT INTO "bundles" VALUES('default','fetcher',1,1,'{"script":{"listing":{"name":"fetcher","description":"A tool.","whenToUse":null},"inputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","description":"Format: uri."}},"required":["n"]},"outputSchema":null,"exactInputSchema":{"type":"object","properties":{"n":{"type":"number"},"link":{"type":"string","format":"uri"}},"required":["n"]},"examples":[{"input":{"n":0},"output":0}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null,"grants":{"http":["shop.example"]}}}','{"body":{"script":{"hash":"1bbea24e46263c90c7de0abf2ab8d64b41af7ff42ba786ccfc5d53ddeb137e25","entry":"index.ts","modules":{"index.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nexport default defineTool({\nid: \"fetcher\",\ndescription: \"A tool.\",\ninputSchema: z.object({\nn: z.number(),\nlink: z.url().optional()\n}),\nexamples: [{\ninput: { n: 0 },\noutput: 0\n}],\nexecute: ({ n }) => n,\ngrants: { http: [\"shop.example\"] }\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"index.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAAc,YAAY,OAAO;AAC5D,eAAe,WAAW;AAAE,IAAI;AAAW,aAAa;AAAW,aAAa,EAAE,OAAO;AAAE,GAAG,EAAE,OAAO;AAAG,MAAM,EAAE,IAAI,CAAC,CAAC,SAAS;AAAE,CAAC;AAAG,UAAU,CAAC;AAAE,OAAO,EAAE,GAAG,EAAE;AAAG,QAAQ;AAAE,CAAC;AAAG,UAAU,EAAE,QAAQ;AAAG,QAAQ,EAAE,MAAM,CAAC,cAAc,EAAE;AAAE,CAAC\",\"x_toolwright_definition\":{\"file\":\"index.ts\",\"line\":2,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"n":0},"output":0}]}','{"index.ts":"import { defineTool } from ''toolwright''; import * as z from ''zod'';\nexport default defineTool({ id: ''fetcher'', description: ''A tool.'', inputSchema: z.object({ n: z.number(), link: z.url().optional() }), examples: [{ input: { n: 0 }, output: 0 }], execute: ({ n }) => n, grants: { http: [''shop.example''] } });"}');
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
INSERT INTO "call_minutes" VALUES('default','double',29978577,1,1,0,1,1);
INSERT INTO "call_minutes" VALUES('default','tally',29978577,1,1,0,23,23);
CREATE TABLE calls (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    verdict  TEXT    NOT NULL,
    body     TEXT    NOT NULL
, run TEXT, effect TEXT);
INSERT INTO "calls" VALUES('CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto','default','double',1,'succeeded','{"callId":"CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto","entry":"double","revision":1,"at":"2026-12-31T10:57:04.731Z","verdict":"succeeded","isReleased":true,"durationMs":1,"cpuMicros":334,"input":{"n":4},"output":8,"circumstances":{"handler":{"tool":"double"},"determinants":{"now":"2026-12-31T10:57:04.731Z","seed":"090efd80e813a4b43d5505ab83ba242352f5cae3d36bfe1c61428a39f7576eff","idempotencyKey":"4be42d3c43360330f732363a8814ef2ab8d85eddbb977ea6cd875663c865fdac"}}}',NULL,NULL);
INSERT INTO "calls" VALUES('CALL-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7','default','tally',1,'succeeded','{"callId":"CALL-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","entry":"tally","revision":1,"at":"2026-12-31T10:57:04.770Z","verdict":"succeeded","isReleased":true,"runId":"RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","durationMs":23,"cpuMicros":1722,"input":{"n":5},"output":{"sum":5},"circumstances":{"handler":{"tool":"add"},"determinants":{"now":"2026-12-31T10:57:04.770Z","seed":"0947a2866bf13390fbe32216c7f9822c8058ea5bdca813b78acc3eb5323cf1a2","idempotencyKey":"8c5d112b79b0b4f470f6b8c4b3542667d416731ebad8cc5f7d77d15e90a187da"},"effect":{"visit":1,"attempt":1,"sequence":0}}}','RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7','1-1-0');
CREATE TABLE changes (
    subject TEXT   NOT NULL PRIMARY KEY,
    number  BIGINT NOT NULL              -- rises in the order of commits
);
CREATE TABLE daily_spending (
    day        INTEGER NOT NULL, -- since 1970, in UTC
    scope      TEXT    NOT NULL,
    cpu_micros BIGINT  NOT NULL,
    tokens     BIGINT  NOT NULL,
    PRIMARY KEY (day, scope)
);
INSERT INTO "daily_spending" VALUES(20818,'default',139426,0);
CREATE TABLE entries (
    scope           TEXT    NOT NULL,
    key             TEXT    NOT NULL, -- the id in lower case
    id              TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    revision_count  INTEGER NOT NULL,
    latest_revision INTEGER NOT NULL, -- compiled last, which is not the highest if old files were compiled again
    live_revision   INTEGER,
    release_count   INTEGER NOT NULL, retired_at TEXT, -- every promotion and rollback is conditional on it
    PRIMARY KEY (scope, key)
);
INSERT INTO "entries" VALUES('default','double','double','script',2,2,1,3,NULL);
INSERT INTO "entries" VALUES('default','held','held','script',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','tally','tally','script',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','wipe','wipe','script',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','ask','ask','workflow',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','tick','tick','workflow',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','fetcher','fetcher','script',1,1,NULL,0,NULL);
CREATE TABLE events (
    run      TEXT    NOT NULL REFERENCES runs (id),
    position BIGINT  NOT NULL,
    format   INTEGER NOT NULL,
    body     TEXT    NOT NULL,
    PRIMARY KEY (run, position)
);
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',0,1,'{"at":"2026-12-31T10:57:04.770Z","type":"run_started","runId":"RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7","flowName":"tally","revision":1,"released":true,"seed":"dedb9c86bc3556af345fa5026e582b18e116ffbceaccde0274d84cbb95752a16","input":"{\"n\":5}","call":{"handler":{"tool":"add"}},"source":"studio"}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',1,1,'{"at":"2026-12-31T10:57:04.770Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',2,1,'{"at":"2026-12-31T10:57:04.770Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"n":5}}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',3,1,'{"at":"2026-12-31T10:57:04.770Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"tally","revision":1,"handler":{"tool":"add"},"isReleased":true,"isBehavior":true}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',4,1,'{"at":"2026-12-31T10:57:04.773Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"open","key":"all"}}]}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',5,1,'{"at":"2026-12-31T10:57:04.774Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":0},"result":{"Ok":{"status":"held","version":0}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',6,1,'{"at":"2026-12-31T10:57:04.790Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"commit","events":[{"type":"added","data":5}],"state":5,"readModel":{"sum":5},"outgoing":[]}}]}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',7,1,'{"at":"2026-12-31T10:57:04.790Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":1},"result":{"Ok":1}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',8,1,'{"at":"2026-12-31T10:57:04.793Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"result":{"Ok":{"sum":5}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',9,1,'{"at":"2026-12-31T10:57:04.793Z","type":"step_finished","visit":1,"outcome":{"output":"{\"sum\":5}"}}');
INSERT INTO "events" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',10,1,'{"at":"2026-12-31T10:57:04.793Z","type":"run_completed"}');
INSERT INTO "events" VALUES('RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T',0,1,'{"at":"2026-12-31T10:57:04.800Z","type":"run_started","runId":"RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T","flowName":"ask","revision":1,"released":true,"seed":"505a18d1d89e4d59c38d52357d2af434457b35d3625e0b52cd2b495ebc8bb957","input":"x","source":"studio"}');
INSERT INTO "events" VALUES('RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T',1,1,'{"at":"2026-12-31T10:57:04.800Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"ok"}}');
INSERT INTO "events" VALUES('RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T',2,1,'{"at":"2026-12-31T10:57:04.800Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"answer","request":{"for":"approval","content":"x","approvers":[],"prompt":"Go?","timeoutMs":3600000}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',0,1,'{"at":"2026-12-31T10:57:04.808Z","type":"run_started","runId":"RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33","flowName":"wipe","revision":1,"released":true,"seed":"38da801654fcd7921596877260b357fa0a46571bbc1f2234a5e6b5d045c1e365","input":"{\"n\":7}","call":{"handler":{"tool":"wipe"}},"source":"studio"}');
INSERT INTO "events" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',1,1,'{"at":"2026-12-31T10:57:04.808Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}');
INSERT INTO "events" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',2,1,'{"at":"2026-12-31T10:57:04.808Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"n":7}}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',3,1,'{"at":"2026-12-31T10:57:04.808Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"wipe","revision":1,"handler":{"tool":"wipe"},"isReleased":true,"approvalReasons":["it is `destructive`"]}}}');
INSERT INTO "events" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',4,1,'{"at":"2026-12-31T10:57:04.811Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"answer","request":{"for":"call","entry":"wipe","revision":1,"tool":"wipe","input":{"n":7},"reasons":["it is `destructive`"],"prompt":"","timeoutMs":null}}]}');
CREATE TABLE halts (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL, -- empty for the whole scope
    body  TEXT NOT NULL,
    PRIMARY KEY (scope, entry)
);
INSERT INTO "halts" VALUES('default','held','{"name":"held","reason":"on purpose","by":"local operator","at":"2026-12-31T10:57:04.886Z"}');
CREATE TABLE held_keys (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL,
    key   TEXT NOT NULL,
    run   TEXT NOT NULL,
    PRIMARY KEY (scope, entry, key)
);
CREATE TABLE idempotency_keys (
    scope      TEXT NOT NULL,
    key        TEXT NOT NULL,    -- a hash of the target and the caller's key
    input      TEXT NOT NULL,    -- a hash
    run        TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
INSERT INTO "idempotency_keys" VALUES('default','fbc055358a6c632e2db632aa04d879a1305fa2b1e588afecf3a6c5e9f6aed27f','11d0a8967009cbcdf468f09e5b09e73e7119b528c35a0e0b23f2ae052786b8fa','RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7','2027-01-01T10:57:04.769Z');
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    id        TEXT NOT NULL,
    scope     TEXT NOT NULL,
    due_at    TEXT NOT NULL,
    message   TEXT,                   -- none for the row that only says when to wake
    PRIMARY KEY (recipient, id)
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
INSERT INTO "instance_events" VALUES('default','tally','all',1,'2026-12-31T10:57:04.790Z','{"type":"added","data":5}');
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
INSERT INTO "instance_states" VALUES('default','tally',1,'all',1,'{"sum":5}','5');
CREATE TABLE instances (
    scope   TEXT   NOT NULL,
    entry   TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    version BIGINT NOT NULL,          -- how many events it has; every append is conditional on it
    PRIMARY KEY (scope, entry, key)
);
INSERT INTO "instances" VALUES('default','tally','all',1);
CREATE TABLE loaded_files (
    scope       TEXT NOT NULL,
    place       TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    PRIMARY KEY (scope, place)
);
INSERT INTO "loaded_files" VALUES('default','scripts/double.ts','fdc39e8d7ab6111ac8f90de0d4917fdcd4bd63990d0135667eef41c014893774');
INSERT INTO "loaded_files" VALUES('default','scripts/held.ts','34f00a9dfefd37c4160876c48de3a5025bc5c6e064a8c1417e1a5dfc2cee0399');
INSERT INTO "loaded_files" VALUES('default','scripts/tally.ts','3ee115d2d874e1680e926bab92c67b6139826984d3eb6d3273b21ae3b24ed00c');
INSERT INTO "loaded_files" VALUES('default','scripts/wipe.ts','9c0238b71eeff9aeaaf3d40d4e8e88534465e69f372bd4b48fab9580921534f4');
INSERT INTO "loaded_files" VALUES('default','workflows/ask.yaml','288440fc152f857885f6f25151242b279438012bca3cd183837d0d04ca5f0aef');
INSERT INTO "loaded_files" VALUES('default','workflows/tick.yaml','3812e96d3893e5d1eed20e26f7dfcb2e431a5618d3fd10483f40a153935624e2');
CREATE TABLE outbox (
    id     TEXT NOT NULL PRIMARY KEY,
    lane   TEXT NOT NULL,             -- the scope and the receiving entry
    due_at TEXT NOT NULL,
    body   TEXT NOT NULL
);
INSERT INTO "outbox" VALUES('CRON-d3f7a4991d65619fe08bf69cae1dacef77913a349d9fba0c5260d3cabd026ac5','cron:default tick','2027-01-01T00:00:00.000Z','{"id":"CRON-d3f7a4991d65619fe08bf69cae1dacef77913a349d9fba0c5260d3cabd026ac5","scope":"default","entry":"tick","lastRun":null}');
CREATE TABLE pinned_cases (
    scope   TEXT NOT NULL,
    entry   TEXT NOT NULL,
    call_id TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (scope, entry, call_id)
);
INSERT INTO "pinned_cases" VALUES('default','double','CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto','{"name":"pinned CALL-20261231T105704731Z-000G-PjyhaphZSyvYZrto","input":{"n":4},"now":"2026-12-31T10:57:04.731Z","output":8,"setting":{"call":{"handler":{"tool":null},"determinants":{"now":"2026-12-31T10:57:04.731Z","seed":"090efd80e813a4b43d5505ab83ba242352f5cae3d36bfe1c61428a39f7576eff","idempotencyKey":"4be42d3c43360330f732363a8814ef2ab8d85eddbb977ea6cd875663c865fdac"}}}}');
CREATE TABLE proposals (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    state    TEXT    NOT NULL,
    body     TEXT    NOT NULL
);
INSERT INTO "proposals" VALUES('APPROVAL-20261231T105704930Z-000V63x9jhdjma1qy6EsA','default','fetcher',1,'pending','{"entry":"fetcher","revision":1,"liveRevision":null,"goal":{"mode":"live"},"reasons":[{"code":"NEW_GRANTS","severity":"error","message":"it asks for the host `shop.example`"}],"passedCases":1,"failedCases":[],"requestedBy":"local operator","note":null,"createdAt":"2026-12-31T10:57:04.931Z","loaded":null}');
CREATE TABLE rates (
    scope  TEXT   NOT NULL,
    quota  TEXT   NOT NULL,
    began  TEXT   NOT NULL,              -- the start of a sixtieth of that
    amount BIGINT NOT NULL,
    PRIMARY KEY (scope, quota, began)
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
    failures    BIGINT  NOT NULL DEFAULT 0, served_successes BIGINT NOT NULL DEFAULT 0, served_failures BIGINT NOT NULL DEFAULT 0, withdrawal TEXT NOT NULL DEFAULT 'null',
    PRIMARY KEY (scope, entry, revision),
    UNIQUE (scope, entry, source_hash),
    FOREIGN KEY (scope, entry) REFERENCES entries (scope, key)
);
INSERT INTO "revisions" VALUES('default','double',1,'fdc39e8d7ab6111ac8f90de0d4917fdcd4bd63990d0135667eef41c014893774','live',1,'2026-12-31T10:57:04.040Z','local operator','2026-12-31T10:57:04.136Z',1,0,1,0,'null');
INSERT INTO "revisions" VALUES('default','held',1,'34f00a9dfefd37c4160876c48de3a5025bc5c6e064a8c1417e1a5dfc2cee0399','live',1,'2026-12-31T10:57:04.067Z','local operator','2026-12-31T10:57:04.158Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','tally',1,'3ee115d2d874e1680e926bab92c67b6139826984d3eb6d3273b21ae3b24ed00c','live',1,'2026-12-31T10:57:04.093Z','local operator','2026-12-31T10:57:04.164Z',1,0,1,0,'null');
INSERT INTO "revisions" VALUES('default','wipe',1,'9c0238b71eeff9aeaaf3d40d4e8e88534465e69f372bd4b48fab9580921534f4','live',1,'2026-12-31T10:57:04.117Z','local operator','2026-12-31T10:57:04.181Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','ask',1,'288440fc152f857885f6f25151242b279438012bca3cd183837d0d04ca5f0aef','live',1,'2026-12-31T10:57:04.188Z','local operator','2026-12-31T10:57:04.192Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','tick',1,'3812e96d3893e5d1eed20e26f7dfcb2e431a5618d3fd10483f40a153935624e2','live',1,'2026-12-31T10:57:04.195Z','local operator','2026-12-31T10:57:04.199Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','double',2,'472807bfcdd6b482f9e2a88f1e385924719d966901a8510958de1e545b3be424','draft',NULL,'2026-12-31T10:57:04.837Z','local operator',NULL,0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','fetcher',1,'40d68d95fcc27c4ac76cff93d89c04afed5df006b07e852f86a3652f4e1769ef','draft',NULL,'2026-12-31T10:57:04.907Z','local operator',NULL,0,0,0,0,'null');
CREATE TABLE run_secrets (
    run    TEXT NOT NULL,
    name   TEXT NOT NULL,
    sealed TEXT NOT NULL,
    PRIMARY KEY (run, name)
);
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
, exclusive INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES('RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7','default','tally',1,'completed',11,'2026-12-31T10:57:04.793Z','RUN-20261231T105704769Z-000LDWXiIpN9CYfRHYzd7',0,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T','default','ask',1,'waiting',3,'2026-12-31T10:57:04.800Z',NULL,0,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33','default','wipe',1,'waiting',5,'2026-12-31T10:57:04.811Z','RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33',0,NULL,0);
CREATE TABLE secrets (
    scope      TEXT NOT NULL,
    name       TEXT NOT NULL,
    binding    TEXT NOT NULL,    -- JSON: where it may be sent
    sealed     TEXT NOT NULL,    -- encrypted, with a key that is not in the store
    updated_at TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
INSERT INTO "secrets" VALUES('default','HOOK','{"hosts":[],"inBody":false}','ae56c81bb7803e19d6efbc69048f40f0f9eaa093727ab077f7b3230a53cfbc05d3b1342377607b43d222f57818c8e4','2026-12-31T10:57:04.726Z');
CREATE TABLE snapshots (
    run            TEXT    NOT NULL PRIMARY KEY REFERENCES runs (id),
    journal_length BIGINT  NOT NULL,
    format         INTEGER NOT NULL,
    body           TEXT    NOT NULL
);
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
CREATE TABLE storage_marks (
    store_id      TEXT   NOT NULL,    -- what tells this store's cursors from another's
    last_revision BIGINT NOT NULL     -- the highest that any Artifact has had
);
INSERT INTO "storage_marks" VALUES('-4145949952538195995',0);
CREATE TABLE timers (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL,
    key   TEXT NOT NULL,
    name  TEXT NOT NULL,
    token TEXT NOT NULL,              -- the id of its message
    PRIMARY KEY (scope, entry, key, name)
);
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
CREATE TABLE tool_names (
    scope TEXT NOT NULL,
    name  TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
INSERT INTO "tool_names" VALUES('default','double','double');
INSERT INTO "tool_names" VALUES('default','held','held');
INSERT INTO "tool_names" VALUES('default','add','tally');
INSERT INTO "tool_names" VALUES('default','read model tallies','tally');
INSERT INTO "tool_names" VALUES('default','wipe','wipe');
INSERT INTO "tool_names" VALUES('default','webhook pushes','tick');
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
INSERT INTO "trials" VALUES('default','double','canary',2,1,10,NULL,'[]',0,0,0,'[]');
CREATE TABLE waits (
    run   TEXT NOT NULL REFERENCES runs (id),
    id    TEXT NOT NULL,
    scope TEXT NOT NULL, question_of TEXT,
    PRIMARY KEY (run, id)
);
INSERT INTO "waits" VALUES('RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T','ASK-117e07c11cdc2dccd6666914','default','RUN-20261231T105704799Z-000MFwoUkEzPRlhhozZ_T');
INSERT INTO "waits" VALUES('RUN-20261231T105704808Z-000OqeLaWR6z8fjEGHW33','APPROVAL-3918976b12133dd2c56cc834','default',NULL);
CREATE INDEX tool_names_by_entry ON tool_names (scope, entry);
CREATE INDEX runs_by_scope ON runs (scope, id) WHERE root IS NULL;
CREATE INDEX runs_by_entry ON runs (scope, entry, id) WHERE root IS NULL;
CREATE INDEX inbox_by_due_time ON inbox (due_at);
CREATE INDEX calls_by_entry ON calls (scope, entry, verdict, id);
CREATE UNIQUE INDEX one_artifact_per_location ON storage (scope, flow_name, stage_name) WHERE revision IS NOT NULL;
CREATE INDEX storage_by_time ON storage (scope, category, created_at, id);
CREATE INDEX storage_by_flow ON storage (scope, category, flow_name, created_at, id);
CREATE INDEX storage_by_stage ON storage (scope, category, stage_name, created_at, id);
CREATE INDEX storage_by_location ON storage (scope, category, flow_name, stage_name, created_at, id);
CREATE INDEX unfinished_runs ON runs (scope, exclusive) WHERE root IS NULL AND status IN ('running', 'waiting');
CREATE INDEX outbox_by_lane ON outbox (lane, due_at, id);
CREATE UNIQUE INDEX proposals_pending ON proposals (scope, entry, revision) WHERE state = 'pending';
CREATE INDEX waits_for_approval ON waits (scope, id) WHERE substr(id, 1, 9) = 'APPROVAL-';
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
CREATE INDEX calls_by_time ON calls (scope, entry, id);
CREATE INDEX calls_by_effect ON calls (run, effect) WHERE effect IS NOT NULL;
CREATE INDEX audit_by_entry ON audit (scope, entry, id);
CREATE INDEX audit_by_time ON audit (scope, id);
CREATE INDEX idempotency_keys_by_run ON idempotency_keys (run);
CREATE INDEX unfinished_children ON runs (root) WHERE root <> id AND status IN ('running', 'waiting');
CREATE INDEX waits_for_people ON waits (scope, question_of) WHERE question_of IS NOT NULL;
CREATE INDEX changes_in_order ON changes (number);
COMMIT;
PRAGMA user_version = 11;
