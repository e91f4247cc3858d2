declare module "@intloom/workflow-sdk" {
  import type { Capabilities } from "toolwright";
  import type * as z from "zod";

  export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };
  export type ReadonlyJsonValue =
    | string
    | number
    | boolean
    | null
    | readonly ReadonlyJsonValue[]
    | { readonly [key: string]: ReadonlyJsonValue };

  /** Gives the State with which a stage begins. */
  export type StageStateInitializer<State = JsonValue> = (
    context: Readonly<Record<"runId" | "flowName" | "stageName" | "intent", string>>,
  ) => State | Promise<State>;

  /** A Code step. Its input is always `null`. */
  export interface ExecutableCode {
    (input: ReadonlyJsonValue, access: CodeExecutionAccess): StepResult | Promise<StepResult>;
    /** Never called: after a restart, the Code itself is resumed. */
    recover?(saved: CodeRecovery, access: CodeExecutionAccess): StepResult | Promise<StepResult>;
  }

  export interface StepResult {
    readonly outcome: string;
  }

  export interface CodeRecovery {
    readonly action: Readonly<{
      id: string;
      kind: "user_ask_questions" | "user_ask_confirmation";
      request: ReadonlyJsonValue;
    }>;
    readonly answer: ReadonlyJsonValue;
  }

  export function defineAgentTool<Input, Output, Returned = Output>(
    tool: AgentTool<Input, Output, Returned>,
  ): AgentTool<Input, Output, Returned>;

  /** `execute` gets what `inputSchema` gives, and returns what `outputSchema` takes. */
  export interface AgentTool<Input = unknown, Output = unknown, Returned = Output> {
    id: string;
    description: string;
    inputSchema: z.ZodType<Input>;
    outputSchema: z.ZodType<Output, Returned>;
    execute(input: NoInfer<Input>, access: AgentExecutionAccess): NoInfer<Returned | Promise<Returned>>;
  }

  /** What a Tool may use, until it settles. The package's `grants` add `Capabilities`. */
  export interface AgentExecutionAccess<State = JsonValue> extends Partial<Capabilities> {
    readonly state: StateAccess<State>;
    readonly storage: StorageReadAccess;
    /** Absent if the runtime has no project folder. */
    readonly project?: ProjectAccess;
    /** Aborts when the function settles. */
    readonly signal: AbortSignal;
    /** The scope's `[vars]`. */
    readonly vars?: Readonly<Record<string, unknown>>;
    /** The same across crashes of one call. */
    readonly idempotencyKey?: string;
  }

  /** What Code may use, until it settles. */
  export interface CodeExecutionAccess<State = JsonValue> extends AgentExecutionAccess<State> {
    readonly storage: StorageAccess;
    readonly interaction: InteractionAccess;
  }

  /** Writes apply in call order. Each stores what the stage's schema makes of its argument. */
  export interface StateAccess<State = JsonValue> {
    /** A new copy each time. */
    readonly value: State | undefined;
    create(value: State): Promise<void>;
    /** Replaces the whole value. */
    update(value: State): Promise<void>;
    clear(): Promise<void>;
  }

  export interface StorageReadAccess {
    getArtifact(flowName: string, stageName: string): Promise<StoredArtifact | undefined>;
    getArtifactById(id: string): Promise<StoredArtifact | undefined>;
    getRecordById(id: string): Promise<StoredRecord | undefined>;
    getLatestRecord(flowName: string, stageName: string): Promise<StoredRecord | undefined>;
    listArtifacts(query: StorageQuery): Promise<StoragePage<StoredArtifact>>;
    listRecords(query: StorageQuery): Promise<StoragePage<StoredRecord>>;
  }

  export interface StorageAccess extends StorageReadAccess {
    /** All or nothing. */
    commit(operations: readonly StorageOperation[]): Promise<StorageCommitResult>;
  }

  export interface StoragePayload {
    flowName: string;
    stageName: string;
    data: JsonValue;
  }

  export interface StoredRecord extends StoragePayload {
    id: string;
    createdAt: string;
  }

  export interface StoredArtifact extends StoredRecord {
    revision: number;
    updatedAt: string;
  }

  export interface StorageQuery {
    flowName?: string;
    stageName?: string;
    ids?: readonly string[];
    createdAfter?: string;
    createdBefore?: string;
    order?: "created_desc" | "created_asc";
    /** From 1 to 200. The default is 50. */
    limit?: number;
    cursor?: string;
  }

  export interface StoragePage<Entry> {
    data: Entry[];
    nextCursor?: string;
  }

  export type StorageOperation =
    | { type: "create_artifact" | "append_record"; id: string; payload: StoragePayload }
    | { type: "replace_artifact"; id: string; expectedRevision: number; payload: StoragePayload }
    | { type: "remove_artifact"; id: string; expectedRevision: number }
    | { type: "remove_record"; id: string };

  export interface StorageCommitResult {
    writtenArtifacts: StoredArtifact[];
    appendedRecords: StoredRecord[];
    removedArtifactIds: string[];
    removedRecordIds: string[];
  }

  /** One question at a time. While it is open, State cannot be written and nothing can be committed. */
  export interface InteractionAccess {
    askQuestions(questions: Readonly<UserAskQuestions>): Promise<UserAnswerQuestions>;
    confirm(context: string): Promise<UserAnswerConfirmation>;
  }

  export type UserAskQuestions = {
    id: string;
    question: string;
    isSkippable: boolean;
    description?: string;
    options?: { id: string; label: string; description?: string }[];
  }[];
  export type UserAnswerQuestions = (
    | { questionId: string; isSkipped: true }
    | { questionId: string; isSkipped: false; answer: string }
  )[];
  export type UserAskConfirmation = { context: string };
  export type UserAnswerConfirmation = { isConfirmed: boolean; feedback?: string };

  export const userAskQuestionsSchema: z.ZodType<UserAskQuestions, UserAskQuestions>;
  export const userAnswerQuestionsSchema: z.ZodType<UserAnswerQuestions, UserAnswerQuestions>;
  export const userAskConfirmationSchema: z.ZodType<UserAskConfirmation, UserAskConfirmation>;
  export const userAnswerConfirmationSchema: z.ZodType<UserAnswerConfirmation, UserAnswerConfirmation>;

  /** Paths are relative to the project folder. */
  export interface ProjectAccess {
    /** Each file's SHA-256, by path. */
    snapshot(): Promise<Record<string, string>>;
    read(path: string): Promise<string>;
    write(path: string, content: string): Promise<void>;
    remove(path: string): Promise<void>;
    /** Uses no shell. `signal` is ignored: the command is stopped when its function ends. */
    run(command: ProjectCommand, signal?: AbortSignal): Promise<ProjectCommandResult>;
  }

  export interface ProjectCommand {
    command: string;
    args: readonly string[];
    cwd?: string;
    timeoutMs?: number;
  }

  export interface ProjectCommandResult {
    command: ProjectCommand;
    /** `null` if a signal ended it. */
    exitCode: number | null;
    stdout: string;
    stderr: string;
    timedOut: boolean;
    truncated: boolean;
  }

  export type WorkflowMetadata = { type: "workflow"; version: string };
  export const workflowMetadataSchema: z.ZodType<WorkflowMetadata, WorkflowMetadata>;
  export const workflowProtocolVersion: "2026-10-08";

  export const agentExecutionContextKey: "intloom.execution";
  export function getAgentExecutionAccess(context: { get(key: string): unknown } | undefined): AgentExecutionAccess;
}

