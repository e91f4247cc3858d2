-- A store of version 9, as it was written: two behaviours with messages on their way from one to the other, Code that
-- waits for a person between two commits in a called package, and a run that sleeps.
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
INSERT INTO "audit" VALUES('AUDIT-20261229T233048487Z-0000ynZd8f2oar2deatG7','default','2026-12-29T23:30:48.487Z','local operator','compile','counter',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261229T233048501Z-0001P9ipae1iUcML-WWBv','default','2026-12-29T23:30:48.501Z','local operator','promote','counter',1,'loaded from scripts/counter');
INSERT INTO "audit" VALUES('AUDIT-20261229T233048519Z-0002wQUksl9UO6F49mclc','default','2026-12-29T23:30:48.519Z','local operator','compile','mirror',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261229T233048523Z-0003-K8EHhaMNxuojvXfb','default','2026-12-29T23:30:48.523Z','local operator','promote','mirror',1,'loaded from scripts/mirror');
INSERT INTO "audit" VALUES('AUDIT-20261229T233048543Z-0004F1Z-ENpl1va2Q8FFa','default','2026-12-29T23:30:48.543Z','local operator','compile','ledger',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261229T233048546Z-0005GxASG4ZsNq5Kj5---','default','2026-12-29T23:30:48.546Z','local operator','promote','ledger',1,'loaded from workflows/ledger');
INSERT INTO "audit" VALUES('AUDIT-20261229T233048551Z-0006fWdHlQVVBNiKvWYwS','default','2026-12-29T23:30:48.551Z','local operator','compile','nap',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261229T233048553Z-0007BUXlQFl_YBkVVK8S8','default','2026-12-29T23:30:48.553Z','local operator','promote','nap',1,'loaded from workflows/nap.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261229T233048558Z-0008LS5Iu1PisWUTH8QMz','default','2026-12-29T23:30:48.559Z','local operator','compile','top',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261229T233048561Z-0009jSy189999dGNmu1XJ','default','2026-12-29T23:30:48.561Z','local operator','promote','top',1,'loaded from workflows/top.yaml');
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
INSERT INTO "bundles" VALUES('default','counter',1,1,'{"behavior":{"commands":[{"listing":{"name":"count","description":"Counts.","whenToUse":null},"inputSchema":{"type":"object","properties":{"by":{"type":"string"}},"required":["by"]},"outputSchema":{"type":"object","properties":{"total":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["total"],"additionalProperties":false},"examples":[],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}],"grants":{"tools":["reflect"]},"readModel":{"id":"counter","description":"The total.","schema":{"type":"object","properties":{"total":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["total"],"additionalProperties":false}},"events":["counted"],"signals":[],"subscriptions":[]}}','{"body":{"script":{"hash":"56634eeccc3a63c0e14d8fcedfdb3b3bc2b042df2b6a5bf6d904de639f5e8c26","entry":"index.ts","modules":{"index.ts":{"code":"import { defineBehavior } from \"toolwright\";\nimport * as z from \"zod\";\nconst By = z.object({ by: z.string() });\nconst Total = z.object({ total: z.int() });\nexport default defineBehavior({\nstateSchema: Total,\ninitial: { total: 0 },\nevents: { counted: By },\napply: (state) => ({ total: state.total + 1 }),\nreadModel: {\nid: \"counter\",\ndescription: \"The total.\",\nschema: Total,\nproject: (state) => state\n},\ngrants: { tools: [\"reflect\"] },\ncommands: [{\nid: \"count\",\ndescription: \"Counts.\",\ninputSchema: By,\nkey: () => \"all\",\nasync handle(input, _state, access) {\nawait new Promise((resume) => setTimeout(resume, 40));\naccess.sendTo(\"reflect\", input);\nreturn [{\ntype: \"counted\",\ndata: input\n}];\n}\n}]\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"index.ts\"],\"mappings\":\"AAAA,SAAS,sBAAsB;AAC/B,YAAY,OAAO;AACnB,MAAM,KAAK,EAAE,OAAO,EAAE,IAAI,EAAE,OAAO,EAAE,CAAC;AACtC,MAAM,QAAQ,EAAE,OAAO,EAAE,OAAO,EAAE,IAAI,EAAE,CAAC;AACzC,eAAe,eAAe;AAC5B,aAAa;AACb,SAAS,EAAE,OAAO,EAAE;AACpB,QAAQ,EAAE,SAAS,GAAG;AACtB,QAAQ,WAAW,EAAE,OAAO,MAAM,QAAQ,EAAE;AAC5C,WAAW;AAAE,IAAI;AAAW,aAAa;AAAc,QAAQ;AAAO,UAAU,UAAU;AAAM;AAChG,QAAQ,EAAE,OAAO,CAAC,SAAS,EAAE;AAC7B,UAAU,CAAC;AACT,IAAI;AAAS,aAAa;AAAW,aAAa;AAAI,WAAW;AACjE,MAAM,OAAO,OAAO,QAAQ,QAAQ;AAClC,MAAM,IAAI,SAAS,WAAW,WAAW,QAAQ,EAAE,CAAC;AACpD,OAAO,OAAO,WAAW,KAAK;AAC9B,OAAO,CAAC;AAAE,MAAM;AAAW,MAAM;AAAM,CAAC;AAC1C;AACF,CAAC;AACH,CAAC\",\"x_toolwright_definition\":{\"file\":\"index.ts\",\"line\":5,\"column\":1}}"}}}},"cases":[]}','{"index.ts":"import { defineBehavior } from \"toolwright\";\nimport * as z from \"zod\";\nconst By = z.object({ by: z.string() });\nconst Total = z.object({ total: z.int() });\nexport default defineBehavior({\n  stateSchema: Total,\n  initial: { total: 0 },\n  events: { counted: By },\n  apply: (state) => ({ total: state.total + 1 }),\n  readModel: { id: \"counter\", description: \"The total.\", schema: Total, project: (state) => state },\n  grants: { tools: [\"reflect\"] },\n  commands: [{\n    id: \"count\", description: \"Counts.\", inputSchema: By, key: () => \"all\",\n    async handle(input, _state, access) {\n      await new Promise((resume) => setTimeout(resume, 40));\n      access.sendTo(\"reflect\", input);\n      return [{ type: \"counted\", data: input }];\n    },\n  }],\n});\n"}');
INSERT INTO "bundles" VALUES('default','mirror',1,1,'{"behavior":{"commands":[{"listing":{"name":"reflect","description":"Counts too.","whenToUse":null},"inputSchema":{"type":"object","properties":{"by":{"type":"string"}},"required":["by"]},"outputSchema":{"type":"object","properties":{"total":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["total"],"additionalProperties":false},"examples":[],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}],"grants":{},"readModel":{"id":"mirror","description":"The total.","schema":{"type":"object","properties":{"total":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["total"],"additionalProperties":false}},"events":["counted"],"signals":[],"subscriptions":[]}}','{"body":{"script":{"hash":"0d89b976ba3e7f31db8dc5f58eebf493b9f6bf78f647fc6d39087ce977c5a574","entry":"index.ts","modules":{"index.ts":{"code":"import { defineBehavior } from \"toolwright\";\nimport * as z from \"zod\";\nconst By = z.object({ by: z.string() });\nconst Total = z.object({ total: z.int() });\nexport default defineBehavior({\nstateSchema: Total,\ninitial: { total: 0 },\nevents: { counted: By },\napply: (state) => ({ total: state.total + 1 }),\nreadModel: {\nid: \"mirror\",\ndescription: \"The total.\",\nschema: Total,\nproject: (state) => state\n},\ncommands: [{\nid: \"reflect\",\ndescription: \"Counts too.\",\ninputSchema: By,\nkey: () => \"all\",\nhandle: (input) => [{\ntype: \"counted\",\ndata: input\n}]\n}]\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"index.ts\"],\"mappings\":\"AAAA,SAAS,sBAAsB;AAC/B,YAAY,OAAO;AACnB,MAAM,KAAK,EAAE,OAAO,EAAE,IAAI,EAAE,OAAO,EAAE,CAAC;AACtC,MAAM,QAAQ,EAAE,OAAO,EAAE,OAAO,EAAE,IAAI,EAAE,CAAC;AACzC,eAAe,eAAe;AAC5B,aAAa;AACb,SAAS,EAAE,OAAO,EAAE;AACpB,QAAQ,EAAE,SAAS,GAAG;AACtB,QAAQ,WAAW,EAAE,OAAO,MAAM,QAAQ,EAAE;AAC5C,WAAW;AAAE,IAAI;AAAU,aAAa;AAAc,QAAQ;AAAO,UAAU,UAAU;AAAM;AAC/F,UAAU,CAAC;AACT,IAAI;AAAW,aAAa;AAAe,aAAa;AAAI,WAAW;AACvE,SAAS,UAAU,CAAC;AAAE,MAAM;AAAW,MAAM;AAAM,CAAC;AACtD,CAAC;AACH,CAAC\",\"x_toolwright_definition\":{\"file\":\"index.ts\",\"line\":5,\"column\":1}}"}}}},"cases":[]}','{"index.ts":"import { defineBehavior } from \"toolwright\";\nimport * as z from \"zod\";\nconst By = z.object({ by: z.string() });\nconst Total = z.object({ total: z.int() });\nexport default defineBehavior({\n  stateSchema: Total,\n  initial: { total: 0 },\n  events: { counted: By },\n  apply: (state) => ({ total: state.total + 1 }),\n  readModel: { id: \"mirror\", description: \"The total.\", schema: Total, project: (state) => state },\n  commands: [{\n    id: \"reflect\", description: \"Counts too.\", inputSchema: By, key: () => \"all\",\n    handle: (input) => [{ type: \"counted\", data: input }],\n  }],\n});\n"}');
INSERT INTO "bundles" VALUES('default','ledger',1,1,'{"workflow":{"name":"ledger","description":"","grants":{},"contract":null,"package":{"name":null,"hasAgents":false,"isOperators":true}}}','{"body":{"workflow":{"name":"ledger","description":"","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"book","state":{"schema":"schemas/state.ts:default","initialize":"initializers/state.ts:default"},"steps":[{"id":"book","location":{"file":"stages/book.yaml","line":5,"column":12},"action":{"code":"codes/book.ts:default"},"role":null,"routes":{"branches":{"done":"end"},"next":null},"retry":null,"onError":"fail","timeoutMs":null}]}],"package":{"program":{"hash":"3319a67533922bd70ff7ae2edd3c6bafa88dc55a69dc6b7c66d8d0087d95719d","entry":".","modules":{".":{"code":"import { \"default\" as value0 } from \"./codes/book.ts\";\nimport { \"default\" as value1 } from \"./initializers/state.ts\";\nimport { \"default\" as value2 } from \"./schemas/state.ts\";\nexport default {\n\"codes/book.ts:default\": value0,\n\"initializers/state.ts:default\": value1,\n\"schemas/state.ts:default\": value2,\n};\n","sourceMap":"{\"x_toolwright_definition\":{\"file\":\"workflow.yaml\",\"line\":1,\"column\":1},\"x_toolwright_exports\":{\"codes/book.ts:default\":{\"file\":\"codes/book.ts\",\"line\":1,\"column\":1},\"initializers/state.ts:default\":{\"file\":\"initializers/state.ts\",\"line\":1,\"column\":1},\"schemas/state.ts:default\":{\"file\":\"schemas/state.ts\",\"line\":1,\"column\":27}}}"},"codes/book.ts":{"code":"export default async (_, { state, storage, interaction }) => {\nconst record = (stageName) => storage.commit([{\ntype: \"append_record\",\nid: crypto.randomUUID(),\npayload: {\nflowName: state.value.by,\nstageName,\ndata: null\n}\n}]);\nawait record(\"opened\");\nawait interaction.confirm(\"Close it?\");\nawait record(\"closed\");\nreturn { outcome: \"done\" };\n};\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"codes/book.ts\"],\"mappings\":\"AAAA,eAAe,OAAO,GAAG,EAAE,OAAO,SAAS,kBAAkB;AAC3D,MAAM,UAAU,cAAc,QAAQ,OAAO,CAC3C;AAAE,MAAM;AAAiB,IAAI,OAAO,WAAW;AAAG,SAAS;AAAE,UAAU,MAAM,MAAM;AAAI;AAAW,MAAM;AAAK;AAAE,CACjH,CAAC;AACD,MAAM,OAAO,QAAQ;AACrB,MAAM,YAAY,QAAQ,WAAW;AACrC,MAAM,OAAO,QAAQ;AACrB,OAAO,EAAE,SAAS,OAAO;AAC3B\"}"},"initializers/state.ts":{"code":"export default ({ intent }) => ({ by: intent });\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"initializers/state.ts\"],\"mappings\":\"AAAA,gBAAgB,EAAE,cAAc,EAAE,IAAI,OAAO\"}"},"schemas/state.ts":{"code":"import * as z from \"zod\";\nexport default z.object({ by: z.string() });\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"schemas/state.ts\"],\"mappings\":\"AAAA,YAAY,OAAO;AAAO,eAAe,EAAE,OAAO,EAAE,IAAI,EAAE,OAAO,EAAE,CAAC\"}"}}},"tools":{},"outputSchemas":{}}}},"cases":[]}','{"codes/book.ts":"export default async (_, { state, storage, interaction }) => {\n  const record = (stageName) => storage.commit([\n    { type: \"append_record\", id: crypto.randomUUID(), payload: { flowName: state.value.by, stageName, data: null } },\n  ]);\n  await record(\"opened\");\n  await interaction.confirm(\"Close it?\");\n  await record(\"closed\");\n  return { outcome: \"done\" };\n};\n","initializers/state.ts":"export default ({ intent }) => ({ by: intent });","schemas/state.ts":"import * as z from \"zod\"; export default z.object({ by: z.string() });","stages/book.yaml":"stage:\n  name: book\n  state: { schema: \"@schemas/state\", initialize: \"@initializers/state\" }\n  entry: book\n  steps: { book: { type: code, code: \"@codes/book\", on: { done: { end: true } } } }\n","workflow.yaml":"workflow: { name: ledger, entry: book, stages: { book: { stage: \"@stages/book\", on: { done: { end: true } } } } }\n"}');
INSERT INTO "bundles" VALUES('default','nap',1,1,'{"workflow":{"name":"nap","description":"","grants":{},"contract":null,"triggers":[{"event":"tired"}]}}','{"body":{"workflow":{"name":"nap","description":"","roles":[],"closedWorld":false,"tool":null,"triggers":[{"event":"tired"}],"stages":[{"name":"main","steps":[{"id":"nap","location":{"file":"workflow.yaml","line":4,"column":11},"action":{"delay":{"durationMs":{"literal":4000}}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: nap\ntriggers: [{ event: tired }]\nsteps:\n  - { id: nap, type: delay, parameters: { duration_ms: 4000 } }\n"}');
INSERT INTO "bundles" VALUES('default','top',1,1,'{"workflow":{"name":"top","description":"","grants":{},"contract":null,"callees":{"tools":[],"workflows":["ledger"]}}}','{"body":{"workflow":{"name":"top","description":"","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"main","steps":[{"id":"book","location":{"file":"workflow.yaml","line":3,"column":11},"action":{"workflow_call":{"workflow":[{"text":"ledger"}],"lifecycle":"singleton"}},"role":null,"routes":{"branches":{},"next":{"step":1}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"wait","location":{"file":"workflow.yaml","line":4,"column":11},"action":{"wait_signal":{"name":[{"text":"go"}],"prompt":[],"limit":null}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: top\nsteps:\n  - { id: book, type: workflow_call, parameters: { workflow: ledger } }\n  - { id: wait, type: wait_signal, parameters: { signal_name: go } }\n"}');
CREATE TABLE calls (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    verdict  TEXT    NOT NULL,
    body     TEXT    NOT NULL
, run TEXT, effect TEXT);
INSERT INTO "calls" VALUES('CALL-20261229T233048615Z-0001nSKSVV_td4GrjVCLl','default','counter',1,'succeeded','{"callId":"CALL-20261229T233048615Z-0001nSKSVV_td4GrjVCLl","entry":"counter","revision":1,"at":"2026-12-29T23:30:48.618Z","verdict":"succeeded","isReleased":true,"runId":"RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl","durationMs":77,"cpuMicros":1852,"input":{"by":"ann"},"output":{"total":1},"circumstances":{"handler":{"tool":"count"},"determinants":{"now":"2026-12-29T23:30:48.618Z","seed":"7166052e14ad8bb7e18e676db3c394ae5ddf813bc683a74691988daaf6854a23","idempotencyKey":"41fa1addb87e22e11c5f396841e4cf0639191bdd97b83b854fb36d78fa88c669"},"effect":{"visit":1,"attempt":1,"sequence":0}}}','RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl','1-1-0');
INSERT INTO "calls" VALUES('CALL-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd','default','counter',1,'succeeded','{"callId":"CALL-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd","entry":"counter","revision":1,"at":"2026-12-29T23:30:48.739Z","verdict":"succeeded","isReleased":true,"runId":"RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd","durationMs":59,"cpuMicros":1715,"input":{"by":"bo"},"output":{"total":2},"circumstances":{"handler":{"tool":"count"},"determinants":{"now":"2026-12-29T23:30:48.739Z","seed":"3842eb326a68989927cd787a403cedd8e01f6423161bcbe6fc8ece16376d4b28","idempotencyKey":"c2ef63bd043481a610a6932b6e8a58d6a8c7ad9b38faf8abc1585ce01a91d136"},"effect":{"visit":1,"attempt":1,"sequence":0}}}','RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd','1-1-0');
CREATE TABLE daily_spending (
    day        INTEGER NOT NULL, -- since 1970, in UTC
    scope      TEXT    NOT NULL,
    cpu_micros BIGINT  NOT NULL,
    tokens     BIGINT  NOT NULL,
    PRIMARY KEY (day, scope)
);
INSERT INTO "daily_spending" VALUES(20816,'default',70267,0);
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
INSERT INTO "entries" VALUES('default','counter','counter','script',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','mirror','mirror','script',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','ledger','ledger','workflow',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','nap','nap','workflow',1,1,1,1,NULL);
INSERT INTO "entries" VALUES('default','top','top','workflow',1,1,1,1,NULL);
CREATE TABLE events (
    run      TEXT    NOT NULL REFERENCES runs (id),
    position BIGINT  NOT NULL,
    format   INTEGER NOT NULL,
    body     TEXT    NOT NULL,
    PRIMARY KEY (run, position)
);
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',0,1,'{"at":"2026-12-29T23:30:48.617Z","type":"run_started","runId":"RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl","flowName":"counter","revision":1,"released":true,"seed":"039fab7cd8c70410725860bdcbc21e7c03d43edfc88d8360a0c78262824d755f","input":"{\"by\":\"ann\"}","grants":{"tools":["reflect"]},"call":{"handler":{"tool":"count"}},"source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',1,1,'{"at":"2026-12-29T23:30:48.617Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',2,1,'{"at":"2026-12-29T23:30:48.618Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"by":"ann"}}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',3,1,'{"at":"2026-12-29T23:30:48.618Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"counter","revision":1,"handler":{"tool":"count"},"grants":{"tools":["reflect"]},"isReleased":true,"isBehavior":true}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',4,1,'{"at":"2026-12-29T23:30:48.646Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"open","key":"all"}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',5,1,'{"at":"2026-12-29T23:30:48.649Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":0},"result":{"Ok":{"status":"held","version":0}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',6,1,'{"at":"2026-12-29T23:30:48.666Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"timer","deadline":"2026-12-29T23:30:48.689Z"}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',7,1,'{"at":"2026-12-29T23:30:48.690Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":1},"result":{"Ok":null}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',8,1,'{"at":"2026-12-29T23:30:48.693Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"commit","events":[{"type":"counted","data":{"by":"ann"}}],"state":{"total":1},"readModel":{"total":1},"outgoing":[{"kind":"send","name":"reflect","input":{"by":"ann"}}]}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',9,1,'{"at":"2026-12-29T23:30:48.693Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":2},"result":{"Ok":1}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',10,1,'{"at":"2026-12-29T23:30:48.695Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"result":{"Ok":{"total":1}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',11,1,'{"at":"2026-12-29T23:30:48.695Z","type":"step_finished","visit":1,"outcome":{"output":"{\"total\":1}"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',12,1,'{"at":"2026-12-29T23:30:48.695Z","type":"run_completed"}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',0,1,'{"at":"2026-12-29T23:30:48.739Z","type":"run_started","runId":"RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd","flowName":"counter","revision":1,"released":true,"seed":"cf750f7cb4e1de3967a35eacda0ad2208b6601eee7690231814be020ca7780a6","input":"{\"by\":\"bo\"}","grants":{"tools":["reflect"]},"call":{"handler":{"tool":"count"}},"source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',1,1,'{"at":"2026-12-29T23:30:48.739Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"call"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',2,1,'{"at":"2026-12-29T23:30:48.739Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"call","request":{"input":{"by":"bo"}}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',3,1,'{"at":"2026-12-29T23:30:48.740Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"frame":{"entry":"counter","revision":1,"handler":{"tool":"count"},"grants":{"tools":["reflect"]},"isReleased":true,"isBehavior":true}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',4,1,'{"at":"2026-12-29T23:30:48.752Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"open","key":"all"}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',5,1,'{"at":"2026-12-29T23:30:48.753Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":0},"result":{"Ok":{"status":"held","state":{"total":1},"version":1}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',6,1,'{"at":"2026-12-29T23:30:48.754Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"timer","deadline":"2026-12-29T23:30:48.793Z"}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',7,1,'{"at":"2026-12-29T23:30:48.794Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":1},"result":{"Ok":null}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',8,1,'{"at":"2026-12-29T23:30:48.796Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"calls":[{"kind":"instance","request":{"operation":"commit","events":[{"type":"counted","data":{"by":"bo"}}],"state":{"total":2},"readModel":{"total":2},"outgoing":[{"kind":"send","name":"reflect","input":{"by":"bo"}}]}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',9,1,'{"at":"2026-12-29T23:30:48.796Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0,"hostCall":2},"result":{"Ok":2}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',10,1,'{"at":"2026-12-29T23:30:48.798Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"result":{"Ok":{"total":2}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',11,1,'{"at":"2026-12-29T23:30:48.798Z","type":"step_finished","visit":1,"outcome":{"output":"{\"total\":2}"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',12,1,'{"at":"2026-12-29T23:30:48.798Z","type":"run_completed"}');
INSERT INTO "events" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',0,1,'{"at":"2026-12-29T23:30:48.844Z","type":"run_started","runId":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9","flowName":"top","revision":1,"released":true,"seed":"c08d7a940d49d23b2c173bc5d9a2048263fdbda903848d0a7e88ed0e488ae498","input":"ann","source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',1,1,'{"at":"2026-12-29T23:30:48.844Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"book"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',2,1,'{"at":"2026-12-29T23:30:48.845Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"workflow","request":{"name":"ledger","input":"ann","variables":{"workflow_call.invocation_id":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9:workflow_call:book:1-1","workflow_call.lifecycle":"singleton","workflow_call.parent_run_id":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9","workflow_call.parent_step_id":"book","workflow_call.workflow_name":"ledger"}}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',3,1,'{"at":"2026-12-29T23:30:48.845Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"child":"RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',0,1,'{"at":"2026-12-29T23:30:48.849Z","type":"run_started","runId":"RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE","flowName":"ledger","revision":1,"released":true,"seed":"a79640194bd04a345afce9ab54482ed23de01815fdbb85dd93b93f940368570a","input":"ann","variables":{"workflow_call.invocation_id":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9:workflow_call:book:1-1","workflow_call.lifecycle":"singleton","workflow_call.parent_run_id":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9","workflow_call.parent_step_id":"book","workflow_call.workflow_name":"ledger"},"grants":{"project":true,"commands":true},"parent":{"runId":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9","effect":{"visit":1,"attempt":1,"sequence":0},"root":"RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9","depth":1},"source":"cli","calledFrom":["top"]}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',1,1,'{"at":"2026-12-29T23:30:48.853Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"book","stepName":"book","part":"initialize"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',2,1,'{"at":"2026-12-29T23:30:48.853Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"function","request":{"initializer":"initializers/state.ts:default"}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',3,1,'{"at":"2026-12-29T23:30:48.878Z","type":"function_ran","effect":{"visit":1,"attempt":1,"sequence":0},"state":{"pieces":["{\"by\":\"ann\"}"]},"result":{"Ok":null}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',4,1,'{"at":"2026-12-29T23:30:48.878Z","type":"step_finished","visit":1,"outcome":{}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',5,1,'{"at":"2026-12-29T23:30:48.879Z","type":"step_started","visit":2,"step":{"stage":0,"index":0,"stageName":"book","stepName":"book"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',6,1,'{"at":"2026-12-29T23:30:48.879Z","type":"effect_requested","effect":{"visit":2,"attempt":1,"sequence":0},"request":{"kind":"function","request":{"code":"codes/book.ts:default"}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',7,1,'{"at":"2026-12-29T23:30:48.881Z","type":"function_ran","effect":{"visit":2,"attempt":1,"sequence":0},"calls":[{"kind":"storage","request":{"operation":"commit","operations":[{"type":"append_record","id":"0df630be-0aaa-43c8-b697-b037f03e6660","payload":{"flowName":"ann","stageName":"opened","data":null}}]}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',8,1,'{"at":"2026-12-29T23:30:48.881Z","type":"effect_settled","effect":{"visit":2,"attempt":1,"sequence":0,"hostCall":0},"result":{"Ok":{"writtenArtifacts":[],"appendedRecords":[{"id":"0df630be-0aaa-43c8-b697-b037f03e6660","flowName":"ann","stageName":"opened","data":null,"createdAt":"2026-12-29T23:30:48.881Z"}],"removedArtifactIds":[],"removedRecordIds":[]}}}');
INSERT INTO "events" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE',9,1,'{"at":"2026-12-29T23:30:48.889Z","type":"function_ran","effect":{"visit":2,"attempt":1,"sequence":0},"calls":[{"kind":"answer","request":{"for":"confirmation","prompt":"Close it?","timeoutMs":null}}]}');
INSERT INTO "events" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',4,1,'{"at":"2026-12-29T23:30:48.890Z","type":"child_reported","effect":{"visit":1,"attempt":1,"sequence":0},"report":{"waits":[{"runId":"RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE","effect":{"visit":2,"attempt":1,"sequence":0,"hostCall":1},"flowName":"ledger","stageName":"book","stepName":"book","wait":{"for":"confirmation","prompt":"Close it?","timeoutMs":null},"createdAt":"2026-12-29T23:30:48.889Z","deadline":null}],"isIdle":true,"hadUnknownEffect":false}}');
INSERT INTO "events" VALUES('RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk',0,1,'{"at":"2026-12-29T23:30:48.936Z","type":"run_started","runId":"RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk","flowName":"nap","revision":1,"released":true,"seed":"a8cc0208abdd0f478d860c82cdc0c5273c22bfcf2307d8413fef74502e8965b7","input":"rested","source":"studio"}');
INSERT INTO "events" VALUES('RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk',1,1,'{"at":"2026-12-29T23:30:48.936Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"nap"}}');
INSERT INTO "events" VALUES('RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk',2,1,'{"at":"2026-12-29T23:30:48.936Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"timer"},"deadline":"2026-12-29T23:30:52.936Z"}');
CREATE TABLE halts (
    scope TEXT NOT NULL,
    entry TEXT NOT NULL, -- empty for the whole scope
    body  TEXT NOT NULL,
    PRIMARY KEY (scope, entry)
);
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
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    id        TEXT NOT NULL,
    scope     TEXT NOT NULL,
    due_at    TEXT NOT NULL,
    message   TEXT,                   -- none for the row that only says when to wake
    PRIMARY KEY (recipient, id)
);
INSERT INTO "inbox" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9','wake','default','2026-12-29T23:30:48.903Z',NULL);
INSERT INTO "inbox" VALUES('RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk','wake','default','2026-12-29T23:30:52.936Z',NULL);
CREATE TABLE instance_events (
    scope   TEXT   NOT NULL,
    entry   TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    version BIGINT NOT NULL,          -- from 1
    at      TEXT   NOT NULL,
    body    TEXT   NOT NULL,
    PRIMARY KEY (scope, entry, key, version)
);
INSERT INTO "instance_events" VALUES('default','counter','all',1,'2026-12-29T23:30:48.693Z','{"type":"counted","data":{"by":"ann"}}');
INSERT INTO "instance_events" VALUES('default','counter','all',2,'2026-12-29T23:30:48.796Z','{"type":"counted","data":{"by":"bo"}}');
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
INSERT INTO "instance_states" VALUES('default','counter',1,'all',2,'{"total":2}','{"total":2}');
CREATE TABLE instances (
    scope   TEXT   NOT NULL,
    entry   TEXT   NOT NULL,
    key     TEXT   NOT NULL,
    version BIGINT NOT NULL,          -- how many events it has; every append is conditional on it
    PRIMARY KEY (scope, entry, key)
);
INSERT INTO "instances" VALUES('default','counter','all',2);
CREATE TABLE loaded_files (
    scope       TEXT NOT NULL,
    place       TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    PRIMARY KEY (scope, place)
);
INSERT INTO "loaded_files" VALUES('default','scripts/counter','80f9e28c38acc0e28207c2e44efc8414c3f9cdc1d6c50a64b05702430d917727');
INSERT INTO "loaded_files" VALUES('default','scripts/mirror','5938970b9f892916bc32914c0dab35133aec4346a093221b2018d42e62843701');
INSERT INTO "loaded_files" VALUES('default','workflows/ledger','4246efe0ba886769ca6bded2d5a4e5e6b458c5d83d139ea9d3fb47f3729cc9db');
INSERT INTO "loaded_files" VALUES('default','workflows/nap.yaml','09ca1caef0a62775b9bd8b7630b5e776e64cd2d9c4f4f382f63f10fba11bf7f7');
INSERT INTO "loaded_files" VALUES('default','workflows/top.yaml','dcce5f1b782fafc111d5e81f6b9eb88d1da799cb9071f8585ac8f1026e502bdf');
CREATE TABLE outbox (
    id     TEXT NOT NULL PRIMARY KEY,
    lane   TEXT NOT NULL,             -- the scope and the receiving entry
    due_at TEXT NOT NULL,
    body   TEXT NOT NULL
);
INSERT INTO "outbox" VALUES('MAIL-20261229T233048694Z-0002qmwmDDO3PzqgEw-UE','default mirror','2026-12-29T23:30:48.693Z','{"id":"MAIL-20261229T233048694Z-0002qmwmDDO3PzqgEw-UE","scope":"default","sender":"counter","behavior":{"entry":"counter","revision":1},"handler":{"tool":"reflect"},"input":{"by":"ann"},"cause":{"root":"RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl","hops":1}}');
INSERT INTO "outbox" VALUES('MAIL-20261229T233048797Z-0002WgoyI6AqcnkB1QByr','default mirror','2026-12-29T23:30:48.796Z','{"id":"MAIL-20261229T233048797Z-0002WgoyI6AqcnkB1QByr","scope":"default","sender":"counter","behavior":{"entry":"counter","revision":1},"handler":{"tool":"reflect"},"input":{"by":"bo"},"cause":{"root":"RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd","hops":1}}');
CREATE TABLE pinned_cases (
    scope   TEXT NOT NULL,
    entry   TEXT NOT NULL,
    call_id TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (scope, entry, call_id)
);
CREATE TABLE proposals (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    state    TEXT    NOT NULL,
    body     TEXT    NOT NULL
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
INSERT INTO "revisions" VALUES('default','counter',1,'80f9e28c38acc0e28207c2e44efc8414c3f9cdc1d6c50a64b05702430d917727','live',1,'2026-12-29T23:30:48.487Z','local operator','2026-12-29T23:30:48.501Z',2,0,2,0,'null');
INSERT INTO "revisions" VALUES('default','mirror',1,'5938970b9f892916bc32914c0dab35133aec4346a093221b2018d42e62843701','live',1,'2026-12-29T23:30:48.519Z','local operator','2026-12-29T23:30:48.523Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','ledger',1,'4246efe0ba886769ca6bded2d5a4e5e6b458c5d83d139ea9d3fb47f3729cc9db','live',1,'2026-12-29T23:30:48.543Z','local operator','2026-12-29T23:30:48.546Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','nap',1,'09ca1caef0a62775b9bd8b7630b5e776e64cd2d9c4f4f382f63f10fba11bf7f7','live',1,'2026-12-29T23:30:48.551Z','local operator','2026-12-29T23:30:48.553Z',0,0,0,0,'null');
INSERT INTO "revisions" VALUES('default','top',1,'dcce5f1b782fafc111d5e81f6b9eb88d1da799cb9071f8585ac8f1026e502bdf','live',1,'2026-12-29T23:30:48.558Z','local operator','2026-12-29T23:30:48.561Z',0,0,0,0,'null');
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
INSERT INTO "runs" VALUES('RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl','default','counter',1,'completed',13,'2026-12-29T23:30:48.695Z','RUN-20261229T233048615Z-0001nSKSVV_td4GrjVCLl',1,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd','default','counter',1,'completed',13,'2026-12-29T23:30:48.798Z','RUN-20261229T233048739Z-0001YnkmLkb_N4yRha2Hd',1,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9','default','top',1,'waiting',5,'2026-12-29T23:30:48.890Z',NULL,1,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE','default','ledger',1,'waiting',10,'2026-12-29T23:30:48.889Z','RUN-20261229T233048844Z-0000pplUK-Ez8JjLZY7G9',0,NULL,0);
INSERT INTO "runs" VALUES('RUN-20261229T233048935Z-0000MrQpMM5Nyw548wqPk','default','nap',1,'running',3,'2026-12-29T23:30:48.936Z',NULL,0,NULL,0);
CREATE TABLE secrets (
    scope      TEXT NOT NULL,
    name       TEXT NOT NULL,
    binding    TEXT NOT NULL,    -- JSON: where it may be sent
    sealed     TEXT NOT NULL,    -- encrypted, with a key that is not in the store
    updated_at TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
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
INSERT INTO "storage" VALUES('default','record','0df630be-0aaa-43c8-b697-b037f03e6660','ann','opened','2026-12-29T23:30:48.881Z',NULL,NULL,4,'null');
CREATE TABLE storage_marks (
    store_id      TEXT   NOT NULL,    -- what tells this store's cursors from another's
    last_revision BIGINT NOT NULL     -- the highest that any Artifact has had
);
INSERT INTO "storage_marks" VALUES('7319408754501276972',0);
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
INSERT INTO "tool_names" VALUES('default','count','counter');
INSERT INTO "tool_names" VALUES('default','read model counter','counter');
INSERT INTO "tool_names" VALUES('default','reflect','mirror');
INSERT INTO "tool_names" VALUES('default','read model mirror','mirror');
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
CREATE TABLE waits (
    run   TEXT NOT NULL REFERENCES runs (id),
    id    TEXT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (run, id)
);
INSERT INTO "waits" VALUES('RUN-20261229T233048849Z-0001tXFH5Ifaa7m_zKcRE','ASK-be0363183b4e1de2adf08d80','default');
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
COMMIT;
PRAGMA user_version = 9;
