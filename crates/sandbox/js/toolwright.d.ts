declare module "toolwright" {
  import type { ProjectAccess, StateAccess, StorageReadAccess } from "@intloom/workflow-sdk";
  import type * as z from "zod";

  /** Declares a tool. A script's entry file exports the result as its default. */
  export function defineTool<Input extends z.ZodType, Output extends z.ZodType = z.ZodUnknown>(
    tool: Tool<Input, Output>,
  ): Tool<Input, Output>;

  /** Another name for `defineTool`. */
  export const defineAgentTool: typeof defineTool;

  /** Declares a script with state. Each of its commands is a tool. */
  export function defineBehavior<
    State extends z.ZodType,
    Events extends Record<string, z.ZodType>,
    Inputs extends readonly z.ZodType[],
    Model extends z.ZodType = State,
  >(behavior: Behavior<State, Events, Inputs, Model>): Behavior<State, Events, Inputs, Model>;

  /** A deliberate refusal. The caller gets its code, and it never counts against the revision's health. */
  export class ToolError extends Error {
    constructor(code: string, message: string, options?: ErrorOptions);
    readonly code: string;
  }

  export interface Tool<Input extends z.ZodType, Output extends z.ZodType> extends Contract<Input, Output> {
    grants?: Grants;
    execute(input: Parsed<Input>, access: Access): Unparsed<Output> | Promise<Unparsed<Output>>;
  }

  /** What a tool or a command promises its callers. */
  export interface Contract<Input extends z.ZodType, Output extends z.ZodType> {
    /** The tool's name. With neither `id` nor `description`, the script stays hidden. */
    id?: string;
    description?: string;
    whenToUse?: string;
    inputSchema: Input;
    /** Any JSON may be returned if this is absent. */
    outputSchema?: Output;
    /** An example with an `output` is also a test case. */
    examples?: { input: Unparsed<Input>; output?: Parsed<Output> }[];
    /** When a person must approve a call: `sandbox` for a revision that is not live, `live` otherwise. */
    approval?: { sandbox?: ApprovalMode; live?: ApprovalMode };
    destructive?: boolean;
    idempotent?: boolean;
    /** If present, the tool is unlisted and only these scripts and workflows may call it. */
    callers?: string[];
  }

  /** What a schema gives. A protobuf message has no types, so for one this is `any`. */
  export type Parsed<Schema> = 0 extends 1 & Schema ? any : z.output<Schema>;

  /** What a schema takes. */
  export type Unparsed<Schema> = 0 extends 1 & Schema ? any : z.input<Schema>;

  /** `auto`, the default, asks for approval if the tool is destructive. */
  export type ApprovalMode = "never" | "auto" | "always";

  /** A person must approve those that reach outside: `http`, `secrets`, `evolve`, `project` and `commands`. */
  export interface Grants {
    /** The hosts that `fetch` may reach: `api.example.com`, `*.example.com`, `127.0.0.1:8080` or `${vars.HOST}`. */
    http?: string[];
    secrets?: string[];
    ai?: boolean;
    tools?: string[];
    readModels?: string[];
    /** Types of events. */
    publish?: string[];
    workflows?: string[];
    evolve?: boolean;
    storage?: boolean;
    project?: boolean;
    /** `access.project.run`. Commands are not sandboxed. */
    commands?: boolean;
  }

  export interface Access extends Capabilities {
    /** Aborts when the function that was given this `access` settles. */
    readonly signal: AbortSignal;
    /** The scope's `[vars]`. */
    readonly vars: Readonly<Record<string, unknown>>;
    /** The same across crashes and retries of one call. */
    readonly idempotencyKey: string;
    /** The stage's State, if an Agent step has made the call. */
    readonly state?: StateAccess;
    /** Needs `storage`. */
    readonly storage: StorageReadAccess;
    /** Its `run` needs `commands`, and the rest needs `project`. */
    readonly project: ProjectAccess;
  }

  /** Each throws `GRANT_DENIED` without its grant, and fails with a `CapabilityError`. */
  export interface Capabilities {
    /** Needs `secrets`. Gives a placeholder, which the host replaces as a request leaves. */
    secret(name: string): string;
    /** Needs `ai`. A reply that does not fit the schema is `LLM_RESPONSE_INVALID`. */
    askAI<Schema extends z.ZodType>(
      prompt: string,
      options: { schema: Schema; role?: string },
    ): Promise<Parsed<Schema>>;
    askAI(prompt: string, options?: { role?: string }): Promise<string>;
    /** Needs `tools`. */
    callTool<Output = unknown>(name: string, input?: unknown): Promise<Output>;
    /** Needs `readModels`. */
    readModels: ReadModelAccess;
    /** Needs `publish`. In a behaviour, the event goes out with the commit. */
    publish(type: string, payload?: unknown): Promise<void>;
    /** Needs `workflows`. Starts an independent run, and gives its id. An intent that is no string becomes JSON. */
    createAgent(flowName: string, intent?: unknown): Promise<string>;
    /** Needs `evolve`. As `script_compile`. */
    upsertScript(scriptId: string, sourceFiles: Record<string, string>): Promise<{ revision?: number } & Reply>;
    /** Needs `evolve`. As `script_promote`. */
    proposeEvolution(scriptId: string, revision?: number): Promise<{ status: string } & Reply>;
  }

  export type Reply = Record<string, unknown>;

  /** If a script does not catch it, the call fails with its code. */
  export interface CapabilityError extends Error {
    readonly code: string;
    readonly retryable: boolean;
  }

  export interface ReadModelAccess {
    get<Data = unknown>(id: string, key: string | number): Promise<Data | undefined>;
    query<Data = unknown>(id: string, query?: ReadModelQuery): Promise<ReadModelPage<Data>>;
  }

  /** As `readmodel_query` takes it. */
  export interface ReadModelQuery {
    /** The value that each of these fields must have. A nested field is written `address.city`. */
    where?: Record<string, unknown>;
    /** A field, with `-` before it to descend. Rows are otherwise in the order of their keys. */
    orderBy?: string | { field: string; direction?: "asc" | "desc" };
    limit?: number;
    /** The `nextCursor` of the page before. */
    cursor?: string;
  }

  export interface ReadModelPage<Data> {
    rows: { key: string; stateVersion: number; data: Data }[];
    nextCursor?: string;
  }

  /** `apply`, `project` and the schemas run again at every refold: they are synchronous, and see no time or chance. */
  export interface Behavior<
    State extends z.ZodType,
    Events extends Record<string, z.ZodType>,
    Inputs extends readonly z.ZodType[],
    Model extends z.ZodType,
  > {
    /** The state is what this makes of `initial`, and then of each result of `apply`. It must be JSON. */
    stateSchema: State;
    initial: NoInfer<Unparsed<State>>;
    /** The schema of each event's `data`, by its type. */
    events: Events;
    apply(state: Parsed<State>, event: AppliedEvent<Events>): NoInfer<Unparsed<State>>;
    /** What queries and `respond` see of an instance. Without it, `respond` gets the state. */
    readModel?: {
      id: string;
      description: string;
      schema: Model;
      project(state: Parsed<State>, key: string): NoInfer<Unparsed<Model>>;
    };
    grants?: Grants;
    /** There must be a command or a subscription. */
    commands?: readonly [...{ [Index in keyof Inputs]: Command<Inputs[Index], State, Events, Model> }];
    /** They handle the timers of `access.scheduleSelf`. */
    signals?: Record<string, Handle<any, State, Events>>;
    /** By the type of a published event. */
    subscriptions?: Record<string, { key(payload: any): string | number; handle: Handle<any, State, Events> }>;
  }

  export interface Command<
    Input extends z.ZodType,
    State extends z.ZodType,
    Events extends Record<string, z.ZodType>,
    Model extends z.ZodType,
  > extends Contract<Input, z.ZodType> {
    id: string;
    description: string;
    /** Picks the instance: up to 1,024 characters. Commands on one key run one at a time. */
    key(input: Parsed<Input>): string | number;
    handle: Handle<Parsed<Input>, State, Events>;
    /** Makes the result, which is otherwise the read model itself. If it fails, nothing is committed. */
    respond?(readModel: Parsed<Model>, input: Parsed<Input>): unknown;
  }

  /** Decides what has happened. It gets its own copy of the state. */
  export type Handle<Input, State extends z.ZodType, Events extends Record<string, z.ZodType>> = (
    input: Input,
    state: Parsed<State>,
    access: BehaviorAccess,
  ) => NoInfer<NewEvent<Events>[] | void | Promise<NewEvent<Events>[] | void>>;

  export type NewEvent<Events extends Record<string, z.ZodType>> = {
    [Type in keyof Events]: { type: Type } & DataOf<Unparsed<Events[Type]>>;
  }[keyof Events];

  /** An event with no `data` has `null`. */
  export type DataOf<Data> = null extends Data ? { data?: Data } : { data: Data };

  export type AppliedEvent<Events extends Record<string, z.ZodType>> = {
    [Type in keyof Events]: { type: Type; data: Parsed<Events[Type]> };
  }[keyof Events];

  /** What these methods and `publish` ask for happens only if the handler's events are committed. */
  export interface BehaviorAccess extends Access {
    /** Of the instance. */
    readonly key: string;
    /** Needs `tools`. The tool is called once, after the commit. */
    sendTo(name: string, input?: unknown): Promise<void>;
    /** Sets a durable timer for one of `signals`, in place of an earlier one of that name. */
    scheduleSelf(name: string, delayMs: number, payload?: unknown): Promise<void>;
    cancelSelf(name: string): Promise<void>;
  }
}

/** Each message and enum is exported by its name, as a Zod schema. */
declare module "*.proto";
