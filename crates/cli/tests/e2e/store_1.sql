-- A store of version 1, as it was written: examples/shop, a finished run, a run that waits in a called workflow, a token.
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
INSERT INTO "audit" VALUES('AUDIT-20261225T212635011Z-0000Yo0CgiSwk6FjKPyOw','default','2026-12-25T21:26:35.011Z','local operator','compile','discount',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261225T212635083Z-00050gM2MvNGYxGj7NtO9','default','2026-12-25T21:26:35.083Z','local operator','promote','discount',1,'loaded from scripts/discount.ts');
INSERT INTO "audit" VALUES('AUDIT-20261225T212635092Z-0006eH4c-kXbnh7pJZvS9','default','2026-12-25T21:26:35.092Z','local operator','compile','checkout',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261225T212635116Z-0009yn8dWTrLtUnblYODu','default','2026-12-25T21:26:35.116Z','local operator','promote','checkout',1,'loaded from workflows/checkout.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261225T212635124Z-000AU0eDgw_bEmKop3VA8','default','2026-12-25T21:26:35.124Z','local operator','compile','gate',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261225T212635125Z-000B2qQBPF3QuBu6lzpon','default','2026-12-25T21:26:35.126Z','local operator','promote','gate',1,'loaded from workflows/gate.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261225T212635148Z-000Ckir8AEg8mTe7R563I','default','2026-12-25T21:26:35.148Z','local operator','compile','review',1,NULL);
INSERT INTO "audit" VALUES('AUDIT-20261225T212635151Z-000DTD0Y2Y_uKuzV-0HJ3','default','2026-12-25T21:26:35.151Z','local operator','promote','review',1,'loaded from workflows/review.yaml');
INSERT INTO "audit" VALUES('AUDIT-20261225T212635588Z-0001CczujVKFbcUiyY0aC','default','2026-12-25T21:26:35.588Z','local operator','token_create',NULL,NULL,'TOKEN-20261225T212635588Z-0000UV51Bzxy973VfGV8N (user)');
CREATE TABLE blobs (
    run  TEXT NOT NULL REFERENCES runs (id),
    hash TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, hash)
);
INSERT INTO "blobs" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','6f908f02829abf62cc6566cda3db4a897878a9a679ec50f0b7792fb4b35aa888','{"name":"gate","input":"{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}","variables":{"workflow_call.invocation_id":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v:workflow_call:each_item_0:2-1","workflow_call.lifecycle":"singleton","workflow_call.parent_run_id":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v","workflow_call.parent_step_id":"each_item_0","workflow_call.workflow_name":"gate"}}');
INSERT INTO "blobs" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','4bd12d04da14c61ae532c2c140ae3c7e4e72eb21c6005f7ff305d83726909399','"[{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}]"');
INSERT INTO "blobs" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','5c3c041f8e2204b0dd710a2b94b250f0a783009fc0f5828b4f60c12f17fd58e0','{"name":"each_item_0","input":{"text":"{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}"}}');
INSERT INTO "blobs" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8','8093770278204417accb733f9c518576f21fa8e2c80fd285f712d1a8717c0f84','"{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}"');
INSERT INTO "blobs" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8','09f6cb90bd16eda8cb2dceb5c81ac0475c0946ee40f67a698a91e00fce497c3b','{"for":"approval","content":"{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}","approvers":[],"prompt":"Agreed?","timeoutMs":3600000}');
INSERT INTO "blobs" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','d9197c86b7c22eb9f83809923d4334120cdd016ccff4e4cd060288ba4bb35c58','[{"runId":"RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8","effect":{"visit":1,"attempt":1,"sequence":0},"flowName":"gate","stageName":"main","stepName":"ask","wait":{"for":"approval","content":"{\"total\": 200, \"tier\": \"gold\", \"note\": \"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long \"}","approvers":[],"prompt":"Agreed?","timeoutMs":3600000},"createdAt":"2026-12-25T21:26:35.548Z","deadline":null}]');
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
INSERT INTO "bundles" VALUES('default','discount',1,1,'{"script":{"listing":{"name":"calculate_discount","description":"Work out the discount on an order.","whenToUse":"A customer asks what an order will cost."},"inputSchema":{"type":"object","properties":{"order_total":{"type":"number","minimum":0},"customer_tier":{"type":"string","enum":["standard","gold"]}},"required":["order_total","customer_tier"],"additionalProperties":false},"outputSchema":{"type":"object","properties":{"discount":{"type":"number"}},"required":["discount"],"additionalProperties":false},"examples":[{"input":{"order_total":200,"customer_tier":"gold"},"output":{"discount":30}}],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}','{"body":{"script":{"hash":"1e33a3d2358f96d9b33218a7ffaee1aad652d5b0787e550c79001903330203ce","entry":"discount.ts","modules":{"discount.ts":{"code":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\nconst PERCENT_OFF = {\nstandard: 0,\ngold: 15\n};\nexport default defineTool({\nid: \"calculate_discount\",\ndescription: \"Work out the discount on an order.\",\nwhenToUse: \"A customer asks what an order will cost.\",\ninputSchema: z.strictObject({\norder_total: z.number().nonnegative(),\ncustomer_tier: z.enum([\"standard\", \"gold\"])\n}),\noutputSchema: z.strictObject({ discount: z.number() }),\nexamples: [{\ninput: {\norder_total: 200,\ncustomer_tier: \"gold\"\n},\noutput: { discount: 30 }\n}],\nexecute({ order_total, customer_tier }) {\nconst cents = Math.round(order_total * PERCENT_OFF[customer_tier]);\nreturn { discount: cents / 100 };\n}\n});\n","sourceMap":"{\"version\":3,\"names\":[],\"sources\":[\"discount.ts\"],\"mappings\":\"AAAA,SAAS,kBAAkB;AAC3B,YAAY,OAAO;AAEnB,MAAM,cAAc;AAAE,UAAU;AAAG,MAAM;AAAG;AAE5C,eAAe,WAAW;AACxB,IAAI;AACJ,aAAa;AACb,WAAW;AACX,aAAa,EAAE,aAAa;AAC1B,aAAa,EAAE,OAAO,CAAC,CAAC,YAAY;AACpC,eAAe,EAAE,KAAK,CAAC,YAAY,MAAM,CAAC;AAC5C,CAAC;AACD,cAAc,EAAE,aAAa,EAAE,UAAU,EAAE,OAAO,EAAE,CAAC;AACrD,UAAU,CAAC;AAAE,OAAO;AAAE,aAAa;AAAK,eAAe;AAAO;AAAG,QAAQ,EAAE,UAAU,GAAG;AAAE,CAAC;AAC3F,QAAQ,EAAE,aAAa,iBAAiB;AACtC,MAAM,QAAQ,KAAK,MAAM,cAAc,YAAY,cAAc;AACjE,OAAO,EAAE,UAAU,QAAQ,IAAI;AACjC;AACF,CAAC\",\"x_toolwright_definition\":{\"file\":\"discount.ts\",\"line\":6,\"column\":1}}"}}}},"cases":[{"name":"example 1","input":{"order_total":200,"customer_tier":"gold"},"output":{"discount":30}},{"name":"a standard customer gets nothing off","input":{"order_total":200,"customer_tier":"standard"},"output":{"discount":0}},{"name":"a discount is in whole cents","input":{"order_total":19.99,"customer_tier":"gold"},"output":{"discount":3}},{"name":"a negative total is refused","input":{"order_total":-1,"customer_tier":"gold"},"error":"INVALID_REQUEST"}]}','{"cases.yaml":"- name: a standard customer gets nothing off\n  input: { order_total: 200, customer_tier: standard }\n  output: { discount: 0 }\n\n- name: a discount is in whole cents\n  input: { order_total: 19.99, customer_tier: gold }\n  output: { discount: 3 }\n\n- name: a negative total is refused\n  input: { order_total: -1, customer_tier: gold }\n  error: INVALID_REQUEST\n","discount.ts":"import { defineTool } from \"toolwright\";\nimport * as z from \"zod\";\n\nconst PERCENT_OFF = { standard: 0, gold: 15 };\n\nexport default defineTool({\n  id: \"calculate_discount\",\n  description: \"Work out the discount on an order.\",\n  whenToUse: \"A customer asks what an order will cost.\",\n  inputSchema: z.strictObject({\n    order_total: z.number().nonnegative(),\n    customer_tier: z.enum([\"standard\", \"gold\"]),\n  }),\n  outputSchema: z.strictObject({ discount: z.number() }),\n  examples: [{ input: { order_total: 200, customer_tier: \"gold\" }, output: { discount: 30 } }],\n  execute({ order_total, customer_tier }) {\n    const cents = Math.round(order_total * PERCENT_OFF[customer_tier]);\n    return { discount: cents / 100 };\n  },\n});\n"}');
INSERT INTO "bundles" VALUES('default','checkout',1,1,'{"workflow":{"name":"checkout","description":"Price an order, and hold a large one for a manager.","grants":{"connectors":[],"everyConnector":false,"evolve":false},"contract":null}}','{"body":{"workflow":{"name":"checkout","description":"Price an order, and hold a large one for a manager.","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"main","steps":[{"id":"price","location":{"file":"workflow.yaml","line":4,"column":9},"action":{"tool_call":{"tool":[{"text":"calculate_discount"}],"arguments":{"tree":{"map":{"order_total":{"text":[{"atom":"run.json.total"}]},"customer_tier":{"text":[{"atom":"run.json.tier"}]}}}}}},"role":null,"routes":{"branches":{},"next":{"step":1}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"due","location":{"file":"workflow.yaml","line":12,"column":9},"action":{"assign":{"target":[],"value":[{"call":["sub",[{"atom":"run.json.total"},{"atom":"steps.price.json.discount"}]]}]}},"role":null,"routes":{"branches":{},"next":{"step":2}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"is_large","location":{"file":"workflow.yaml","line":17,"column":9},"action":{"conditional":{"condition":[{"call":["gt",[{"atom":"due"},{"atom":"vars.APPROVAL_ABOVE"}]]}]}},"role":null,"routes":{"branches":{"true":{"step":3},"false":{"step":4}},"next":{"step":3}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"hold","location":{"file":"workflow.yaml","line":23,"column":9},"action":{"assign":{"target":[],"value":[{"text":"Ask a manager to approve "},{"atom":"due"}]}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null},{"id":"pay","location":{"file":"workflow.yaml","line":29,"column":9},"action":{"assign":{"target":[],"value":[{"text":"Pay "},{"atom":"due"}]}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[{"name":"a gold customer gets 15% off","input":{"total":200,"tier":"gold"},"output":"Pay 170"},{"name":"a large order is held","input":{"total":8000,"tier":"standard"},"output":"Ask a manager to approve 8000","path":["price","due","is_large","hold"]}]}','{"cases.yaml":"- name: a gold customer gets 15% off\n  input: { total: 200, tier: gold }\n  output: Pay 170\n\n- name: a large order is held\n  input: { total: 8000, tier: standard }\n  output: Ask a manager to approve 8000\n  path: [price, due, is_large, hold]\n","workflow.yaml":"name: checkout\ndescription: Price an order, and hold a large one for a manager.\nsteps:\n  - id: price\n    type: tool_call\n    parameters:\n      tool: calculate_discount\n      arguments:\n        order_total: ${run.json.total}\n        customer_tier: ${run.json.tier}\n\n  - id: due\n    type: assign\n    parameters:\n      value: ${sub(run.json.total, steps.price.json.discount)}\n\n  - id: is_large\n    type: conditional\n    parameters:\n      condition: ${gt(due, vars.APPROVAL_ABOVE)}\n    branches: { true: hold, false: pay }\n\n  - id: hold\n    type: assign\n    parameters:\n      value: Ask a manager to approve ${due}\n    next: \"\"\n\n  - id: pay\n    type: assign\n    parameters:\n      value: Pay ${due}\n"}');
INSERT INTO "bundles" VALUES('default','gate',1,1,'{"workflow":{"name":"gate","description":"","grants":{"connectors":[],"everyConnector":false,"evolve":false},"contract":null}}','{"body":{"workflow":{"name":"gate","description":"","roles":[],"closedWorld":false,"tool":null,"stages":[{"name":"main","steps":[{"id":"ask","location":{"file":"workflow.yaml","line":2,"column":15},"action":{"human_approval":{"ask":{"prompt":[{"text":"Agreed?"}],"deliveryTargetId":[],"limit":null},"onReject":[{"text":"fail"}],"approvers":[]}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: gate\nsteps: [{ id: ask, type: human_approval, prompt: Agreed? }]\n"}');
INSERT INTO "bundles" VALUES('default','review',1,1,'{"workflow":{"name":"review","description":"","grants":{"connectors":[],"everyConnector":false,"evolve":false},"contract":{"listing":{"name":"review_order","description":"Price an order once a person agrees.","whenToUse":null},"inputSchema":{"type":"object","properties":{}},"outputSchema":null,"examples":[],"approval":{"sandbox":"auto","live":"auto"},"destructive":false,"idempotent":false,"callers":null}}}','{"body":{"workflow":{"name":"review","description":"","roles":[],"closedWorld":false,"tool":{"listing":{"name":"review_order","description":"Price an order once a person agrees.","whenToUse":null},"inputSchema":{"type":"object","properties":{}},"location":{"file":"workflow.yaml","line":2,"column":91}},"stages":[{"name":"main","steps":[{"id":"each","location":{"file":"workflow.yaml","line":4,"column":11},"action":{"foreach":{"source":{"delimiter":[],"items":[]},"concurrency":{"literal":20},"each":{"action":{"workflow_call":{"workflow":[{"text":"gate"}],"lifecycle":"singleton"}},"role":[]}}},"role":null,"routes":{"branches":{},"next":{"step":1}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"price","location":{"file":"workflow.yaml","line":5,"column":11},"action":{"workflow_call":{"workflow":[{"text":"checkout"}],"lifecycle":"singleton"}},"role":null,"routes":{"branches":{},"next":{"step":2}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"wrap","location":{"file":"workflow.yaml","line":6,"column":11},"action":{"assign":{"target":[],"value":[{"text":"{\"said\": \""},{"atom":"price"},{"text":"\", \"key\": \""},{"atom":"run.json.0.tier"},{"text":"\"}"}]}},"role":null,"routes":{"branches":{},"next":{"step":3}},"retry":null,"onError":"fail","timeoutMs":null},{"id":"say","location":{"file":"workflow.yaml","line":7,"column":11},"action":{"transform":{"op":[{"text":"template"}],"count":{"literal":5},"separator":[],"path":[],"sortBy":[],"order":[],"fields":[],"template":{"body":0,"blocks":[[[{"line":1,"column":4},{"print":2}],[{"line":1,"column":16},{"text":" ("}],[{"line":1,"column":21},{"print":5}],[{"line":1,"column":32},{"text":")"}]]],"expressions":[[{"line":1,"column":4},{"variable":"data"}],[{"line":1,"column":9},{"text":"said"}],[{"line":1,"column":4},{"path":[0,[1]]}],[{"line":1,"column":21},{"variable":"data"}],[{"line":1,"column":26},{"text":"key"}],[{"line":1,"column":21},{"path":[3,[4]]}]]}}},"role":null,"routes":{"branches":{},"next":"end"},"retry":null,"onError":"fail","timeoutMs":null}]}]}},"cases":[]}','{"workflow.yaml":"name: review\ntool: { id: review_order, description: Price an order once a person agrees., inputSchema: { type: object } }\nsteps:\n  - { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: gate } }\n  - { id: price, type: workflow_call, parameters: { workflow: checkout } }\n  - { id: wrap, type: assign, parameters: { value: ''{\"said\": \"${price}\", \"key\": \"${run.json.0.tier}\"}'' } }\n  - { id: say, type: transform, op: template, template: \"{{ data.said }} ({{ data.key }})\" }\n"}');
CREATE TABLE calls (
    id       TEXT    NOT NULL PRIMARY KEY,
    scope    TEXT    NOT NULL,
    entry    TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    verdict  TEXT    NOT NULL,
    body     TEXT    NOT NULL
);
INSERT INTO "calls" VALUES('CALL-20261225T212635164Z-000FxVgE6Ly8YfxBWjO5p','default','discount',1,'succeeded','{"callId":"CALL-20261225T212635164Z-000FxVgE6Ly8YfxBWjO5p","entry":"discount","revision":1,"at":"2026-12-25T21:26:35.154Z","verdict":"succeeded","runId":"RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e","cpuMicros":374,"input":{"order_total":400,"customer_tier":"gold"},"output":{"discount":60}}');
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
INSERT INTO "entries" VALUES('default','discount','discount','script',1,1,1,1);
INSERT INTO "entries" VALUES('default','checkout','checkout','workflow',1,1,1,1);
INSERT INTO "entries" VALUES('default','gate','gate','workflow',1,1,1,1);
INSERT INTO "entries" VALUES('default','review','review','workflow',1,1,1,1);
CREATE TABLE events (
    run      TEXT    NOT NULL REFERENCES runs (id),
    position BIGINT  NOT NULL,
    format   INTEGER NOT NULL,
    body     TEXT    NOT NULL,
    PRIMARY KEY (run, position)
);
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',0,1,'{"at":"2026-12-25T21:26:35.154Z","type":"run_started","runId":"RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e","flowName":"checkout","revision":1,"released":true,"seed":"6e85bca7b1c3d9496903c2c1f206a26c05fbd9bf3085922d10ed57c14dab88d6","input":"{\"total\": 400, \"tier\": \"gold\"}","source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',1,1,'{"at":"2026-12-25T21:26:35.154Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"price"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',2,1,'{"at":"2026-12-25T21:26:35.154Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"tool","request":{"name":"calculate_discount","input":{"order_total":"400","customer_tier":"gold"}}}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',3,1,'{"at":"2026-12-25T21:26:35.155Z","type":"effect_dispatched","effect":{"visit":1,"attempt":1,"sequence":0},"dispatch":{"script":{"entry":"discount","revision":1}}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',4,1,'{"at":"2026-12-25T21:26:35.164Z","type":"effect_settled","effect":{"visit":1,"attempt":1,"sequence":0},"result":{"Ok":{"discount":60}}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',5,1,'{"at":"2026-12-25T21:26:35.164Z","type":"step_finished","visit":1,"outcome":{"output":"{\"discount\":60}"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',6,1,'{"at":"2026-12-25T21:26:35.164Z","type":"step_started","visit":2,"step":{"stage":0,"index":1,"stageName":"main","stepName":"due"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',7,1,'{"at":"2026-12-25T21:26:35.164Z","type":"step_finished","visit":2,"outcome":{"output":"340"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',8,1,'{"at":"2026-12-25T21:26:35.164Z","type":"step_started","visit":3,"step":{"stage":0,"index":2,"stageName":"main","stepName":"is_large"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',9,1,'{"at":"2026-12-25T21:26:35.165Z","type":"step_finished","visit":3,"outcome":{"branchKey":"false"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',10,1,'{"at":"2026-12-25T21:26:35.165Z","type":"step_started","visit":4,"step":{"stage":0,"index":4,"stageName":"main","stepName":"pay"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',11,1,'{"at":"2026-12-25T21:26:35.165Z","type":"step_finished","visit":4,"outcome":{"output":"Pay 340"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e',12,1,'{"at":"2026-12-25T21:26:35.165Z","type":"run_completed"}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',0,1,'{"at":"2026-12-25T21:26:35.533Z","type":"run_started","runId":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v","flowName":"review","revision":1,"released":true,"seed":"4e55c38504a232050b2239d228e6d008ca15d0609b22bb99652f0032a0ef2f51","input":"blob:4bd12d04da14c61ae532c2c140ae3c7e4e72eb21c6005f7ff305d83726909399","source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',1,1,'{"at":"2026-12-25T21:26:35.533Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"each"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',2,1,'{"at":"2026-12-25T21:26:35.533Z","type":"sub_steps_queued","visit":1,"subSteps":["blob:5c3c041f8e2204b0dd710a2b94b250f0a783009fc0f5828b4f60c12f17fd58e0"],"concurrency":20}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',3,1,'{"at":"2026-12-25T21:26:35.533Z","type":"sub_step_started","visit":2,"parent":1}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',4,1,'{"at":"2026-12-25T21:26:35.533Z","type":"effect_requested","effect":{"visit":2,"attempt":1,"sequence":0},"request":{"kind":"workflow","request":"blob:6f908f02829abf62cc6566cda3db4a897878a9a679ec50f0b7792fb4b35aa888"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',5,1,'{"at":"2026-12-25T21:26:35.533Z","type":"effect_dispatched","effect":{"visit":2,"attempt":1,"sequence":0},"dispatch":{"child":"RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8',0,1,'{"at":"2026-12-25T21:26:35.536Z","type":"run_started","runId":"RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8","flowName":"gate","revision":1,"released":true,"seed":"ebeba18f9bcecb5539841db86b049a2e94d43258dd013960de7a07dc687e46a8","input":"blob:8093770278204417accb733f9c518576f21fa8e2c80fd285f712d1a8717c0f84","variables":{"workflow_call.invocation_id":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v:workflow_call:each_item_0:2-1","workflow_call.lifecycle":"singleton","workflow_call.parent_run_id":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v","workflow_call.parent_step_id":"each_item_0","workflow_call.workflow_name":"gate"},"parent":{"runId":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v","effect":{"visit":2,"attempt":1,"sequence":0},"root":"RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v","depth":1},"source":"cli"}');
INSERT INTO "events" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8',1,1,'{"at":"2026-12-25T21:26:35.548Z","type":"step_started","visit":1,"step":{"stage":0,"index":0,"stageName":"main","stepName":"ask"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8',2,1,'{"at":"2026-12-25T21:26:35.548Z","type":"effect_requested","effect":{"visit":1,"attempt":1,"sequence":0},"request":{"kind":"answer","request":"blob:09f6cb90bd16eda8cb2dceb5c81ac0475c0946ee40f67a698a91e00fce497c3b"}}');
INSERT INTO "events" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',6,1,'{"at":"2026-12-25T21:26:35.550Z","type":"child_reported","effect":{"visit":2,"attempt":1,"sequence":0},"report":{"waits":"blob:d9197c86b7c22eb9f83809923d4334120cdd016ccff4e4cd060288ba4bb35c58","isIdle":true,"hadUnknownEffect":false}}');
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    id        TEXT NOT NULL,
    scope     TEXT NOT NULL,
    due_at    TEXT NOT NULL,
    message   TEXT,                   -- none for the row that only says when to wake
    PRIMARY KEY (recipient, id)
);
INSERT INTO "inbox" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','wake','default','2026-12-25T21:26:35.562Z',NULL);
CREATE TABLE loaded_files (
    scope       TEXT NOT NULL,
    place       TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    PRIMARY KEY (scope, place)
);
INSERT INTO "loaded_files" VALUES('default','scripts/discount.ts','de46283aba53c29a17aa2ed288b7959fe881c96050bab0788091d0c6b6c176c6');
INSERT INTO "loaded_files" VALUES('default','workflows/checkout.yaml','447122ad831c0aa8f267b1a75717e362bcd91f54d20b2ae25286d74497bc3b48');
INSERT INTO "loaded_files" VALUES('default','workflows/gate.yaml','6a32f53c4a202b8c6cb0d4895f982d4f78f32403fd44e4cd82f808b661b3ac19');
INSERT INTO "loaded_files" VALUES('default','workflows/review.yaml','239bc1d89ea934a226ce6d4a2d8c45e84608571118c34f0f71ff078ee66c5dea');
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
INSERT INTO "revisions" VALUES('default','discount',1,'de46283aba53c29a17aa2ed288b7959fe881c96050bab0788091d0c6b6c176c6','live',1,'2026-12-25T21:26:35.011Z','local operator','2026-12-25T21:26:35.017Z',1,0);
INSERT INTO "revisions" VALUES('default','checkout',1,'447122ad831c0aa8f267b1a75717e362bcd91f54d20b2ae25286d74497bc3b48','live',1,'2026-12-25T21:26:35.092Z','local operator','2026-12-25T21:26:35.094Z',1,0);
INSERT INTO "revisions" VALUES('default','gate',1,'6a32f53c4a202b8c6cb0d4895f982d4f78f32403fd44e4cd82f808b661b3ac19','live',1,'2026-12-25T21:26:35.124Z','local operator','2026-12-25T21:26:35.125Z',0,0);
INSERT INTO "revisions" VALUES('default','review',1,'239bc1d89ea934a226ce6d4a2d8c45e84608571118c34f0f71ff078ee66c5dea','live',1,'2026-12-25T21:26:35.148Z','local operator','2026-12-25T21:26:35.150Z',0,0);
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
);
INSERT INTO "runs" VALUES('RUN-20261225T212635154Z-000Ejjie0QKaD8-quLh6e','default','checkout',1,'completed',13,'2026-12-25T21:26:35.165Z',NULL,0,NULL);
INSERT INTO "runs" VALUES('RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v','default','review',1,'waiting',7,'2026-12-25T21:26:35.550Z',NULL,1,NULL);
INSERT INTO "runs" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8','default','gate',1,'waiting',3,'2026-12-25T21:26:35.548Z','RUN-20261225T212635533Z-0000_hBKeEm815EuM7I-v',0,NULL);
CREATE TABLE snapshots (
    run            TEXT    NOT NULL PRIMARY KEY REFERENCES runs (id),
    journal_length BIGINT  NOT NULL,
    format         INTEGER NOT NULL,
    body           TEXT    NOT NULL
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
INSERT INTO "tokens" VALUES('TOKEN-20261225T212635588Z-0000UV51Bzxy973VfGV8N','a73343e622bebb56118063f2e2f73367a6d89d2143d6a05dffbe525d0579c07d','default','user','shop','2026-12-25T21:26:35.588Z',NULL,NULL);
CREATE TABLE tool_names (
    scope TEXT NOT NULL,
    name  TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
INSERT INTO "tool_names" VALUES('default','calculate_discount','discount');
INSERT INTO "tool_names" VALUES('default','review_order','review');
CREATE TABLE waits (
    run   TEXT NOT NULL REFERENCES runs (id),
    id    TEXT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (run, id)
);
INSERT INTO "waits" VALUES('RUN-20261225T212635536Z-0001DRHOqPEj5BAExALY8','ASK-dadb30f14255e89a8ffa28e7','default');
CREATE INDEX tool_names_by_entry ON tool_names (scope, entry);
CREATE INDEX audit_by_entry ON audit (scope, entry, at);
CREATE INDEX runs_by_scope ON runs (scope, id) WHERE root IS NULL;
CREATE INDEX runs_by_entry ON runs (scope, entry, id) WHERE root IS NULL;
CREATE INDEX inbox_by_due_time ON inbox (due_at);
CREATE INDEX calls_by_entry ON calls (scope, entry, verdict, id);
COMMIT;
PRAGMA user_version = 1;