declare module "@intloom/utils" {
  /** What State, Storage and questions fail with. */
  export class LoomError<Code extends string = string> extends Error {
    constructor(code: Code, message: string, options?: LoomErrorOptions);
    readonly code: Code;
    readonly retryable: boolean;
    static is(value: unknown): value is LoomError;
    /** `cause` itself if it is a `LoomError` with that code, or else a new error around it. */
    static from<Code extends string>(cause: unknown, like: ErrorDefinition & { code: Code }): LoomError<Code>;
  }

  export function isLoomError(value: unknown): value is LoomError;

  export interface LoomErrorOptions {
    retryable?: boolean;
    cause?: unknown;
  }

  export interface ErrorDefinition {
    message: string;
    retryable?: boolean;
  }

  export type ErrorOverrides = Partial<ErrorDefinition> & LoomErrorOptions;

  export function defineErrorCatalog<Code extends string>(
    definitions: Record<Code, ErrorDefinition>,
  ): ErrorCatalog<Code>;

  export interface ErrorCatalog<Code extends string> {
    definitions: Record<Code, ErrorDefinition>;
    create<One extends Code>(code: One, overrides?: ErrorOverrides): LoomError<One>;
    wrap<One extends Code>(code: One, cause: unknown, overrides?: Partial<ErrorDefinition>): LoomError<One>;
    throw(code: Code, overrides?: ErrorOverrides): never;
    is(value: unknown): value is LoomError<Code>;
  }

  /** `size` counts the random characters, and is 21 by default. A replay gives the same id. */
  export function generateId<Prefix extends string>(prefix: Prefix, size?: number): `${Prefix}-${string}`;
  export function generateRunId(date?: Date): `RUN-${string}`;

  export type LogLevel = "debug" | "info" | "warn" | "error" | "fatal";
  export type LogFields = Readonly<Record<string, unknown>>;

  export interface Logger extends Record<LogLevel, (event: string, fields?: LogFields) => void> {
    child(context: LogFields): Logger;
    isLevelEnabled(level: LogLevel): boolean;
    assertHealthy(): void;
  }

  /** Writes to the call's logs, as `console` does. */
  export function getLogger(): Logger;
  export function withLogger<Result>(logger: Logger, work: () => Result): Result;
  export const silentLogger: Logger;
  export const logLevels: Readonly<Record<LogLevel, number>>;

  /** A package has no log files, so these three always throw. */
  export function openLog(...unused: unknown[]): never;
  export function readLog(...unused: unknown[]): never;
  export function followLog(...unused: unknown[]): never;
}
