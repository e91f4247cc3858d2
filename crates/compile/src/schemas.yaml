# JSON Schemas of the files that people write, for their editors. The compiler has the last word, and a test holds each
# list of keys here to its own. `stepType`, `parameters` and `effectKind` are added from its tables.

workflow:
  if: { required: [workflow] }
  then: { $ref: "#/$defs/package" }
  else: { $ref: "#/$defs/flat" }

flat:
  type: object
  required: [name, steps]
  additionalProperties: false
  properties:
    name: { $ref: "#/$defs/text" }
    description: { $ref: "#/$defs/text" }
    roles: { $ref: "#/$defs/roles" }
    steps: { type: array, minItems: 1, items: { $ref: "#/$defs/step" }, description: The run starts at the first. }
    configuration:
      type: [object, "null"]
      additionalProperties: false
      properties:
        closed_world_mode: { type: [boolean, string], description: "No step may call a model, a tool or a person." }
    tool: { $ref: "#/$defs/tool" }
    triggers: { $ref: "#/$defs/triggers" }

step:
  type: object
  required: [id]
  additionalProperties: false
  allOf: [{ $ref: "#/$defs/parameters" }]
  properties:
    id: { $ref: "#/$defs/text" }
    type: { $ref: "#/$defs/stepType" }
    role: { $ref: "#/$defs/text" }
    parameters: { type: [object, "null"], description: "Each `${...}` in a value is replaced just before the step runs." }
    next: { $ref: "#/$defs/text", description: "The id of a step. `\"\"` ends the run. By default, the step below." }
    branches: { type: [object, array, "null"], description: "The id of a step for each key, and for `_default`." }
    retry: { $ref: "#/$defs/retry" }
    on_error:
      type: [object, "null"]
      additionalProperties: false
      properties:
        strategy: { type: string, examples: [fail, skip, fallback] }
        fallback_step: { $ref: "#/$defs/text" }
        fallback: { $ref: "#/$defs/text", deprecated: true }
        default_output: { $ref: "#/$defs/text" }
    timeout_ms: { $ref: "#/$defs/number", description: The deadline of each attempt. }

retry:
  type: [object, "null"]
  additionalProperties: false
  properties:
    max_attempts: { $ref: "#/$defs/number", description: The first counts. 3 by default. }
    backoff: { type: string, examples: [fixed, exponential] }
    delay_ms: { $ref: "#/$defs/number" }

roles: { type: [array, "null"], items: { $ref: "#/$defs/role" }, description: Each is one conversation with a model. }

role:
  type: object
  additionalProperties: false
  properties:
    id: { $ref: "#/$defs/text" }
    name: { $ref: "#/$defs/text" }
    system_prompt: { $ref: "#/$defs/text" }
    provider: { $ref: "#/$defs/text", description: "A name under `[models]`." }
    model: { $ref: "#/$defs/text" }
    temperature: { $ref: "#/$defs/number" }
    max_tokens: { $ref: "#/$defs/number" }
    max_tool_rounds: { $ref: "#/$defs/number" }
    max_history_messages: { $ref: "#/$defs/number" }
    connectors: { $ref: "#/$defs/texts" }
    tools: { $ref: "#/$defs/texts", description: "What the model may call. `*`, the default, is every live tool." }

tool:
  type: object
  description: Lists the workflow as a tool.
  required: [id, description, inputSchema]
  additionalProperties: false
  properties:
    id: { type: string, pattern: "^[a-z][a-z0-9_]{0,39}$" }
    description: { type: string }
    whenToUse: { type: string }
    inputSchema: { type: object, required: [type], properties: { type: { const: object } } }

triggers:
  type: [array, "null"]
  description: What starts the workflow by itself. A person approves each.
  items: { anyOf: [{ $ref: "#/$defs/cron" }, { $ref: "#/$defs/webhook" }, { $ref: "#/$defs/event" }] }

cron:
  type: object
  required: [cron]
  additionalProperties: false
  properties:
    cron: { type: string, description: "Minute, hour, day, month and weekday.", examples: ["30 9 * * mon-fri"] }
    timezone: { type: string, default: UTC, examples: [Europe/Berlin, Asia/Shanghai] }
    input: { description: "Text, or a mapping or list that becomes JSON." }

webhook:
  type: object
  required: [webhook, verify, secret]
  additionalProperties: false
  properties:
    webhook: { type: string, pattern: "^[A-Za-z0-9_-]{1,64}$", description: "It is posted to at `/hooks/<scope>/<this>`." }
    verify: { enum: [github, stripe, standard] }
    secret: { type: string, description: "The name that `toolwright secret set` was given." }

event:
  type: object
  required: [event]
  additionalProperties: false
  properties:
    event: { type: string, description: "A type that an `emit` step or a script publishes." }

package:
  type: object
  additionalProperties: false
  properties:
    workflow: { $ref: "#/$defs/staged" }
    tool: { $ref: "#/$defs/tool" }
    triggers: { $ref: "#/$defs/triggers" }

