import type { StateAccess } from "@intloom/workflow-sdk";
import host from "toolwright:host";
import { LoomError } from "toolwright:loom-error";
import type { ZodType } from "toolwright:zod";
import { after, type Eventual } from "../eventual.ts";
import { asLoomError } from "../failure.ts";
import { listIssues } from "../issues.ts";
import { parse, type Parsed } from "../parse.ts";
import { encodeOr, type Tenure } from "./tenure.ts";

/** Mirrors `StateOperation` in the model. */
export type StateOperation = { create: unknown } | { update: unknown } | "clear";

/** Carries out a write, given the State before it, and gives the State after it. Both are JSON. */
type Writer = (operation: StateOperation, current: string | undefined) => Eventual<string | undefined>;

const INVALID = "STAGE_STATE_INVALID";

/** The State is kept as JSON, so that each read is a copy and the host needs no second encoding. */
export function createState(tenure: Tenure, json: string | undefined, writer: Writer): StateAccess<unknown> {
  let latest = json;
  let lastWrite: Promise<void> | undefined;

  /** Code sees a write only once it has waited for something, however quick the schema was. */
  function carryOut(operation: StateOperation): Eventual<void> {
    return after(writer(operation, latest), (next) => {
      latest = next;
      queueMicrotask(() => (json = next));
    });
  }

  /** `prepare` runs at the call, and its operation is carried out once every earlier write has settled. */
  function write(prepare: () => StateOperation): Promise<void> {
    return tenure.perform("stateWrite", () => {
      if (tenure.isAsking) {
        throw new LoomError("STAGE_STATE_INACTIVE", "State cannot be written while a question is open");
      }
      const operation = prepare();
      const apply = () => carryOut(operation);
      const written = lastWrite ? lastWrite.then(apply, apply) : apply();
      if (written instanceof Promise) lastWrite = written;
      return written;
    });
  }

  return Object.freeze({
    get value(): unknown {
      tenure.check();
      return json === undefined ? undefined : JSON.parse(json);
    },
    create: (value: unknown) => write(() => ({ create: copyOf(value) })),
    update: (value: unknown) => write(() => ({ update: copyOf(value) })),
    clear: () => write(() => "clear"),
  });
}

/** For a package's own function. */
export function writeWithSchema(schema: ZodType): Writer {
  return (operation, current) => {
    if (operation === "clear") return report(undefined);
    if ("create" in operation && current !== undefined) throw exists();
    if ("update" in operation && current === undefined) throw notFound();
    return after(parseState(schema, "create" in operation ? operation.create : operation.update), store);
  };
}

/** For a script, which does not have the schema. */
export function writeThroughHost(tenure: Tenure): Writer {
  return async (operation) => {
    const json = encodeOr(INVALID, "the State", operation);
    const reply = await tenure.callHost({ kind: "state", json, operation: "stateWrite", toError: asLoomError });
    return JSON.stringify((reply as { value?: unknown }).value);
  };
}

function copyOf(value: unknown): unknown {
  return JSON.parse(encodeOr(INVALID, "the State", value));
}

function parseState(schema: ZodType, value: unknown): Eventual<Parsed> {
  try {
    const parsing = parse(schema, value);
    return parsing instanceof Promise ? parsing.catch(blameSchema) : parsing;
  } catch (cause) {
    return blameSchema(cause);
  }
}

function blameSchema(cause: unknown): never {
  throw new LoomError(INVALID, "the State's schema threw", { cause });
}

function store(parsed: Parsed): string | undefined {
  if (!parsed.success) throw new LoomError(INVALID, `the State does not fit its schema: ${listIssues(parsed.error)}`);
  return report(encodeOr(INVALID, "what the schema made of the State", parsed.data));
}

function report(json: string | undefined): string | undefined {
  host.writeState(json);
  return json;
}

function exists(): Error {
  return new LoomError("STAGE_STATE_EXISTS", "the stage has a State already: replace it with `state.update`");
}

function notFound(): Error {
  return new LoomError("STAGE_STATE_NOT_FOUND", "the State has been cleared: make another with `state.create`");
}