staged:
  type: object
  required: [name, entry, stages]
  additionalProperties: false
  properties:
    name: { type: string, description: The package's id in the catalog. }
    description: { type: string }
    exclusive: { type: boolean, description: Its runs overlap with no other run of the scope. }
    entry: { type: string, description: The first stage. }
    stages:
      type: object
      additionalProperties:
        type: object
        required: [stage, "on"]
        additionalProperties: false
        properties:
          stage: { type: string, pattern: "^@stages/" }
          "on": { $ref: "#/$defs/routes" }
    tool: { $ref: "#/$defs/tool" }
    triggers: { $ref: "#/$defs/triggers" }
    roles: { $ref: "#/$defs/roles" }
    grants: { $ref: "#/$defs/grants" }

grants:
  type: object
  additionalProperties: false
  properties:
    http: { $ref: "#/$defs/texts" }
    secrets: { $ref: "#/$defs/texts" }
    ai: { type: boolean }
    tools: { $ref: "#/$defs/texts" }
    readModels: { $ref: "#/$defs/texts" }
    publish: { $ref: "#/$defs/texts" }
    workflows: { $ref: "#/$defs/texts" }
    evolve: { type: boolean }
    storage: { type: boolean }
    project: { type: boolean }
    commands: { type: boolean }

routes:
  type: object
  description: Where each outcome leads.
  additionalProperties:
    type: object
    minProperties: 1
    maxProperties: 1
    additionalProperties: false
    properties: { target: { type: string }, end: { const: true } }

stage:
  type: object
  required: [stage]
  additionalProperties: false
  properties:
    stage:
      type: object
      required: [name, state, entry, steps]
      additionalProperties: false
      properties:
        name: { type: string, description: "Its key in `workflow.yaml`." }
        state:
          type: object
          required: [schema, initialize]
          additionalProperties: false
          properties:
            schema: { type: string, pattern: "^@schemas/" }
            initialize: { type: string, pattern: "^@initializers/" }
        entry: { type: string, description: The first step. }
        steps:
          type: object
          additionalProperties:
            anyOf: [{ $ref: "#/$defs/code" }, { $ref: "#/$defs/agent" }, { $ref: "#/$defs/stepInStage" }]

code:
  type: object
  required: [type, code, "on"]
  additionalProperties: false
  properties:
    type: { const: code }
    code: { type: string, pattern: "^@codes/" }
    "on": { $ref: "#/$defs/routes" }

agent:
  type: object
  required: [type, agent, "on"]
  additionalProperties: false
  properties:
    type: { const: agent }
    agent: { type: string, pattern: "^@agents/" }
    llm: { type: string, examples: [reasoning, coding, review] }
    outputSchema: { type: string, pattern: "^@schemas/" }
    tools: { $ref: "#/$defs/texts", description: "`@tools/<path>:<export>`, or the name of a catalog tool." }
    skills: { $ref: "#/$defs/texts" }
    "on": { $ref: "#/$defs/routes" }

stepInStage:
  type: object
  required: [type, "on"]
  additionalProperties: false
  allOf: [{ $ref: "#/$defs/parameters" }]
  properties:
    type: { $ref: "#/$defs/stepType" }
    parameters: { type: [object, "null"] }
    role: { $ref: "#/$defs/text" }
    retry: { $ref: "#/$defs/retry" }
    timeout_ms: { $ref: "#/$defs/number" }
    save: { type: string, description: The field of the State that takes the output. }
    "on": { $ref: "#/$defs/routes" }

cases: { type: [array, "null"], items: { $ref: "#/$defs/case" } }

case:
  type: object
  additionalProperties: false
  anyOf:
    - required: [output]
    - required: [contains]
    - required: [error]
    - required: [path]
    - required: [effects]
    - required: [events]
  properties:
    name: { $ref: "#/$defs/text" }
    input: { description: "A script's arguments, or a workflow's input." }
    now: { type: string, description: What the clock says., examples: ["2026-01-31T09:00:00Z"] }
    mocks: { $ref: "#/$defs/mocks" }
    output: { description: The whole output. }
    contains: { description: "A subset of the output, or a substring." }
    error: { $ref: "#/$defs/text", description: The code that it fails with. }
    path: { $ref: "#/$defs/texts", description: The steps that a workflow visits. }
    effects:
      type: array
      description: "What goes out, in order and by subset."
      items:
        type: object
        additionalProperties: false
        properties: { kind: { $ref: "#/$defs/effectKind" }, request: { type: object } }
    command: { type: string, description: Which of a behaviour's commands to call. }
    signal: { type: string, description: "A timer's handler to call instead, with `input` as its payload." }
    key: { $ref: "#/$defs/text", description: The instance that the signal is for. }
    subscription: { type: string, description: "A type of event to handle instead, with `input` as its payload." }
    given: { $ref: "#/$defs/events", description: The events that the instance has already. }
    events: { $ref: "#/$defs/events", description: The events that the command adds. }
    trigger:
      type: object
      description: "A workflow's `trigger.*` variables."
      additionalProperties: false
      properties: { type: {}, time: {}, id: {}, event: {} }

mocks:
  type: [object, "null"]
  description: What the world answers.
  additionalProperties: false
  properties:
    tools: { type: object, description: "The result of every call of a tool, by its name." }
    http:
      type: array
      items:
        type: object
        required: [url]
        additionalProperties: false
        properties: { url: { type: string }, method: { type: string }, status: { type: integer }, json: {}, body: {}, headers: { type: object } }
    ai: { type: array, description: "A model's replies, in order: text, or `{ tool, arguments }`." }
    connectors: { type: object }
    answers: { type: array, description: "A person's answers, in order: text, or `{ isConfirmed }`." }
    effects:
      type: array
      items:
        type: object
        required: [kind]
        additionalProperties: false
        properties: { kind: { $ref: "#/$defs/effectKind" }, request: { type: object }, result: {}, error: { type: [string, object] } }

events:
  type: array
  items: { type: object, required: [type], additionalProperties: false, properties: { type: { type: string }, data: {} } }

text: { type: [string, number, boolean, "null"] }
texts: { type: [array, "null"], items: { $ref: "#/$defs/text" } }
number: { type: [number, string, "null"] }
